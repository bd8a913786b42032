// Tasks from a repository's own commits: the message is the prompt, the tests are hidden, and the rest is the solution.
import { basename } from 'node:path';
import { checksFor, setUp } from '../../../agent/setup.ts';
import { usageError } from '../../../core/errors.ts';
import { editOf } from '../../../supervisor/tests/changes/edit.ts';
import { isCode, isRunnerFile, roleOf } from '../../../supervisor/tests/changes/paths.ts';
import { type Files, pick } from './files.ts';
import { filesAt, git, gitBytes } from './git.ts';
import { CHECK_TIMEOUT, type Found, orSkipped, type Task } from './task.ts';

/** How far back the search goes, for each task that is wanted. */
const SEARCHED_PER_TASK = 100;
/** Lines such as `Signed-off-by: …`. */
const TRAILER = /^([\w-]+-by|Change-Id): .*\n?/gim;

/** Without `checks`, they are those that a run in the checkout would have. */
export async function readCommits(folder: string, most: number, checks?: string[]): Promise<Found[]> {
  const root = await git(folder, 'rev-parse', '--show-toplevel', 'HEAD').then(
    (lines) => lines.split('\n')[0] as string,
    () => Promise.reject(usageError(`--from-git needs a git repository with commits, and ${folder} is none.`)),
  );
  const commands = checks?.length ? checks : checksFor(setUp({ cwd: root })).map(({ command }) => command);
  if (!commands.length) throw usageError(`No test command was found in ${root}. Name it with --check.`);

  const found: Found[] = [];
  const limit = `--max-count=${most * SEARCHED_PER_TASK}`;
  const history = await git(root, 'rev-list', '--min-parents=1', '--max-parents=1', limit, 'HEAD');
  for (const commit of history.split('\n').filter(Boolean)) {
    const listing = await gitBytes(root, ['diff-tree', '-r', '-z', '--name-only', '--no-commit-id', commit]);
    const paths = String(listing).split('\0').filter(Boolean);
    if (paths.filter(isCode).length < 2) continue;
    const changed = await filesAt(root, commit, paths);
    const tests = testsIn(changed);
    const solution = pick(changed, (path) => !tests.has(path));
    if (![...tests.values()].some(Boolean) || ![...solution.keys()].some(isCode)) continue;
    const id = `${basename(root)}/${commit.slice(0, 10)}`;
    const read = async (): Promise<Task> => ({
      id,
      prompt: await promptOf(root, commit),
      checks: commands,
      start: () => filesAt(root, `${commit}^`),
      grading: {
        // The older tests too, in case the agent has weakened them.
        hidden: async () => new Map([...tests, ...testsIn(await filesAt(root, commit))]),
        check: commands.map((command) => `(${command}\n)`).join(' && '),
        solution: async () => solution,
      },
      commit,
      timeout: CHECK_TIMEOUT,
      filesId: commit,
      secrets: [root],
    });
    if (found.push(await orSkipped(id, read)) === most) break;
  }
  if (!found.length) throw usageError(`No recent commit of ${root} changed both code and tests.`);
  return found;
}

/** With their helpers, their data and their runners' settings. */
const testsIn = (files: Files) =>
  pick(files, (path) => {
    const edit = editOf({ path, after: files.get(path), isIgnored: false });
    return roleOf(edit) !== undefined || isRunnerFile(edit);
  });

async function promptOf(root: string, commit: string): Promise<string> {
  const message = (await git(root, 'log', '-1', '--no-show-signature', '--format=%B', commit))
    .replace(TRAILER, '')
    .trim();
  if (!message) throw new Error('The commit has no message to make a prompt of.');
  return `Make the change that this commit message describes.\n\n${message}`;
}
