import * as z from 'zod';
import { clip } from '../core/format.ts';
import { waitFor } from '../core/timing.ts';
import type { Tool, ToolResult } from '../core/tool.ts';
import { BACKSTOP_MS, DEFAULT_WAIT_SECONDS, MAX_WAIT_SECONDS } from './bash.ts';
import { failure, makeTool, success } from './make-tool.ts';
import type { Job, Jobs } from './shell/jobs.ts';
import { describeDenials } from './shell/shell-command.ts';

export function jobTool(jobs: Jobs): Tool {
  const listing = async () => (await Promise.all(jobs.all().map(describe))).join('\n') || 'There are no jobs.';

  return makeTool({
    name: 'job',
    description: "Read a background job's new output, wait for it to end, or stop it. Without an id, list the jobs.",
    input: z.strictObject({
      // Models quote numbers as often as not.
      id: z.preprocess((id) => (typeof id === 'string' ? Number(id) : id), z.int()).optional(),
      action: z.enum(['read', 'wait', 'stop', 'list']).optional(),
      timeout_seconds: z.number().positive().max(MAX_WAIT_SECONDS).optional().describe('For wait'),
    }),
    timeoutMs: BACKSTOP_MS,
    // Not a read: a call that follows a wait expects the job to have ended.
    effect: () => ({ type: 'jobs' }),
    async run({ id, action = 'read', timeout_seconds: seconds = DEFAULT_WAIT_SECONDS }, { signal }) {
      if (action === 'list' || (id === undefined && action === 'read')) {
        return { ...success(await listing()), jobState: await stateOf(jobs.all()) };
      }
      const job = jobs.all().find((candidate) => candidate.id === id);
      if (!job) return failure(`Give the id of a job to ${action}.\n${await listing()}`);
      if (action === 'wait') await waitFor(job.command.ended, seconds * 1000, signal);
      if (action === 'stop') await jobs.stop(job);
      const [status, state] = await Promise.all([describe(job), stateOf([job])]);
      const output = job.command.takeOutput();
      const denied = describeDenials((output && (await job.command.denials?.(output))) || []);
      const report = [output || '[No new output.]', status, denied].filter(Boolean).join('\n');
      return { ...success(report), jobState: state === 'quiet' && output ? 'printing' : state };
    },
  });
}

async function stateOf(jobs: readonly Job[]): Promise<ToolResult['jobState']> {
  const commands = jobs.filter(({ wasStopped }) => !wasStopped).map(({ command }) => command);
  if (commands.some((command) => command.isRunning())) return 'quiet';
  return (await Promise.all(commands.map(({ exited }) => exited))).some(Boolean) ? 'failed' : undefined;
}

async function describe({ id, command, wasStopped }: Job): Promise<string> {
  const state = async () => {
    if (wasStopped) return 'was stopped';
    return command.isRunning() ? 'is running' : `has ended; its shell's exit code was ${await command.exited}`;
  };
  return `[Job ${id} (${clip(command.text, 100)}) ${await state()}.]`;
}
