// Writes into a tree that someone else may have laid links in.
import { randomBytes } from 'node:crypto';
import * as fs from 'node:fs';
import { dirname, join } from 'node:path';
import type { Entry } from '../store/trees.ts';
import { keepOwner, onDisk, parentsOf, statOf } from './disk.ts';

/** Throws unless all that is above the path is real folders. Those that are missing are made if `makes`. */
export function checkParents(root: string, path: string, { makes }: { makes: boolean }): void {
  for (const parent of parentsOf(path)) {
    const stats = statOf(join(root, parent));
    if (stats && !stats.isDirectory()) throw new Error(`${parent} is in the way`);
    if (!stats && makes) createFolder(join(root, parent));
  }
}

/** Fails if anything is there already, so it never writes through a link. */
export function createEntry(path: string, { kind, mode }: Omit<Entry, 'id'>, bytes: Buffer, { flush = false } = {}) {
  if (kind === 'link') fs.symlinkSync(bytes, onDisk(path));
  else {
    const fd = fs.openSync(onDisk(path), 'wx', 0o600);
    try {
      fs.writeFileSync(fd, bytes);
      fs.fchmodSync(fd, mode);
      if (flush) fs.fsyncSync(fd);
    } finally {
      fs.closeSync(fd);
    }
  }
}

export function createFolder(path: string): void {
  fs.mkdirSync(onDisk(path));
  keepOwner(path, statOf(dirname(path)));
}

/** A crash leaves the file wholly old or wholly new. `check` runs at the last moment, and may throw. */
export function replaceEntry(path: string, entry: Omit<Entry, 'id'>, bytes: Buffer, check = () => {}): void {
  const draft = join(dirname(path), `.pawl-${randomBytes(6).toString('hex')}.tmp`);
  try {
    createEntry(draft, entry, bytes, { flush: true });
    keepOwner(draft, statOf(path) ?? statOf(dirname(path)));
    check();
    fs.renameSync(onDisk(draft), onDisk(path));
  } catch (error) {
    fs.rmSync(onDisk(draft), { force: true });
    throw error;
  }
}
