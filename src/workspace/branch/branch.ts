// A worker's copy of the workspace, whose changes are merged back.
import { basename, join, resolve } from 'node:path';
import { attempt, messageOf, PawlError } from '../../core/errors.ts';
import type { Variables } from '../../core/folders.ts';
import type { Snapshot } from '../../core/snapshot.ts';
import { namesIn, resolveLinks, statOf } from '../files/disk.ts';
import { removeTree } from '../files/remove-tree.ts';
import { forgetWorktree } from '../git/linked-worktree.ts';
import { textIn } from '../git/repository.ts';
import type { Snapshots } from '../snapshots.ts';
import { worktreeVariables } from '../worktree/variables.ts';
import { catchUp } from './catch-up.ts';
import { hasChanges } from './changes.ts';
import { makeBranch } from './make.ts';
import { type Merging, merge } from './merge.ts';
import { withSides } from './sides.ts';
import { isInPlace, partsOf, readState } from './state.ts';

/** A worker's copy of the workspace. All its state is on disk under `folder`, so a later process can open it again. */
export interface Branch {
  /** The folder in it that matches the main workspace. */
  workspace: string;
  /** Sentences on how it differs from the original, for the worker. */
  notes: string[];
  /** A folder around `workspace` that the worker must be able to read: the rest of the repository, and its neighbours. */
  readable: string;
  /** The variables for the worker's commands, given those for the main workspace's. */
  variables(env: Variables): Variables;
  /**
   * Brings what changed in the branch since its base into the main workspace: all of it, or, with conflicts, none.
   * `written` are absolute paths in the branch that are merged even if they are ignored. It gives relative ones.
   * `beforeWriting` hears of the paths that are about to change. A folder's ends in a slash.
   */
  merge(options?: Merging): Promise<{ merged: string[] } | { conflicts: string[] }>;
  /**
   * Brings the main workspace's changes since the base into the branch, and makes that the base. Text conflicts get
   * git-style markers; for the others the branch's version stays.
   */
  catchUp(): Promise<{ path: string; why: string }[]>;
  /** Whether removing it could lose any of the worker's work. */
  hasChanges(): Promise<boolean>;
  remove(): Promise<void>;
}

/** Opens the branch in `folder` if it is whole, and otherwise makes it from `from`, a snapshot of `main`. */
export async function openBranch(main: Snapshots, givenFolder: string, from: Snapshot): Promise<Branch> {
  const folder = resolveLinks(resolve(givenFolder));
  async function make() {
    // A pruned snapshot fails here, before anything is removed.
    (await main.store()).trees.read(from.id);
    await clear(folder);
    return makeBranch(main, folder, from);
  }
  const found = readState(folder);
  const { workspace, notes } = found && isInPlace(found) ? found : await explained('make', folder, make);
  return {
    workspace,
    notes,
    readable: partsOf(folder).files,
    variables: (env) => worktreeVariables(main.root, workspace, env),
    merge: (options = {}) =>
      explained('merge', folder, () => withSides(main, folder, (sides) => merge(sides, options))),
    hasChanges: () => withSides(main, folder, hasChanges).catch(() => true),
    catchUp: () => explained('update', folder, () => withSides(main, folder, catchUp)),
    remove: () => removeBranch(folder),
  };
}

/** The main workspace may be gone. A folder that is no branch, such as a fork's, is left alone. */
export async function removeBranch(givenFolder: string): Promise<void> {
  const folder = resolveLinks(resolve(givenFolder));
  const isBranch = statOf(partsOf(folder).origin) || attempt(() => namesIn(folder))?.length === 0;
  if (isBranch) await explained('remove', folder, () => clear(folder));
}

/** In this order, what a kill leaves is not taken for whole, and can still be cleared. */
async function clear(folder: string): Promise<void> {
  if (!statOf(folder)) return;
  const { state, origin, files } = partsOf(folder);
  await removeTree(state);
  const commonFolder = textIn(origin);
  if (commonFolder) await forgetWorktree(commonFolder, files);
  for (const name of namesIn(folder)) if (name !== basename(origin)) await removeTree(join(folder, name));
  await removeTree(folder);
}

async function explained<T>(verb: string, folder: string, work: () => Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    if (error instanceof PawlError) throw error;
    const next = 'Check the space and the permissions, and try again.';
    const message = `Cannot ${verb} the worktree in ${folder}: ${messageOf(error)}. ${next}`;
    throw new PawlError('environment', message, { cause: error });
  }
}
