// What a worker has changed in its branch, and which of that cannot be merged.
import { join, resolve } from 'node:path';
import { childOf, parentsOf, realPathsOf, stampOf, statOf, within, withoutSlash } from '../files/disk.ts';
import { isIgnoredIn } from '../git/ignore-rules.ts';
import type { FolderNode } from '../scan/nodes.ts';
import { asFile, type Change, isFileChange } from '../store/trees.ts';
import type { BaseEdit } from './base.ts';
import { holdsMarkers } from './conflict-markers.ts';
import type { Sides } from './sides.ts';
import { changesTo } from './transfer.ts';

/** From now on these are held on both sides, ignored or not. */
export function holdWritten({ state, save, main, branch }: Sides, more: string[]): void {
  const forms = more.flatMap((path) => realPathsOf(resolve(state.workspace, path)));
  const written = [...new Set([...state.written, ...forms.flatMap((path) => within(state.workspace, path) || [])])];
  if (written.length > state.written.length) save({ written });
  for (const path of written) for (const side of [main, branch]) side.include(join(side.root, path));
}

export async function readBranch(sides: Sides) {
  const { state, trees } = sides;
  const top = await sides.branch.scan();
  const written = new Set(state.written);
  const told = new Map(state.leftOut);
  const isUnknown = (path: string) => trees.findOrUnheld(state.base, path)?.kind === 'unheld';
  const isTouched = (path: string) => (statOf(join(state.workspace, path))?.ctimeMs ?? 0) >= state.madeMs;
  const [unknown, unheld]: [string[], Set<string>] = [[], new Set([...told.keys()].filter(isUnknown))];

  function visit(folder: string, { children, scope }: FolderNode): void {
    for (const [name, node] of children) {
      const path = childOf(folder, name);
      if (node.type === 'folder') {
        if (node.gap && node.gap !== 'ignored' && !isUnknown(childOf(path, '*'))) unheld.add(path);
        else visit(path, node);
      } else if (node.type === 'unheld') {
        const isOwn = written.has(path) || !isIgnoredIn(scope, join(state.workspace, path), false);
        if (isUnknown(path) ? isOwn && isTouched(path) : isOwn || isSource(sides, path)) unheld.add(path);
      } else if (node.type === 'file' && !node.entry.isIgnored && isUnknown(path) && !told.has(path)) {
        if (written.has(path) || (!isCopied(sides, path) && isTouched(path))) unknown.push(path);
      }
    }
  }
  visit('', top);
  await learnBase(sides, unknown);

  const changes = withoutCaches(
    sides,
    changesTo(sides, top.entry.id).filter(({ path, isIgnored }) => !isIgnored || written.has(path)),
  );
  const stamps = [...unheld].map((path): [string, string] => [path, stampOf(statOf(join(state.workspace, path)))]);
  return {
    id: top.entry.id,
    changes,
    marked: stillMarked(sides, changes),
    /** Changed, and too large or unreadable. The worker has not been told. */
    unheld: stamps.filter(([path, stamp]) => told.get(path) !== stamp),
  };
}

export async function hasChanges(sides: Sides): Promise<boolean> {
  const { changes, unheld } = await readBranch(sides);
  return changes.length + unheld.length > 0;
}

/** A new folder that holds only what is ignored, as one with its own `.gitignore` does, is not made empty. */
function withoutCaches({ trees }: Sides, changes: Change[]): Change[] {
  const isFilled = ({ before, after }: Change) => !before && after?.kind === 'folder' && trees.read(after.id).size > 0;
  const needed = new Set(changes.flatMap((change) => (isFilled(change) ? [] : parentsOf(change.path))));
  return changes.filter((change) => !isFilled(change) || needed.has(withoutSlash(change.path)));
}

const isCopied = ({ state }: Sides, path: string) => state.copied.some((folder) => within(folder, path) !== undefined);

function isSource({ trees, state }: Sides, path: string): boolean {
  const entry = asFile(trees.findOrUnheld(state.base, path));
  return entry !== undefined && !entry.isIgnored;
}

/**
 * For files in folders that the base does not hold. A dependency began as the main workspace's, if that has not
 * changed since. The branch began without any other.
 */
async function learnBase(sides: Sides, paths: string[]): Promise<void> {
  if (paths.length === 0) return;
  const { main, state, trees } = sides;
  for (const path of paths) main.include(join(main.root, path));
  const now = await main.take();
  const edits = paths.map((path): BaseEdit => {
    const isAsCopied = isCopied(sides, path) && (statOf(join(main.root, path))?.ctimeMs ?? 0) < state.startedMs;
    return [path, isAsCopied ? asFile(trees.findOrUnheld(now.id, path)) : undefined];
  });
  sides.save({ base: await sides.baseWith(edits) });
}

/** Any changed file is looked at, since one with markers may have been moved or copied. */
function stillMarked({ state, objects }: Sides, changes: Change[]): string[] {
  if (state.marked.length === 0) return [];
  const ownDividers = new Map(state.marked);
  const holding = changes.filter(isFileChange).filter(({ path, before, after }) => {
    const bytes = after && objects.get(after.id);
    return bytes && holdsMarkers(bytes, before && objects.get(before.id), ownDividers.get(path));
  });
  return holding.map(({ path }) => path);
}
