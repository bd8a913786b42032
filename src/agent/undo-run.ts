// Looking at what a run changed, and taking it back.
import { usageError } from '../core/errors.ts';
import { count } from '../core/format.ts';
import type { Journal, Store } from '../core/store.ts';
import { catchUp, removeDraft } from '../loop/catch-up.ts';
import { agentDiff } from '../workspace/agent-diff.ts';
import type { Snapshots } from '../workspace/snapshots.ts';
import { applyPlan, type Plan, planRedo, planUndo } from '../workspace/undo.ts';
import { outingsOf } from './outings.ts';
import { requireWorkspace, type StoredRun } from './stored-run.ts';

export type Undone = Pick<Plan, 'actions' | 'conflicts' | 'uncovered'>;

export interface UndoRequest {
  store: Store;
  /** The last step whose changes stay; 0 for none. `redo` takes back the last undo instead. */
  to: number | 'redo';
  /** Absent for a dry run. */
  journal?: Journal;
}

export async function diffOf(stored: StoredRun, snapshots: Snapshots, isLive: boolean) {
  // The last changes of a run that crashed are in no snapshot yet.
  const last = stored.trail.mayHaveChangedFiles && !isLive ? await catchUp(stored, snapshots) : undefined;
  return agentDiff(snapshots, [...stored.state.checkpoints, ...(last ? [last] : [])]);
}

export async function undoRun(
  stored: StoredRun,
  snapshots: Snapshots,
  { store, to, journal }: UndoRequest,
): Promise<Undone> {
  const { state, root } = stored;
  if (to !== 'redo' && to > state.steps) throw usageError(`This run has only ${count(state.steps, 'step')}.`);
  requireWorkspace(stored);
  const now = await catchUp(stored, snapshots);
  if (!now) return { actions: [], conflicts: [], uncovered: [] };
  const history = [...state.checkpoints, now];
  const plan = await (to === 'redo' ? planRedo(snapshots, history, now) : planUndo(snapshots, history, now, to));
  if (to !== 'redo') plan.uncovered.push(...(await outingsOf(store.read(stored.header.id), root, to)));
  if (!journal) return plan;

  removeDraft(stored);
  // What is about to be replaced is on record first, so that even an undo that is killed loses nothing.
  await journal.append(now);
  if (plan.now.id !== now.id)
    await journal.append({ type: 'checkpoint', ...plan.now, by: 'outside', step: state.steps });
  await journal.flush();
  const { actions, conflicts, only } = await applyPlan(snapshots, plan);
  if (only.length) {
    const by = to === 'redo' ? ({ by: 'redo', step: state.steps } as const) : ({ by: 'undo', step: to } as const);
    await journal.append({ type: 'checkpoint', ...(await snapshots.take()), ...by, only });
    await journal.flush();
  }
  return { actions, conflicts, uncovered: plan.uncovered };
}
