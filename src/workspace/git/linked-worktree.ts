// A linked worktree made without git's checkout, which would run the repository's filters.
import { join, resolve } from 'node:path';
import { attempt, PawlError } from '../../core/errors.ts';
import type { Variables } from '../../core/folders.ts';
import { sleep, takeTurns } from '../../core/timing.ts';
import { nameFromBytes, namesIn, statOf, within } from '../files/disk.ts';
import { removeTree } from '../files/remove-tree.ts';
import { checkParents, createEntry } from '../files/write-entry.ts';
import { runGit } from './git.ts';
import { textIn } from './repository.ts';

const FILES_AT_ONCE = 500;
const [LINK, SUBMODULE, EXECUTABLE] = ['120000', '160000', '100755'];

/** Git reads the records of all worktrees when it adds one, and fails on one that is half made or half removed. */
const inTurn = takeTurns();
const RETRY_AFTER_MS = [20, 100];

/** Adds a detached worktree with an index and no files. Gives git's reason if it cannot. */
export async function addWorktree(top: string, env: Variables, target: string, commit: string) {
  const add = () =>
    inTurn(() => runGit(top, env, ['worktree', 'add', '--detach', '--no-checkout', '--', target, commit]));
  let added = await add();
  // Other processes do not take turns with this one.
  for (const ms of RETRY_AFTER_MS) {
    if (added.isOk || !added.reason.includes('worktrees/')) break;
    await sleep(ms);
    added = await add();
  }
  if (!added.isOk) return added.reason;
  await git(target, env, ['read-tree', commit]);
  return undefined;
}

/**
 * Removes git's records of the worktrees in `folder`. `git worktree remove` would refuse one whose `.git` file was
 * changed, and `git worktree prune` would also forget the user's own on a disk that is not mounted.
 */
export async function forgetWorktree(commonFolder: string, folder: string): Promise<void> {
  const records = join(commonFolder, 'worktrees');
  for (const name of attempt(() => namesIn(records)) ?? []) {
    const record = join(records, name);
    const checkout = resolve(record, textIn(join(record, 'gitdir')).trim());
    if (within(folder, checkout)) await inTurn(() => removeTree(record));
  }
}

/** Writes the files of the worktree's index that `isWanted` picks, as git stores them, and gives their paths. */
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
  return files.map(({ path }) => path);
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
