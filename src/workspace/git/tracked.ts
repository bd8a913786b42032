// A file that git tracks is held even where a pattern would ignore it. Git is asked only once something is ignored.
import { join } from 'node:path';
import type { Variables } from '../../core/folders.ts';
import { nameFromBytes, stampOf, statOf, within } from '../files/disk.ts';
import { runGit } from './git.ts';
import type { Repository } from './repository.ts';

export type Tracked = ReturnType<typeof trackedIn>;

export function trackedIn({ top, gitFolder }: Repository, env: Variables) {
  const indexStamp = () => stampOf(statOf(join(gitFolder, 'index')));
  const answers = new Map<string, ReadonlySet<string>>();
  let index: { stamp: string; paths: string[] } | undefined;

  async function readIndex() {
    const stamp = indexStamp();
    const result = stamp && top.isWellFormed() ? await runGit(top, env, ['ls-files', '-z']) : undefined;
    return { stamp, paths: result?.isOk ? nameFromBytes(result.output).split('\0').filter(Boolean).sort() : [] };
  }

  function answer(paths: string[], folder: string): Set<string> {
    const prefix = folder === top ? '' : `${within(top, folder)}/`;
    const names = new Set<string>();
    for (let at = firstNotBefore(paths, prefix); paths[at]?.startsWith(prefix); at++) {
      names.add(paths[at]?.slice(prefix.length).split('/', 1)[0] ?? '');
    }
    return names;
  }

  return {
    /** The names in a folder that are tracked files, or lead to some. */
    async namesIn(folder: string): Promise<ReadonlySet<string>> {
      index ??= await readIndex();
      const names = answers.get(folder) ?? answer(index.paths, folder);
      answers.set(folder, names);
      return names;
    },
    /** The paths for which an earlier answer no longer holds. */
    async changes(): Promise<string[]> {
      if (!index || index.stamp === indexStamp()) return [];
      index = await readIndex();
      const changed: string[] = [];
      for (const [folder, old] of answers) {
        const names = answer(index.paths, folder);
        answers.set(folder, names);
        for (const name of [...old, ...names]) if (old.has(name) !== names.has(name)) changed.push(join(folder, name));
      }
      return changed;
    },
  };
}

function firstNotBefore(sorted: string[], value: string): number {
  let [low, high] = [0, sorted.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if ((sorted[middle] ?? '') < value) low = middle + 1;
    else high = middle;
  }
  return low;
}
