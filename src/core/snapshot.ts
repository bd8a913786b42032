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
  /** Where given, only these paths are the work of `by`, and the rest is from outside. */
  only?: string[];
}
