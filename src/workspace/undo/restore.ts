// Turns a fresh checkout into a snapshot's files, for a run that goes on in another folder.
import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import { PawlError } from '../../core/errors.ts';
import { breather } from '../files/breathe.ts';
import { childOf, onDisk, statOf, withoutSlash } from '../files/disk.ts';
import { removeTree } from '../files/remove-tree.ts';
import { checkParents, createEntry } from '../files/write-entry.ts';
import { isInCache } from '../git/ignore-rules.ts';
import type { Snapshots } from '../snapshots.ts';
import { asFolder, isFile, type Trees } from '../store/trees.ts';

/** Gives the paths that the snapshot does not hold, caches aside. They are missing, or as they were checked out. */
export async function restoreSnapshot(snapshots: Snapshots, id: string): Promise<string[]> {
  const { root } = snapshots;
  const { objects, trees } = await snapshots.store();
  const changes = [...trees.compare((await snapshots.take()).id, id)];
  const breathe = breather();

  // All that goes, first, since a file may take a folder's place or give it up.
  for (const { path, before, after } of changes.toReversed()) {
    if (isFile(before) || isFile(after) || (before && !after)) await removeTree(join(root, withoutSlash(path)));
  }
  for (const { path, after } of changes) {
    await breathe();
    if (isFile(after)) {
      const bytes = objects.get(after.id);
      if (!bytes) throw new PawlError('environment', `The snapshot of ${path} is damaged. Start the run again.`);
      checkParents(root, path, { makes: true });
      createEntry(join(root, path), after, bytes);
      // An empty node_modules would look installed.
    } else if (after && !asFolder(after)?.isPartial) checkParents(root, `${path}.`, { makes: true });
  }
  for (const { path, after } of changes.toReversed()) {
    if (after?.kind === 'folder' && statOf(join(root, path))) chmodSync(onDisk(join(root, path)), after.mode);
  }
  return [...gapsIn(trees, id, '')].filter((path) => !isInCache(path));
}

function* gapsIn(trees: Trees, id: string, folder: string): Generator<string> {
  for (const [name, entry] of trees.read(id)) {
    const path = childOf(folder, name);
    if (entry.kind === 'unheld' || (entry.kind === 'folder' && entry.isPartial)) yield path;
    else if (entry.kind === 'folder') yield* gapsIn(trees, entry.id, path);
  }
}
