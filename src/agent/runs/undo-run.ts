// Looking at what a run changed, and taking it back.
import { existsSync } from 'node:fs';
import { messageOf, PawlError } from '../../core/errors.ts';
import type { RunEvent } from '../../core/events.ts';
import { count, listed } from '../../core/format.ts';
import type { Checkpoint } from '../../core/snapshot.ts';
import type { Journal, Store } from '../../core/store.ts';
import { catchUp, removeDraft } from '../../loop/catch-up.ts';
import { checkpointOf } from '../../loop/history.ts';
import { mayBeBehind } from '../../loop/trail.ts';
import { agentDiff } from '../../workspace/changes/agent-diff.ts';
import type { ForBinary } from '../../workspace/changes/patch.ts';
import type { Snapshots } from '../../workspace/snapshots.ts';
import { applyPlan, type Plan, planRedo, planUndo } from '../../workspace/undo/undo.ts';
import { outingsOf } from './outings.ts';
import { requireStep, requireWorkspace, type StoredRun } from './stored-run.ts';

export type Undone = Pick<Plan, 'actions' | 'conflicts' | 'uncovered'>;

interface UndoRequest {
  store: Store;
  /** The last step whose changes stay; 0 for none. `redo` takes back the last undo instead. */
  to: number | 'redo';
  /** Absent for a dry run. */
  journal?: Journal;
}

export async function diffOf(stored: StoredRun, snapshots: Snapshots, isLive: boolean, forBinary?: ForBinary) {
  // The last changes of a run that crashed are in no snapshot yet.
  const isBehind = mayBeBehind(stored.trail) || stored.trail.openUndo;
  const last = isBehind && !isLive && existsSync(stored.root) ? await catchUp(stored, snapshots) : undefined;
  return agentDiff(snapshots, [...stored.state.checkpoints, ...(last ? [last] : [])], forBinary);
}

export async function undoRun(
  stored: StoredRun,
  snapshots: Snapshots,
  { store, to, journal }: UndoRequest,
): Promise<Undone> {
  const { state } = stored;
  if (to !== 'redo') requireStep(stored, to);
  requireWorkspace(stored);
  const now = await catchUp(stored, snapshots);
  if (!now) return { actions: [], conflicts: [], uncovered: [] };
  const history = [...state.checkpoints, now];
  const plan = await (to === 'redo' ? planRedo(snapshots, history, now) : planUndo(snapshots, history, now, to));
  if (to !== 'redo') {
    plan.uncovered.push(...(await outingsOf(store, stored.header, to)), ...doubtsAbout(stored, history, to));
  }
  if (!journal) return plan;

  async function record(event: RunEvent): Promise<void> {
    await journal?.append(event);
    await journal?.flush();
    stored.history.apply(event);
  }
  const recordCheckpoint = (checkpoint: Checkpoint) => record(checkpointOf(stored.history.state, checkpoint));
  const by = to === 'redo' ? ({ by: 'redo', step: state.steps } as const) : ({ by: 'undo', step: to } as const);
  const paths = plan.work.files.map(({ path }) => path);

  removeDraft(stored);
  // The files as they are and the intent come first, so that an undo that is cut off can still be taken back.
  await record(now);
  if (plan.now.id !== now.id) await recordCheckpoint({ ...plan.now, by: 'outside', step: state.steps });
  if (plan.actions.length) await record({ type: 'undo_started', ...by, paths });
  const { actions, conflicts, only } = await applyPlan(snapshots, plan);
  try {
    if (only.length || plan.actions.length) await recordCheckpoint({ ...(await snapshots.take()), ...by, only });
  } catch (error) {
    const done = `The ${by.by} has changed ${count(actions.length, 'file')}, and the next undo or resume will record that.`;
    throw new PawlError('environment', `${done} ${messageOf(error)}`);
  }
  return { actions, conflicts, uncovered: plan.uncovered };
}

function doubtsAbout({ trail }: StoredRun, history: Checkpoint[], afterStep: number): string[] {
  const unsure = history.flatMap(({ step, unsure = [] }) => (step > afterStep ? unsure : []));
  return [
    ...(unsure.length
      ? [`These changed after a crash, so whatever the cut-off command did to them stays: ${listed(unsure)}.`]
      : []),
    ...(trail.damagedLines.length ? ['Changes whose record is in the damaged part of the journal may stay.'] : []),
  ];
}
