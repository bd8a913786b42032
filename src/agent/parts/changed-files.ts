import type { Walls } from '../../core/events.ts';
import { shortPath } from '../../core/format.ts';
import type { Mark } from '../../core/proof.ts';
import { isWithin } from '../../core/rules.ts';
import type { RunState } from '../../core/run-state.ts';
import { projectRoot } from '../../workspace/project-root.ts';
import type { Snapshots } from '../../workspace/snapshots.ts';
import type { Setup } from '../setup.ts';

/** What the run leaves different, with what a fork inherited: relative inside the workspace, absolute outside it. */
export async function changedFiles(setup: Setup, snapshots: Snapshots, state: RunState): Promise<string[]> {
  const { checkpoints, written } = state;
  const root = setup.workspace;
  const own = async () =>
    checkpoints.length > 1
      ? (await import('../../workspace/changes/history.ts')).netChanges(snapshots, checkpoints)
      : [];
  // The parent's snapshots may have been pruned.
  const seen = await (state.inherited.length ? pathsSince(setup, snapshots, state).catch(own) : own());
  const unseen = written.filter((path) => !isWithin(root, path) || snapshots.isPartial());
  return [...new Set([...seen, ...unseen.map((path) => shortPath(path, root))])].sort();
}

async function pathsSince(setup: Setup, snapshots: Snapshots, state: RunState, since?: Mark): Promise<string[]> {
  const changes = await (await import('./run-changes.ts')).changesOf(setup, snapshots, state, since);
  return changes.filter(({ isIgnored }) => !isIgnored).map(({ path }) => path);
}

type Seen = { snapshots: Snapshots; walls: Walls };

/** Whether the snapshots would show any change to the project's files. */
export const seesAllChanges = (root: string, { snapshots, walls }: Seen) =>
  !snapshots.isPartial() && (walls.mode !== 'off' || projectRoot(root) === root);

/** False only where no change that a check could depend on can have been made. */
export async function mayHaveChangedFiles(setup: Setup, state: RunState, seen: Seen): Promise<boolean> {
  if (state.inherited.some(({ checkpoints }) => checkpoints.some(({ by }) => by === 'agent'))) return true;
  if (state.checkpoints.length > 0 && !seesAllChanges(setup.workspace, seen)) return true;
  if ((await changedFiles(setup, seen.snapshots, state)).length > 0) return true;
  // To take back the work of an earlier turn is a change too.
  return state.hasChangedFiles && (await pathsSince(setup, seen.snapshots, state, state.proof.turnAt)).length > 0;
}
