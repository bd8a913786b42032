// A snapshot is a Merkle tree: each folder is an object that lists its entries by their ids.
import { PawlError } from '../../core/errors.ts';
import { childOf } from '../files/disk.ts';
import type { Objects } from './objects.ts';
import { treeCache } from './tree-cache.ts';

/** A file, or a symbolic link, whose content is its target. */
export interface Entry {
  kind: 'file' | 'link';
  mode: number;
  id: string;
  isIgnored?: true;
}

export interface FolderEntry {
  kind: 'folder';
  mode: number;
  id: string;
  /** Nothing is known of the names that it does not list. An ignored folder is this, and usually lists none. */
  isPartial?: true;
}

/** `unheld`: there may be something, but the snapshot does not have it. `absent`: a partial folder lacks this name. */
export type TreeEntry = Entry | FolderEntry | { kind: 'unheld' } | { kind: 'absent' };
export type Tree = ReadonlyMap<string, TreeEntry>;
/** What a snapshot knows of a path. Undefined means that nothing was there. */
export type Found = Exclude<TreeEntry, { kind: 'absent' }> | undefined;

/** The path of a folder ends in a slash, so a file that becomes a folder is two changes. */
export interface Change<Side = Entry | FolderEntry> {
  path: string;
  before?: Side;
  after?: Side;
  isIgnored: boolean;
  /** It is new to the snapshots but not to the disk: it came out of an ignored folder. */
  isMovedIn?: boolean;
}
export type FileChange = Change<Entry>;

export const isFile = (found: TreeEntry | undefined): found is Entry =>
  found?.kind === 'file' || found?.kind === 'link';
export const isFileChange = (change: Change): change is FileChange => !change.path.endsWith('/');
export const asFile = (found: Found) => (isFile(found) ? found : undefined);
export const asFolder = (found: Found) => (found?.kind === 'folder' ? found : undefined);

/** Folders are the same if their modes are: what is in them has changes of its own. */
export const isSame = (a: Entry | FolderEntry | undefined, b: Entry | FolderEntry | undefined) =>
  a?.kind === b?.kind && a?.mode === b?.mode && (a?.kind === 'folder' || a?.id === b?.id);

export const encodeTree = (entries: [string, TreeEntry][]) =>
  Buffer.from(JSON.stringify(entries.sort(([a], [b]) => (a < b ? -1 : 1))));

interface CompareOptions {
  under?: string;
  /** With this, a folder whose listing is lost is reported and passed over. */
  onDamage?: (path: string) => void;
}

export type Trees = ReturnType<typeof treesIn>;

export function treesIn(objects: Objects) {
  const cache = treeCache<Tree>();

  function read(id: string, path = ''): Tree {
    const cached = cache.get(id);
    if (cached) return cached;
    const bytes = objects.get(id);
    if (!bytes) {
      const what = path ? `The snapshot's listing of ${path}` : `Snapshot ${id.slice(0, 12)}`;
      throw new PawlError('environment', `${what} is damaged or was pruned. Restore it from git or a backup instead.`);
    }
    const tree: Tree = new Map(JSON.parse(bytes.toString()));
    cache.set(id, tree);
    return tree;
  }

  function inside(parent: Found, name: string, parentPath: string): Found {
    if (parent?.kind !== 'folder') return parent?.kind === 'unheld' ? parent : undefined;
    const entry = read(parent.id, parentPath).get(name);
    if (entry?.kind === 'absent') return undefined;
    return entry ?? (parent.isPartial ? { kind: 'unheld' } : undefined);
  }

  const top = (id: string): FolderEntry => ({ kind: 'folder', mode: 0, id });

  function find(snapshot: string, path: string): Found {
    let [found, at]: [Found, string] = [top(snapshot), ''];
    for (const name of path.split('/').filter(Boolean)) [found, at] = [inside(found, name, at), childOf(at, name)];
    return found;
  }

  /** What differs, with a folder before its content. What only came into view, or left it, is no change. */
  function* compare(
    from: string | undefined,
    to: string,
    { under = '', onDamage }: CompareOptions = {},
  ): Generator<Change> {
    function* visit(path: string, before: Found, after: Found): Generator<Change> {
      if (before?.kind === 'unheld' || after?.kind === 'unheld') return;
      const [oldFile, newFile] = [before, after].map(asFile);
      if (!isSame(oldFile, newFile)) {
        const isIgnored = [oldFile, newFile].every((side) => !side || side.isIgnored);
        yield { path, before: oldFile, after: newFile, isIgnored };
      }
      const [oldFolder, newFolder] = [asFolder(before), asFolder(after)];
      if (path && !isSame(oldFolder, newFolder)) {
        yield { path: `${path}/`, before: oldFolder, after: newFolder, isIgnored: false };
      }
      if (oldFolder?.id === newFolder?.id) return;
      let names: Set<string>;
      try {
        names = new Set([oldFolder, newFolder].flatMap((side) => (side ? [...read(side.id, path).keys()] : [])));
      } catch (error) {
        if (!onDamage) throw error;
        return onDamage(path || '.');
      }
      for (const name of names) {
        yield* visit(childOf(path, name), inside(before, name, path), inside(after, name, path));
      }
    }
    yield* visit(under, from === undefined ? undefined : find(from, under), find(to, under));
  }

  /** Takes a path whose listing is lost as not held. */
  function findOrUnheld(snapshot: string, path: string): Found {
    try {
      return find(snapshot, path);
    } catch {
      return { kind: 'unheld' };
    }
  }

  return { read, find, findOrUnheld, compare };
}
