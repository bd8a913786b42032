import { childOf, identityIn, within } from '../files/disk.ts';
import { isInCache } from '../git/ignore-rules.ts';
import { type FolderNode, type Node, visitNodes } from './nodes.ts';

/** Whether deleting what is at a relative path loses nothing. `first` is the workspace as the run found it. */
export function losesNothing(root: FolderNode, path: string, first: FolderNode): boolean {
  const isExpendable = (at: string, folder: FolderNode) =>
    folder.gap === 'ignored' && (isInCache(at) || isNew(at, folder, first));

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

/** Not there at first, and not merely the new name or the new home of an ignored folder that was. */
function isNew(path: string, folder: FolderNode, first: FolderNode): boolean {
  const identities = new Set([folder.identity, ...[...(folder.glimpse?.values() ?? [])].map(identityIn)]);
  let wasThere = false;
  visitNodes('', first, (at, node) => {
    if (node.type !== 'folder') return;
    const mayHide = node.gap !== undefined && (at === '' || within(at, path) !== undefined);
    wasThere ||= at === path || mayHide || (node.gap !== undefined && identities.has(node.identity));
  });
  return !wasThere;
}
