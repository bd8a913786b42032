// Snapshots of a workspace, kept outside it. docs/undo.md says what is held, and how.

import { lstatSync } from 'node:fs';
import { resolve } from 'node:path';
import { isMissing } from '../core/errors.ts';
import type { Variables } from '../core/folders.ts';
import type { Snapshot } from '../core/snapshot.ts';
import type { Archive } from '../core/store.ts';
import { takeTurns } from '../core/timing.ts';
import { breather } from './files/breathe.ts';
import { byPath, inRealFolder, onDisk, realPathsOf, resolveLinks, statOf, within } from './files/disk.ts';
import { withoutProgramsIn } from './git/git.ts';
import { repositoryAround } from './git/repository.ts';
import { LIMITS, type Limits } from './scan/limits.ts';
import type { FolderNode } from './scan/nodes.ts';
import type { Scanner } from './scan/scanner.ts';
import type { Objects } from './store/objects.ts';
import { statCacheIn, storeError } from './store/store-folder.ts';
import { type FileChange, isFileChange, type Trees, treesIn } from './store/trees.ts';

export type { Entry, FileChange } from './store/trees.ts';

export interface SnapshotOptions {
  root: string;
  /** This workspace's store. Its runs share it, also at the same time. */
  folder: string;
  /** Absolute folders never to enter. */
  skip: readonly string[];
  env: Variables;
  limits?: Partial<Limits>;
  /** Each snapshot goes there too, and the `earlier` ones come from there, since another machine may have taken them. */
  shared?: { archive: Archive; earlier: string[]; onTaken?(root: string, snapshot: Snapshot): Promise<void> };
}

export interface Store {
  objects: Objects;
  trees: Trees;
}

export interface Snapshots {
  /** With links resolved. */
  readonly root: string;
  /** For running git. */
  readonly env: Variables;
  /**
   * Durable once it resolves. `thorough` looks at every file, whatever the watcher says. So does a turn's first snapshot,
   * unless it is given `false`: the watcher misses some writes, and those between turns must not pass for the agent's.
   */
  take(options?: { thorough?: boolean; signal?: AbortSignal }): Promise<Snapshot>;
  /**
   * Walks the workspace meanwhile, so that the next snapshot need not. It passes over one that was never snapshotted,
   * since a run that only reads would have stored all of it for nothing. A fault is left for that snapshot to meet.
   */
  warmUp(signal: AbortSignal): void;
  /** For another turn of the same run: as if just opened, but without forgetting the files. */
  beginAgain(): void;
  /** The files and links that differ, sorted by their relative paths. */
  diff(from: string, to: string): Promise<FileChange[]>;
  /** Holds this file from the next snapshot on, ignored or not. So call it before the snapshot that precedes a write. */
  include(path: string): void;
  /** Whether deleting this absolute file or folder would lose nothing. */
  isHeld(path: string): Promise<boolean>;
  /** Whether the last snapshot left part of the workspace out for its size. */
  isPartial(): boolean;
  /** For the rest of this folder, which reads what is stored. */
  store(): Promise<Store>;
  close(): Promise<void>;
}

/** Reads no project file, and makes no store, until it is first used. */
export function openSnapshots(options: SnapshotOptions): Snapshots {
  const { root: givenRoot, folder, skip, env: givenEnv, limits, shared } = options;
  const root = resolveLinks(resolve(givenRoot));
  const env = withoutProgramsIn(repositoryAround(root)?.top ?? root, givenEnv);
  const included = new Set<string>();
  let opening: Promise<Store> | undefined;
  let scanner: Scanner | undefined;
  let first: FolderNode | undefined;
  let hasWalked = false;
  let warming: AbortController | undefined;
  const inTurn = takeTurns();

  function store(): Promise<Store> {
    opening ??= (
      shared
        ? import('./store/archived.ts').then(({ openArchived }) => openArchived(shared.archive, folder, shared.earlier))
        : import('./store/objects.ts').then(({ openObjects }) => openObjects(folder))
    ).then(
      (objects) => ({ objects, trees: treesIn(objects) }),
      (error: unknown) => {
        opening = undefined;
        throw storeError(folder, error);
      },
    );
    return opening;
  }

  async function scan(thorough = !hasWalked, signal?: AbortSignal) {
    signal?.throwIfAborted();
    const { objects } = await store();
    const isWalk = thorough || !scanner;
    scanner ??= (await import('./scan/scanner.ts')).scannerFor({
      root,
      folder,
      skip,
      env,
      objects,
      included,
      limits: { ...LIMITS, ...limits },
    });
    const tree = await scanner.scan(thorough, signal).catch((error: unknown) => {
      throw storeError(folder, error);
    });
    first ??= tree;
    hasWalked ||= isWalk;
    return { tree, scanner };
  }

  let archived: string | undefined;
  async function take(thorough?: boolean, signal?: AbortSignal): Promise<Snapshot> {
    const snapshot = await (await scan(thorough, signal)).scanner.snapshot();
    if (!shared) return snapshot;
    if (archived !== snapshot.id)
      await (await import('./store/archived.ts')).archiveSnapshot(shared.archive, await store(), snapshot.id);
    archived = snapshot.id;
    await shared.onTaken?.(root, snapshot);
    return snapshot;
  }

  return {
    root,
    env,
    store,
    take: ({ thorough, signal } = {}) => inTurn(() => take(thorough, signal)),
    warmUp(signal) {
      if (!scanner && !statOf(statCacheIn(folder))) return;
      warming ??= new AbortController();
      const either = AbortSignal.any([signal, warming.signal]);
      inTurn(async () => hasWalked || scan(true, either)).catch(() => {});
    },
    beginAgain() {
      [first, hasWalked] = [undefined, false];
      scanner?.beginAgain();
    },
    async diff(from, to) {
      const [{ trees }, breathe] = [await store(), breather()];
      const changes: FileChange[] = [];
      for (const change of trees.compare(from, to)) {
        if (isFileChange(change)) changes.push(change);
        await breathe();
      }
      return changes.sort(byPath);
    },
    include(path) {
      for (const real of realPathsOf(path)) if (within(root, real)) included.add(real);
    },
    isHeld: (path) =>
      inTurn(async () => {
        const real = path.endsWith('/') ? resolveLinks(path) : inRealFolder(path);
        if (!exists(real)) return true;
        const relative = within(root, real);
        if (relative === undefined) return false;
        const { tree } = await scan();
        const { losesNothing } = await import('./scan/is-held.ts');
        return losesNothing(tree, relative, first ?? tree);
      }),
    isPartial: () => scanner?.isPartial() ?? false,
    close() {
      warming?.abort();
      warming = undefined;
      return inTurn(async () => {
        scanner?.close();
        (await opening?.catch(() => undefined))?.objects.close();
        [scanner, opening] = [undefined, undefined];
      });
    },
  };
}

function exists(path: string): boolean {
  try {
    return Boolean(lstatSync(onDisk(path)));
  } catch (error) {
    return !isMissing(error);
  }
}
