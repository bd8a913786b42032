// Runs on a Pawl server. It works only on repositories that it knows, so each task's starting files are pushed to one,
// and the run's patch comes back to be graded here. The hidden tests and the solutions never leave this machine.
import type { RunResult } from '../../../agent/events/event-schema.ts';
import type { Settings } from '../../../agent/settings/settings.ts';
import { messageOf, usageError } from '../../../core/errors.ts';
import { shellQuote } from '../../../core/format.ts';
import { isObject, parseJson } from '../../../core/json.ts';
import { sleep, takeTurns } from '../../../core/timing.ts';
import { removeFolder } from '../../../environments/folders.ts';
import { type Cell, identified } from '../matrix.ts';
import type { Prepared } from '../prepare.ts';
import { type Files, textFile } from '../tasks/files.ts';
import { git, gitBytes } from '../tasks/git.ts';
import { brokenRun, ranOf } from '../verdict.ts';
import { type Bench, fillWorkspace, newWorkspace } from '../workspace.ts';
import { checksOf, type Job, type Runner } from './runner.ts';
import { type RemoteRun, type ServerApi, serverApi } from './server-api.ts';

const POLL_MS = 500;
const PATIENCE_MS = 5 * 60_000;

/** The settings that a request can carry, by their names in it. All else is the server's to say. */
export const SENT_AS = {
  maxSteps: 'max_steps',
  maxCost: 'max_cost_usd',
  tokenBudget: 'token_budget',
  maxTime: 'max_time',
  approve: 'approve',
  sandbox: 'sandbox',
  network: 'network',
  offeredTools: 'tools',
  scope: 'scope',
  review: 'review',
  actions: 'actions',
  strategy: 'strategy',
} satisfies Partial<Record<keyof Settings, string>>;

export interface Server {
  url: string;
  token: string;
  /** The repository's name on the server, and its address for git. */
  repository?: string;
  push: string;
}

export async function openServer(server: Server, cells: Cell[], { tasks, bench, hidden }: Prepared) {
  const { url, token, repository } = server;
  if (tasks.some(({ commit }) => commit)) {
    throw usageError(
      'Tasks from commits cannot go through a server: in its one repository, the start of one would give away the solution of another. Run them here.',
    );
  }
  await serverApi(url, token, bench.signal, 0).list();
  const api = serverApi(url, token, bench.signal, PATIENCE_MS);
  const inTurn = takeTurns();

  /** A request cannot name checks, so they go in as the project's settings. Gives the branch. */
  async function publish(workspace: string, files: Files, settings: Settings): Promise<string> {
    const config = textFile(JSON.stringify({ ...settings, memory: false }));
    removeFolder(workspace);
    const commit = await fillWorkspace(bench, workspace, new Map([...files, ['.pawl/config.json', config]]));
    const branch = `pawl-eval/${commit}`;
    await inTurn(() => git(workspace, 'push', '--quiet', '--', server.push, `HEAD:refs/heads/${branch}`));
    return branch;
  }

  const probe = await publish(newWorkspace(bench, { id: 'probe' }), new Map(), probeSettings(hidden));
  // Only under `auto` does a plan go ahead by itself, and a server that is stricter refuses the request.
  const approve = cells.some(({ settings }) => settings.strategy === 'plan') ? 'auto' : undefined;
  const model = await requireHidden(api, { repository, ref: probe, approve }, hidden, bench).catch((error) => {
    if (!messageOf(error).includes('"approve" would widen')) throw error;
    throw usageError(
      'On this server each plan would wait for a person. Add "approve": "auto" to "settings" in its serve.json, or leave plan out of --strategy.',
    );
  });

  const runner: Runner = async (job) => {
    const { task, variant, workspace, earlier } = job;
    const { maxFixes } = variant.settings;
    const ref = await publish(workspace, await task.start(), { ...checksOf(job), maxFixes });
    try {
      let result = earlier && (await follow(api, await api.read(earlier.runId), job, earlier.usd));
      if (!earlier || result?.outcome === 'cancelled') {
        const run = await api.start({ task: task.prompt, repository, ref, ...narrowing(variant.settings) });
        job.onStarted(run.id);
        result = await follow(api, run, job, 0);
      }
      if (!result) return undefined;
      if (result.outcome === 'cancelled') throw new Error('Someone cancelled the run on the server.');
      const ran = { ...ranOf(result), link: `${url}/#/runs/${result.run_id}` };
      const patch = await api.patch(result.run_id);
      // Nobody will answer, and the server would keep its clone for ever.
      if (result.outcome === 'needs_user') await api.cancel(result.run_id);
      const fault =
        patch && (await gitBytes(workspace, ['apply', '--whitespace=nowarn'], patch).then(() => '', messageOf));
      return { ran: fault ? { ...ran, outcome: 'error', reason: 'bad_patch', message: fault, isBroken: true } : ran };
    } catch (error) {
      bench.signal.throwIfAborted();
      return { ran: brokenRun('cannot_start', messageOf(error)) };
    }
  };
  return { runner, variants: cells.map((cell) => identified(cell, { ...cell.settings, model })) };
}

const narrowing = (settings: Settings) =>
  Object.fromEntries(Object.entries(SENT_AS).map(([key, field]) => [field, settings[key as keyof Settings]]));

/** A run that must stop is cancelled, so that it spends nothing unwatched. The next start begins it again. */
async function follow(api: ServerApi, first: RemoteRun, job: Job, counted: number): Promise<RunResult | undefined> {
  const { bench, budget } = job;
  let [run, known] = [first, counted];
  while (true) {
    const more = (run.cost_usd ?? 0) - known;
    if (more > 0) {
      known += more;
      budget.charge(more);
      job.onSpent(more);
    }
    if (run.result?.reason === 'budget_spent') throw new Error(run.result.message);
    if (run.result) return run.result;
    if (bench.signal.aborted || budget.isSpent()) return void (await api.cancel(run.id).catch(() => {}));
    await sleep(POLL_MS, bench.signal);
    run = await api.read(run.id);
  }
}

/** A check that prints each of the paths that it can read. A hidden folder looks empty. */
const probeSettings = (paths: string[]): Settings => ({
  maxFixes: 0,
  checks: [
    `! for p in ${paths.map(shellQuote).join(' ')}; do if [ -d "$p" ]; then ls -A "$p"; else head -c 9 "$p"; fi; done 2>/dev/null | grep -aq .`,
  ],
});

/** The server may share this disk, and a request cannot hide its paths. So one small run looks. Gives the server's model. */
async function requireHidden(api: ServerApi, where: object, paths: string[], { signal }: Bench): Promise<string> {
  let run = await api.start({ ...where, task: 'There is nothing to do. Reply with the word "done".' });
  while (!run.result) {
    await sleep(POLL_MS, signal);
    if (signal.aborted) await api.cancel(run.id).finally(() => signal.throwIfAborted());
    run = await api.read(run.id);
  }
  const { checks, message } = run.result;
  if (checks[0]?.status === 'failed') {
    const rules = JSON.stringify({ permissions: { deny: paths.map((path) => `read:${path}`) } });
    throw usageError(`The server's runs can read the hidden tests. Add this to "settings" in its serve.json: ${rules}`);
  }
  if (checks[0]?.status !== 'passed') {
    throw usageError(`A first run should show that the server cannot read the hidden tests, and did not: ${message}`);
  }
  const events = [...(await api.events(run.id)).matchAll(/^data: (.*)$/gm)].map(([, data = '']) => parseJson(data));
  const started = events.find((event) => isObject(event) && event.type === 'run_started');
  return isObject(started) ? String(started.model) : 'server';
}
