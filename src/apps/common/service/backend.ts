// All that differs between one machine and a fleet. The routes, the tokens and the webhook see only this.
import type { StoredRun } from '../../../agent/runs/stored-run.ts';
import type { Recorded } from '../../../core/events.ts';
import type { Store } from '../../../core/store.ts';
import type { Snapshots } from '../../../workspace/snapshots.ts';
import type { Registry } from './registry.ts';

export interface Backend {
  /** For a run that it does not have, it rejects with a `usage` error. Any other error means "try again later". */
  store: Store;
  registry: Registry;
  dispatcher: Dispatcher;
  /**
   * Each call of the function that this gives yields the events recorded since the call before, beginning with the
   * first. It is called several times a second for a run that is watched, so it must be cheap when there are none.
   */
  tail(id: string): () => AsyncIterable<Recorded>;
  /** A run's snapshots, for its patch, wherever it ran. The caller closes them. */
  snapshots(stored: Pick<StoredRun, 'header' | 'state'>): Promise<Snapshots>;
  /** Removes what is kept of a run that is past its time, but for its rows in the registry. It may be gone already. */
  discard(id: string): Promise<void>;
  /** Stops the work of this process, to be continued later, and frees everything, the registry included. */
  close(): Promise<void>;
}

/**
 * Sees to it that `continueRun` is called. It needs no memory of its own: the server calls `wake` for every task that is
 * due when it starts, and again from time to time, so a call that rejects or is lost only delays the run.
 */
export interface Dispatcher {
  /**
   * The task is new, or has a new command. A call of `continueRun` must begin after this moment, once there is a slot and
   * any earlier call for this run has ended. Where that rejects, it is made again, for ever. One too many does no harm.
   */
  wake(id: string): Promise<void>;
  /** The same, for a task that has been told to cancel. That takes no real work, so it should not wait for a slot. */
  cancel(id: string): Promise<void>;
}
