/** The workspace's files at one moment. The same files give the same `id`. */
export interface Snapshot {
  id: string;
  /** The commit that was checked out, in a git repository that has one. */
  head?: string;
  /** Paths that changed since the snapshot before, and whose content is not held: ignored folders, huge files. */
  unheld?: string[];
}

/** A snapshot in a run's history. What differs from the one before it is the work of `by`. */
export interface Checkpoint extends Snapshot {
  /** `outside`: anyone but this run. The first checkpoint is always that. */
  by: 'agent' | 'outside' | 'undo' | 'redo';
  /** The number of replies so far. For `undo`, the step that it went back to. */
  step: number;
  /** The `flow.step` whose own code wrote the changes, where later operations had begun. Undo goes by `step`. */
  author?: number;
  /** Where given, only these paths are the work of `by`, and the rest is from outside. */
  only?: string[];
  /** A daemon of the run's was alive. Undo takes the changes for the user's, and the proof for the agent's. */
  isSuspect?: true;
  /** No call was under way, but a job of the run's was. The changes count as the job's, and undo says so. */
  isGuess?: true;
  /** After a crash: paths that have changed since, and that the cut-off command may have changed before. */
  unsure?: string[];
}

/** As the journal holds it. Without its neighbour, the changes on both sides of a damaged line would become one's. */
export interface Linked extends Checkpoint {
  position: number;
  follows?: Checkpoint;
}

export function linkTo(history: readonly Linked[], checkpoint: Checkpoint): Linked {
  const last = history.at(-1);
  const follows = last && { id: last.id, head: last.head, by: last.by, step: last.step, only: last.only };
  return { ...checkpoint, position: (last?.position ?? -1) + 1, follows };
}

/** One lost checkpoint is restored. Of more, only the last is known, and nothing up to it is taken for the agent's. */
export function withCheckpoint(history: readonly Linked[], next: Linked): Linked[] {
  const { follows, position } = next;
  const lost = position - (history.at(-1)?.position ?? -1) - 1;
  if (!follows || !(lost > 0)) return [...history, next];
  return [...history, { ...follows, position: position - 1, by: lost === 1 ? follows.by : 'outside' }, next];
}
