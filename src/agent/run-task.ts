// One task from start to result. Whatever goes wrong on the way, it ends with a named outcome and nothing left running.
import { messageOf, PawlError } from '../core/errors.ts';
import type { LiveEvent, RunEvent } from '../core/events.ts';
import type { Model } from '../core/model.ts';
import { CANCELLED, type Ending } from '../core/outcome.ts';
import { NEW_RUN, type RunState } from '../core/run-state.ts';
import type { Journal, RunHeader } from '../core/store.ts';
import { waitFor } from '../core/timing.ts';
import { VERSION } from '../core/version.ts';
import { budgetGuard, outOfTime } from '../guards/budget.ts';
import { fileStore, newRunId } from '../journal/file-store.ts';
import { openRun, type Run } from '../loop/run.ts';
import { supervise } from '../supervisor/supervise.ts';
import { type Assembly, assemble } from './assemble.ts';
import type { RunResult } from './event-schema.ts';
import { openModel } from './open-model.ts';
import { toPublic, toResult } from './public-events.ts';
import type { Setup } from './setup.ts';
import { checkTask } from './task.ts';

/** How long the last look at the files may hold up a run that is over. */
const LAST_LOOK_MS = 20_000;

/** Rejects only for bad usage, before a run has begun. */
export async function runTask(setup: Setup, task: string, signal?: AbortSignal): Promise<RunResult> {
  checkTask(task);
  const now = new Date();
  const header = { id: newRunId(now), startedAt: now.toISOString(), workspace: setup.workspace, pawlVersion: VERSION };
  const listen = listenerFor(setup, header);
  const withModel = assemble(setup, task.toWellFormed());
  let model: Model | undefined;
  let journal: Journal | undefined;
  let run: Run | undefined;
  let changedFiles: string[] = [];

  function report(ending: Ending): RunResult {
    const finished = { type: 'run_finished' as const, ending, changedFiles };
    listen(finished, run?.state ?? NEW_RUN);
    return toResult(finished, run?.state ?? NEW_RUN, header);
  }

  try {
    model = await openModel(setup, signal, (progress) => listen({ type: 'progress', progress }, NEW_RUN));
    const assembly = withModel(model);
    const { limits } = assembly.started;
    journal = await fileStore(setup.folders.data).create(header);
    const { maxTimeMs } = limits;
    run = openRun({ journal, maxTimeMs, outOfTime: outOfTime(limits), signal, listen, approve: setup.onApproval });

    const ending = await work(run, assembly).catch(endingFor);
    await assembly.close();
    const changes = await waitFor(assembly.supervision.changes.list(run.state.written), LAST_LOOK_MS);
    if (changes.type === 'done') changedFiles = changes.value.files;
    // An ending that the journal could not take is reported as that fault, unless it already is one.
    const recorded = journal.append({ type: 'run_finished', ending, changedFiles }).then(journal.flush);
    await recorded.catch((error) => ending.outcome === 'error' || Promise.reject(error));
    return report(ending);
  } catch (error) {
    if (error instanceof PawlError && error.kind === 'usage') throw error;
    return report(signal?.aborted && !run ? CANCELLED : endingFor(error));
  } finally {
    run?.close();
    await Promise.allSettled([journal?.close(), model?.close?.()]);
  }
}

async function work(run: Run, { parts, supervision, started, warnings }: Assembly): Promise<Ending> {
  await run.record(started);
  for (const message of warnings) await run.warnOnce(message);
  const guards = [budgetGuard(started.limits, run.elapsedMs), ...parts.guards];
  return supervise(run, { ...parts, guards }, supervision);
}

function endingFor(error: unknown): Ending {
  if (error instanceof PawlError) return { outcome: 'error', reason: 'environment_failed', message: error.message };
  return { outcome: 'error', reason: 'unexpected_error', message: `Unexpected error: ${messageOf(error)}` };
}

function listenerFor({ onEvent }: Setup, header: RunHeader) {
  return (event: RunEvent | LiveEvent, state: RunState): void => {
    const shown = onEvent && toPublic(event, state, header);
    if (!shown) return;
    // A listener's fault is not the run's, whether it throws now or rejects later.
    (async () => onEvent(shown))().catch((error) => process.emitWarning(`onEvent failed: ${messageOf(error)}`));
  };
}
