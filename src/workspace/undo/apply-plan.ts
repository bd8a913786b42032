import * as fs from 'node:fs';
import { join } from 'node:path';
import { messageOf } from '../../core/errors.ts';
import { patchOf } from '../changes/patch.ts';
import { bytesOf, DAMAGED } from '../changes/revert.ts';
import { breather } from '../files/breathe.ts';
import { byPath, onDisk, readPlainFile, statOf, withoutSlash } from '../files/disk.ts';
import { checkParents, createFolder, replaceEntry } from '../files/write-entry.ts';
import type { Objects } from '../store/objects.ts';
import { idOf } from '../store/packs.ts';
import type { Entry } from '../store/trees.ts';
import { type Action, type Conflict, type FileWrite, listActions, type Plan, type Target } from './plan.ts';

export const CHANGED_JUST_NOW = 'someone else changed it just now';

export interface Applied {
  /** What was done. */
  actions: Action[];
  /** The plan's, and the writes that failed or found their file changed since. */
  conflicts: Conflict[];
  /** The `only` of the checkpoint that records this. */
  only: string[];
}

/** One path's failure does not stop the others. */
export async function applyPlan(snapshots: Target, { work, conflicts }: Plan): Promise<Applied> {
  const { root } = snapshots;
  const { objects } = await snapshots.store();
  const files = new Map(work.files.map((write) => [write.path, write]));
  const failures = new Map<string, Conflict>();
  const breathe = breather();
  async function each<Write extends Action>(writes: Write[], write: (one: Write, path: string) => void) {
    for (const one of writes.filter(({ path }) => !failures.has(path))) {
      await breathe();
      try {
        checkParents(root, one.path, { makes: one.action === 'recreate' });
        write(one, join(root, withoutSlash(one.path)));
      } catch (error) {
        const file = files.get(one.path);
        const patch = file ? patchOf(objects, file.path, file.from, file.to).patch : '';
        failures.set(one.path, { path: one.path, why: messageOf(error), patch });
      }
    }
  }

  // An ignore rule that comes back must not hide these writes from the next snapshot, or redo would miss them.
  if (work.files.some(({ path }) => /(^|\/)\.gitignore$/.test(path))) {
    for (const { path } of work.files) snapshots.include(join(root, path));
  }
  const having = <Write extends Action>(writes: Write[], ...actions: Action['action'][]) =>
    writes.filter(({ action }) => actions.includes(action)).sort(byPath);
  const writeFile = (write: FileWrite, path: string) => writeOneFile(objects, write, path);

  if (work.files.length + work.folders.length) fs.mkdirSync(onDisk(root), { recursive: true });
  // Folders are open to their owner while files are written, and get their exact modes last.
  await each(having(work.folders, 'restore'), ({ mode = 0 }, path) => setFolderMode(path, mode | 0o700));
  await each(having(work.files, 'delete'), writeFile);
  await each(having(work.folders, 'delete').reverse(), (_, path) => fs.rmdirSync(onDisk(path)));
  await each(having(work.folders, 'recreate'), (_, path) => statOf(path) ?? createFolder(path));
  await each(having(work.files, 'restore', 'merge', 'recreate'), writeFile);
  await each(having(work.folders, 'restore', 'recreate').reverse(), ({ mode = 0 }, path) => setFolderMode(path, mode));

  const done = [...work.files, ...work.folders].filter(({ path }) => !failures.has(path));
  return {
    actions: listActions(done),
    conflicts: [...conflicts, ...failures.values()].sort(byPath),
    only: [...done.map(({ path }) => path), ...work.settled].sort(),
  };
}

function writeOneFile(objects: Objects, { from, to }: FileWrite, path: string): void {
  function check() {
    if (!isOnDisk(path, from)) throw new Error(CHANGED_JUST_NOW);
  }
  if (to) {
    const bytes = bytesOf(objects, to);
    if (!bytes) throw new Error(DAMAGED);
    replaceEntry(path, to, bytes, check);
  } else {
    check();
    fs.unlinkSync(onDisk(path));
  }
}

function isOnDisk(path: string, entry: Entry | undefined): boolean {
  const stats = statOf(path);
  if (!stats || !entry) return !stats && !entry;
  if (entry.kind === 'link')
    return stats.isSymbolicLink() && idOf(fs.readlinkSync(onDisk(path), 'buffer')) === entry.id;
  const bytes = stats.isFile() && (stats.mode & 0o7777) === entry.mode ? readPlainFile(path, stats.size) : undefined;
  return bytes !== undefined && idOf(bytes) === entry.id;
}

function setFolderMode(path: string, mode: number): void {
  if (!statOf(path)?.isDirectory()) throw new Error('it is no longer a folder');
  fs.chmodSync(onDisk(path), mode);
}
