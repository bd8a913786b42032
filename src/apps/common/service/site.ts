import type { StoredRun } from '../../../agent/runs/stored-run.ts';
import type { Setup } from '../../../agent/setup.ts';
import type { Variables } from '../../../core/folders.ts';
import type { Ending } from '../../../core/outcome.ts';
import type { Store } from '../../../core/store.ts';
import type { Registry, Task } from './registry.ts';

/** The process that a run works in: `pawl serve` on one machine, or a worker of a fleet. */
export interface Site {
  /** Once one of its writes has failed, the run stops without an ending, as if its process had died. */
  store: Store;
  registry: Registry;
  /** The providers' keys, and `PAWL_HOME`. Commands see it too, so it holds none of the service's own secrets. */
  env: Variables;
  /**
   * Gives the real path of the run's workspace, ready to work in: see repositories.ts. Without `stored` the run has not begun,
   * and whatever an earlier try left must go. With it, the caller holds the journal, and a path other than the header's
   * takes that one's place. A `PawlError` ends the run as an error; after any other, it is tried again.
   */
  prepare(task: Task, stored: StoredRun | undefined, signal: AbortSignal): Promise<string>;
  /** What the runs of one repository share their memory and package caches under. Without this, they share none. */
  projectOf?(task: Task): string;
  /** The last word on a run's set-up. */
  adjust?(setup: Setup, task: Task): Setup;
  /** The run has ended, or waits for a person. A crash may skip this. */
  release?(task: Task, ending: Ending): Promise<void>;
  /** Calls `look` when the task has a new command, until the result is called. Without this, the registry is polled. */
  watch?(id: string, look: () => void): () => void;
}
