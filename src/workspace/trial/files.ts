// Lays a trial's files out in a store, where each has its real path with the store's before it.

import { execFile } from 'node:child_process';
import { chmodSync, mkdirSync, type Stats, statfsSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { PawlError } from '../../core/errors.ts';
import { formatBytes, MIB } from '../../core/format.ts';
import { breather } from '../files/breathe.ts';
import { type CopyOptions, copyFolder } from '../files/copy-folder.ts';
import { keepOwner, nameToBytes, onDisk, outermost, parentsOf, resolveLinks, statOf, within } from '../files/disk.ts';
import { createEntry } from '../files/write-entry.ts';
import { repositoryAround } from '../git/repository.ts';
import type { TrialChanges } from './changes.ts';

export interface CopyLimits {
  entries: number;
  bytes: number;
}

const LIMITS: CopyLimits = { entries: 1_000_000, bytes: 20 * 1024 * MIB };
/** The run's journal may be on the same disk. */
const SPARE_BYTES = 256 * MIB;

/** What a trial must have its own of: first the checkout that holds the workspace, then git's folder if it lies apart. */
export function foldersOfTrial(root: string, home: string): string[] {
  const repository = repositoryAround(root);
  if (!repository) return [root];
  // A repository of dotfiles is not the project.
  const top = within(repository.top, resolveLinks(home)) === undefined ? repository.top : root;
  const common = resolveLinks(repository.commonFolder);
  return outermost([top, ...(statOf(join(common, 'HEAD')) ? [common] : [])]);
}

/** Makes the folders, and in them the files that differ. These are newer than anything built from the real ones. */
export function writeChanges(store: string, folders: string[], root: string, changes: TrialChanges) {
  const touched = [...changes.writes.keys(), ...changes.removals].map((path) => join(root, path));
  const parents = [...new Set([...folders, ...touched.flatMap(parentsOf)])]
    .filter((path) => folders.some((folder) => within(folder, path) !== undefined))
    .sort((a, b) => b.length - a.length);
  for (const path of parents) mkdirSync(onDisk(store + path), { recursive: true });
  const owner = statOf(root) as Stats;
  for (const [path, version] of changes.writes) {
    createEntry(store + join(root, path), version, Buffer.from(version.bytes));
    keepOwner(store + join(root, path), statOf(join(root, path)) ?? owner);
  }
  /** For when nothing more is to be put in them. */
  return function finishFolders(): void {
    for (const path of parents) {
      const real = statOf(path);
      if (real?.isDirectory()) chmodSync(onDisk(store + path), real.mode);
      keepOwner(store + path, real ?? owner);
    }
  };
}

/** Leaves the mark by which an overlay knows that a path is gone. False if the kernel or the disk has none. */
export async function markRemoved(paths: string[], signal: AbortSignal): Promise<boolean> {
  if (paths.length === 0) return true;
  const options = { env: { PATH: '/usr/bin:/bin' }, signal };
  const marking = promisify(execFile)('xargs', ['-0', '-I{}', 'mknod', '{}', 'c', '0', '0'], options);
  marking.child.stdin?.on('error', () => {}).end(nameToBytes(paths.join('\0')));
  return marking.then(
    () => true,
    () => false,
  );
}

export interface TrialCopy extends Pick<CopyOptions, 'takes'> {
  signal: AbortSignal;
  /** What commands may not read is copied as an empty file or folder. */
  isHidden?(path: string): boolean;
  limits?: CopyLimits;
}

/** Gives a function that copies a folder. All its copies together are held to the limits. */
export function limitedCopier({ signal, isHidden, takes, limits = LIMITS }: TrialCopy) {
  const used = { entries: 0, bytes: 0, unchecked: Number.POSITIVE_INFINITY };

  function count(top: string, to: string, size: number): void {
    used.entries++;
    used.bytes += size;
    used.unchecked += size + 4096;
    if (used.entries > limits.entries || used.bytes > limits.bytes) {
      const most = `${limits.entries} files or ${formatBytes(limits.bytes)}`;
      const next = 'Remove build output that is not needed, or use the sandbox on Linux, which copies nothing.';
      throw new PawlError('environment', `${top} is too large to copy for a trial: over ${most}. ${next}`);
    }
    if (used.unchecked < SPARE_BYTES / 8) return;
    used.unchecked = 0;
    const { bavail, bsize } = statfsSync(onDisk(dirname(to)));
    if (bavail * bsize < size + SPARE_BYTES) throw Object.assign(new Error('no space left'), { code: 'ENOSPC' });
  }

  return async (top: string, copy: string): Promise<void> => {
    mkdirSync(onDisk(copy), { recursive: true });
    await copyFolder(top, copy, {
      breathe: breather(signal),
      isLikeness: true,
      takes(from, to, stats) {
        count(top, to, stats.isFile() ? stats.size : 0);
        if (takes?.(from, to, stats) === false) return false;
        if (from === top || stats.isSymbolicLink() || !isHidden?.(from)) return true;
        if (stats.isDirectory()) mkdirSync(onDisk(to), { recursive: true });
        else writeFileSync(onDisk(to), '', { flag: 'wx' });
        return false;
      },
    });
  };
}

/** The whole variant, as a copy. */
export async function copyWithChanges(
  store: string,
  folders: string[],
  root: string,
  changes: TrialChanges,
  options: TrialCopy,
): Promise<void> {
  const finishFolders = writeChanges(store, folders, root, changes);
  const removed = new Set(changes.removals.map((path) => join(root, path)));
  const takes: TrialCopy['takes'] = (from, to, stats) =>
    !removed.has(from) && options.takes?.(from, to, stats) !== false;
  const copy = limitedCopier({ ...options, takes });
  for (const folder of folders) await copy(folder, store + folder);
  finishFolders();
}
