// A trial that is a copy in another place: what must change on the way there, and what it needs around it.
import { copyFileSync, type Stats, symlinkSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { attempt } from '../../core/errors.ts';
import { keepTimes, targetOf } from '../files/copy-folder.ts';
import { childOf, namesIn, onDisk, parentsOf, resolveLinks, statOf, within } from '../files/disk.ts';
import { createEntry } from '../files/write-entry.ts';
import { repositoryAt, textIn } from '../git/repository.ts';
import { MOST_NEIGHBOURS, mover } from '../worktree/relocate.ts';

/** The copy of each of `folders` is at its own path with `store` before it. */
export function relocation(store: string, folders: string[]) {
  const moved = mover(folders, (path) => store + path);
  const { isCopied, linkTarget } = moved;

  /** False once it has dealt with the entry itself. */
  function takes(from: string, to: string, stats: Stats): boolean {
    if (stats.isSymbolicLink()) {
      symlinkSync(onDisk(linkTarget(targetOf(from))), onDisk(to));
      return false;
    }
    if (stats.isDirectory()) {
      // Git in the copy must not know of checkouts that are the user's own.
      const checkout = basename(dirname(from)) === 'worktrees' && textIn(join(from, 'gitdir')).trim();
      if (checkout && !isCopied(resolve(from, checkout))) return false;
      // Compiled Python holds its source's path.
      return !from.endsWith('/__pycache__') || from.includes('/site-packages/');
    }
    if (!stats.isFile()) return true;
    // So does compiled Rust, as CARGO_MANIFEST_DIR. With a new time it is built again.
    if (from.endsWith('.rs') && !from.includes('/target/')) {
      copyFileSync(onDisk(from), onDisk(to));
      return false;
    }
    const bytes = moved.rewritten(from);
    if (!bytes) return true;
    createEntry(to, { kind: 'file', mode: stats.mode }, bytes);
    keepTimes(to, stats);
    return false;
  }

  /** Projects reach for `../library`, and for packages and settings in the folders above. */
  function linkNeighbours(): void {
    const [top = '', ...gitFolders] = folders;
    for (const parent of parentsOf(top).filter((path) => path && !gitFolders.map(dirname).includes(path))) {
      const names = attempt(() => namesIn(parent)) ?? [];
      for (const name of names.length > MOST_NEIGHBOURS ? [] : names) {
        const path = childOf(parent, name);
        if (name === '.git' || statOf(store + path) || within(path, store) !== undefined) continue;
        const real = resolveLinks(path);
        // Another checkout of the same repository would lead git to the real one.
        if (!isCopied(real) && isCopied(repositoryAt(real)?.commonFolder ?? '')) continue;
        symlinkSync(onDisk(isCopied(real) ? store + real : path), onDisk(store + path));
      }
    }
  }

  return { ...moved, takes, linkNeighbours };
}
