// The workspace as the last scan left it. Nodes are never changed, so a scan that fails leaves the last one whole,
// and two scans share every node that is the same in both.
import { childOf } from '../files/disk.ts';
import type { Scope } from '../git/ignore-rules.ts';
import type { Entry, FolderEntry } from '../store/trees.ts';

export interface FileNode {
  type: 'file';
  entry: Entry;
  bytes: number;
  stamp: string;
  /** While the file's stamp stays, so does its content. Not so if it was read too soon after a write to be sure. */
  isSettled: boolean;
}

export interface FolderNode {
  type: 'folder';
  entry: FolderEntry;
  identity: string;
  children: ReadonlyMap<string, Node>;
  scope: Scope;
  /** Why only some of it is held, if so. */
  gap: 'ignored' | 'capped' | 'unreadable' | undefined;
  /** In a folder with a gap: the stamps of the entries at its top. */
  glimpse: ReadonlyMap<string, string> | undefined;
  /** The totals of everything below it. */
  paths: number;
  bytes: number;
  isCapped: boolean;
}

export type Node =
  | FileNode
  | FolderNode
  | { type: 'unheld'; why: 'large' | 'capped' | 'unreadable'; stamp: string }
  /** `.git` and Pawl's own folders, which a snapshot does not even list. */
  | { type: 'hidden' }
  /** A name that is looked for in a folder with a gap, and is not there. */
  | { type: 'absent' };

export const folderOf = (node: Node | undefined) => (node?.type === 'folder' ? node : undefined);

export function totalsOf(children: Iterable<Node>, gap: FolderNode['gap']) {
  const totals = { paths: 0, bytes: 0, isCapped: gap === 'capped' };
  for (const node of children) {
    totals.paths += 1 + (node.type === 'folder' ? node.paths : 0);
    totals.bytes += 'bytes' in node ? node.bytes : 0;
    totals.isCapped ||= node.type === 'folder' ? node.isCapped : node.type === 'unheld' && node.why === 'capped';
  }
  return totals;
}

export function visitNodes(path: string, node: Node | undefined, visit: (path: string, node: Node) => void): void {
  if (node) visit(path, node);
  for (const [name, child] of folderOf(node)?.children ?? []) visitNodes(childOf(path, name), child, visit);
}
