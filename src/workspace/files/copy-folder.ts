import * as fs from 'node:fs';
import { codeOf } from '../../core/errors.ts';
import { childOf, keepOwner, nameFromBytes, namesIn, onDisk, statOf } from './disk.ts';

export interface CopyOptions {
  breathe(): unknown;
  /** Asked of each entry before it is copied. It may put something of its own at `to`, or throw. */
  takes?(from: string, to: string, stats: fs.Stats): boolean;
  /** Folders keep their modes and times too, all keeps its owner, and what is gone or out of reach is passed over. */
  isLikeness?: boolean;
}

/** Shares the disk blocks where the file system can. Links are copied as they are, and fifos and sockets left out. */
export async function copyFolder(from: string, to: string, options: CopyOptions, isNew = false): Promise<void> {
  await options.breathe();
  const stats = statOf(from);
  // What is there already wins.
  const existing = isNew ? undefined : statOf(to);
  if (!stats || (existing && !(existing.isDirectory() && stats.isDirectory()))) return;
  if (options.takes?.(from, to, stats) === false) return;
  try {
    if (stats.isSymbolicLink()) fs.symlinkSync(fs.readlinkSync(onDisk(from), 'buffer'), onDisk(to));
    else if (stats.isFile()) {
      fs.copyFileSync(onDisk(from), onDisk(to), fs.constants.COPYFILE_FICLONE | fs.constants.COPYFILE_EXCL);
      keepTimes(to, stats);
    } else if (stats.isDirectory()) {
      if (!existing) fs.mkdirSync(onDisk(to));
      for (const name of namesIn(from)) await copyFolder(childOf(from, name), childOf(to, name), options, !existing);
      if (options.isLikeness) fs.chmodSync(onDisk(to), stats.mode);
      if (options.isLikeness && !existing) keepTimes(to, stats);
    }
  } catch (error) {
    if (!options.isLikeness || !['ENOENT', 'EACCES'].includes(codeOf(error) ?? '')) throw error;
  }
  if (options.isLikeness) keepOwner(to, stats);
}

/** Compiled caches are valid only for a source with the same time. */
export const keepTimes = (path: string, { atimeMs, mtimeMs }: fs.Stats) =>
  fs.utimesSync(onDisk(path), atimeMs / 1000, mtimeMs / 1000);

export const targetOf = (link: string) => nameFromBytes(fs.readlinkSync(onDisk(link), 'buffer'));
