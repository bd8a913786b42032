// Whether a deletion would lose something that undo cannot bring back.
import { basename, dirname, join, relative } from 'node:path';
import { isWithin, patternsOf, type Rule, UNSANDBOXED } from '../../core/rules.ts';
import { GLOB, isGlob, isKnown, pathFrom, type Word, withoutGlobs } from '../../syntax/shell/words.ts';
import { expandGlob } from './globs.ts';
import { coversPath, entryAt, isFolder, realPath } from './paths.ts';
import type { Permissions } from './permissions.ts';
import type { FileRisk } from './risks/risk.ts';

/** Gives the reason to ask, if there is one. One finder serves one command line, whose parts it sees in order. */
export type LossFinder = (risk: FileRisk, folders: Word[]) => Promise<string | undefined>;

const MAX_ENTRIES = 300_000;
/** A path costs more than an entry of a folder: links are resolved, and snapshots asked. */
const ENTRIES_PER_PATH = 30;
const UNKNOWN_FILES = 'It deletes files whose names are only known once it runs';
const TOO_MANY = 'It deletes more files than can be checked';

export function lossFinder(permissions: Permissions, access: Rule[], withHidden: boolean): LossFinder {
  const { workspace, confinement, isReadOnly } = permissions;
  const opened = patternsOf([...access, ...permissions.rules().allow], 'write');
  const isFree = !confinement || access.includes(UNSANDBOXED);
  const allowance = { entries: MAX_ENTRIES };
  /** What earlier parts move within the workspace. The disk does not show it yet. */
  const moves: { from: string; to: string }[] = [];

  async function lossAt(path: string): Promise<string | undefined> {
    const lost = (name: string) => `It deletes what no snapshot holds: ${name}`;
    if (!isWithin(workspace, path)) {
      const isOpened = opened.some((it) => coversPath(it, path) || isWithin(path, it));
      // The repository of a linked worktree is writable inside a folder that is not.
      const inside = [path, join(path, 'objects'), join(path, '.git/objects')];
      if (isFree || isOpened || inside.some((it) => confinement.accessTo(it) === 'writable')) return lost(path);
      return isWithin(path, workspace) ? lossAt(workspace) : undefined;
    }
    // A folder that is pinned in place can still be emptied.
    if (!isFree && (isReadOnly || (confinement.accessTo(path) !== 'writable' && !isFolder(path)))) return undefined;
    const arrived = moves.filter(({ to }) => isWithin(path, to) || isWithin(to, path)).map(({ from }) => from);
    for (const it of [path, ...arrived]) {
      if (!(await permissions.isHeld(it))) return lost(relative(workspace, it) || 'the whole workspace');
    }
    return undefined;
  }

  /** Like the shell, it passes on a glob that matches nothing as it is. */
  function* pathsOf(target: Word, hidden = withHidden): Generator<string> {
    let isMatched = false;
    for (const path of isGlob(target) ? expandGlob(target, hidden, allowance) : []) {
      isMatched = true;
      yield path;
    }
    if (!isMatched) yield withoutGlobs(target);
  }

  async function firstLoss(paths: Iterable<string>, look: (path: string) => Promise<string | undefined> | undefined) {
    for (const path of paths) {
      allowance.entries -= ENTRIES_PER_PATH + moves.length;
      const loss = allowance.entries < 0 ? TOO_MANY : await look(path);
      if (loss) return loss;
    }
    return allowance.entries < 0 ? TOO_MANY : undefined;
  }

  const overwritten = (path: string) => (entryAt(path)?.isFile() ? lossAt(path) : undefined);

  async function lossOf(risk: FileRisk, folder: Word): Promise<string | undefined> {
    const target = pathFrom(folder, risk.path);
    // Writing to a computed name is everyday work, and seldom meets a file that is there already.
    if (!isKnown(target)) return risk.type === 'delete' || risk.type === 'clean' ? UNKNOWN_FILES : undefined;
    switch (risk.type) {
      case 'overwrite':
        return firstLoss(pathsOf(target), (path) => overwritten(realPath(path)));
      case 'clean':
        return firstLoss(pathsOf(isFolder(target) ? `${target}/${GLOB}*` : target, true), (path) =>
          basename(path) === '.git' ? undefined : lossAt(entryPath(path)),
        );
      case 'delete':
        return firstLoss(pathsOf(target), (written) => {
          const path = entryPath(written);
          return !risk.isRecursive && entryAt(path)?.isDirectory() ? undefined : lossAt(path);
        });
      case 'copy':
      case 'move': {
        const destination = pathFrom(folder, risk.to);
        if (!isKnown(destination)) return risk.type === 'move' ? UNKNOWN_FILES : undefined;
        const place = realPath(withoutGlobs(destination));
        return firstLoss(pathsOf(target), async (written) => {
          const from = entryPath(written);
          const to = isFolder(place) ? join(place, basename(written)) : place;
          const loss = risk.replaces ? await overwritten(to) : undefined;
          if (loss || risk.type === 'copy') return loss;
          if (!isWithin(workspace, to) || !isWithin(workspace, from)) return lossAt(from);
          moves.push({ from, to });
          return undefined;
        });
      }
    }
  }

  return async (risk, folders) => {
    for (const folder of folders) {
      const loss = await lossOf(risk, folder);
      if (loss) return loss;
    }
    return undefined;
  };
}

/** Deleting a link deletes only the link, unless a slash follows it. */
const entryPath = (path: string) =>
  /\/\.{0,2}$/.test(path) ? realPath(path) : join(realPath(dirname(path)), basename(path));
