import type { Variables } from '../core/folders.ts';
import { type Baseline, takeBaseline } from './baseline.ts';

export interface Changes {
  /** Call before anything that may change files. Only the first call takes time; a run that only reads never pays. */
  begin(): Promise<unknown>;
  /** What differs from then, and whether that list is complete. `written` are absolute paths that file tools wrote. */
  list(written: readonly string[]): Promise<{ files: string[]; isComplete: boolean }>;
}

export function followChanges(root: string, env: Variables, pawlFolder: string): Changes {
  let baseline: Promise<Baseline> | undefined;
  return {
    begin: () => (baseline ??= takeBaseline(root, env, pawlFolder)),
    async list(written) {
      if (!baseline) return { files: [], isComplete: true };
      const { covers, changedFiles } = await baseline;
      const changed = await changedFiles();
      // The file tools also reach what the baseline does not: ignored files, and files outside the workspace.
      const names = written.map((path) => (path.startsWith(`${root}/`) ? path.slice(root.length + 1) : path));
      const files = new Set([...(changed ?? []), ...names.filter((name) => !changed || !covers(name))]);
      return { files: [...files].sort(), isComplete: changed !== undefined };
    },
  };
}
