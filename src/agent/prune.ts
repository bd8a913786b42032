// Old runs go, and with them the snapshots and package caches that only they needed.
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import type { Store } from '../core/store.ts';
import { fileStore } from '../journal/file-store.ts';
import { NewerFormatError } from '../journal/reader.ts';
import { toMilliseconds } from './settings/settings.ts';
import { type Setup, workspaceFolder } from './setup.ts';

/** However long ago they ran: somebody who is back from a break finds their last work. */
const ALWAYS_KEPT = 20;

export async function prune({ folders, settings }: Setup): Promise<void> {
  const store = fileStore(folders.data);
  const cutoff = Date.now() - toMilliseconds(settings.keepRunsFor);
  const touched = new Set<string>();
  for (const id of (await store.ids()).slice(ALWAYS_KEPT)) {
    if ((await store.lastAliveMs(id)) > cutoff || (await store.isLive(id))) continue;
    // What this version cannot read, it does not delete.
    const header = await store.header(id).catch(() => undefined);
    if (header) await store.remove(id).then(() => touched.add(header.workspace));
  }

  for (const workspace of touched) {
    const folder = workspaceFolder(folders, workspace);
    const { pruneSnapshots } = await import('../workspace/prune.ts');
    await pruneSnapshots(join(folder, 'snapshots'), snapshotsOfRuns(store, workspace));
    if ((await runsIn(store, workspace)).length === 0) rmSync(join(folder, 'cache'), { recursive: true, force: true });
  }
}

async function runsIn(store: Store, workspace: string): Promise<string[]> {
  const ids: string[] = [];
  for (const id of await store.ids()) {
    // A newer Pawl's run may need this workspace's snapshots in ways that this version cannot tell.
    const header = await store
      .header(id)
      .catch((error) => (error instanceof NewerFormatError ? Promise.reject(error) : undefined));
    if (header?.workspace === workspace) ids.push(id);
  }
  return ids;
}

async function* snapshotsOfRuns(store: Store, workspace: string): AsyncIterable<string> {
  for (const id of await runsIn(store, workspace)) {
    for await (const event of store.read(id)) if (event.type === 'checkpoint') yield event.id;
  }
}
