// Brings the tree of nodes up to date, looking only at the paths that may have changed.
import { lstatSync, type Stats } from 'node:fs';
import { isMissing, messageOf, PawlError } from '../../core/errors.ts';
import { childOf, identityOf, isDraft, namesIn, onDisk, within } from '../files/disk.ts';
import { type IgnoreRules, isIgnoredIn, type Scope } from '../git/ignore-rules.ts';
import { encodeTree, type FolderEntry, type TreeEntry } from '../store/trees.ts';
import { type FolderNode, folderOf, type Node, totalsOf, visitNodes } from './nodes.ts';
import { type FileScan, scanFile } from './scan-file.ts';
import type { StatCache } from './stat-cache.ts';
import { glimpseOf } from './unheld.ts';
import type { Watcher } from './watcher.ts';

export interface Scan extends FileScan {
  root: string;
  skip: ReadonlySet<string>;
  rules: IgnoreRules;
  watcher: Watcher;
  statCache: StatCache;
  /** For each folder, the names in it that were included, or lead to what was. */
  included: ReadonlyMap<string, ReadonlySet<string>>;
  /** Files with several names. A write through one name raises no event for the others. */
  hardLinked: Set<string>;
  breathe(): Promise<void> | undefined;
}

/** Where to look: at everything from here down, or only at these names. */
type Todo = 'all' | Map<string, Todo>;

function withPath(todo: Todo, [name, ...rest]: string[]): Todo {
  // These two decide what is ignored around them.
  if (todo === 'all' || !name || name === '.gitignore' || name === '.git') return 'all';
  return todo.set(name, withPath(todo.get(name) ?? new Map(), rest));
}

export async function scanWorkspace(scan: Scan, old: FolderNode | undefined, changed: Iterable<string>) {
  let todo: Todo = new Map();
  for (const path of changed) {
    const relative = within(scan.root, path);
    if (relative !== undefined) todo = withPath(todo, relative.split('/'));
  }
  if (old && todo !== 'all' && !todo.size) return old;
  const stats = lstatSync(onDisk(scan.root), { throwIfNoEntry: false });
  return scanFolder(scan, { path: scan.root, stats, around: await scan.rules.aboveRoot() }, old, todo);
}

interface Folder {
  path: string;
  stats: Stats | undefined;
  around: Scope;
  gap?: FolderNode['gap'];
}

async function scanFolder(scan: Scan, folder: Folder, old: FolderNode | undefined, todo: Todo): Promise<FolderNode> {
  const { path, stats } = folder;
  const base = todo === 'all' ? undefined : old;
  const { scope, gap, names } = base ? { ...base, names: [] } : await openFolder(scan, folder, old);
  const children = new Map(gap ? [] : base?.children);
  const wanted = gap ? await namesHeldAnyway(scan, path, scope, gap) : base && todo !== 'all' ? todo.keys() : names;

  const parent = { path, scope, gap, remembered: scan.statCache(path) };
  const subfolders: [string, () => Promise<Node>][] = [];
  for (const name of wanted) {
    await scan.breathe();
    const before = old?.children.get(name);
    const inner = base && todo !== 'all' ? todo.get(name) : 'all';
    const found = before && !inner ? before : await scanName(scan, parent, name, before, inner ?? 'all');
    if (!before) scan.used.paths++;
    if (typeof found === 'function') subfolders.push([name, found]);
    else if (found || gap) children.set(name, found ?? { type: 'absent' });
    else children.delete(name);
  }
  // Files first: if the cap is reached, what is nearest the top is held.
  for (const [name, enter] of subfolders) children.set(name, await enter());

  for (const [name, before] of old?.children ?? []) {
    if (before.type !== 'folder' || folderOf(children.get(name))) continue;
    visitNodes(childOf(path, name), before, (gone) => {
      scan.watcher.forget(gone);
      scan.hardLinked.delete(gone);
    });
  }
  const isSame =
    old?.children.size === children.size && [...children].every(([n, node]) => old.children.get(n) === node);
  const id = isSame && scan.objects.has(old.entry.id) ? old.entry.id : await scan.objects.put(listingOf(children));
  const entry: FolderEntry = { kind: 'folder', mode: (stats?.mode ?? 0) & 0o7777, id };
  if (gap) entry.isPartial = true;
  const glimpse = gap && glimpseOf(path, scan.skip);
  const identity = stats ? identityOf(stats) : '';
  return { type: 'folder', entry, identity, children, scope, gap, glimpse, ...totalsOf(children.values(), gap) };
}

