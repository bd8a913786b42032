import * as fs from 'node:fs';
import { childOf, namesIn, onDisk, statOf } from './disk.ts';

/** Shares the disk blocks where the file system can. Links are copied as they are, and fifos and sockets left out. */
export async function copyFolder(from: string, to: string, breathe: () => unknown): Promise<void> {
  await breathe();
  const stats = statOf(from);
  // The snapshot's own version of a file wins.
  const existing = statOf(to);
  if (existing && !(existing.isDirectory() && stats?.isDirectory())) return;
  if (stats?.isSymbolicLink()) fs.symlinkSync(fs.readlinkSync(onDisk(from), 'buffer'), onDisk(to));
  else if (stats?.isFile()) {
    fs.copyFileSync(onDisk(from), onDisk(to), fs.constants.COPYFILE_FICLONE | fs.constants.COPYFILE_EXCL);
    // Compiled caches are valid only for a source with the same time.
    fs.utimesSync(onDisk(to), stats.atimeMs / 1000, stats.mtimeMs / 1000);
  } else if (stats?.isDirectory()) {
    if (!existing) fs.mkdirSync(onDisk(to));
    for (const name of namesIn(from)) await copyFolder(childOf(from, name), childOf(to, name), breathe);
  }
}
