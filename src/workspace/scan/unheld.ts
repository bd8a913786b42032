// Changes to what a snapshot does not hold, as far as they are cheap to see.
import { childOf, identityIn, isDraft, namesIn, stampOf, statOf } from '../files/disk.ts';
import { type FolderNode, folderOf, type Node, visitNodes } from './nodes.ts';

const GLIMPSED_NAMES = 2000;

/** The stamps of the entries at the top of a folder. Past a limit, the names alone. */
export function glimpseOf(folder: string, skip: ReadonlySet<string>): Map<string, string> {
  try {
    const names = namesIn(folder).filter((name) => !isDraft(name) && !skip.has(childOf(folder, name)));
    if (names.length > GLIMPSED_NAMES) return new Map([['/', stampOf(statOf(folder))]]);
    return new Map(names.map((name) => [name, stampOf(statOf(childOf(folder, name)))]));
  } catch {
    return new Map([['/', '']]);
  }
}

/** Relative paths. A folder stands for whatever is not held in it. */
export function* unheldChanges(path: string, before: Node | undefined, after: Node | undefined): Generator<string> {
  if (before === after) return;
  const [old, now] = [folderOf(before), folderOf(after)];
  const stamps = [before, after].map((node) => (node?.type === 'unheld' ? node.stamp : undefined));
  const isGit = [before, after].some((node) => node?.type === 'hidden') && /(^|\/)\.git$/.test(path);
  if (stamps[0] !== stamps[1] || (isGit && before?.type !== after?.type)) yield path;
  else if ((old?.gap || now?.gap) && hasChangedAtTop(old, now)) yield path || '.';
  for (const name of new Set([...(old?.children.keys() ?? []), ...(now?.children.keys() ?? [])])) {
    const [oldChild, newChild] = [old?.children.get(name), now?.children.get(name)];
    const isInView = (oldChild || !old?.gap) && (newChild || !now?.gap);
    if (isInView && oldChild !== newChild) yield* unheldChanges(childOf(path, name), oldChild, newChild);
  }
}

function hasChangedAtTop(old: FolderNode | undefined, now: FolderNode | undefined): boolean {
  // A folder that came into view, or left it, may have changed in the same step.
  if (old && now && old.gap !== now.gap) return true;
  const isOnlyUnheld = !old?.children.size && !now?.children.size;
  if ((!old || !now) && isOnlyUnheld) return true;
  const isHeld = (name: string) => [old, now].every((side) => !side || side.children.has(name));
  const names = [...(old?.glimpse?.keys() ?? []), ...(now?.glimpse?.keys() ?? [])];
  return names.some((name) => old?.glimpse?.get(name) !== now?.glimpse?.get(name) && !isHeld(name));
}

/**
 * What looks new, but was an ignored folder or at the top of one. Undo must not delete it, since it cannot put it back.
 */
export function movedIntoView(before: FolderNode, after: FolderNode): string[] {
  const identities = new Set<string>();
  const arrivals: [string, Node][] = [];
  function visit(path: string, old: Node | undefined, now: Node | undefined) {
    if (old === now) return;
    if (old?.type === 'folder' && old.gap) {
      identities.add(old.identity);
      for (const stamp of old.glimpse?.values() ?? []) identities.add(identityIn(stamp));
      return;
    }
    if (!old && now) arrivals.push([path, now]);
    const [oldChildren, newChildren] = [folderOf(old)?.children, folderOf(now)?.children];
    for (const name of new Set([...(oldChildren?.keys() ?? []), ...(newChildren?.keys() ?? [])])) {
      visit(childOf(path, name), oldChildren?.get(name), newChildren?.get(name));
    }
  }
  visit('', before, after);
  const wasHidden = (node: Node) =>
    node.type === 'file'
      ? identities.has(identityIn(node.stamp))
      : node.type === 'folder' && identities.has(node.identity);
  return arrivals.filter(([, node]) => wasHidden(node)).map(([path]) => path);
}

/** What was left out because the workspace is too large. */
export function cappedPaths(root: FolderNode): string[] {
  const paths: string[] = [];
  if (!root.isCapped) return paths;
  visitNodes('', root, (path, node) => {
    if ((node.type === 'unheld' ? node.why : folderOf(node)?.gap) === 'capped') paths.push(path || '.');
  });
  return paths;
}
