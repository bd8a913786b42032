// What a branch remembers. It lies beside the worker's tree, where the worker cannot write.

import { join } from 'node:path';
import { PawlError } from '../../core/errors.ts';
import { isObject, parseJson } from '../../core/json.ts';
import { ofKnownFormat, STORED } from '../../core/stored-format.ts';
import { resolveLinks, statOf } from '../files/disk.ts';
import { replaceEntry } from '../files/write-entry.ts';
import { textIn } from '../git/repository.ts';
import type { Entry } from '../store/trees.ts';

/** Paths in its lists are relative to `workspace`. */
export interface BranchState {
  /** The top of the checkout. */
  tree: string;
  workspace: string;
  notes: string[];
  /** Git's record of the tree, if it is a linked worktree. */
  gitFolder?: string;
  /** When copying began and ended. */
  startedMs: number;
  madeMs: number;
  /** Dependencies, which the base does not hold. */
  copied: string[];
  /** Files of the base in which the original's path was replaced. Only their deletion is merged. */
  relocated: string[];
  /** The snapshot that both sides have all of. */
  base: string;
  /** To be merged even if ignored. */
  written: string[];
  /** Files that were given conflict markers, each with how many lines like the middle one the worker had added. */
  marked: [string, number][];
  /** Since a merge was last tried: conflicts in which the branch's version stayed, each with its reason. */
  overruled: [string, string][];
  /** The stamps of files that cannot be merged, as they were when the worker was told so. */
  leftOut: [string, string][];
  /** Writes that may have been made, and that `base` does not show yet. */
  pending?: Pending;
  /** What a merge wrote before it was cut off. */
  unreported: string[];
}

export interface Pending {
  into: 'main' | 'branch';
  /** The base once all are made. */
  nextBase: string;
  files: { path: string; from?: Entry; to?: Entry }[];
  folders: string[];
}

export const partsOf = (folder: string) => ({
  /** Written first and removed last. It names the repository's git folder, or is empty. */
  origin: join(folder, 'branch-of'),
  /** Written last and removed first, so a branch that has it is whole. */
  state: join(folder, 'branch.json'),
  ignoreFile: join(folder, '.gitignore'),
  store: join(folder, 'store'),
  files: join(folder, 'files'),
});

export function readState(folder: string): BranchState | undefined {
  const path = partsOf(folder).state;
  if (!statOf(path)) return undefined;
  const state: unknown = ofKnownFormat(parseJson(textIn(path)), path);
  if (isObject(state) && typeof state.base === 'string') return state as unknown as BranchState;
  // Making the branch anew would throw the worker's files away.
  const next = `Copy what you need from ${partsOf(folder).files}, then delete ${folder}.`;
  throw new PawlError('environment', `${path} is damaged or cannot be read. ${next}`);
}

export function saveState(folder: string, state: BranchState): void {
  replaceEntry(
    partsOf(folder).state,
    { kind: 'file', mode: 0o600 },
    Buffer.from(JSON.stringify({ ...STORED, ...state })),
  );
}

/** A workspace that is gone, or is now a link, must not be read as one in which every file has changed. */
export const isInPlace = ({ workspace }: BranchState) =>
  statOf(workspace)?.isDirectory() === true && resolveLinks(workspace) === workspace;
