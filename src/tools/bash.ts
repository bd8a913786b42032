import * as z from 'zod';
import { waitFor } from '../core/timing.ts';
import type { Tool, ToolResult } from '../core/tool.ts';
import { failure, makeTool, success } from './make-tool.ts';
import { type Jobs, MAX_RUNNING_JOBS } from './shell/jobs.ts';
import { describeDenials, type ShellCommand, startShell } from './shell/shell-command.ts';

export const DEFAULT_WAIT_SECONDS = 120;
export const MAX_WAIT_SECONDS = 3600;
/** These tools keep their own deadline, so that partial output comes back. The loop's is only a backstop. */
export const BACKSTOP_MS = (MAX_WAIT_SECONDS + 30) * 1000;

export function bashTool(jobs: Jobs): Tool {
  async function keepAsJob(command: ShellCommand): Promise<{ note: string; job?: number }> {
    if (jobs.running().length < MAX_RUNNING_JOBS) {
      const job = jobs.add(command).id;
      return { note: `[Running in the background as job ${job}.]`, job };
    }
    await command.stop();
    const note = `[Its background processes were stopped: ${MAX_RUNNING_JOBS} jobs are running already. Stop one first.]`;
    return { note };
  }

  return makeTool({
    name: 'bash',
    description:
      'Run a command in a fresh shell in the workspace: cd and variables do not carry over, and it gets no input. ' +
      'What it leaves running becomes a job, which is stopped when you give your answer.',
    input: z.strictObject({
      command: z.string().min(1),
      timeout_seconds: z
        .number()
        .positive()
        .max(MAX_WAIT_SECONDS)
        .optional()
        .describe(`Default ${DEFAULT_WAIT_SECONDS}`),
      background: z.boolean().optional().describe('Return at once, for servers and watchers'),
      access: z
        .array(z.string())
        .max(20)
        .optional()
        .describe('Ask the user for more than the sandbox allows: net:HOST, write:PATH, read:PATH or unsandboxed'),
    }),
    timeoutMs: BACKSTOP_MS,
    effect: ({ command, access }) => ({ type: 'command', command, access }),
    async run({ command: text, timeout_seconds: seconds = DEFAULT_WAIT_SECONDS, background }, context) {
      const command = await startShell(text, context);
      if (background) {
        const { note, job } = await keepAsJob(command);
        return { ...success(note), job, notes: [note], value: valueFor('', 0, job) };
      }

      const waited = await waitFor(command.exited, seconds * 1000, context.signal);
      if (waited.type !== 'done') await command.stop();
      const output = command.takeOutput();
      const denied = describeDenials((await command.denials?.(output)) ?? []);
      if (waited.type !== 'done') {
        const advice = 'If it needs longer, raise timeout_seconds or run it in the background.';
        const why =
          waited.type === 'aborted' ? '[Interrupted.]' : `[Timed out after ${seconds} s and stopped. ${advice}]`;
        return { ...report(failure, output, why, denied), notes: [denied].filter(Boolean) };
      }
      const exitCode = waited.value;
      const status = exitCode !== 0 || !output ? `[Exit code ${exitCode}${output ? '' : ', no output'}.]` : '';
      const kept = command.isRunning() ? await keepAsJob(command) : undefined;
      const notes = [denied, kept?.note ?? ''].filter(Boolean);
      return {
        ...report(exitCode === 0 ? success : failure, output, status, ...notes),
        job: kept?.job,
        notes,
        value: valueFor(output, exitCode, kept?.job),
      };
    },
  });
}

const report = (as: (text: string) => ToolResult, ...parts: string[]) => as(parts.filter(Boolean).join('\n'));

/** What a program gets, in place of the words for a model. */
const valueFor = (output: string, exitCode: number, job: number | undefined) => ({
  output,
  exit_code: exitCode,
  ...(job === undefined ? {} : { job }),
});
