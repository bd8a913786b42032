import { join } from 'node:path';
import { openBranch } from '../../src/workspace/branch/branch.ts';
import type { Snapshots } from '../../src/workspace/snapshots.ts';
import { treeOf, type Workspace } from './support.ts';

/** A branch of the workspace as it is now, or the one that has this name already. */
export async function branchOf(w: Workspace, name = 'one', main: Snapshots = w.snapshots) {
  const folder = join(w.pawlHome, 'worktrees', name);
  const branch = await openBranch(main, folder, await main.take());
  return {
    ...branch,
    folder,
    at: (path: string) => join(branch.workspace, path),
    sh: (command: string) => w.sh(`set -e; cd '${branch.workspace}'; ${command}`),
    tree: () => treeOf(branch.workspace),
  };
}

export const numbered = (count: number) => Array.from({ length: count }, (_, line) => `${line + 1}\n`).join('');
