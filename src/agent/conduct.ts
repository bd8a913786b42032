// One process's share of a run, new or resumed. Whatever goes wrong, it ends with a named outcome and nothing left running.
import { messageOf, PawlError } from '../core/errors.ts';
import type { Progress } from '../core/model.ts';
import { CANCELLED, type Check, type Ending } from '../core/outcome.ts';
import type { Journal, RunHeader } from '../core/store.ts';
import { outOfTime } from '../guards/budget.ts';
import { progressGuards } from '../guards/progress.ts';
import { openScope } from '../guards/scope.ts';
import type { Approver } from '../loop/approvals.ts';
import { UNHEARD } from '../loop/hear-user.ts';
import type { History } from '../loop/history.ts';
import { openRun, type Run } from '../loop/run.ts';
import type { Trail } from '../loop/trail.ts';
import { lastLook } from '../supervisor/last-look.ts';
import { supervise } from '../supervisor/supervise.ts';
import { type Assembly, assemble, type Opened, openToolbox } from './assemble.ts';
import type { RunResult } from './events/event-schema.ts';
import { approverFor, listenerFor } from './events/listeners.ts';
import { toResult } from './events/public-result.ts';
import { openExtensions } from './extensions/open-extensions.ts';
import { modelKey, openModel } from './parts/open-model.ts';
import { openOtherModels } from './parts/other-models.ts';
import { openRedaction } from './parts/redaction.ts';
import { choosePlace } from './parts/walls.ts';
import { hasProgram, type Setup, snapshotsOf } from './setup.ts';
import type { Crew } from './workers/crew.ts';
import type { Duty } from './workers/duty.ts';
import type { LoadedProgram } from './workflow/load.ts';

const SMALL_WINDOW = 8000;
/** The sandbox starts while the model thinks, but not before the first request has left. */
const WARM_AFTER_MS = 50;

/** What differs between a new run and a resumed one. */
export interface Opening {
  header: RunHeader;
  history: History;
  trail: Trail;
  checks: Check[];
  openJournal(): Promise<Journal>;
  /** Is asked before anyone else. */
  standingAnswer?: Approver;
  /** Records what the loop starts from, and gives warnings for the user. */
  begin(run: Run, assembly: Assembly): Promise<string[]>;
  /** What a resumed run is told. */
  message?: string;
  /** In place of the task. */
  work?: typeof supervise;
}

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

  async function open(): Promise<{ journal: Journal; assembly: Assembly; program?: LoadedProgram }> {
    signal?.throwIfAborted();
    // Trying a sandbox may take a process, so the rest loads meanwhile. Only a download waits for the answer.
    const placing = choosePlace(setup);
    placing.catch(() => {});
    const isEmbedded = String(setup.model).startsWith('local/');
    if (isEmbedded) await placing;
    const onProgress = (progress: Progress) => listen({ type: 'progress', progress }, history.state);
    const opener = () => openModel(setup, signal, onProgress);
    const model =
      (isEmbedded && (await setup.attendance?.keep('model', modelKey(setup), opener))) || owned(await opener());
    const { get: otherModel } = owned(await openOtherModels(setup, signal));
    const globs = setup.settings.scope;
    const scope = globs?.length
      ? { ...(await openScope(globs, duty?.top.workspace ?? setup.workspace)), beyond: duty?.notes }
      : undefined;
    const redaction = duty?.redaction ?? openRedaction(setup);
    const snapshots = duty?.snapshots ?? owned(snapshotsOf(setup, history.state));
    const isWorkflow = hasProgram(setup) && !opening.work;
    const program = isWorkflow
      ? await (await import('./workflow/load.ts')).loadProgram(setup, opening, snapshots)
      : undefined;
    const toolbox = openToolbox(setup, trail, opening.checks);
    const place = await placing;

    const journal = owned(await opening.openJournal());
    const outputs = [header.id, ...trail.ancestors].map(setup.store.outputFolder);
    const env = duty?.copy?.variables(redaction.env) ?? redaction.env;
    const environment = await place.open(env, outputs);
    if (!setup.environment) owned(environment);
    const openTrial: Opened['openTrial'] = (...trial) => place.openTrial(env, outputs, ...trial);
    const surroundings = {
      setup,
      header,
      trail,
      state: history.state,
      conversation: history.conversation,
      model,
      environment,
      redaction,
      signal,
      onProgress,
      crew: () => hire(),
    };
    const plugged = await openExtensions({ ...surroundings, outputFolder: outputs[0] as string }, owned);
    const opened = {
      ...place,
      ...plugged,
      warnings: [...place.warnings, ...plugged.warnings, ...(program?.warnings ?? [])],
      model,
      otherModel,
      scope,
      environment,
      openTrial,
      snapshots,
      redaction,
      toolbox,
    };
    return { journal, program, assembly: assemble(setup, opened, opening.checks) };
  }

  async function work(): Promise<Ending> {
    const { journal, assembly, program } = await open();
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
    const opened = owned(openRun({ id: header.id, journal, history, ...timing, signal, listen, approve, actor }));
    run = opened;
    hire = () =>
      (crew ??= import('./workers/crew.ts')
        .then(({ openCrew }) => openCrew({ setup, assembly }, opened, conduct))
        .then(owned));
    const ofProgram =
      program && (async () => (await import('./workflow/work.ts')).workflowWork(program, await hire(), trail.ending));
    const warnings = [...setup.warnings, ...assembly.warnings, ...(await opening.begin(opened, assembly))];
    const warming = setTimeout(() => assembly.environment.confinement?.ready().catch(() => {}), WARM_AFTER_MS);
    owned({ close: () => clearTimeout(warming) });
    let ending = await goOn(opened, assembly, warnings, opening.work ?? ofProgram, duty).catch(endingFor);
    ending =
      (await crew?.then(
        (it) => it.dismiss(ending),
        () => ending,
      )) ?? ending;
    // A fault on the way out is reported in place of the ending, unless that already is one.
    function fail(error: unknown): undefined {
      if (ending.outcome !== 'error') ending = endingFor(error);
    }
    changedFiles = (await assembly.windUp(opened).catch(fail)) ?? [];
    for (const extension of assembly.extensions) {
      await extension
        .onEnd?.(opened, ending, changedFiles)
        .catch((error) => opened.warnOnce(messageOf(error)).catch(fail));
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
