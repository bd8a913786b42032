// Remembers the id that went with each file's stamp, so that a later run need not read the files again. Disposable.
// A line is one folder: its path, a tab and its rows, both in JSON. So only one folder at a time need be parsed.
import { readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { attempt } from '../../core/errors.ts';
import { childOf, statOf } from '../files/disk.ts';
import { statCacheIn } from '../store/store-folder.ts';
import type { FolderNode } from './nodes.ts';

export type Remembered = [name: string, stamp: string, id: string];
/** Gives a folder's files, by name. */
export type StatCache = (folder: string) => ReadonlyMap<string, Remembered> | undefined;

export const NO_STAT_CACHE: StatCache = () => undefined;

/** A worktree that borrows a store must not replace the cache of the workspace that owns it. */
const isBorrowed = (store: string) => statOf(store)?.isSymbolicLink();

export function loadStatCache(store: string): StatCache {
  const bytes = !isBorrowed(store) && attempt(() => readFileSync(statCacheIn(store)));
  if (!bytes) return NO_STAT_CACHE;
  const spans = new Map<string, [number, number]>();
  for (let start = 0, end = bytes.indexOf('\n'); end >= 0; start = end + 1, end = bytes.indexOf('\n', start)) {
    const tab = start + bytes.subarray(start, end).indexOf('\t');
    spans.set(bytes.toString('utf8', start, tab), [tab + 1, end]);
  }
  return (folder) => {
    const span = spans.get(JSON.stringify(folder));
    const rowsIn = (json: string): Remembered[] => JSON.parse(json);
    return span && attempt(() => new Map(rowsIn(bytes.toString('utf8', ...span)).map((row) => [row[0], row])));
  };
}

export function saveStatCache(store: string, root: string, tree: FolderNode): void {
  if (isBorrowed(store)) return;
  const draft = join(store, `stat-cache.${process.pid}.tmp`);
  try {
    writeFileSync(draft, [...linesFor(root, tree)].join(''), { mode: 0o600 });
    renameSync(draft, statCacheIn(store));
  } catch {
    // Without it the next run starts more slowly, and that is all.
    rmSync(draft, { force: true });
  }
}

function* linesFor(folder: string, { children }: FolderNode): Generator<string> {
  const rows: Remembered[] = [];
  for (const [name, node] of children) {
    if (node.type === 'folder') yield* linesFor(childOf(folder, name), node);
    else if (node.type === 'file' && node.isSettled) rows.push([name, node.stamp, node.entry.id]);
  }
  if (rows.length) yield `${JSON.stringify(folder)}\t${JSON.stringify(rows)}\n`;
}
