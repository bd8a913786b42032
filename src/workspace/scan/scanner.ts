// What one snapshot leaves for the next: the tree of nodes, the watcher and the rules.
import { basename, dirname } from 'node:path';
import type { Variables } from '../../core/folders.ts';
import { KIB } from '../../core/format.ts';
import type { Snapshot } from '../../core/snapshot.ts';
import { breather } from '../files/breathe.ts';
import { resolveLinks } from '../files/disk.ts';
import { ignoreRules } from '../git/ignore-rules.ts';
import { headReader } from '../git/repository.ts';
import type { Objects } from '../store/objects.ts';
import type { Limits } from './limits.ts';
import type { FolderNode } from './nodes.ts';
import { scanWorkspace } from './scan.ts';
import { loadStatCache, NO_STAT_CACHE, saveStatCache } from './stat-cache.ts';
import { cappedPaths, movedIntoView, unheldChanges } from './unheld.ts';
import { watcherFor } from './watcher.ts';

const NAMED_UNHELD = 100;
/** After reading this many files the stat cache is saved at once, in case the run is killed. */
const WORTH_SAVING_FILES = 1000;
/** Saving takes time for every path. It is put off while reading a few files again would be far quicker. */
const [PATHS_SAVED_FOR_A_FILE, BYTES_LIKE_A_FILE] = [100, 16 * KIB];
/** A scan may run beside the steps of a run, each of which needs several turns of the event loop. */
const LONGEST_TURN_MS = 1;

interface Options {
  root: string;
  folder: string;
  skip: readonly string[];
  env: Variables;
  objects: Objects;
  limits: Limits;
  /** Absolute paths. It only grows. */
  included: ReadonlySet<string>;
}

export type Scanner = ReturnType<typeof scannerFor>;

export function scannerFor({ root, folder, env, objects, limits, ...options }: Options) {
  const skip = new Set([folder, ...options.skip].map(resolveLinks));
  const [watcher, rules, readHead] = [watcherFor(root), ignoreRules(root, env), headReader(env)];
  const included = new Map<string, Set<string>>();
  const hardLinked = new Set<string>();
  let statCache = loadStatCache(folder);
  let tree: FolderNode | undefined;
  let reported: FolderNode | undefined;
  let [includedCount, unsavedFiles] = [0, 0];
  let hasFailed = false;

  function newlyIncluded(): string[] {
    const paths = options.included.size > includedCount ? [...options.included].slice(includedCount) : [];
    includedCount += paths.length;
    for (const path of paths) {
      for (let at = path; at !== root; at = dirname(at)) {
        included.set(dirname(at), (included.get(dirname(at)) ?? new Set<string>()).add(basename(at)));
      }
    }
    return paths;
  }

  function save() {
    if (!tree || unsavedFiles * PATHS_SAVED_FOR_A_FILE <= tree.paths) return;
    saveStatCache(folder, root, tree);
    unsavedFiles = 0;
  }

  async function scan(thorough: boolean, signal: AbortSignal | undefined): Promise<FolderNode> {
    const changed = [...(await rules.changes()), ...(await watcher.changes()), ...newlyIncluded(), ...hardLinked];
    if (thorough || hasFailed) changed.push(root);
    const wereLinked = new Set(hardLinked);
    const breathe = breather(signal, LONGEST_TURN_MS);
    const parts = { root, skip, rules, watcher, included, hardLinked, objects, limits, breathe };
    async function update(old: FolderNode | undefined, paths: string[]) {
      const used = { paths: old?.paths ?? 0, bytes: old?.bytes ?? 0, filesRead: 0, bytesRead: 0 };
      const updated = await scanWorkspace({ ...parts, statCache, used }, old, paths);
      unsavedFiles += used.filesRead + used.bytesRead / BYTES_LIKE_A_FILE;
      return updated;
    }
    try {
      let next = await update(tree, changed);
      // A new hard link: the file's first name may be anywhere.
      const hasNewLink = [...hardLinked].some((path) => !wereLinked.has(path));
      if (hasNewLink && !changed.includes(root)) next = await update(next, [root]);
      await objects.sync();
      [tree, hasFailed] = [next, false];
    } catch (error) {
      // The watcher's news has been used up, so the next scan must look everywhere.
      hasFailed = true;
      objects.abandon();
      throw error;
    }
    statCache = NO_STAT_CACHE;
    if (unsavedFiles >= WORTH_SAVING_FILES) save();
    return tree;
  }

  /** The last scan, with what is unheld and changed since this was last called. */
  async function snapshot(): Promise<Snapshot> {
    if (!tree) throw new Error('snapshot() needs a scan first');
    const unheld = reported ? [...unheldChanges('', reported, tree)] : cappedPaths(tree);
    // Undo relies on these, so they are never cut from the list.
    const movedIn = reported && unheld.length ? movedIntoView(reported, tree) : [];
    reported = tree;
    const head = tree.scope.repository && (await readHead(tree.scope.repository));
    // A long list ends in the root, which stands for the rest.
    const named = unheld.length > NAMED_UNHELD ? [...unheld.sort().slice(0, NAMED_UNHELD), '.'] : unheld.sort();
    named.push(...movedIn);
    return { id: tree.entry.id, ...(head && { head }), ...(named.length > 0 && { unheld: named }) };
  }

  return {
    scan,
    snapshot,
    /** The next snapshot is like a first: it names nothing as changed. */
    beginAgain() {
      reported = undefined;
    },
    isPartial: () => tree?.isCapped ?? false,
    close() {
      watcher.stop();
      save();
    },
  };
}
