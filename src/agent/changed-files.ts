import type { Walls } from '../core/events.ts';
import { shortPath } from '../core/format.ts';
import { isWithin } from '../core/rules.ts';
import type { RunState } from '../core/run-state.ts';
import { projectRoot } from '../workspace/project-root.ts';
import type { Snapshots } from '../workspace/snapshots.ts';

/** What the run itself leaves different: relative inside the workspace, absolute outside it. */
export async function changedFiles(state: RunState, root: string, snapshots: Snapshots): Promise<string[]> {
  const { checkpoints, written } = state;
  const seen =
    checkpoints.length > 1 ? await (await import('../workspace/history.ts')).netChanges(snapshots, checkpoints) : [];
  const unseen = written.filter((path) => !isWithin(root, path) || snapshots.isPartial());
  return [...new Set([...seen, ...unseen.map((path) => shortPath(path, root))])].sort();
}

/** False only where the snapshots would have shown any change that a check could depend on. */
export async function mayHaveChangedFiles(
  state: RunState,
  root: string,
  opened: { snapshots: Snapshots; walls: Walls },
) {
  const { snapshots, walls } = opened;
  const reachesFurther = walls.mode === 'off' && projectRoot(root) !== root;
  if (state.inheritsChanges) return true;
  if (state.checkpoints.length > 0 && (reachesFurther || snapshots.isPartial())) return true;
  return (await changedFiles(state, root, snapshots)).length > 0;
}
