// Removes a tree that someone else may have laid links and closed folders in.
import { execFile } from 'node:child_process';
import { chmodSync, rmdirSync, unlinkSync } from 'node:fs';
import { attempt, isMissing } from '../../core/errors.ts';
import { breather } from './breathe.ts';
import { childOf, namesIn, onDisk, statOf } from './disk.ts';

/** Follows no link. */
export async function removeTree(path: string): Promise<void> {
  // In another process, which is quicker for a large tree, and reaches paths that are too long to name.
  if (statOf(path)?.isDirectory() && path.isWellFormed()) {
    await new Promise((done) => execFile('rm', ['-rf', '--', path], { env: { PATH: '/usr/bin:/bin' } }, done));
  }
  await removeRest(path, breather());
}

async function removeRest(path: string, breathe: () => unknown): Promise<void> {
  await breathe();
  const stats = statOf(path);
  if (!stats) return;
  try {
    if (!stats.isDirectory()) return unlinkSync(onDisk(path));
    attempt(() => chmodSync(onDisk(path), 0o700));
    for (const name of namesIn(path)) await removeRest(childOf(path, name), breathe);
    rmdirSync(onDisk(path));
  } catch (error) {
    if (!isMissing(error)) throw error;
  }
}
