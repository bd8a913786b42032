// What can be learned of a git repository from its files, which is far cheaper than asking git.
import { dirname, join, resolve } from 'node:path';
import type { Variables } from '../../core/folders.ts';
import { MIB } from '../../core/format.ts';
import { childOf, isRecent, nameFromBytes, readPlainFile, stampOf, statOf } from '../files/disk.ts';
import { runGit, textOf } from './git.ts';

export interface Repository {
  /** The top of the working tree. */
  top: string;
  gitFolder: string;
  /** Differs from `gitFolder` in a linked worktree. */
  commonFolder: string;
}

const COMMIT_ID = /^(?:[0-9a-f]{40}|[0-9a-f]{64})$/;

/** Empty for a file that is missing or unreadable. */
export function textIn(path: string, { followsLink = true } = {}): string {
  try {
    const bytes = statOf(path) && readPlainFile(path, 64 * MIB, { followsLink });
    return bytes ? nameFromBytes(bytes) : '';
  } catch {
    return '';
  }
}

export function repositoryAt(top: string): Repository | undefined {
  const dotGit = childOf(top, '.git');
  if (!statOf(dotGit)) return undefined;
  const gitFolder = resolve(top, /^gitdir: (.*)/.exec(textIn(dotGit))?.[1] ?? dotGit);
  return { top, gitFolder, commonFolder: resolve(gitFolder, textIn(join(gitFolder, 'commondir')).trim()) };
}

export const repositoryAround = (folder: string): Repository | undefined =>
  repositoryAt(folder) ?? (folder === dirname(folder) ? undefined : repositoryAround(dirname(folder)));

/** A ref's commit, where the ref is a file of its own. Else its final name, to look for elsewhere. */
function followRef({ gitFolder, commonFolder }: Repository, ref: string, read: typeof textIn): string {
  for (let hops = 0; hops < 5 && !COMMIT_ID.test(ref); hops++) {
    const text = read(join(ref === 'HEAD' ? gitFolder : commonFolder, ref)).trim();
    if (!text) break;
    ref = text.replace(/^ref: /, '');
  }
  return ref;
}

/** Like `textIn`, for files that are looked at twice a step and seldom change. */
function rememberingReader(): (path: string) => string {
  const known = new Map<string, { stamp: string; text: string }>();
  return (path) => {
    const stats = statOf(path);
    const [last, stamp] = [known.get(path), stampOf(stats)];
    if (last?.stamp === stamp) return last.text;
    const text = textIn(path);
    if (stats?.isFile() && !isRecent(stats)) known.set(path, { stamp, text });
    return text;
  };
}

/** Gives a function that tells which commit is checked out. */
export function headReader(env: Variables): (repository: Repository) => Promise<string | undefined> {
  let last: { key: string; head: string | undefined } | undefined;
  const read = rememberingReader();
  return async (repository) => {
    const ref = followRef(repository, 'HEAD', read);
    if (COMMIT_ID.test(ref)) return ref;
    const packed = join(repository.commonFolder, 'packed-refs');
    const tables = [repository.gitFolder, repository.commonFolder].map((at) => join(at, 'reftable/tables.list'));
    const key = [ref, ...[packed, ...tables].map((path) => stampOf(statOf(path)))].join(' ');
    if (last?.key === key) return last.head;
    // Refs in the reftable format are binary, so git is asked, once for each change to them.
    const head = tables.some(statOf)
      ? textOf(await runGit(repository.top, env, ['rev-parse', '--verify', '-q', 'HEAD']))
      : textIn(packed)
          .split('\n')
          .find((line) => line.endsWith(` ${ref}`))
          ?.split(' ')[0];
    last = { key, head: head && COMMIT_ID.test(head) ? head : undefined };
    return last.head;
  };
}
