// Where Pawl keeps worktrees, and how one that is a worker's shares the snapshots of the workspace that it copies.
import { mkdirSync, rmSync, symlinkSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import type { UserFolders } from '../../core/folders.ts';
import { resolveLinks, statOf } from '../../workspace/files/disk.ts';
import { workspaceFolder } from '../setup.ts';

/** For a fork or a worker, by its run's id. */
export const worktreeOf = ({ data }: UserFolders, id: string) => join(data, 'worktrees', id);

/** The store that really holds a workspace's snapshots. */
export const snapshotStoreOf = (folders: UserFolders, workspace: string) =>
  resolveLinks(join(workspaceFolder(folders, workspace), 'snapshots'));

/** The copy's store is a link, so it costs only what differs, and outlasts the worktree. */
export function shareSnapshots(folders: UserFolders, original: string, copy: string): void {
  const link = snapshotStoreOf(folders, copy);
  if (statOf(link)) return;
  mkdirSync(dirname(link), { recursive: true, mode: 0o700 });
  symlinkSync(relative(dirname(link), snapshotStoreOf(folders, original)), link);
}

/** A store that is the workspace's own is left alone. */
export function unshareSnapshots(folders: UserFolders, copy: string): void {
  const folder = workspaceFolder(folders, copy);
  if (statOf(join(folder, 'snapshots'))?.isSymbolicLink()) rmSync(folder, { recursive: true, force: true });
}
