// Runs on this machine, each in a child process that is watched for hangs and held to the one budget.
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { toResult } from '../../../agent/events/public-result.ts';
import { snapshotsOf } from '../../../agent/places.ts';
import { loadRun } from '../../../agent/runs/stored-run.ts';
import { DEFAULTS, toMilliseconds } from '../../../agent/settings/settings.ts';
import { foldersFor } from '../../../agent/setup.ts';
import { attempt } from '../../../core/errors.ts';
import type { UserFolders } from '../../../core/folders.ts';
import { formatDuration, KIB } from '../../../core/format.ts';
import type { Store } from '../../../core/store.ts';
import { startTimer } from '../../../core/timing.ts';
import { writeAtomically } from '../../../environments/atomic-write.ts';
import { createWatchdog } from '../../../environments/watchdog.ts';
import { fileStore, newRunId } from '../../../journal/file-store.ts';
import { wholePatch } from '../../common/export/patch.ts';
import { brokenRun, type Ran, ranOf } from '../verdict.ts';
import { fillWorkspace } from '../workspace.ts';
import type { FromChild, Order } from './child.ts';
import { checksOf, type Job, type Runner } from './runner.ts';

/** For a process to start, and for one that was told to stop. */
const PATIENCE_MS = 60_000;
/** Past its own time limit, a run gets as long again to wind up: at least this, and at most the above. */
const LEAST_GRACE_MS = 5000;
const LAST_WORDS_MS = 1000;

export interface Local {
  /** The script and the arguments that lead to `workAsChild`. */
  child: [string, ...string[]];
  /** Where the runs' pages go. */
  output: string;
  pageOf(store: Store, runId: string, folders: UserFolders): Promise<string>;
}

export function localRunner({ child, output, pageOf }: Local): Runner {
  const folders = foldersFor(process.env);
  const store = fileStore(folders.data);

  /** What a run had used before it hung or crashed is in its journal. */
  async function withUse(broken: Ran, runId: string): Promise<Ran> {
    const { state, header } = await loadRun(store, runId);
    const { outcome, reason, message } = broken;
    const finished = { type: 'run_finished' as const, ending: { outcome, reason, message }, changedFiles: [] };
    return { ...broken, ...ranOf(toResult(finished, state, header)) };
  }

  async function patchOf(runId: string): Promise<string> {
    const { root, state } = await loadRun(store, runId);
    return wholePatch(snapshotsOf({ workspace: root, folders, env: process.env }, state), state);
  }

  async function savePage(runId: string): Promise<string> {
    const link = `runs/${runId}.html`;
    writeAtomically(join(output, link), Buffer.from(await pageOf(store, runId, folders)));
    return link;
  }

  return async (job) => {
    const { task, variant, bench, workspace, earlier } = job;
    const runId = earlier?.runId ?? newRunId(new Date());
    if (!earlier) {
      await fillWorkspace(bench, workspace, await task.start());
      job.onStarted(runId);
    }
    const options = { ...variant.settings, ...checksOf(job), cwd: workspace };
    const ended = await watchChild(child, { options, prompt: task.prompt, runId }, job);
    if (!ended) return undefined;
    const ran = ended.isBroken ? await withUse(ended, runId).catch(() => ended) : ended;
    const isForOthers = !task.grading && !ran.isBroken;
    const patch = isForOthers ? await patchOf(runId) : undefined;
    // A result is worth more than its page.
    return { ran: { ...ran, link: await savePage(runId).catch(() => undefined) }, patch };
  };
}

async function watchChild([script, ...args]: Local['child'], order: Order, job: Job): Promise<Ran | undefined> {
  const { bench, budget } = job;
  if (bench.signal.aborted) return undefined;
  // In a group of its own, so that Ctrl+C reaches only the evaluation, which passes it on.
  const child = fork(script, args, { execArgv: [], detached: true, stdio: ['ignore', 'ignore', 'pipe', 'ipc'] });
  // Should the evaluation be killed, a child that spins would never notice. It leaves no files for the watchdog.
  const watchdog = createWatchdog(join(bench.folder, 'no-leftovers'));
  watchdog.wake();
  watchdog.watch(child.pid);
  child.once('exit', watchdog.close);
  const closed = once(child, 'close');
  // A program that a workflow started may hold this open.
  child.once('exit', () => setTimeout(() => child.stderr?.destroy(), LAST_WORDS_MS).unref());
  const maxTimeMs = toMilliseconds(order.options.maxTime ?? DEFAULTS.maxTime);
  const allowedMs = maxTimeMs + Math.min(Math.max(maxTimeMs, LEAST_GRACE_MS), PATIENCE_MS);
  const waiting = new Set<number>();
  const admitted = new Map<number, (usd: number | undefined) => void>();
  let ran: Ran | undefined;
  let [complaints, isPaused] = ['', false];
  let deadline: NodeJS.Timeout | undefined;

  function killIn(ms: number): void {
    clearTimeout(deadline);
    deadline = startTimer(ms, () => {
      const late = `The run did not end at its limit of ${formatDuration(maxTimeMs)}, and was killed.`;
      if (!isPaused) ran ??= brokenRun('hung', late);
      if (child.pid) attempt(() => process.kill(-Number(child.pid), 'SIGKILL'));
    });
  }

  function pause(): void {
    isPaused = true;
    if (child.kill('SIGTERM')) killIn(PATIENCE_MS);
  }

  async function admit(id: number): Promise<void> {
    waiting.add(id);
    const settle = await budget.admit();
    if (!waiting.delete(id)) return settle?.(undefined);
    if (!settle) return pause();
    admitted.set(id, settle);
    child.send(id, () => {});
  }

  function settle(id: number, usd?: number): void {
    waiting.delete(id);
    if (usd) job.onSpent(usd);
    admitted.get(id)?.(usd);
    admitted.delete(id);
  }

  child.stderr?.on('data', (chunk) => {
    complaints = (complaints + chunk).slice(-KIB);
  });
  child.on('message', (message: FromChild) => {
    if (message.type === 'alive' && !isPaused) killIn(allowedMs);
    if (message.type === 'request') void admit(message.id);
    if (message.type === 'billed') settle(message.id, message.usd);
    if (message.type === 'cannot_start' && !isPaused) ran = brokenRun('cannot_start', message.message);
    if (message.type === 'result' && message.result.outcome !== 'cancelled') ran = ranOf(message.result);
  });
  bench.signal.addEventListener('abort', pause);
  killIn(allowedMs + PATIENCE_MS);
  child.send(order, () => {});
  try {
    const [code, signal] = await closed;
    if (ran || isPaused) return ran;
    return brokenRun('crashed', `The run's process ended with ${signal ?? `code ${code}`}. ${complaints}`.trim());
  } finally {
    clearTimeout(deadline);
    bench.signal.removeEventListener('abort', pause);
    for (const id of [...waiting, ...admitted.keys()]) settle(id);
  }
}
