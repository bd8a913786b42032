// One process's share of a run, new or resumed. Whatever goes wrong, it ends with a named outcome and nothing left running.
import { messageOf, PawlError } from '../core/errors.ts';
import type { Progress } from '../core/model.ts';
import { CANCELLED, type Ending } from '../core/outcome.ts';
import { outOfTime } from '../guards/budget.ts';
import { progressGuards } from '../guards/progress.ts';
import { UNHEARD } from '../loop/hear-user.ts';
import { openRun, type Run } from '../loop/run.ts';
import { lastLook } from '../supervisor/last-look.ts';
import { supervise } from '../supervisor/supervise.ts';
import { type Assembly, assemble } from './assemble.ts';
import type { RunResult } from './events/event-schema.ts';
import { approverFor, listenerFor } from './events/listeners.ts';
import { toResult } from './events/public-result.ts';
import { openParts } from './open-parts.ts';
import type { Opening } from './opening/opening.ts';
import type { Setup } from './setup.ts';
import type { Crew } from './workers/crew.ts';
import type { Duty } from './workers/duty.ts';

const SMALL_WINDOW = 8000;
/** The sandbox starts and the files are looked at while the model thinks, but not before the first request has left. */
const WARM_AFTER_MS = 50;

/** Rejects only for bad usage, before anything is recorded. */
export async function conduct(setup: Setup, opening: Opening, signal?: AbortSignal): Promise<RunResult> {
  const { header, history, trail } = opening;
  const { duty } = setup;
  const hear = listenerFor(setup, header);
  const listen: typeof hear = duty ? (...news) => [hear, duty.listen].forEach((it) => void it(...news)) : hear;
  const toClose: { close?(): unknown }[] = [];
  function owned<Part extends { close?(): unknown }>(part: Part): Part {
    toClose.unshift(part);
    return part;
  }
  let run: Run | undefined;
  let changedFiles: string[] = [];
  let crew: Promise<Crew> | undefined;
  let hire: () => Promise<Crew>;

  async function work(): Promise<Ending> {
    const onProgress = (progress: Progress) => listen({ type: 'progress', progress }, history.state);
    const { journal, program, opened } = await openParts(setup, opening, {
      signal,
      owned,
      onProgress,
      crew: () => hire(),
    });
    const assembly = assemble(setup, opened, opening.checks);
    const { limits, actor } = assembly.terms;
    const approve =
      duty?.approve ??
      approverFor(setup, async (question, signal) => {
        const answer = await opening.standingAnswer?.(question, signal);
        if (answer === undefined) for (const extension of assembly.extensions) extension.onQuestion?.(question);
        return answer;
      });
    // A worker's time is that of the run at the top, which ends it.
    const timing = {
      spentMs: trail.spentMs,
      maxTimeMs: duty ? Infinity : limits.maxTimeMs,
      outOfTime: outOfTime(limits),
    };
    const running = owned(openRun({ id: header.id, journal, history, ...timing, signal, listen, approve, actor }));
    run = running;
    hire = () =>
      (crew ??= import('./workers/crew.ts')
        .then(({ openCrew }) => openCrew({ setup, assembly }, running, conduct))
        .then(owned));
    const ofProgram =
      program && (async () => (await import('./workflow/work.ts')).workflowWork(program, await hire(), trail.ending));
    const warnings = [...setup.warnings, ...assembly.warnings, ...(await opening.begin(running, assembly))];
    const warming = setTimeout(() => {
      assembly.environment.confinement?.ready().catch(() => {});
      if (!duty) assembly.snapshots.warmUp(running.signal);
    }, WARM_AFTER_MS);
    owned({ close: () => clearTimeout(warming) });
    let ending = await goOn(running, assembly, warnings, opening.work ?? ofProgram, duty).catch(endingFor);
    ending =
      (await crew?.then(
        (it) => it.dismiss(ending),
        () => ending,
      )) ?? ending;
    // A fault on the way out is reported in place of the ending, unless that already is one.
    function fail(error: unknown): undefined {
      if (ending.outcome !== 'error') ending = endingFor(error);
    }
    changedFiles = (await assembly.windUp(running).catch(fail)) ?? [];
    for (const extension of assembly.extensions) {
      await extension
        .onEnd?.(running, ending, changedFiles)
        .catch((error) => running.warnOnce(messageOf(error)).catch(fail));
    }
    // The call that waits, or the next turn, may need a file that an earlier one left there.
    const keptTemp = ending.outcome === 'needs_user' || setup.attendance !== undefined;
    if (keptTemp) assembly.environment.confinement?.keepTemp?.();
    await journal.append({ type: 'run_finished', ending, changedFiles, keptTemp }).then(journal.flush).catch(fail);
    return ending;
  }

  try {
    const ending = await work().catch((error) => {
      if (error instanceof PawlError && error.kind === 'usage') throw error;
      return (signal?.aborted && !run) || error === UNHEARD ? CANCELLED : endingFor(error);
    });
    // Before the news goes out: whoever hears it may want to resume or undo the run at once.
    await closeAll(toClose);
    const finished = { type: 'run_finished' as const, ending, changedFiles };
    listen(finished, history.state);
    return toResult(finished, history.state, header);
  } finally {
    await closeAll(toClose);
  }
}

async function goOn(run: Run, assembly: Assembly, warnings: string[], work = supervise, duty?: Duty): Promise<Ending> {
  const { parts, supervision, terms, model, toolbox } = assembly;
  const { contextWindow = Infinity } = model;
  if (contextWindow < SMALL_WINDOW) {
    warnings.push(
      `A context of ${contextWindow} tokens is tiny for a coding agent, and fills in a few steps. Raise it if you can.`,
    );
  }
  for (const message of warnings) await run.warnOnce(message);
  const isJobRunning = () => toolbox.jobs.running().length > 0;
  const guards = [
    ...progressGuards(terms.limits, (duty?.above.at(-1) ?? run).elapsedMs, isJobRunning),
    ...parts.guards,
  ];
  if (duty) guards.push(duty.guardFor(run, model));
  return lastLook(run, parts, supervision, await work(run, { ...parts, guards }, supervision));
}

async function closeAll(parts: { close?(): unknown }[]): Promise<void> {
  for (const part of parts.splice(0)) await Promise.allSettled([(async () => part.close?.())()]);
}

function endingFor(error: unknown): Ending {
  if (error instanceof PawlError) return { outcome: 'error', reason: 'environment_failed', message: error.message };
  return { outcome: 'error', reason: 'unexpected_error', message: `Unexpected error: ${messageOf(error)}` };
}
