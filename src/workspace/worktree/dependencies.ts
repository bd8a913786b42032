// Gives a worktree its own copy of the installed packages, which snapshots do not hold.

import { execFile } from 'node:child_process';
import { type Dirent, readdirSync, symlinkSync, unlinkSync, utimesSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { attempt } from '../../core/errors.ts';
import { breather } from '../files/breathe.ts';
import { copyFolder, targetOf } from '../files/copy-folder.ts';
import { childOf, namesIn, onDisk, outermost, parentsOf, statOf } from '../files/disk.ts';
import { removeTree } from '../files/remove-tree.ts';
import { checkParents, createEntry } from '../files/write-entry.ts';
import { DEPENDENCIES, isInCache } from '../git/ignore-rules.ts';
import { type Mover, mover } from './relocate.ts';

/** These are often source, so they count as dependencies only where they are ignored. */
const DEPENDENCIES_IF_IGNORED = ['vendor', 'deps', 'env', 'Pods', '.yarn'];
/** The packages of a JavaScript workspace import each other's build output. */
const PACKAGE_OUTPUTS = ['dist', 'build', 'lib', 'out'];

/** Paths are relative to both `original` and `target`. */
export interface Layout {
  original: string;
  target: string;
  /** The snapshot's whole folders, and what it does not hold. */
  folders: string[];
  gaps: string[];
  /** Folders outside the workspace in which packages may be installed, as they are in a monorepo. */
  around: string[];
}

/** Gives what was copied, and the files that were there already and have been made to name the copy. */
export async function copyDependencies({ original, target, folders, gaps, around }: Layout) {
  const has = (folder: string, name: string) => Boolean(statOf(join(original, folder, name)));
  const isInstalled = (path: string) => DEPENDENCIES.includes(basename(path)) || has(path, 'pyvenv.cfg');
  const isDependency = (path: string) => isInstalled(path) || DEPENDENCIES_IF_IGNORED.includes(basename(path));
  const isOutput = (path: string) =>
    path.endsWith('.egg-info') || (PACKAGE_OUTPUTS.includes(basename(path)) && has(dirname(path), 'package.json'));
  const isWanted = (path: string) => isOutput(path) || [path, ...parentsOf(path)].some(isDependency);
  const outside = around
    .flatMap((folder) => (attempt(() => namesIn(join(original, folder))) ?? []).map((name) => join(folder, name)))
    .filter((path) => !statOf(join(target, path)) && (isDependency(path) || isOutput(path)));
  // A link that the worktree has in place of a folder is never followed.
  const isReachable = (path: string) =>
    [original, target].every((top) => parentsOf(path).every((at) => statOf(join(top, at))?.isDirectory() !== false));
  const copied = outermost([...gaps.filter((path) => !isInCache(path) && isWanted(path)), ...outside]).filter(
    (path) => has(path, '') && isReachable(path),
  );

  const move = mover([original], (path) => target + path.slice(original.length));
  const breathe = breather();
  for (const path of copied) {
    checkParents(target, path, { makes: true });
    await copyQuickly(join(original, path), join(target, path), breathe);
  }
  const relocated: string[] = [];
  async function relocate(path: string, kind: Pick<Dirent, 'isDirectory' | 'isSymbolicLink'> | undefined) {
    await breathe();
    if (kind?.isDirectory()) {
      for (const [name, inner] of kindsIn(childOf(target, path))) await relocate(childOf(path, name), inner);
    } else if (kind && relocateEntry(move, childOf(original, path), childOf(target, path), kind.isSymbolicLink())) {
      relocated.push(path);
    }
  }
  // A snapshot holds an environment that is not ignored, and the top of one that ignores itself.
  for (const path of outermost([...copied, ...folders.filter(isInstalled)])) {
    await relocate(path, statOf(join(target, path)));
  }
  return { copied, relocated };
}

/** Without a look at each file. */
function kindsIn(folder: string) {
  const entries = attempt(() => readdirSync(onDisk(folder), { withFileTypes: true })) ?? [];
  if (!entries.some(({ name }) => name.includes('\ufffd'))) return entries.map((entry) => [entry.name, entry] as const);
  return namesIn(folder).map((name) => [name, statOf(childOf(folder, name))] as const);
}

/** Never with hard links: a write through one would reach the original. */
async function copyQuickly(from: string, to: string, breathe: () => unknown): Promise<void> {
  if (process.platform === 'linux' && !statOf(to) && from.isWellFormed()) {
    // In another process it is faster, and several worktrees use several cores.
    const args = ['-RPT', '--reflink=auto', '--preserve=mode,timestamps', '--', from, to];
    const failure = await new Promise((done) => execFile('cp', args, { env: { PATH: '/usr/bin:/bin' } }, done));
    if (!failure) return;
    await removeTree(to);
  }
  await copyFolder(from, to, { breathe, isLikeness: true });
}

/** Whether it had to be changed. */
function relocateEntry(move: Mover, from: string, to: string, isLink: boolean): boolean {
  if (isLink) {
    const old = targetOf(to);
    const place = resolve(dirname(from), old);
    // A relative link out of the project would lead nowhere from the copy.
    const next = old.startsWith('/') ? move.linkTarget(old) : move.isCopied(place) ? old : place;
    if (next === old) return false;
    unlinkSync(onDisk(to));
    symlinkSync(onDisk(next), onDisk(to));
    return true;
  }
  const bytes = move.rewritten(to);
  const stats = bytes && statOf(to);
  if (!bytes || !stats) return false;
  unlinkSync(onDisk(to));
  createEntry(to, { kind: 'file', mode: stats.mode }, bytes);
  // Python trusts its compiled copy of a source with the same size and time.
  utimesSync(onDisk(to), stats.atime, stats.mtimeMs / 1000 + (to.endsWith('.py') ? 1 : 0));
  return true;
}
