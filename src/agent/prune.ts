// Old runs go, and with them the snapshots and package caches that only they needed.
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import type { Store } from '../core/store.ts';
import { fileStore } from '../journal/file-store.ts';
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
    const { runs, snapshots } = await stillNeeded(store, workspace);
    const folder = workspaceFolder(folders, workspace);
    await (await import('../workspace/prune.ts')).pruneSnapshots(join(folder, 'snapshots'), snapshots);
    if (runs === 0) rmSync(join(folder, 'cache'), { recursive: true, force: true });
  }
}

/** Rejects if any run cannot be read, since it might be one of this workspace's. */
async function stillNeeded(store: Store, workspace: string) {
  const snapshots = new Set<string>();
  let runs = 0;
  for (const id of await store.ids()) {
    if ((await store.header(id)).workspace !== workspace) continue;
    runs++;
    for await (const event of store.read(id)) if (event.type === 'checkpoint') snapshots.add(event.id);
  }
  return { runs, snapshots };
}
