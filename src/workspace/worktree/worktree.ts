// A second workspace with a snapshot's files, for a fork or a worker.
import { chmodSync, mkdirSync, statSync } from 'node:fs';
import { basename, dirname, join, relative, resolve } from 'node:path';
import { messageOf, PawlError, usageError } from '../../core/errors.ts';
import { listed } from '../../core/format.ts';
import type { Snapshot } from '../../core/snapshot.ts';
import { breather } from '../files/breathe.ts';
import { childOf, namesIn, onDisk, parentsOf, resolveLinks, statOf, within } from '../files/disk.ts';
import { checkParents, createEntry } from '../files/write-entry.ts';
import { isInCache } from '../git/ignore-rules.ts';
import { addWorktree, writeFromIndex } from '../git/linked-worktree.ts';
import { repositoryAround } from '../git/repository.ts';
import type { Snapshots, Store } from '../snapshots.ts';
import { isFile } from '../store/trees.ts';
import { copyDependencies } from './dependencies.ts';

export interface Worktree {
  /** The folder in it that matches the original workspace. */
  workspace: string;
  /** Sentences on how it differs from the snapshot's moment. */
  notes: string[];
}

/** Paths in its lists are relative to `workspace`. */
export interface Filled {
  workspace: string;
  /** Where the workspace lies in its repository. */
  subfolder: string;
  /** Why git could not check the commit out. */
  refusal: string | undefined;
  damaged: string[];
  /** Dependencies, as they are now. */
  copied: string[];
  /** Files of the snapshot's in which the original's path was replaced. */
  relocated: string[];
  /** Missing, or as committed. */
  gaps: string[];
}

export async function createWorktree(snapshots: Snapshots, snapshot: Snapshot, givenTarget: string): Promise<Worktree> {
  const target = resolveLinks(resolve(givenTarget));
  // A pruned snapshot fails here, before anything is made.
  (await snapshots.store()).trees.read(snapshot.id);
  try {
    if (statOf(target) && !(statSync(target).isDirectory() && namesIn(target).length === 0)) {
      throw usageError(`${target} is not an empty folder. Name a new or empty one.`);
    }
    const { workspace, subfolder, refusal, damaged, copied, gaps } = await fillWorktree(snapshots, snapshot, target);
    const notes = [
      ...(refusal
        ? [`This is a plain folder, since git could not check out ${snapshot.head?.slice(0, 12)}: ${refusal}.`]
        : []),
      ...noteOn('Left out, since their snapshots are damaged', damaged),
      ...(subfolder ? [`Outside ${subfolder}, the files are as committed.`] : []),
      ...noteOn('Copied from the original as they are now, not as they were then', copied),
      ...noteOn('Not held by the snapshot, so missing or as committed', gaps),
    ];
    return { workspace, notes };
  } catch (error) {
    if (error instanceof PawlError) throw error;
    const next = 'Remove what is there, check the space and the permissions, and try again.';
    throw new PawlError('environment', `Cannot fill ${target}: ${messageOf(error)}. ${next}`, { cause: error });
  }
}

export const noteOn = (start: string, paths: string[]) =>
  paths.length > 0 ? [`${start}: ${listed(paths.toSorted(), 10)}.`] : [];

export async function fillWorktree(snapshots: Snapshots, { id, head }: Snapshot, target: string): Promise<Filled> {
  const { root, env } = snapshots;
  const store = await snapshots.store();
  const top = head && repositoryAround(root)?.top;
  const refusal = head && (top ? await addWorktree(top, env, target, head) : 'the repository is gone');
  const original = top && !refusal ? top : root;
  const subfolder = within(original, root) ?? '';
  const workspace = join(target, subfolder);
  mkdirSync(workspace, { recursive: true });

  const { folders, gaps, damaged } = await writeSnapshot(store, id, workspace);
  const isOutside = (path: string) => subfolder !== '' && within(subfolder, path) === undefined;
  const isWanted = (path: string) =>
    isOutside(path) || (!damaged.length && store.trees.find(id, within(subfolder, path) ?? path)?.kind === 'unheld');
  const committed = top && !refusal && (subfolder || gaps.length) ? await writeFromIndex(target, env, isWanted) : [];

  const packages = committed.filter((path) => isOutside(path) && basename(path) === 'package.json').map(dirname);
  const fromTop = (path: string) => join(subfolder, path);
  const { copied, relocated } = await copyDependencies({
    original,
    target,
    folders: [...folders.keys()].map(fromTop),
    gaps: gaps.map(fromTop),
    around: subfolder ? ['', ...parentsOf(subfolder), ...packages] : [],
  });
  const fromWorkspace = (path: string) => relative(workspace, join(target, path));
  const isCopied = (path: string) => copied.some((folder) => within(folder, fromTop(path)) !== undefined);

  for (const [path, mode] of [...folders].reverse()) chmodSync(onDisk(join(workspace, path)), mode);
  return {
    workspace,
    subfolder,
    refusal,
    damaged,
    copied: copied.map(fromWorkspace),
    relocated: relocated.map(fromWorkspace).filter((path) => isFile(store.trees.findOrUnheld(id, path))),
    gaps: gaps.filter((path) => !isCopied(path) && !isInCache(path)),
  };
}

/** Gives the whole folders with the modes that they are still to get, and what could not be written. */
async function writeSnapshot({ objects, trees }: Store, id: string, workspace: string) {
  const folders = new Map<string, number>();
  const [gaps, damaged]: [string[], string[]] = [[], []];
  const breathe = breather();
  async function write(folder: string, treeId: string) {
    if (!objects.get(treeId)) return void damaged.push(folder);
    for (const [name, entry] of trees.read(treeId)) {
      await breathe();
      const path = childOf(folder, name);
      const bytes = isFile(entry) ? objects.get(entry.id) : undefined;
      if (isFile(entry) && !bytes) damaged.push(path);
      else if (isFile(entry) && bytes) {
        checkParents(workspace, path, { makes: true });
        createEntry(join(workspace, path), entry, bytes);
      } else if (entry.kind === 'unheld') gaps.push(path);
      else if (entry.kind === 'folder') {
        if (entry.isPartial) gaps.push(path);
        else {
          checkParents(workspace, `${path}/.`, { makes: true });
          folders.set(path, entry.mode);
        }
        await write(path, entry.id);
      }
    }
  }
  await write('', id);
  return { folders, gaps, damaged };
}
