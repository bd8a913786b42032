// Finds uncommitted work that a step threw away, from its effect and whatever the command was.
import { dirname, join } from 'node:path';
import type { Snapshot } from '../../core/snapshot.ts';
import { breather } from '../files/breathe.ts';
import { nameToBytes, statOf, within } from '../files/disk.ts';
import { blobId } from '../git/blob-id.ts';
import { runGit, textOf } from '../git/git.ts';
import { type Repository, repositoryAround, textIn } from '../git/repository.ts';
import type { Snapshots } from '../snapshots.ts';
import type { Entry, FileChange } from '../store/trees.ts';

/** One command may commit or stash, and then move on: this many of the latest places in each reflog are searched. */
const RECENT_COMMITS = 3;

/** The files whose content git does not have, and which were deleted or put back to a version that it does have. */
export async function findDiscarded(
  snapshots: Snapshots,
  before: Snapshot,
  after: Snapshot,
  ownNewFiles: ReadonlySet<string>,
): Promise<string[]> {
  const changes = await snapshots.diff(before.id, after.id);
  // Content that is now under another name was moved, not lost.
  const surviving = new Set(changes.map((change) => change.after?.id));
  const byRepository = new Map<string, { repository: Repository; candidates: FileChange[] }>();
  const repositories = new Map<string, Repository | undefined>();
  for (const change of changes) {
    if (!change.before || surviving.has(change.before.id)) continue;
    if (change.after ? change.isIgnored : change.before.isIgnored || ownNewFiles.has(change.path)) continue;
    const folder = dirname(join(snapshots.root, change.path));
    if (!repositories.has(folder)) repositories.set(folder, repositoryAround(folder));
    const repository = repositories.get(folder);
    if (!repository) continue;
    const group = byRepository.get(repository.top) ?? { repository, candidates: [] };
    byRepository.set(repository.top, group);
    group.candidates.push(change);
  }

  const discarded: string[][] = [];
  for (const { repository, candidates } of byRepository.values()) {
    const isNested = Boolean(within(snapshots.root, repository.top));
    // With no head, a repository above the workspace is one that ignores it.
    const isForeign = !isNested && repository.top !== snapshots.root && !before.head;
    if (isForeign || !repository.top.isWellFormed()) continue;
    discarded.push(await discardedIn(snapshots, repository, isNested ? 'HEAD' : (before.head ?? 'HEAD'), candidates));
  }
  return discarded.flat().sort();
}

async function discardedIn(snapshots: Snapshots, repository: Repository, head: string, candidates: FileChange[]) {
  const { objects } = await snapshots.store();
  const config = textIn(join(repository.commonFolder, 'config'));
  const algorithm = /objectformat\s*=\s*sha256/i.test(config) ? 'sha256' : 'sha1';
  /** Git may have stored the file with other line endings. */
  function blobIds(entry: Entry | undefined): string[] {
    const bytes = entry && objects.get(entry.id);
    if (!bytes) return [];
    const unix = bytes.includes('\r\n')
      ? [Buffer.from(bytes.toString('latin1').replaceAll('\r\n', '\n'), 'latin1')]
      : [];
    return [bytes, ...unix].map((form) => blobId(form, algorithm));
  }

  const files = [];
  const breathe = breather();
  for (const { path, before, after } of candidates) {
    const absolute = join(snapshots.root, path);
    const name = within(repository.top, absolute);
    files.push({ path, absolute, name, old: blobIds(before), now: blobIds(after), isDeleted: !after });
    await breathe();
  }

  // A partial clone fails when asked for an object that it lacks, so there only the index is asked.
  const isPartialClone = /promisor|partialclone/i.test(config);
  const first = await lookUp(
    snapshots,
    repository,
    files.flatMap(({ name, now }) => [`${head}:${name}`, ...(isPartialClone ? [`:0:${name}`] : now)]),
  );
  if (!first) return [];
  const suspects = files.filter(({ absolute, name, old, now, isDeleted }) => {
    const committed = first.get(`${head}:${name}`) ?? '';
    if (old.includes(committed)) return false;
    const isKnown = (id: string) => first.has(id) || first.get(`:0:${name}`) === id;
    return isDeleted || now.some((id) => id === committed || (isKnown(id) && wasStoredFirst(repository, id, absolute)));
  });
  if (!suspects.length) return [];

  // Being among git's objects is not enough: after a reset, what was only staged is there with no name.
  const stashes = recentCommits(join(repository.commonFolder, 'logs/refs/stash'));
  const commits = recentCommits(join(repository.gitFolder, 'logs/HEAD'));
  const places = [':0', 'HEAD', ...commits, ...['refs/stash', ...stashes].flatMap((stash) => [stash, `${stash}^3`])];
  const versionsOf = (name: string | undefined) => places.map((place) => `${place}:${name}`);
  const second = await lookUp(
    snapshots,
    repository,
    suspects.flatMap(({ name }) => versionsOf(name)),
  );
  const lost = suspects.filter(({ name, old }) => !versionsOf(name).some((v) => old.includes(second?.get(v) ?? '')));
  return lost.map(({ path }) => path);
}

/** Tells a file that was restored from git from one that was edited and then given to git. */
function wasStoredFirst({ commonFolder }: Repository, id: string, file: string): boolean {
  const loose = statOf(join(commonFolder, 'objects', id.slice(0, 2), id.slice(2)));
  return !loose || loose.mtimeMs < (statOf(file)?.mtimeMs ?? 0);
}

function recentCommits(reflog: string): string[] {
  const lines = textIn(reflog).trimEnd().split('\n').slice(-RECENT_COMMITS);
  return [...new Set(lines.flatMap((line) => /^\w+ ([0-9a-f]+) /.exec(line)?.[1] ?? []))];
}

/** The object ids of those names that exist. Undefined if git failed. */
async function lookUp({ env }: Snapshots, { top }: Repository, all: string[]) {
  const names = all.filter((name) => !name.includes('\n'));
  const input = nameToBytes(names.map((name) => `${name}\n`).join(''));
  const lines = textOf(await runGit(top, env, ['cat-file', '--batch-check=%(objectname)', '--buffer'], input))?.split(
    '\n',
  );
  if (!lines) return undefined;
  return new Map(
    names.flatMap((name, at) => (/^[0-9a-f]+$/.test(lines[at] ?? '') ? [[name, lines[at]] as const] : [])),
  );
}
