// What a worker has of a run on its own disk. All of it can be made again from the database and the repository.
import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { workspaceFolder, worktreeOf } from '../../agent/places.ts';
import { attempt } from '../../core/errors.ts';
import type { UserFolders } from '../../core/folders.ts';
import { removeBranch } from '../../workspace/branch/branch.ts';
import { readState } from '../../workspace/branch/state.ts';
import { removeTree } from '../../workspace/files/remove-tree.ts';

const namesIn = (folder: string) => attempt(() => readdirSync(folder)) ?? [];

export const fleetFolder = ({ data }: UserFolders) => join(data, 'fleet');
export const localRuns = (folders: UserFolders) => namesIn(fleetFolder(folders)).filter((name) => /^\d{8}-/.test(name));

export type LocalFiles = ReturnType<typeof localFiles>;

export function localFiles(folders: UserFolders, id: string) {
  const folder = join(fleetFolder(folders), id);
  const [workspace, runs, mark] = [join(folder, 'work'), join(folder, 'runs'), join(folder, 'kept-at')];
  const branchOf = (worker: string) => worktreeOf(folders, worker);

  /** All but the runs' own files, which a journal that is open still needs. */
  async function clearWorkspaces(): Promise<void> {
    rmSync(mark, { force: true });
    for (const worker of namesIn(runs)) {
      const branch = attempt(() => readState(branchOf(worker)));
      if (branch) await removeTree(workspaceFolder(folders, branch.workspace));
      await removeBranch(branchOf(worker));
    }
    await removeTree(workspaceFolder(folders, workspace));
    await removeTree(workspace);
  }

  return {
    workspace,
    /** A folder for the run, and one for each of its workers. */
    runs,
    branchOf,
    workers: () => namesIn(runs).filter((name) => name !== id),
    /** The files are as the journal left them when it had this many events. */
    keepAt: (length: number) => attempt(() => writeFileSync(mark, String(length))),
    isAt: (length: number | undefined) =>
      attempt(() => readFileSync(mark, 'utf8')) === String(length) && existsSync(workspace),
    /** They are about to change. */
    use: () => rmSync(mark, { force: true }),
    clearWorkspaces,
    async remove(): Promise<void> {
      await clearWorkspaces();
      await removeTree(folder);
    },
  };
}
