// One run's workers: each is a run of its own, through the same loops, in a slot and in a place to work.
import { setMaxListeners } from 'node:events';
import { setImmediate as nextTurn } from 'node:timers/promises';
import type { RunEvent } from '../../core/events.ts';
import { type Ending, Halt } from '../../core/outcome.ts';
import { openSlots, takeTurns } from '../../core/timing.ts';
import type { Report, Worker } from '../../core/tree.ts';
import { openPurse } from '../../guards/shared-budget.ts';
import { newHeader } from '../../journal/new-header.ts';
import { nobodyToAsk } from '../../loop/approvals.ts';
import type { Run } from '../../loop/run.ts';
import { openDesk } from '../../workflows/desk.ts';
import { enter, jobId, newLedger } from '../../workflows/ledger.ts';
import { removeBranch } from '../../workspace/branch/branch.ts';
import { worktreeOf } from '../places.ts';
import { splitAddress, WORKER_DEFAULTS } from '../settings/settings.ts';
import { type Assignment, isReadOnly, modelFor, needsParentsFolder, type Parent } from './assignment.ts';
import type { Team } from './duty.ts';
import { inWorktree } from './in-worktree.ts';
import { type Conduct, openShift } from './shift.ts';

export type Crew = Awaited<ReturnType<typeof openCrew>>;

export async function openCrew(parent: Parent, run: Run, conduct: Conduct) {
  const { setup, assembly } = parent;
  const { maxWorkers = WORKER_DEFAULTS.maxWorkers } = setup.settings;
  const above = [run, ...(setup.duty?.above ?? [])];
  const team: Team = setup.duty ?? {
    top: setup,
    purse: openPurse(assembly.terms.limits, () => run.state, maxWorkers),
    redaction: assembly.redaction,
    slots: [],
    inTurn: takeTurns(),
    unanswered: [],
    embedded: new Map(),
    unaware: new Set(),
  };
  team.slots[above.length] ??= openSlots(maxWorkers);
  const inSlot = team.slots[above.length] as Team['slots'][number];
  const desk = openDesk(run, assembly.snapshots, () => assembly.toolbox.jobs.running().length > 0);
  const ledger = newLedger();
  const known = new Set<string>();
  for await (const event of setup.store.read(run.id)) {
    enter(ledger, event, run.id);
    if (event.type === 'worker_started') known.add(event.runId);
    if (event.type === 'worker_progress' && !setup.duty) team.unaware.delete(event.runId);
    if (event.type === 'undo_started') for (const id of known) team.unaware.add(id);
  }
  setMaxListeners(0, run.signal);
  const atWork = new Set<Promise<unknown>>();
  let writers = 0;

  async function record(event: RunEvent, runs = [run]): Promise<void> {
    // The top comes first, since it is the one whose budget counts.
    for (const each of runs.toReversed()) await each.record(event);
    enter(ledger, event, run.id);
  }

  /** A writer that is alone works in place. Writers at the same time get a worktree each. */
  async function placeFor(wanted: Assignment): Promise<Worker['place']> {
    if (isReadOnly(wanted, setup)) return 'read-only';
    if (setup.environment || wanted.prepare || needsParentsFolder(wanted, parent)) return 'shared';
    await nextTurn();
    return writers > 1 || wanted.hasSiblings ? 'worktree' : 'shared';
  }

  async function work(wanted: Assignment): Promise<Report> {
    const job = ledger.jobs.get(jobId(wanted));
    if (job?.report) {
      // A crash may have come before its worktree was gone.
      if (job.started.place === 'worktree' && !job.report.leftIn)
        await removeBranch(worktreeOf(setup.folders, job.started.runId));
      return job.report;
    }
    const stopped = run.interruption() ?? wanted.heldBack?.()?.ending ?? (job ? undefined : team.purse.exhausted());
    if (stopped) throw new Halt(stopped);
    const runId = job?.started.runId ?? wanted.runId ?? newHeader(setup.workspace).id;
    const earlier = run.state.workers[runId]?.place;
    // A run that may only read now holds its earlier workers to that too.
    const place = earlier && !isReadOnly(wanted, setup) ? earlier : await placeFor(wanted);
    const named = modelFor(wanted, parent, team.top) ?? assembly.model;
    const { name, role, callId, key } = wanted;
    const model = typeof named === 'string' ? splitAddress(named).model : named.id;
    const worker: Worker = { runId, parent: run.id, name, role, model, place, callId, key };
    const step = key === undefined ? undefined : ledger.execution?.operations.get(key)?.step;
    const tell = (event: RunEvent) => record(event, above);
    const shift = openShift({ wanted, worker, parent, team, above, desk, tell, conduct, step, started: job?.started });
    if (place === 'worktree') return inWorktree(shift, { parent, run, desk, record, runId, step, merged: job?.merged });
    if (place === 'read-only') return shift.finish(await shift.work(setup.workspace));
    const inPlace = async () => {
      if (!job) await wanted.prepare?.();
      const report = await shift.work(setup.workspace);
      await desk.look();
      return report;
    };
    return shift.finish(await desk.hold(inPlace, { key, step }));
  }

  /** Throws `Halt` where the whole run must pause or end. To ask again for the same key or call goes on from there. */
  function employ(wanted: Assignment): Promise<Report> {
    const writes = isReadOnly(wanted, setup) ? 0 : 1;
    writers += writes;
    const working = inSlot(() => work(wanted)).finally(() => {
      writers -= writes;
      atWork.delete(working);
    });
    atWork.add(working);
    return working;
  }

  /** The workers of a run that is ending are ending too, and write to its journal until they have. */
  async function dismiss(ending: Ending): Promise<Ending> {
    while (atWork.size > 0) await Promise.allSettled(atWork);
    // Of several questions, a resume answers the last.
    const question = team.unanswered.at(-1);
    const isOfSeveral = ending.reason === 'tests_changed' && team.unanswered.length > 1;
    const isWorkers = Object.values(run.state.workers).some((it) => it.ending === ending);
    const restates = question && !setup.duty && isWorkers && (ending.reason === 'approval_needed' || isOfSeveral);
    return restates ? nobodyToAsk(question) : ending;
  }

  const models = () => (setup.duty ? [] : [...team.embedded.values()]);
  const close = () => Promise.allSettled(models().map(async (model) => (await model).close?.()));
  return { parent, run, ledger, desk, record, employ, dismiss, close };
}
