// What clients are told of a run: its task, with a fold over its journal that reads each event once.
import type { RunResult } from '../../agent/events/event-schema.ts';
import { toResult } from '../../agent/events/public-result.ts';
import type { Recorded } from '../../core/events.ts';
import type { Question } from '../../core/guard.ts';
import type { Ending } from '../../core/outcome.ts';
import { costOf, NEW_RUN, nextState, type RunState, repliesOf } from '../../core/run-state.ts';
import type { RunHeader } from '../../core/store.ts';
import { takeTurns } from '../../core/timing.ts';
import { follow, newTrail } from '../../loop/trail.ts';
import type { Backend } from '../common/service/backend.ts';
import { nextMove, nextProgress, type Progress } from '../common/service/progress.ts';
import type { Task } from '../common/service/registry.ts';
import type { Run } from './http/schemas.ts';
import { withNextStep } from './next-step.ts';

const KEPT = 2000;

export const headerOf = ({ id, createdAt }: Task, workspace = ''): RunHeader => ({
  id,
  startedAt: createdAt,
  workspace,
  pawlVersion: '',
});

export function resultOf(task: Task, ending: Ending, state = NEW_RUN, changedFiles: string[] = []): RunResult {
  return toResult({ type: 'run_finished', ending: withNextStep(task.id, ending), changedFiles }, state, headerOf(task));
}

/** Without a look at the journal, which may be a moment ahead. */
export function statusOf({ isTaken, ending }: Pick<Task, 'isTaken' | 'ending'>): Run['status'] {
  if (ending) return ending.outcome === 'needs_user' ? 'waiting' : 'ended';
  return isTaken ? 'running' : 'queued';
}

export function createRunViews({ tail }: Pick<Backend, 'tail'>) {
  const kept = new Map<string, { revision?: number; view: (task: Task) => Promise<Run> }>();

  /** Read the task before calling this: a journal that is ahead of the task does no harm, and one behind it does. */
  return async function viewOf(task: Task): Promise<Run> {
    const known = kept.get(task.id);
    const isUsable = known && (known.revision ?? task.revision) === task.revision;
    const entry = isUsable ? known : { view: followRun(tail(task.id)) };
    kept.delete(task.id);
    kept.set(task.id, entry);
    if (kept.size > KEPT) kept.delete(kept.keys().next().value ?? '');
    const run = await entry.view(task);
    // The fold is many times the size of what it gives.
    if (!task.isDue) kept.set(task.id, { revision: task.revision, view: async () => run });
    return run;
  };
}

function followRun(news: () => AsyncIterable<Recorded>) {
  const [inTurn, trail] = [takeTurns(), newTrail()];
  let [state, changedFiles, endings] = [NEW_RUN, [] as string[], 0];
  let progress: Progress | undefined;
  let flowQuestion: string | undefined;

  async function catchUp(): Promise<void> {
    for await (const event of news()) {
      state = nextState(state, event);
      progress = nextProgress(progress, event);
      follow(trail, event);
      if (event.type === 'flow_waiting') flowQuestion = event.question;
      if (event.type === 'user_message') flowQuestion = undefined;
      if (event.type === 'run_finished') [changedFiles, endings] = [event.changedFiles, endings + 1];
    }
  }

  return async (task: Task): Promise<Run> => {
    if (task.isTaken) await inTurn(catchUp);
    const move = nextMove(task, progress);
    const ending = task.ending ?? (move.type === 'rest' ? move.ending : undefined);
    // An answer waits for a free slot, as a new task does.
    const status = statusOf({ isTaken: task.isTaken && !progress?.ending, ending });
    const result = ending && resultOf(task, ending, state, changedFiles);
    const isWaiting = status === 'waiting' && progress && result;
    const { id, repository, ref, commit, text, token, createdAt } = task;
    return {
      id,
      status,
      repository: repository.name,
      ref,
      commit,
      task: text,
      token: token.name,
      created_at: createdAt,
      steps: repliesOf(state),
      cost_usd: costOf(state),
      outcome: ending?.outcome ?? null,
      pending: isWaiting ? { id: String(endings), ...pendingOf(result, state, trail.question, flowQuestion) } : null,
      result: result ?? null,
    };
  };
}

function pendingOf({ reason, message }: RunResult, state: RunState, question?: Question, flowQuestion?: string) {
  if (reason === 'plan_proposed') return { type: 'approval' as const, action: 'Accept the plan', detail: state.answer };
  if (!question) return { type: 'question' as const, detail: state.stop?.question ?? flowQuestion ?? message };
  const { action, detail, why } = question;
  return { type: 'approval' as const, action, detail, why };
}
