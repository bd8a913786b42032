// Makes a copy in another place use its own files where the original names its by their full paths.
import { isUtf8 } from 'node:buffer';
import { copyFileSync, type Stats, symlinkSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { attempt } from '../../core/errors.ts';
import { escapeRegExp, MIB } from '../../core/format.ts';
import { keepTimes, targetOf } from '../files/copy-folder.ts';
import { childOf, namesIn, onDisk, parentsOf, readPlainFile, resolveLinks, statOf, within } from '../files/disk.ts';
import { createEntry } from '../files/write-entry.ts';
import { repositoryAt, textIn } from '../git/repository.ts';

/** Files that tools fill with full paths: Python's, launchers, git's, and those of generated builds. */
const HOLDS_PATHS =
  /(\.(pth|egg-link|cmake|make|ninja|d)|\/(__editable__[^/]*\.py|_editable_[^/]*\.py|pyvenv\.cfg|direct_url\.json|\.?bin\/[^/]+|\.git|gitdir|commondir|config(\.worktree)?|CMakeCache\.txt|Makefile|config\.status))$/;
export const MOST_NEIGHBOURS = 500;

export type Mover = ReturnType<typeof mover>;

/** `placeOf` says where the copy of a path in one of `folders` is. */
export function mover(folders: string[], placeOf: (path: string) => string) {
  const isCopied = (path: string) => folders.some((folder) => within(folder, path) !== undefined);
  const mention = new RegExp(
    `(?<=^|[^\\w./~-]|file://|\\s-[IL])(${folders.map(escapeRegExp).join('|')})(?![\\w.@+~-])`,
    'g',
  );
  const text = (original: string) => original.replace(mention, (path) => placeOf(path));

  function linkTarget(target: string): string {
    if (!target.startsWith('/')) return target;
    const path = [target, join(resolveLinks(dirname(target)), basename(target))].find(isCopied);
    return path ? placeOf(path) : target;
  }

  /** What the copy of a file must hold, if that differs. */
  function rewritten(file: string): Buffer | undefined {
    const bytes = HOLDS_PATHS.test(file) && attempt(() => readPlainFile(file, 4 * MIB));
    if (!bytes || !folders.some((folder) => bytes.includes(folder)) || !isUtf8(bytes)) return undefined;
    return Buffer.from(text(bytes.toString()));
  }

  return { isCopied, text, linkTarget, rewritten };
}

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
