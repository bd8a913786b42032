import { existsSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { MIB } from '../../core/format.ts';
import { breather } from '../files/breathe.ts';
import { objectsIn } from './objects.ts';
import * as packs from './packs.ts';
import { liveLeases, prepareStore, statCacheIn, storeError, takeLease } from './store-folder.ts';
import type { TreeEntry } from './trees.ts';

/** A large pack is copied only to win this share of it. Small ones are always gathered into one. */
const WORTHWHILE_WASTE = 0.1;
const SMALL_PACK_BYTES = 4 * MIB;

type Ids = Iterable<string> | AsyncIterable<string>;

/**
 * Frees what none of the snapshots in `keep` needs. While any run has the store open it does nothing, and gives false.
 * `keep` is read only after other runs are shut out, so a generator over the journals cannot miss a new snapshot.
 */
export async function pruneSnapshots(folder: string, keep: Ids): Promise<boolean> {
  if (!existsSync(folder)) return true;
  let lease: ReturnType<typeof takeLease> | undefined;
  try {
    prepareStore(folder);
    lease = takeLease(folder, 'prune');
    const isWanted = () => liveLeases(folder, 'use').length > 0;
    if (isWanted() || liveLeases(folder, 'prune').length > 1) return false;
    const needed = await objectsNeeded(folder, keep);
    if (!(await repack(join(folder, 'packs'), needed, isWanted))) return false;
    for (const name of readdirSync(folder)) if (name.endsWith('.tmp')) rmSync(join(folder, name));
    if (!needed.size) rmSync(statCacheIn(folder), { force: true });
    return true;
  } catch (error) {
    throw storeError(folder, error);
  } finally {
    lease?.release();
  }
}

async function objectsNeeded(folder: string, keep: Ids): Promise<Set<string>> {
  const [objects, breathe] = [objectsIn(folder), breather()];
  const [trees, files] = [new Set<string>(), new Set<string>()];
  for await (const id of keep) trees.add(id);
  // A set visits what is added to it on the way.
  for (const id of trees) {
    await breathe();
    const entries: [string, TreeEntry][] = JSON.parse(objects.get(id)?.toString() ?? '[]');
    for (const [, entry] of entries) if ('id' in entry) (entry.kind === 'folder' ? trees : files).add(entry.id);
  }
  return new Set([...trees, ...files]);
}

/** The old packs go only once the new one is durable. Gives way to a run that is waiting for the store. */
async function repack(folder: string, needed: Set<string>, isWanted: () => boolean): Promise<boolean> {
  const breathe = breather();
  const old: { pack: string; kept: [string, packs.Place][]; waste: number }[] = [];
  for (const pack of packs.listPacks(folder)) {
    await breathe();
    // Both lists, since either may be damaged.
    const records = [...packs.indexedRecords(pack), ...packs.scanRecords(pack)].filter(([id]) => needed.has(id));
    const kept = [...new Map(records.map((record) => [`${record[0]} ${record[1].offset}`, record])).values()];
    const size = packs.packSize(pack);
    const waste = size - kept.reduce((sum, [, { length }]) => sum + length, 0);
    if (size < SMALL_PACK_BYTES || waste > size * WORTHWHILE_WASTE) old.push({ pack, kept, waste });
  }
  if (old.length === 1 && old[0]?.waste === 0) return true;

  const survivors = old.flatMap(({ kept }) => kept);
  const writer = survivors.length ? packs.startPack(folder) : undefined;
  try {
    for (const [index, [id, place]] of survivors.entries()) {
      await breathe();
      if (index % 500 === 0 && isWanted()) return false;
      const bytes = writer?.has(id) ? undefined : packs.readObject(id, place);
      if (bytes) writer?.add(id, await packs.toRecord(id, bytes));
    }
    await writer?.sync();
  } finally {
    writer?.close();
  }
  for (const { pack } of old) for (const ending of ['.index', '.pack']) rmSync(pack + ending, { force: true });
  return true;
}
