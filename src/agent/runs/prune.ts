// Old runs go, and with them the snapshots and package caches that only they needed.
import { join } from 'node:path';
import type { UserFolders } from '../../core/folders.ts';
import type { RunHeader, Store } from '../../core/store.ts';
import { NewerFormatError } from '../../journal/reader.ts';
import { projectOf, snapshotStoreOf, unshareSnapshots, workspaceFolder, worktreeOf } from '../places.ts';
import { toMilliseconds } from '../settings/settings.ts';
import type { Setup } from '../setup.ts';
import { headersOf } from './find-runs.ts';

/** However long ago they ran: somebody who is back from a break finds their last work. */
const ALWAYS_KEPT = 20;

export async function prune({ folders, store, settings }: Setup): Promise<void> {
  const cutoff = Date.now() - toMilliseconds(settings.keepRunsFor);
  const touched = new Map<string, string>();
  const copies: string[] = [];
  const ids = await store.ids();
  const isOld = async (id: string) => (await store.lastAliveMs(id)) <= cutoff && !(await store.isLive(id));
  // What this version cannot read, it does not delete.
  const headerOf = (id: string) => store.header(id).catch(() => undefined);
  const present = new Set(ids);
  let latest: Promise<string[]> | undefined;
  // Oldest first, since a worker goes only once the run that it worked for has.
  for (const id of ids.slice(ALWAYS_KEPT).reverse()) {
    const header = (await isOld(id)) && (await headerOf(id));
    if (!header || (header.parent && present.has(header.parent))) continue;
    latest ??= latestRuns(store);
    if ((await latest).includes(id)) continue;
    const snapshots = snapshotStoreOf(folders, header.workspace);
    await removeWorktrees(store, folders, header);
    await store.remove(id);
    present.delete(id);
    touched.set(snapshots, projectOf(header));
    if (header.parent) copies.push(header.workspace);
  }

  for (const workspace of copies) unshareSnapshots(folders, workspace);
  for (const [snapshots, project] of touched) {
    const { pruneSnapshots } = await import('../../workspace/store/prune.ts');
    await pruneSnapshots(
      snapshots,
      snapshotsOfRuns(store, (header) => snapshotStoreOf(folders, header.workspace) === snapshots),
    );
    const { removeFolder } = await import('../../environments/folders.ts');
    const isUnused = (await runsWhere(store, (header) => projectOf(header) === project)).length === 0;
    if (isUnused) removeFolder(join(workspaceFolder(folders, project), 'cache'));
  }
}

/** Those of all the workers under a run. One may have a worktree, yet no journal of its own. */
export async function removeWorktrees(store: Store, folders: UserFolders, { id, parent }: RunHeader): Promise<void> {
  const workers = new Set([id]);
  for await (const event of parent ? [] : store.read(id)) {
    // A fork has the record of the original's workers too.
    if (event.type === 'worker_started' && workers.has(event.parent)) workers.add(event.runId);
  }
  if (!parent) workers.delete(id);
  for (const worker of workers)
    await (await import('../../workspace/branch/branch.ts')).removeBranch(worktreeOf(folders, worker));
}

async function latestRuns(store: Store): Promise<string[]> {
  const ids: string[] = [];
  for await (const { id } of headersOf(store, undefined, () => {})) if (ids.push(id) === ALWAYS_KEPT) break;
  return ids;
}

async function runsWhere(store: Store, fits: (header: RunHeader) => boolean): Promise<string[]> {
  const ids: string[] = [];
  for (const id of await store.ids()) {
    // A newer Pawl's run may need this workspace's snapshots in ways that this version cannot tell.
    const header = await store
      .header(id)
      .catch((error) => (error instanceof NewerFormatError ? Promise.reject(error) : undefined));
    if (header && fits(header)) ids.push(id);
  }
  return ids;
}

async function* snapshotsOfRuns(store: Store, fits: (header: RunHeader) => boolean): AsyncIterable<string> {
  for (const id of await runsWhere(store, fits)) {
    for await (const event of store.read(id)) if (event.type === 'checkpoint') yield event.id;
  }
}
