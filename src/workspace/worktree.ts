// A second workspace with a snapshot's files, for a fork.
import { chmodSync, mkdirSync, statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { messageOf, PawlError, usageError } from '../core/errors.ts';
import { listed } from '../core/format.ts';
import type { Snapshot } from '../core/snapshot.ts';
import { breather } from './breathe.ts';
import { copyFolder } from './copy-folder.ts';
import { childOf, namesIn, onDisk, parentsOf, resolveLinks, statOf, within } from './disk.ts';
import { DEPENDENCIES, isInCache } from './ignore-rules.ts';
import { addWorktree, writeFromIndex } from './linked-worktree.ts';
import { repositoryAround } from './repository.ts';
import type { Snapshots, Store } from './snapshots.ts';
import { isFile } from './trees.ts';
import { checkParents, createEntry } from './write-entry.ts';

/** These are often source, so they count as dependencies only where they are ignored. */
const DEPENDENCIES_IF_IGNORED = ['vendor', 'deps', 'env', 'Pods'];

export interface Worktree {
  /** The folder in it that matches the original workspace. */
  workspace: string;
  /** Sentences on how it differs from the snapshot's moment. */
  notes: string[];
}

export async function createWorktree(snapshots: Snapshots, snapshot: Snapshot, givenTarget: string): Promise<Worktree> {
  const target = resolveLinks(resolve(givenTarget));
  const store = await snapshots.store();
  // A pruned snapshot fails here, before anything is made.
  store.trees.read(snapshot.id);
  try {
    if (statOf(target) && !(statSync(target).isDirectory() && namesIn(target).length === 0)) {
      throw usageError(`${target} is not an empty folder. Name a new or empty one.`);
    }
    return await fill(snapshots, store, snapshot, target);
  } catch (error) {
    if (error instanceof PawlError) throw error;
    const next = 'Remove what is there, check the space and the permissions, and try again.';
    throw new PawlError('environment', `Cannot fill ${target}: ${messageOf(error)}. ${next}`, { cause: error });
  }
}

async function fill({ root, env }: Snapshots, store: Store, { id, head }: Snapshot, target: string): Promise<Worktree> {
  const notes: string[] = [];
  const note = (start: string, paths: string[]) =>
    paths.length > 0 && notes.push(`${start}: ${listed([...paths].sort(), 10)}.`);

  const top = head && repositoryAround(root)?.top;
  const refusal = head && (top ? await addWorktree(top, env, target, head) : 'the repository is gone');
  if (refusal) notes.push(`This is a plain folder, since git could not check out ${head?.slice(0, 12)}: ${refusal}.`);
  const original = top && !refusal ? top : root;
  const subfolder = within(original, root) ?? '';
  const workspace = join(target, subfolder);
  mkdirSync(workspace, { recursive: true });

  const { folders, gaps, damaged } = await writeSnapshot(store, id, workspace);
  note('Left out, since their snapshots are damaged', damaged);
  if (top && !refusal) {
    await writeFromIndex(target, env, (path) => {
      const inside = subfolder ? within(subfolder, path) : path;
      return inside === undefined || (!damaged.length && store.trees.find(id, inside)?.kind === 'unheld');
    });
    if (subfolder) notes.push(`Outside ${subfolder}, the files are as committed.`);
  }

  // Packages may be installed above the workspace too, as they are in a monorepo.
  const above = subfolder ? ['', ...parentsOf(subfolder)] : [];
  const usual = [...above, ...['', ...folders.keys()].map((folder) => join(subfolder, folder))]
    .flatMap((folder) => DEPENDENCIES.map((name) => join(folder, name)))
    .filter((path) => !statOf(join(target, path)));
  const isDependency = (path: string) =>
    [...DEPENDENCIES, ...DEPENDENCIES_IF_IGNORED].includes(path.split('/').at(-1) ?? '');
  const ignored = gaps.filter(isDependency).map((path) => join(subfolder, path));
  const copied = [...new Set([...usual, ...ignored])].filter((path) => statOf(join(original, path))?.isDirectory());
  const breathe = breather();
  for (const path of copied) {
    checkParents(target, path, { makes: true });
    await copyFolder(join(original, path), join(target, path), { breathe });
  }
  note('Copied from the original as they are now, not as they were then', copied);
  if (copied.some((path) => statOf(join(target, path, 'pyvenv.cfg')))) {
    notes.push("A copied Python environment's scripts and editable installs still point at the original.");
  }
  const isCopied = (path: string) => copied.some((folder) => within(folder, join(subfolder, path)) !== undefined);
  note(
    'Not held by the snapshot, so missing or as committed',
    gaps.filter((path) => !isCopied(path) && !isInCache(path)),
  );

  for (const [path, mode] of [...folders].reverse()) chmodSync(onDisk(join(workspace, path)), mode);
  return { workspace, notes };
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
