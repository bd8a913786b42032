// The main workspace and a branch, opened over one store for the length of a merge.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { PawlError } from '../../core/errors.ts';
import { statOf } from '../files/disk.ts';
import { removeTree } from '../files/remove-tree.ts';
import { withoutProgramsIn } from '../git/git.ts';
import { textIn } from '../git/repository.ts';
import { LIMITS } from '../scan/limits.ts';
import type { FolderNode } from '../scan/nodes.ts';
import { scannerFor } from '../scan/scanner.ts';
import type { Snapshots, Store } from '../snapshots.ts';
import { type Objects, openObjects } from '../store/objects.ts';
import { idOf } from '../store/packs.ts';
import { isFile, treesIn } from '../store/trees.ts';
import type { Target } from '../undo/plan.ts';
import { type BaseEdit, editBase } from './base.ts';
import { type BranchState, isInPlace, partsOf, readState, saveState } from './state.ts';

export interface Sides extends Store {
  main: Target;
  branch: Target & { scan(): Promise<FolderNode> };
  /** The branch's own objects. What is put here outlasts the pruning of the main store. */
  own: Objects;
  readonly state: Readonly<BranchState>;
  /** Durable when it returns. */
  save(changes: Partial<BranchState>): void;
  /** Gives the base with these edits, without making it the base. */
  baseWith(edits: BaseEdit[]): Promise<string>;
}

export async function withSides<T>(main: Snapshots, folder: string, work: (sides: Sides) => Promise<T>): Promise<T> {
  const found = readState(folder);
  if (!found || !isInPlace(found)) {
    const message = `The worktree in ${folder} has been removed or replaced, so nothing in it can be merged.`;
    throw new PawlError('environment', `${message} Give the task to a new worker.`);
  }
  const state = { ...found };
  await mendGitFile(state);
  const shared = (await main.store()).objects;
  const own = await openObjects(partsOf(folder).store);
  const objects = layered(own, shared);
  const store = { objects, trees: treesIn(objects) };
  const included = new Set<string>();
  const scanner = scannerFor({
    root: state.workspace,
    folder: partsOf(folder).store,
    skip: [],
    env: withoutProgramsIn(state.tree, main.env),
    objects,
    included,
    limits: LIMITS,
  });
  try {
    // Whatever the worker has done to the ignore rules or the index, these files stay in view.
    for (const { path, after } of store.trees.compare(undefined, state.base)) {
      if (isFile(after) && !after.isIgnored) included.add(join(state.workspace, path));
    }
    return await work({
      ...store,
      own,
      state,
      main: { root: main.root, include: main.include, take: main.take, store: async () => store },
      branch: {
        root: state.workspace,
        include: (path) => void included.add(path),
        scan: () => scanner.scan(false, undefined),
        take: async ({ thorough = false } = {}) => ({ id: (await scanner.scan(thorough, undefined)).entry.id }),
        store: async () => store,
      },
      save: (changes) => saveState(folder, Object.assign(state, changes)),
      baseWith: (edits) => editBase(store, own, state.base, edits),
    });
  } finally {
    scanner.close();
    own.close();
  }
}

/** Most of a branch's files are in the main store already, and are not stored again. */
function layered(own: Objects, shared: Objects): Objects {
  return {
    ...own,
    has: (id) => own.has(id) || shared.has(id),
    async put(bytes) {
      const id = idOf(bytes);
      return shared.has(id) ? id : own.put(bytes);
    },
    get: (id) => (own.has(id) ? (own.get(id) ?? shared.get(id)) : (shared.get(id) ?? own.get(id))),
  };
}

/** The file says which repository's rules and settings hold, so the worker's version of it is not believed. */
async function mendGitFile({ tree, gitFolder }: BranchState): Promise<void> {
  const [path, text] = [join(tree, '.git'), `gitdir: ${gitFolder}\n`];
  if (!gitFolder || (statOf(path)?.isFile() && textIn(path) === text)) return;
  await removeTree(path);
  writeFileSync(path, text, { flag: 'wx' });
}
