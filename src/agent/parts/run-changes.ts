// What a run leaves different, with the content of both sides. A fork answers for what it inherited too.
import { PawlError } from '../../core/errors.ts';
import type { Mark } from '../../core/proof.ts';
import { NEW_RUN, type RunState } from '../../core/run-state.ts';
import type { Linked } from '../../core/snapshot.ts';
import type { ChangedFile } from '../../core/versions.ts';
import { hashOf } from '../../supervisor/trials/run-trial.ts';
import { changedVersions, withBytes } from '../../workspace/changes/changed-versions.ts';
import type { Snapshots } from '../../workspace/snapshots.ts';
import { isFile, treesIn } from '../../workspace/store/trees.ts';
import { snapshotsOf } from '../places.ts';
import type { Setup } from '../setup.ts';

/** Without `since`, from the very start. */
export async function changesOf(setup: Setup, snapshots: Snapshots, state: RunState, since?: Mark) {
  const byPath = new Map<string, ChangedFile>();
  function add(changes: ChangedFile[]): void {
    for (const change of changes) {
      const earlier = byPath.get(change.path);
      byPath.set(change.path, earlier ? { ...change, before: earlier.before } : change);
    }
  }
  const { forks: firstFork = 0, position = 0 } = since ?? {};
  const laterOf = (history: readonly Linked[], forks: number) =>
    history.filter((point) => forks > firstFork || (forks === firstFork && point.position >= position));

  for (const [forks, { workspace, checkpoints }] of state.inherited.entries()) {
    const history = laterOf(checkpoints, forks);
    if (history.length < 2) continue;
    if (!workspace) throw new PawlError('environment', 'The run that this one was forked from cannot be found.');
    const theirs = snapshotsOf({ ...setup, workspace }, NEW_RUN);
    add(await changedVersions(theirs, history).finally(theirs.close));
  }
  add(await changedVersions(snapshots, laterOf(state.checkpoints, state.inherited.length)));
  return [...byPath.values()].filter(({ before, after }) => hashOf(before) !== hashOf(after));
}

/** Lends `work` the history from before every fork too, and snapshots that can read all of it. */
export async function withInherited<T>(
  setup: Setup,
  snapshots: Snapshots,
  { inherited, checkpoints }: RunState,
  work: (snapshots: Snapshots, history: readonly Linked[]) => Promise<T>,
): Promise<T> {
  const earlier = inherited.flatMap(({ workspace }) =>
    workspace ? snapshotsOf({ ...setup, workspace }, NEW_RUN) : [],
  );
  if (earlier.length === 0) return work(snapshots, checkpoints);
  try {
    const { objects: own } = await snapshots.store();
    const theirs = await Promise.all(earlier.map((it) => it.store()));
    const objects = {
      ...own,
      get: (id: string) => theirs.reduce((found, it) => found ?? it.objects.get(id), own.get(id)),
    };
    const store = { objects, trees: treesIn(objects) };
    return await work({ ...snapshots, store: async () => store }, [
      ...inherited.flatMap((it) => it.checkpoints),
      ...checkpoints,
    ]);
  } finally {
    await Promise.all(earlier.map((it) => it.close()));
  }
}

export async function heldText(snapshots: Snapshots, { checkpoints }: RunState, path: string) {
  const { objects, trees } = await snapshots.store();
  const found = trees.findOrUnheld(checkpoints.at(-1)?.id ?? '', path);
  const version = isFile(found) && found.kind === 'file' ? withBytes(objects, path, found) : undefined;
  return version && Buffer.from(version.bytes).toString();
}
