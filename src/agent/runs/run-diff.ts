// What a stored run changed, for whoever does not hold the run.
import type { Store } from '../../core/store.ts';
import type { ForBinary } from '../../workspace/changes/patch.ts';
import { snapshotsOf } from '../places.ts';
import type { Setup } from '../setup.ts';
import { damageWarnings, loadRun } from './stored-run.ts';
import { diffOf } from './undo-run.ts';

export type Machine = Pick<Setup, 'folders' | 'env'>;

export async function runDiff(store: Store, id: string, { folders, env }: Machine, forBinary?: ForBinary) {
  const stored = await loadRun(store, id);
  const isLive = await store.isLive(id);
  const snapshots = snapshotsOf({ workspace: stored.root, folders, env }, stored.state);
  const files = await diffOf(stored, snapshots, isLive, forBinary).finally(() => snapshots.close());
  return { files, patch: files.map(({ patch }) => patch).join(''), warnings: damageWarnings(stored.trail) };
}
