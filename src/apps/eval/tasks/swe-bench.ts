// SWE-bench instances. Their tests need SWE-bench's own images, so Pawl writes the predictions and does not grade.
import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { takeTurns } from '../../../core/timing.ts';
import { filesAt, git } from './git.ts';
import { textIn } from './records.ts';
import { CHECK_TIMEOUT, type Task } from './task.ts';

export interface Clones {
  /** The user's, from --clones. Without it, Pawl clones into `cache`. */
  given?: string;
  cache: string;
}

const inTurn = takeTurns();

export function readInstance(record: Record<string, unknown>, file: string, { given, cache }: Clones): Task {
  const [id, name, commit, issue] = textIn(record, 'instance_id', 'repo', 'base_commit', 'problem_statement');
  if (!/^\w[\w.-]*\/(?!\.\.?$)[\w.-]+$/.test(name)) throw new Error('Its "repo" must be like OWNER/NAME.');
  if (!/^[0-9a-f]{7,64}$/.test(commit)) throw new Error('Its "base_commit" must be the id of a commit.');
  const joined = name.replace('/', '__');
  const clone = given ? [joined, name].map((it) => join(given, it)).find(existsSync) : join(cache, joined);
  if (!clone) throw new Error(`There is no clone of ${name} in ${given}. Put one in ${joined}.`);
  return {
    id,
    prompt: `Resolve this issue by changing the repository's code.\n\n${issue.trim()}`,
    checks: [],
    async start() {
      if (!given) await inTurn(() => download(name, clone, commit));
      return filesAt(clone, commit);
    },
    commit,
    timeout: CHECK_TIMEOUT,
    filesId: commit,
    secrets: [file, clone, ...(given ? [given] : [])],
  };
}

/** A clone appears whole or not at all. */
async function download(name: string, clone: string, commit: string): Promise<void> {
  if (!existsSync(clone)) {
    mkdirSync(dirname(clone), { recursive: true, mode: 0o700 });
    const draft = mkdtempSync(`${clone}-`);
    try {
      await git(draft, 'clone', '--quiet', '--bare', `https://github.com/${name}.git`, '.');
      renameSync(draft, clone);
    } finally {
      rmSync(draft, { recursive: true, force: true });
    }
  }
  await git(clone, 'cat-file', '-e', commit).catch(() => git(clone, 'fetch', '--quiet', 'origin', commit));
}
