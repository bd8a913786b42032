import { relative, resolve } from 'node:path';
import type { Variables } from '../core/folders.ts';
import { shortPath } from '../core/format.ts';
import { type Baseline, takeBaseline } from './baseline.ts';

export interface Changes {
  /** Call before anything that may change files. Only the first call takes time; a run that only reads never pays. */
  begin(): Promise<unknown>;
  /** What differs from then, and whether that list is complete. `written` are absolute paths that file tools wrote. */
  list(written: readonly string[]): Promise<{ files: string[]; isComplete: boolean }>;
  /** Gives a function that lists which of the files that are there now have since been changed or removed. */
  watch(): Promise<() => Promise<string[]>>;
}

export function followChanges(root: string, env: Variables, pawlFolder: string): Changes {
  let baseline: Promise<Baseline> | undefined;
  return {
    begin: () => (baseline ??= takeBaseline(root, env, pawlFolder)),
    async list(written) {
      if (!baseline) return { files: [], isComplete: true };
      const { covers, changedFiles } = await baseline;
      const changed = await changedFiles();
      // The file tools also reach what the baseline does not: ignored files, and files outside the project.
      const others = written.filter((path) => !changed || !covers(relative(root, path)));
      const files = new Set([...(changed ?? []), ...others].map((name) => shortPath(resolve(root, name), root)));
      return { files: [...files].sort(), isComplete: changed !== undefined };
    },
    async watch() {
      const { covers, changedFiles } = await takeBaseline(root, env, pawlFolder);
      return async () => (await changedFiles())?.filter(covers) ?? [];
    },
  };
}
