// Lays a branch out in an empty folder.
import { mkdirSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { attempt } from '../../core/errors.ts';
import type { Snapshot } from '../../core/snapshot.ts';
import { childOf, namesIn, onDisk, parentsOf, resolveLinks, stampOf, statOf, within } from '../files/disk.ts';
import { createEntry } from '../files/write-entry.ts';
import { runGit } from '../git/git.ts';
import { ignoreRules } from '../git/ignore-rules.ts';
import { repositoryAround, repositoryAt, textIn } from '../git/repository.ts';
import type { Snapshots } from '../snapshots.ts';
import { MOST_NEIGHBOURS } from '../worktree/relocate.ts';
import { type Filled, fillWorktree, noteOn } from '../worktree/worktree.ts';
import { firstBase } from './base.ts';
import { type BranchState, partsOf, saveState } from './state.ts';

export async function makeBranch(main: Snapshots, folder: string, from: Snapshot): Promise<BranchState> {
  const parts = partsOf(folder);
  const repository = repositoryAround(main.root);
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  writeFileSync(parts.origin, repository?.commonFolder ?? '');
  mkdirSync(parts.files);

  const startedMs = Date.now();
  // Some tools name a project after its folder.
  const tree = join(parts.files, basename((from.head && repository?.top) || main.root) || 'root');
  const filled = await fillWorktree(main, from, tree);
  const { workspace, subfolder, copied, relocated } = filled;
  const original = subfolder && repository ? repository.top : main.root;
  const gitFolder = repositoryAt(tree)?.gitFolder;
  if (subfolder) copyRulesAbove(original, tree, subfolder);
  if (!gitFolder) await startRepository(main, workspace);
  linkNeighbours(original, parts.files);
  // Pawl's folder may lie in some repository, whose rules are not the branch's.
  writeFileSync(parts.ignoreFile, '*\n');

  const state: BranchState = {
    tree,
    workspace,
    notes: notesOn(filled),
    gitFolder,
    startedMs,
    madeMs: statOf(parts.ignoreFile)?.ctimeMs ?? Date.now(),
    copied,
    relocated,
    base: await firstBase(await main.store(), parts.store, from.id, filled.damaged),
    written: [],
    marked: [],
    overruled: [],
    leftOut: filled.gaps.flatMap((path) => {
      const stats = statOf(join(workspace, path));
      return stats?.isFile() ? [[path, stampOf(stats)]] : [];
    }),
    unreported: [],
  };
  saveState(folder, state);
  return state;
}

const foldersAbove = (subfolder: string) => (subfolder ? ['', ...parentsOf(subfolder)] : []);

/** Both sides must agree on what is ignored, so these are as they are now, committed or not. */
function copyRulesAbove(original: string, tree: string, subfolder: string): void {
  for (const path of foldersAbove(subfolder).map((folder) => join(folder, '.gitignore'))) {
    const text = textIn(join(original, path));
    if (text === textIn(join(tree, path))) continue;
    rmSync(onDisk(join(tree, path)), { force: true });
    createEntry(join(tree, path), { kind: 'file', mode: 0o644 }, Buffer.from(text));
  }
}

/** A repository with no commit can have no linked worktree. The copy gets an empty one that ignores the same files. */
async function startRepository({ root, env }: Snapshots, workspace: string): Promise<void> {
  const repository = repositoryAt(root) ?? (await ignoreRules(root, env).aboveRoot()).repository;
  if (!repository || !(await runGit(workspace, env, ['init', '--quiet', '--template='])).isOk) return;
  const { top, commonFolder } = repository;
  const sources = [
    { folder: top, file: join(commonFolder, 'info/exclude') },
    ...foldersAbove(within(top, root) ?? '').map((at) => ({
      folder: join(top, at),
      file: join(top, at, '.gitignore'),
    })),
  ];
  const patterns = sources.flatMap(({ folder, file }) =>
    textIn(file)
      .split(/\r?\n/)
      .flatMap((line) => {
        const [, not, pattern = ''] = /^(!?)(.*)$/s.exec(line) ?? [];
        if (folder === root || pattern.startsWith('**/') || !pattern.trimEnd().slice(0, -1).includes('/'))
          return [line];
        const inside = within(within(folder, root) ?? '', pattern.replace(/^\//, ''));
        return inside ? [`${not}/${inside}`] : [];
      }),
  );
  mkdirSync(join(workspace, '.git/info'), { recursive: true });
  writeFileSync(join(workspace, '.git/info/exclude'), `${patterns.join('\n')}\n`);
}

/** Projects reach for `../library`. */
function linkNeighbours(original: string, files: string): void {
  const names = attempt(() => namesIn(dirname(original))) ?? [];
  for (const name of names.length > MOST_NEIGHBOURS ? [] : names) {
    const [real, link] = [resolveLinks(childOf(dirname(original), name)), childOf(files, name)];
    if (name.startsWith('.') || real === original || !statOf(real)?.isDirectory() || statOf(link)) continue;
    symlinkSync(onDisk(real), onDisk(link));
  }
}

function notesOn({ refusal, subfolder, damaged, copied, relocated, gaps }: Filled): string[] {
  return [
    ...(refusal ? ["This copy has none of the repository's history."] : []),
    ...(subfolder ? [`Outside ${subfolder}, the files are as last committed, and changes there are not merged.`] : []),
    ...noteOn('These are your own copies, and what commands change in them is not merged', copied),
    ...noteOn("These name this copy's path, so edits to them are not merged", relocated),
    ...noteOn('Ignored or too large to copy, so missing here or as last committed', gaps),
    ...noteOn('Missing here, since their snapshots are damaged', damaged),
  ];
}
