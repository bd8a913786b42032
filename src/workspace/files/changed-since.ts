import { join } from 'node:path';
import { statOf } from './disk.ts';

/** Which of these relative paths changed after `timeMs`. A deletion leaves no time behind, and counts as not later. */
export const changedSince = (root: string, paths: readonly string[], timeMs: number): string[] =>
  paths.filter((path) => (statOf(join(root, path))?.ctimeMs ?? 0) > timeMs);
