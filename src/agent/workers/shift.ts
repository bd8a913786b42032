// One worker's time on one job: it is started, or taken up again, and its end is told to the runs above.

import { messageOf, PawlError } from '../../core/errors.ts';
import type { EventOf } from '../../core/events.ts';
import { type Ending, Halt } from '../../core/outcome.ts';
import { NEW_RUN, type RunState } from '../../core/run-state.ts';
import type { Report, Worker, WorkerEvent } from '../../core/tree.ts';
import { newHeader } from '../../journal/new-header.ts';
import type { Run } from '../../loop/run.ts';
import { describeFailures } from '../../supervisor/verdicts.ts';
import type { Desk } from '../../workflows/desk.ts';
import type { conduct } from '../conduct.ts';
import { newOpening } from '../opening/new-opening.ts';
import { resumedOpening } from '../opening/resumed-opening.ts';
import { holding, loadRun } from '../runs/stored-run.ts';
import { type Assignment, type Parent, setUpWorker } from './assignment.ts';
import type { Duty, Team } from './duty.ts';
import { openReporting } from './reporting.ts';

/** It is handed down, since a run starts runs and no module may import itself. */
export type Conduct = typeof conduct;
export type Shift = ReturnType<typeof openShift>;

const TRACED_CALLS = 12;
const FOR_PARENT =
  'You are a worker. Whoever gave you the task sees only your last message, so make that a short and complete report.';

interface Hiring {
  wanted: Assignment;
  worker: Worker;
  parent: Parent;
  team: Team;
  above: Run[];
  desk: Desk;
  tell(event: WorkerEvent): Promise<void>;
  conduct: Conduct;
  /** That of the workflow's operation. */
  step?: number;
  /** Where an earlier process began this job. */
  started?: EventOf<'worker_started'>;
}

export function openShift({ wanted, worker, parent, team, above, desk, tell, conduct, step, started }: Hiring) {
  const { setup, assembly } = parent;
  const { store } = setup;
  const { runId, place } = worker;
  const run = above[0] as Run;
  const reporting = openReporting({ ...team, worker, above, desk, tell, workspace: setup.workspace });
  const duty: Duty = {
    ...team,
    ...reporting,
    above,
    depth: (setup.duty?.depth ?? 0) + (wanted.callId ? 1 : 0),
    isReadOnly: place === 'read-only',
    checks: wanted.checks,
    instructions: [wanted.callId && FOR_PARENT, wanted.instructions].filter(Boolean).join('\n'),
    notes: wanted.notes,
    copy: setup.duty?.copy,
    snapshots: place === 'shared' ? assembly.snapshots : undefined,
    lent: place === 'worktree' ? [] : assembly.lent,
    extensions: wanted.extensions ?? [],
  };

  /** Undefined where the worker has not begun, or a crash left only the start of its journal. */
  async function stateNow(): Promise<RunState | undefined> {
    if (!started && !wanted.runId) return undefined;
    const stored = await loadRun(store, runId).catch(() => undefined);
    if (stored?.trail.start) return stored.state;
    await store.remove(runId).catch(() => {});
    return undefined;
  }

  async function go(workspace: string, state: RunState | undefined, message: string | undefined): Promise<Report> {
    reporting.workIn(workspace);
    const own = await setUpWorker(wanted, parent, duty, workspace, (message === undefined && state) || NEW_RUN);
    const header = { ...newHeader(workspace), id: runId, project: setup.project, parent: run.id };
    const result = await (state
      ? holding(store, runId, (stored, journal) => {
          stored.trail.wasUndone ||= team.unaware.delete(runId);
          const resumed = resumedOpening(own, stored, journal, { message });
          return conduct(resumed.setup, resumed.opening, run.signal);
        })
      : conduct(own, newOpening(own, message ?? wanted.task, header), run.signal));
    await reporting.settle();
    const { outcome, reason, answer, changed_files: changed } = result;
    const { checks, activity } = reporting.state();
    return {
      ending: { outcome, reason, message: result.message },
      answer,
      changedFiles: duty.isReadOnly ? [] : changed.filter((path) => !wanted.notes || !path.startsWith(wanted.notes)),
      failures: describeFailures(checks),
      trace: activity.recent.slice(-TRACED_CALLS).map(({ label, gist }) => `${label} -> ${gist}`),
    };
  }

  /** Bad usage, such as a model with no key, is this worker's failure, and a resume may mend it. */
  const guarded = (going: Promise<Report>) =>
    going
      .catch((error): Report => {
        if (!(error instanceof PawlError)) throw error;
        const ending: Ending = { outcome: 'error', reason: 'environment_failed', message: messageOf(error) };
        return { ending, answer: '', changedFiles: [] };
      })
      .finally(() => team.purse.release(runId));

  /** Puts it on the record, and gives the way to set it to work. `news` is for a worker that has not had its task yet. */
  async function begin() {
    const state = await stateNow();
    const heard = started?.heard ?? state?.asked.length ?? 0;
    await tell({ type: 'worker_started', ...worker, task: team.redaction.text(wanted.task), heard, step });
    const hasTask = state !== undefined && state.asked.length > heard;
    const reply = state?.stop?.question ? wanted.reply : undefined;
    return (workspace: string, news: string[] = [], copy = duty.copy): Promise<Report> => {
      duty.copy = copy;
      return guarded(go(workspace, state, hasTask ? reply : [wanted.task, ...news].join('\n\n')));
    };
  }

  const work = async (workspace: string) => (await begin())(workspace);

  const tellMore = (workspace: string, message: string) => guarded(go(workspace, reporting.state(), message));

  /** Which endings are the whole run's, and not just this worker's. */
  function haltFor({ ending }: Report): Halt | undefined {
    const { outcome, reason } = ending;
    const ofRun = run.interruption() ?? (outcome === 'over_budget' ? team.purse.exhausted() : undefined);
    if (ofRun) return new Halt(ofRun);
    if (reason === 'max_time') return new Halt(ending);
    // A model can answer its worker's question, or do without a worker whose provider is down. A program cannot.
    const isForModel = wanted.callId !== undefined && (reason === 'question' || outcome === 'error');
    if (isForModel || !['needs_user', 'error', 'cancelled'].includes(outcome)) return undefined;
    return new Halt(ending);
  }

  async function finish(report: Report): Promise<Report> {
    const halt = haltFor(report);
    await tell({ type: 'worker_finished', runId, ...report, isPaused: halt && true });
    if (halt) throw halt;
    return report;
  }

  return { begin, work, tellMore, finish, wrote: reporting.wrote, written: () => [...reporting.state().written] };
}
