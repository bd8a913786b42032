// Snapshots in an archive that several machines share. A listing goes in after all that it names, so finding it is enough.
import { PawlError } from '../../core/errors.ts';
import type { Archive } from '../../core/store.ts';
import type { Store } from '../snapshots.ts';
import { type Objects, openObjects } from './objects.ts';
import { idOf } from './packs.ts';
import { isFile, type Tree, type Trees, treesIn } from './trees.ts';

/** A file could hold the very bytes of a listing, and must not be taken for proof that the folder is there. */
const [LISTING, FILE] = ['l', 'f'];

const distinct = <Item>(items: Item[]) => [...new Set(items)];
const entriesOf = (trees: Trees, ids: string[]) => ids.flatMap((id) => [...trees.read(id).values()]);
const foldersIn = (trees: Trees, ids: string[]) =>
  distinct(entriesOf(trees, ids).flatMap((entry) => (entry.kind === 'folder' ? [entry.id] : [])));
const filesIn = (trees: Trees, ids: string[]) =>
  distinct(entriesOf(trees, ids).flatMap((entry) => (isFile(entry) ? [entry.id] : [])));

/** Sends what the archive lacks of a snapshot. */
export async function archiveSnapshot(archive: Archive, { objects, trees }: Store, id: string): Promise<void> {
  const lacking = async (kind: string, ids: string[]) =>
    (await archive.lacks(ids.map((one) => kind + one))).map((key) => key.slice(1));
  const deepestFirst: string[][] = [];
  for (
    let level = await lacking(LISTING, [id]);
    level.length;
    level = await lacking(LISTING, foldersIn(trees, level))
  ) {
    deepestFirst.unshift(level);
  }
  const listings = distinct(deepestFirst.flat());
  const files = await lacking(FILE, filesIn(trees, listings));

  function* entries(): Generator<[string, Buffer]> {
    for (const key of [...files.map((one) => FILE + one), ...listings.map((one) => LISTING + one)]) {
      const bytes = objects.get(key.slice(1));
      if (!bytes)
        throw new PawlError('environment', `Snapshot ${id.slice(0, 12)} is damaged. Check this machine's disk.`);
      yield [key, bytes];
    }
  }
  await archive.put(entries());
}

/** The store in `folder`, with these snapshots in it. For diffs, only their listings and the files that differ are read. */
export async function openArchived(archive: Archive, folder: string, ids: string[]): Promise<Objects> {
  const objects = archive.forDiffs ? objectsInMemory() : await openObjects(folder);
  try {
    await fetchSnapshots(archive, objects, ids);
    return objects;
  } catch (error) {
    objects.close();
    throw error;
  }
}

async function fetchSnapshots(archive: Archive, objects: Objects, ids: string[]): Promise<void> {
  const trees = treesIn(objects);
  /** Gives those that are there afterwards. */
  async function fetch(kind: string, wanted: string[]): Promise<string[]> {
    const keys = wanted.filter((id) => !objects.has(id)).map((id) => kind + id);
    for await (const [, bytes] of archive.get(keys)) await objects.put(Buffer.from(bytes));
    await objects.sync();
    return wanted.filter((id) => objects.has(id));
  }

  const listings = new Set<string>();
  for (let level = distinct(ids); level.length; level = foldersIn(trees, level).filter((id) => !listings.has(id))) {
    level = await fetch(LISTING, level);
    for (const id of level) listings.add(id);
  }
  const read = (id: string | undefined): Tree => (id && listings.has(id) ? trees.read(id) : new Map());
  const { needs = () => true } = archive.forDiffs ?? {};
  const needed = [...listings].flatMap((id) =>
    [...trees.read(id)].flatMap(([name, entry]) => (isFile(entry) && needs(name) ? [entry.id] : [])),
  );
  await fetch(FILE, distinct([...needed, ...(archive.forDiffs ? differing(read, ids) : [])]));
}

/** The files that are not the same in all these versions of one folder. */
function* differing(read: (id: string | undefined) => Tree, versions: (string | undefined)[]): Generator<string> {
  const trees = distinct(versions).map(read);
  if (trees.length < 2) return;
  for (const name of new Set(trees.flatMap((tree) => [...tree.keys()]))) {
    const entries = trees.map((tree) => tree.get(name));
    if (distinct(entries.map((entry) => JSON.stringify(entry))).length < 2) continue;
    yield* entries.flatMap((entry) => (isFile(entry) ? [entry.id] : []));
    yield* differing(
      read,
      entries.map((entry) => (entry?.kind === 'folder' ? entry.id : undefined)),
    );
  }
}

function objectsInMemory(): Objects {
  const held = new Map<string, Buffer>();
  return {
    has: (id) => held.has(id),
    get: (id) => held.get(id),
    async put(bytes) {
      const id = idOf(bytes);
      held.set(id, bytes);
      return id;
    },
    sync: async () => {},
    abandon() {},
    close: () => held.clear(),
  };
}
