// Works out the writes that take some changes back, without making any.
import { join } from 'node:path';
import { attempt } from '../../core/errors.ts';
import type { Snapshot } from '../../core/snapshot.ts';
import { type Changes, joinChanges } from '../changes/history.ts';
import { patchOf } from '../changes/patch.ts';
import { bytesOf, DAMAGED, type Reverted, revert, type Version } from '../changes/revert.ts';
import { breather } from '../files/breathe.ts';
import { byPath, namesIn, parentsOf, withoutSlash } from '../files/disk.ts';
import type { Snapshots, Store } from '../snapshots.ts';
import {
  asFile,
  asFolder,
  type Change,
  type Entry,
  type FileChange,
  type Found,
  isFile,
  isFileChange,
  isSame,
} from '../store/trees.ts';

/** The workspace that a plan is made for and applied to. */
export type Target = Pick<Snapshots, 'root' | 'include' | 'take' | 'store'>;

/** A folder's path ends in a slash. It is listed only where no action inside it is. */
export interface Action {
  path: string;
  action: 'restore' | 'delete' | 'recreate' | 'merge';
}

export interface Conflict {
  path: string;
  why: string;
  /** The changes that were not taken back, in reverse: what is left to do by hand. */
  patch: string;
}

export type FileWrite = Action & { from: Entry | undefined; to: Version | undefined };
/** With no mode, the folder goes. */
export type FolderWrite = Action & { mode: number | undefined };

export interface Plan {
  actions: Action[];
  conflicts: Conflict[];
  /** Sentences on what cannot be taken back. */
  uncovered: string[];
  /** The snapshot that the plan starts from. It is newer than the one given where that did not hold a needed file. */
  now: Snapshot;
  /** For `applyPlan`. `settled` are the paths that are already as they should be. */
  work: { files: FileWrite[]; folders: FolderWrite[]; settled: string[] };
}

export function listActions(writes: Action[]): Action[] {
  const implied = new Set(writes.flatMap(({ path }) => parentsOf(path).map((parent) => `${parent}/`)));
  const listed = writes.filter(({ path, action }) => action === 'restore' || !implied.has(path));
  return listed.map(({ path, action }) => ({ path, action })).sort(byPath);
}

export async function planReverting(snapshots: Target, changes: Changes, given: Snapshot, uncovered: string[]) {
  const store = await snapshots.store();
  const find = store.trees.findOrUnheld;
  // A file may have left view since it was changed, by a new ignore rule or because only its run included it.
  const hidden = [...changes.keys()].filter((path) => !path.endsWith('/') && find(given.id, path)?.kind === 'unheld');
  for (const path of hidden) snapshots.include(join(snapshots.root, path));
  const now = hidden.length ? await snapshots.take() : given;

  const work: Plan['work'] = { files: [], folders: [], settled: [] };
  const refusals = new Map<string, string>();
  const breathe = breather();
  for (const [path, all] of changes) {
    await breathe();
    const found = find(now.id, path);
    const write = path.endsWith('/')
      ? planFolder(path, found, all)
      : planFile(store, path, found, all.filter(isFileChange));
    if (!write) work.settled.push(path);
    else if ('why' in write) refusals.set(path, write.why);
    else if ('from' in write) work.files.push(write);
    else work.folders.push(write);
  }

  const { leaving, staying } = whatLeaves(snapshots.root, work);
  const isPossible = ({ path, action }: Action) => {
    if (action === 'delete') return !staying.has(path);
    const obstacle = [...parentsOf(path), withoutSlash(path)].find((at) => {
      const wantsFolder = at !== path;
      const there = find(now.id, at);
      return wantsFolder ? isFile(there) && !leaving.has(at) : asFolder(there) && !leaving.has(`${at}/`);
    });
    if (obstacle) refusals.set(path, `${obstacle} is in the way`);
    return !obstacle;
  };
  [work.files, work.folders] = [work.files.filter(isPossible), work.folders.filter(isPossible)];

  const conflicts = [...refusals].map(([path, why]) => {
    const reversed = joinChanges(changes.get(path) ?? [])
      .filter(isFileChange)
      .reverse();
    return { path, why, patch: reversed.map((c) => patchOf(store.objects, path, c.after, c.before).patch).join('') };
  });
  const actions = listActions([...work.files, ...work.folders]);
  return { actions, conflicts: conflicts.sort(byPath), uncovered, now, work } satisfies Plan;
}

function planFile({ objects }: Store, path: string, found: Found, changes: FileChange[]) {
  if (!joinChanges(changes).length) return undefined;
  if (found?.kind === 'unheld') return { why: 'it is now too large to hold, or cannot be read' };
  const from = asFile(found);
  const reverted: Reverted = revert(objects, from, changes);
  if ('why' in reverted) return reverted;
  const to = reverted.version;
  if (isSame(from, to)) return undefined;
  if (to && !bytesOf(objects, to)) return { why: DAMAGED };
  if (!to && changes.some((change) => change.isMovedIn)) {
    return { why: 'it was moved here from an ignored folder, and may be the only copy' };
  }
  const action = !to ? 'delete' : !from ? 'recreate' : to.merged ? 'merge' : 'restore';
  return { path, action, from, to } satisfies FileWrite;
}

function planFolder(path: string, found: Found, changes: Change[]): FolderWrite | undefined {
  if (found?.kind === 'unheld') return undefined;
  const current = asFolder(found);
  let mode = current?.mode;
  for (const { before, after } of joinChanges(changes).reverse()) {
    // An ignored folder is not made again: empty, it would only look as if it were back.
    if (!after) mode ??= asFolder(before)?.isPartial ? undefined : before?.mode;
    else if (!before) mode = undefined;
    else if (mode === after.mode) mode = before.mode;
  }
  if (mode === current?.mode) return undefined;
  return { path, mode, action: mode === undefined ? 'delete' : current ? 'restore' : 'recreate' };
}

/** A folder leaves only if everything in it does, held or not. */
function whatLeaves(root: string, { files, folders }: Plan['work']) {
  const isDeletion = ({ action }: Action) => action === 'delete';
  const leaving = new Set(files.filter(isDeletion).map(({ path }) => path));
  const needed = new Set([...files, ...folders].flatMap((write) => (isDeletion(write) ? [] : parentsOf(write.path))));
  const staying = new Set<string>();
  for (const { path } of folders.filter(isDeletion).sort(byPath).reverse()) {
    const isLeaving = (name: string) => leaving.has(path + name) || leaving.has(`${path}${name}/`);
    const isEmptied = !needed.has(path.slice(0, -1)) && attempt(() => namesIn(join(root, path)))?.every(isLeaving);
    (isEmptied ? leaving : staying).add(path);
  }
  return { leaving, staying };
}