async function openFolder(scan: Scan, { path, stats, around, gap }: Folder, old: FolderNode | undefined) {
  const withGap = (why: FolderNode['gap']) => ({ scope: around, gap: why, names: [] });
  if (stats) scan.watcher.watch(path, stats);
  if (gap) return withGap(gap);
  let names: string[] = [];
  try {
    names = namesIn(path);
  } catch (error) {
    if (!isMissing(error) && path !== scan.root) return withGap('unreadable');
    // The root has no entry to mark as partial, and an empty listing would say that every file is gone.
    if (!isMissing(error)) {
      throw new PawlError('environment', `Cannot list the workspace: ${messageOf(error)}. Check its permissions.`);
    }
  }
  const isNew = path !== scan.root && (!old || old.gap);
  if (isNew && scan.used.paths + names.length > scan.limits.paths) return withGap('capped');
  return { scope: await scan.rules.inside(path, names, around), gap: undefined, names };
}

async function namesHeldAnyway(scan: Scan, path: string, scope: Scope, gap: FolderNode['gap']) {
  const tracked = gap === 'ignored' ? await scope.tracked?.namesIn(path) : undefined;
  return new Set([...(scan.included.get(path) ?? []), ...(tracked ?? [])]);
}

/** For a folder, gives the function that enters it. */
async function scanName(
  scan: Scan,
  parent: { path: string; scope: Scope; gap: FolderNode['gap']; remembered: ReturnType<StatCache> },
  name: string,
  old: Node | undefined,
  todo: Todo,
): Promise<Node | undefined | (() => Promise<Node>)> {
  if (isDraft(name)) return undefined;
  const { scope } = parent;
  const path = childOf(parent.path, name);
  let stats: Stats | undefined;
  try {
    stats = lstatSync(onDisk(path), { throwIfNoEntry: false });
  } catch (error) {
    if (!isMissing(error)) return { type: 'unheld', why: 'unreadable', stamp: '' };
  }
  if (stats?.isFile() && stats.nlink > 1) scan.hardLinked.add(path);
  else scan.hardLinked.delete(path);

  if (!stats) return undefined;
  if (name === '.git' || scan.skip.has(path)) return { type: 'hidden' };
  if (stats.isDirectory()) {
    const gap = parent.gap ?? (isIgnoredIn(scope, path, true) ? 'ignored' : undefined);
    return () => scanFolder(scan, { path, stats, around: scope, gap }, folderOf(old), todo);
  }
  if (!stats.isFile() && !stats.isSymbolicLink()) return undefined;
  const isIncluded = scan.included.get(parent.path)?.has(name) ?? false;
  const isIgnored =
    !isIncluded && isIgnoredIn(scope, path, false) && !(await scope.tracked?.namesIn(parent.path))?.has(name);
  return scanFile(scan, { path, stats, isIgnored, isIncluded, remembered: parent.remembered?.get(name) }, old);
}

function listingOf(children: ReadonlyMap<string, Node>): Buffer {
  const entries: [string, TreeEntry][] = [];
  for (const [name, node] of children) {
    if (node.type !== 'hidden') entries.push([name, 'entry' in node ? node.entry : { kind: node.type }]);
  }
  return encodeTree(entries);
}
