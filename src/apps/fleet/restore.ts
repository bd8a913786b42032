// Brings back the files of a run that was last worked on elsewhere, and says what could not be.

import { snapshotsOf } from '../../agent/places.ts';
import { loadRun, type StoredRun } from '../../agent/runs/stored-run.ts';
import type { Setup } from '../../agent/setup.ts';
import { listed } from '../../core/format.ts';
import { NEW_RUN } from '../../core/run-state.ts';
import { openBranch } from '../../workspace/branch/branch.ts';
import { type BranchState, readState, saveState } from '../../workspace/branch/state.ts';
import type { Snapshots } from '../../workspace/snapshots.ts';
import { restoreSnapshot } from '../../workspace/undo/restore.ts';
import { isStored } from '../common/service/progress.ts';
import type { LastSeen, Seen } from './last-seen.ts';
import type { LocalFiles } from './local-files.ts';

/** The workspace is a fresh checkout of `commit`. */
export interface Destination extends Pick<Setup, 'folders' | 'env' | 'store'> {
  local: LocalFiles;
  commit: string;
}

/** Gives, for each folder, sentences for the models that work in it. */
export async function restoreRun(to: Destination, top: StoredRun, seen: LastSeen): Promise<Map<string, string[]>> {
  const { local, commit, store } = to;
  const { [top.header.id]: own, ...worktrees } = seen;
  const notes = new Map<string, string[]>([[local.workspace, []]]);
  if (!own) return notes;

  const runs = [top];
  for (const { runId, ending } of Object.values(top.state.workers)) {
    if (!ending && (await isStored(store, runId))) runs.push(await loadRun(store, runId));
  }
  const runsIn = (folder: string) => runs.filter(({ root }) => root === folder);

  /** A worker that shares the folder uses its owner's snapshots, so those must hold the worker's too. */
  function snapshotsIn(workspace: string, wanted: string[]): Snapshots {
    const earlier = runsIn(workspace).flatMap(({ state }) => state.checkpoints.map(({ id }) => id));
    return snapshotsOf({ ...to, workspace }, NEW_RUN, [...earlier, ...wanted]);
  }

  async function restore(snapshots: Snapshots, { id, head }: Seen): Promise<void> {
    const gaps = await restoreSnapshot(snapshots, id);
    const trails = runsIn(snapshots.root).map(({ trail }) => trail);
    const said = [
      trails.some(({ mayHaveChangedFiles }) => mayHaveChangedFiles) &&
        'The files are back at the last snapshot, so what a command that was still running wrote is probably gone.',
      gaps.length > 0 &&
        `Ignored or too large to carry over, so missing or as committed: ${listed(gaps, 10)}. Make again what you need.`,
      head !== commit &&
        'Your commits and branches were not carried over. Their changes are in the files, uncommitted.',
      trails.some(({ usedTemp, keptTemp }) => usedTemp && keptTemp) && 'The temp folder may be empty again.',
    ];
    notes.set(
      snapshots.root,
      said.filter((note) => typeof note === 'string'),
    );
  }

  const bases = Object.values(worktrees).flatMap(({ branch }) => branch?.base ?? []);
  const main = snapshotsIn(local.workspace, [own.id, ...bases]);
  try {
    await restore(main, own);
    for (const [worker, last] of Object.entries(worktrees)) {
      if (!last.branch) continue;
      const folder = local.branchOf(worker);
      const { workspace } = await openBranch(main, folder, { id: last.branch.base, head: commit });
      const snapshots = snapshotsIn(workspace, [last.id]);
      await restore(snapshots, last).finally(snapshots.close);
      saveState(folder, { ...(readState(folder) as BranchState), ...last.branch });
    }
    return notes;
  } finally {
    await main.close();
  }
}
