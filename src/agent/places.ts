// Where Pawl keeps a workspace's snapshots and its worktrees, and how a worker's copy shares those snapshots.

import { mkdirSync, rmSync, symlinkSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import type { UserFolders } from '../core/folders.ts';
import { isWithin } from '../core/rules.ts';
import type { RunState } from '../core/run-state.ts';
import type { RunHeader } from '../core/store.ts';
import { sha256 } from '../journal/blobs.ts';
import { resolveLinks, statOf } from '../workspace/files/disk.ts';
import { projectRoot } from '../workspace/project-root.ts';
import { openSnapshots } from '../workspace/snapshots.ts';
import type { Setup } from './setup.ts';

export const projectOf = ({ project, workspace }: RunHeader) => project ?? projectRoot(workspace);

/** Where Pawl keeps what the runs in one workspace share. */
export const workspaceFolder = (folders: UserFolders, workspace: string) =>
  join(folders.data, 'workspaces', sha256(workspace).slice(0, 16));

export function snapshotsOf(
  { workspace, folders, env, store, host, duty }: Pick<Setup, 'workspace' | 'folders' | 'env'> & Partial<Setup>,
  state: RunState,
  earlier?: string[],
) {
  const folder = join(workspaceFolder(folders, workspace), 'snapshots');
  const shared = store?.archive && {
    archive: store.archive,
    earlier: earlier ?? state.checkpoints.map(({ id }) => id),
    // A reader's look may end after a writer's later one.
    onTaken: duty?.isReadOnly ? undefined : host?.onSnapshot,
  };
  const snapshots = openSnapshots({ root: workspace, folder, skip: [folders.config, folders.data], env, shared });
  for (const path of state.written) if (isWithin(workspace, path)) snapshots.include(path);
  return snapshots;
}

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
