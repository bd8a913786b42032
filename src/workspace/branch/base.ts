// A branch's base is a snapshot that is edited path by path, as changes cross in either direction.
// Pruning of the main store knows nothing of it, so its listings, and the files that it gains, go in the branch's own.
import { breather } from '../files/breathe.ts';
import type { Store } from '../snapshots.ts';
import { type Objects, openObjects } from '../store/objects.ts';
import { type Entry, encodeTree, type FolderEntry, isFile, type TreeEntry } from '../store/trees.ts';

/** A folder's path ends in a slash, and only its mode is taken. With no entry, the path is known to be absent. */
export type BaseEdit = [path: string, entry: Entry | FolderEntry | { kind: 'unheld' } | undefined];

interface Draft {
  kind: 'draft';
  mode: number;
  isPartial?: true;
  children: Map<string, TreeEntry | Draft>;
}

/** What could not be written in the branch must not look deleted there. */
export async function firstBase(main: Store, storeFolder: string, id: string, damaged: string[]): Promise<string> {
  const [own, breathe] = [await openObjects(storeFolder), breather()];
  try {
    const listings = new Set([id]);
    for (const listing of listings) {
      await breathe();
      const bytes = main.objects.get(listing);
      if (!bytes) continue;
      await own.put(bytes);
      for (const entry of main.trees.read(listing).values()) if (entry.kind === 'folder') listings.add(entry.id);
    }
    const gaps = damaged.map((path): BaseEdit => [path, { kind: 'unheld' }]);
    return await editBase(main, own, id, gaps);
  } finally {
    own.close();
  }
}

/** Gives the new base, which is durable in `own`. */
export async function editBase({ objects, trees }: Store, own: Objects, id: string, edits: BaseEdit[]) {
  function open(found: TreeEntry | Draft | undefined, isUnknown: boolean): Draft {
    if (found?.kind === 'draft') return found;
    if (found?.kind === 'folder') return { ...found, kind: 'draft', children: new Map(trees.read(found.id)) };
    return { kind: 'draft', mode: 0o755, children: new Map(), ...(isUnknown && { isPartial: true }) };
  }
  function enter(parent: Draft, name: string): Draft {
    const found = parent.children.get(name);
    const draft = open(found, found ? found.kind === 'unheld' : parent.isPartial === true);
    parent.children.set(name, draft);
    return draft;
  }
  async function close({ children }: Draft): Promise<string> {
    const entries: [string, TreeEntry][] = [];
    for (const [name, child] of children) {
      if (child.kind !== 'draft') entries.push([name, child]);
      else
        entries.push([name, { kind: 'folder', mode: child.mode, id: await close(child), isPartial: child.isPartial }]);
    }
    return own.put(encodeTree(entries));
  }

  const [top, breathe] = [open({ kind: 'folder', mode: 0, id }, false), breather()];
  // Removals first, and from the inside out, since a file may take a folder's place or give it up.
  const removals = edits.filter(([, entry]) => !entry).sort(([a], [b]) => (a < b ? 1 : -1));
  for (const [path, entry] of [...removals, ...edits.filter(([, entry]) => entry)]) {
    await breathe();
    const names = path.split('/').filter(Boolean);
    const [name = '', parent] = [names.pop(), names.reduce(enter, top)];
    if (entry?.kind === 'folder') enter(parent, name).mode = entry.mode;
    else if (entry || parent.isPartial) parent.children.set(name, entry ?? { kind: 'absent' });
    else parent.children.delete(name);
    const bytes = isFile(entry) && !own.has(entry.id) && objects.get(entry.id);
    if (bytes) await own.put(bytes);
  }
  const edited = edits.length > 0 ? await close(top) : id;
  await own.sync();
  return edited;
}
