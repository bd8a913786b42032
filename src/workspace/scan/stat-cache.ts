// Remembers the id that went with each file's stamp, so that a later run need not read the files again. Disposable.
import { readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { statOf } from '../files/disk.ts';
import { type Node, visitNodes } from './nodes.ts';

/** Ids by `cacheKey`. */
export type StatCache = ReadonlyMap<string, string>;

export const cacheKey = (path: string, stamp: string) => `${stamp} ${path}`;

/** A worktree that borrows a store must not replace the cache of the workspace that owns it. */
const isBorrowed = (folder: string) => statOf(folder)?.isSymbolicLink();

export function loadStatCache(folder: string): StatCache {
  if (isBorrowed(folder)) return new Map();
  try {
    return new Map(JSON.parse(readFileSync(join(folder, 'stat-cache.json'), 'utf8')));
  } catch {
    return new Map();
  }
}

export function saveStatCache(folder: string, root: string, tree: Node): void {
  if (isBorrowed(folder)) return;
  const rows: [string, string][] = [];
  visitNodes(root, tree, (path, node) => {
    if (node.type === 'file' && node.stamp) rows.push([cacheKey(path, node.stamp), node.entry.id]);
  });
  const draft = join(folder, `stat-cache.${process.pid}.tmp`);
  try {
    writeFileSync(draft, JSON.stringify(rows), { mode: 0o600 });
    renameSync(draft, join(folder, 'stat-cache.json'));
  } catch {
    // Without it the next run starts more slowly, and that is all.
    rmSync(draft, { force: true });
  }
}
