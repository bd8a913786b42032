// Makes a copy in another place use its own files where the original names its by their full paths.
import { isUtf8 } from 'node:buffer';
import { attempt } from '../../core/errors.ts';
import { escapeRegExp, MIB } from '../../core/format.ts';
import { inRealFolder, readPlainFile, within } from '../files/disk.ts';

/** Files that tools fill with full paths: Python's, launchers, git's, and those of generated builds. */
const HOLDS_PATHS =
  /(\.(pth|egg-link|cmake|make|ninja|d)|\/(__editable__[^/]*\.py|_editable_[^/]*\.py|pyvenv\.cfg|direct_url\.json|\.?bin\/[^/]+|\.git|gitdir|commondir|config(\.worktree)?|CMakeCache\.txt|Makefile|config\.status))$/;
/** The neighbours of a project are linked into its copy, unless it has more than this. */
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
    const path = [target, inRealFolder(target)].find(isCopied);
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
