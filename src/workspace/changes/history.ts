// Reads a run's checkpoints as changes to single paths, and works out which of the agent's still stand.
import { isDeepStrictEqual } from 'node:util';
import type { Checkpoint } from '../../core/snapshot.ts';
import { breather } from '../files/breathe.ts';
import { parentsOf } from '../files/disk.ts';
import type { Snapshots } from '../snapshots.ts';
import { asFile, type Change, type FileChange, isFileChange, isSame } from '../store/trees.ts';
import { changesAt } from './checkpoint-changes.ts';

/** For each path, changes to it, oldest first. */
export type Changes<Kind = Change> = Map<string, Kind[]>;
type StepChange = Change & Pick<Checkpoint, 'step' | 'author' | 'isGuess'>;

export interface Ledger {
  /** The agent's changes that have not been undone. */
  standing: Changes<StepChange>;
  /** The undos that have not been redone, oldest first: what each did, and which of the agent's changes it took. */
  undos: { made: Change[]; taken: Changes<StepChange> }[];
}

/** A long run asks for its changed files at every compaction and turn, and its history only ever grows. */
const lastRead = new WeakMap<Snapshots, { history: readonly Checkpoint[]; ledger: Ledger }>();

/** With `onDamage`, a folder whose listing is lost is reported and passed over. The ledger holds until the next call. */
export async function readLedger(
  snapshots: Snapshots,
  history: readonly Checkpoint[],
  onDamage?: (path: string) => void,
): Promise<Ledger> {
  const earlier = lastRead.get(snapshots);
  lastRead.delete(snapshots);
  const known =
    !onDamage && earlier?.history.every((point, index) => isDeepStrictEqual(point, history[index]))
      ? earlier
      : undefined;
  const ledger: Ledger = known?.ledger ?? { standing: new Map(), undos: [] };
  const { standing, undos } = ledger;
  const breathe = breather();
  const stand = (path: string, more: StepChange[]) => standing.set(path, [...(standing.get(path) ?? []), ...more]);

  for (const [index, { by, step, author, isGuess, only }] of history.entries()) {
    if (index < (known?.history.length || 1) || by === 'outside') continue;
    const isMeant = pathsMeantBy(only);
    const made: Change[] = [];
    for (const change of changesAt((await snapshots.store()).trees, history, index, onDamage)) {
      if (isMeant(change.path)) made.push(change);
      await breathe();
    }
    if (by === 'agent') for (const change of made) stand(change.path, [{ ...change, step, author, isGuess }]);
    if (by === 'redo') for (const [path, changes] of undos.pop()?.taken ?? []) if (isMeant(path)) stand(path, changes);
    if (by === 'undo') {
      // A path that was in conflict is not among the undo's own, so it still stands and can be tried again.
      const taken: Changes<StepChange> = new Map();
      const done = new Set([...(only ?? standing.keys()), ...made.map(({ path }) => path)]);
      for (const [path, changes] of standing) {
        if (!done.has(path)) continue;
        const [later, earlier] = [changes.filter((c) => c.step > step), changes.filter((c) => c.step <= step)];
        taken.set(path, later);
        standing.set(path, earlier);
      }
      undos.push({ made, taken });
    }
  }
  if (!onDamage) lastRead.set(snapshots, { history: [...history], ledger });
  return ledger;
}

/** A file also stands for the folders that lead to it. */
export function pathsMeantBy(only: readonly string[] | undefined): (path: string) => boolean {
  if (!only) return () => true;
  const paths = new Set(only.flatMap((path) => [path, ...parentsOf(path).map((parent) => `${parent}/`)]));
  return (path) => paths.has(path);
}

/** Joins changes between which nobody else touched the path, and drops those that then cancel out. */
export function joinChanges<Kind extends Change>(changes: readonly Kind[]): Kind[] {
  const joined: Kind[] = [];
  for (const change of changes) {
    const last = joined.at(-1);
    const follows = last !== undefined && isSame(last.after, change.before);
    if (follows) joined.pop();
    const next = follows ? { ...change, before: last.before, isIgnored: last.isIgnored && change.isIgnored } : change;
    if (!isSame(next.before, next.after)) joined.push(next);
  }
  return joined;
}

/** The agent's standing changes to the files that are not ignored and not back as they were, in the paths' order. */
export async function netFileChanges(snapshots: Snapshots, history: readonly Checkpoint[]) {
  const net: Changes<FileChange> = new Map();
  const { standing } = await readLedger(snapshots, history);
  for (const path of [...standing.keys()].sort()) {
    const changes = joinChanges<Change>(standing.get(path) ?? []).filter(isFileChange);
    if (changes.every((change) => change.isIgnored)) continue;
    const last = (await snapshots.store()).trees.find(history.at(-1)?.id ?? '', path);
    const isBack = last?.kind !== 'unheld' && isSame(changes[0]?.before, asFile(last));
    if (!isBack) net.set(path, changes);
  }
  return net;
}

/** The sorted paths that the agent's work leaves different. */
export const netChanges = async (snapshots: Snapshots, history: readonly Checkpoint[]) => [
  ...(await netFileChanges(snapshots, history)).keys(),
];
