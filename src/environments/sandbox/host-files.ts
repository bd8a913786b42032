// Looks at the user's files, where anything may be missing or unreadable and neither is a fault.
import { type Dirent, readdirSync, readFileSync, readlinkSync, type Stats, statSync } from 'node:fs';
import { realPathOf } from '../atomic-write.ts';

const LARGEST_TEXT = 1024 * 1024;

export function attempt<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch {
    return undefined;
  }
}

export const statOf = (path: string): Stats | undefined => attempt(() => statSync(path, { throwIfNoEntry: false }));
export const resolved = (path: string): string => attempt(() => realPathOf(path)) ?? path;
export const linkTarget = (path: string) => attempt(() => readlinkSync(path));
export const entriesOf = (path: string): Dirent[] => attempt(() => readdirSync(path, { withFileTypes: true })) ?? [];

/** Empty unless it is a small, regular file: a command may have left a pipe under that name. */
export function textOf(path: string): string {
  const stats = statOf(path);
  return (stats?.isFile() && stats.size <= LARGEST_TEXT && attempt(() => readFileSync(path, 'utf8'))) || '';
}
