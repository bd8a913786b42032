// Bytes by their SHA-256, over all the packs of a store.
import { join } from 'node:path';
import { PawlError } from '../../core/errors.ts';
import { sleep } from '../../core/timing.ts';
import * as packs from './packs.ts';
import { liveLeases, prepareStore, takeLease } from './store-folder.ts';

const LONGEST_WAIT_FOR_PRUNING_MS = 60_000;

export interface Objects {
  has(id: string): boolean;
  /** Gives the id. The bytes can be read, and are durable, after the next `sync`. */
  put(bytes: Buffer): Promise<string>;
  sync(): Promise<void>;
  /** Undefined where the object is missing or damaged: never wrong bytes. */
  get(id: string): Buffer | undefined;
  /** Drops what has not been synced. */
  abandon(): void;
  close(): void;
}

/** Nothing is pruned from the store until this is closed. */
export async function openObjects(folder: string): Promise<Objects> {
  prepareStore(folder);
  const lease = takeLease(folder, 'use');
  try {
    const deadline = Date.now() + LONGEST_WAIT_FOR_PRUNING_MS;
    while (liveLeases(folder, 'prune').length) {
      if (Date.now() > deadline) {
        const next = `If no other Pawl is running, delete ${join(folder, 'leases')}, then try again.`;
        throw new PawlError('environment', `Another process has been pruning the snapshots for a minute. ${next}`);
      }
      await sleep(20);
    }
    return objectsIn(folder, lease.release);
  } catch (error) {
    lease.release();
    throw error;
  }
}

export function objectsIn(folder: string, onClose = () => {}): Objects {
  const packFolder = join(folder, 'packs');
  const durable = new Map<string, packs.Place>();
  for (const pack of packs.listPacks(packFolder)) {
    for (const [id, place] of packs.indexedRecords(pack)) durable.set(id, place);
  }
  let writer: packs.PackWriter | undefined;
  let scanned: { at: number; places: Map<string, packs.Place[]> } | undefined;

  const has = (id: string) => durable.has(id) || writer?.has(id) === true;

  /** The slow way: for what another run has written since, a lost index, or a second copy of a damaged object. */
  function search(id: string): Buffer | undefined {
    const readAny = () => scanned?.places.get(id)?.reduce<Buffer | undefined>(firstSound, undefined);
    const firstSound = (found: Buffer | undefined, place: packs.Place) => found ?? packs.readObject(id, place);
    const found = readAny();
    const size = packs.totalSize(packFolder);
    if (found || scanned?.at === size) return found;
    scanned = { at: size, places: new Map() };
    for (const [other, place] of packs.listPacks(packFolder).flatMap(packs.scanRecords)) {
      scanned.places.set(other, [...(scanned.places.get(other) ?? []), place]);
    }
    return readAny();
  }

  function abandon() {
    writer?.close();
    writer = undefined;
  }

  return {
    has,
    async put(bytes) {
      const id = packs.idOf(bytes);
      if (has(id)) return id;
      const record = await packs.toRecord(id, bytes);
      writer ??= packs.startPack(packFolder);
      writer.add(id, record);
      return id;
    },
    async sync() {
      for (const [id, place] of (await writer?.sync()) ?? []) durable.set(id, place);
    },
    get(id) {
      const place = durable.get(id);
      const bytes = place && packs.readObject(id, place);
      // Forgotten, a damaged object is stored afresh when its content is next seen.
      if (!bytes) durable.delete(id);
      return bytes ?? search(id);
    },
    abandon,
    close() {
      abandon();
      onClose();
    },
  };
}
