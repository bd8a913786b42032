import { childOf } from './disk.ts';
import { isInCache } from './ignore-rules.ts';
import type { FolderNode, Node } from './nodes.ts';

/** Whether deleting what is at a relative path loses nothing. `isNew` tells of a folder that the run did not start with. */
export function losesNothing(root: FolderNode, path: string, isNew: (folder: string) => boolean): boolean {
  const isExpendable = (at: string, { gap }: FolderNode) => gap === 'ignored' && (isInCache(at) || isNew(at));

  function isWhole(at: string, node: Node): boolean {
    if (node.type !== 'folder') return node.type === 'file' || node.type === 'absent';
    if (isExpendable(at, node)) return true;
    if (node.gap && [...(node.glimpse?.keys() ?? [])].some((name) => !node.children.has(name))) return false;
    return [...node.children].every(([name, child]) => isWhole(childOf(at, name), child));
  }

  const names = path.split('/').filter(Boolean);
  if (names.includes('.git')) return false;
  let [at, node]: [string, Node] = ['', root];
  for (const name of names) {
    if (node.type !== 'folder') return false;
    if (isExpendable(at, node)) return true;
    const child: Node | undefined = node.children.get(name);
    // In a whole folder, what has no node is a fifo, a socket or a draft.
    if (!child) return !node.gap || isInCache(path);
    [at, node] = [childOf(at, name), child];
  }
  return isWhole(at, node);
}
