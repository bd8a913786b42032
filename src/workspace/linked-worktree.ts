// A linked worktree made without git's checkout, which would run the repository's filters.
import { join } from 'node:path';
import { PawlError } from '../core/errors.ts';
import type { Variables } from '../core/folders.ts';
import { nameFromBytes, statOf } from './disk.ts';
import { runGit } from './git.ts';
import { checkParents, createEntry } from './write-entry.ts';

const FILES_AT_ONCE = 500;
const [LINK, SUBMODULE, EXECUTABLE] = ['120000', '160000', '100755'];

/** Adds a detached worktree with an index and no files. Gives git's reason if it cannot. */
export async function addWorktree(top: string, env: Variables, target: string, commit: string) {
  const added = await runGit(top, env, ['worktree', 'add', '--detach', '--no-checkout', '--', target, commit]);
  if (!added.isOk) return added.reason;
  await git(target, env, ['read-tree', commit]);
  return undefined;
}

/** Writes the files of the worktree's index that `isWanted` picks, as git stores them. */
export async function writeFromIndex(target: string, env: Variables, isWanted: (path: string) => boolean) {
  const rows = nameFromBytes(await git(target, env, ['ls-files', '--stage', '-z'])).split('\0');
  const wanted = rows.flatMap((row) => {
    const [, mode, id, path] = /^(\d+) (\w+) \d\t(.*)$/s.exec(row) ?? [];
    return path && isWanted(path) && !statOf(join(target, path)) ? [{ mode, id, path }] : [];
  });
  // A submodule that is not checked out is an empty folder.
  for (const { path, mode } of wanted) checkParents(target, mode === SUBMODULE ? `${path}/.` : path, { makes: true });

  const files = wanted.filter(({ mode }) => mode !== SUBMODULE);
  for (let start = 0; start < files.length; start += FILES_AT_ONCE) {
    const batch = files.slice(start, start + FILES_AT_ONCE);
    const ids = Buffer.from(batch.map(({ id }) => `${id}\n`).join(''));
    let rest = await git(target, env, ['cat-file', '--batch=%(objectsize)', '--buffer'], ids);
    for (const { path, mode } of batch) {
      const from = rest.indexOf('\n') + 1;
      const size = Number(rest.toString('latin1', 0, from));
      if (Number.isNaN(size)) throw gitFailed(target, `it has no object for ${path}`);
      const entry = { kind: mode === LINK ? 'link' : 'file', mode: mode === EXECUTABLE ? 0o755 : 0o644 } as const;
      createEntry(join(target, path), entry, rest.subarray(from, from + size));
      rest = rest.subarray(from + size + 1);
    }
  }
}

async function git(target: string, env: Variables, args: string[], input?: Buffer): Promise<Buffer> {
  const result = await runGit(target, env, args, input);
  if (!result.isOk) throw gitFailed(target, result.reason);
  return result.output;
}

function gitFailed(target: string, reason: string) {
  const next = `Remove it with \`git worktree remove --force ${target}\`, and check the repository with \`git fsck\`.`;
  return new PawlError('environment', `Git could not fill the worktree: ${reason}. ${next}`);
}
