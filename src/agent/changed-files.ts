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

type Seen = { snapshots: Snapshots; walls: Walls };

/** Whether the snapshots would show any change to the project's files. */
export const seesAllChanges = (root: string, { snapshots, walls }: Seen) =>
  !snapshots.isPartial() && (walls.mode !== 'off' || projectRoot(root) === root);

/** False only where no change that a check could depend on can have been made. */
export async function mayHaveChangedFiles(state: RunState, root: string, seen: Seen) {
  if (state.inherited.length > 0 || (state.checkpoints.length > 0 && !seesAllChanges(root, seen))) return true;
  return (await changedFiles(state, root, seen.snapshots)).length > 0;
}
