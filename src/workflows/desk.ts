// A run's workspace while its workers and steps change it: one at a time, and with a checkpoint that says whose change it is.
import type { Checkpoint, Snapshot } from '../core/snapshot.ts';
import { takeTurns } from '../core/timing.ts';
import { checkpointOf } from '../loop/history.ts';
import type { Run } from '../loop/run.ts';
import type { Snapshots } from '../workspace/snapshots.ts';

export type Desk = ReturnType<typeof openDesk>;

/** The operation of a workflow that the workspace is held for. */
export interface Holder {
  key?: string;
  step?: number;
}

export function openDesk(run: Run, snapshots: Snapshots, isJobRunning: () => boolean) {
  const inTurn = takeTurns();
  const inOrder = takeTurns();
  /** The files as they were when the present holder began. */
  let heldFrom: Promise<Snapshot> | undefined;
  let holder: Holder | undefined;
  const openSteps = new Set<string>();
  /** One that began beside the holder has ended, and nobody has looked since. */
  let hasStepEnded = false;

  /** What changes while a step's code or a job runs cannot be told from their work. Steps around the holder only wait. */
  const isBusy = () =>
    isJobRunning() || hasStepEnded || [...openSteps].some((key) => !holder?.key?.startsWith(`${key}/`));

  async function record(seen: Omit<Checkpoint, 'step'>, wasBusy: boolean): Promise<void> {
    const { id, head, unheld, by, only, isSuspect, unsure } = seen;
    const last = run.state.checkpoints.at(-1);
    if (last?.id === id && last.head === head && !unheld?.length) return;
    const whose = wasBusy ? { by: 'agent' as const } : { by, only, isSuspect, unsure };
    const step = holder?.step ?? run.state.steps;
    await run.record(checkpointOf(run.state, { id, head, unheld, ...(last ? whose : { by: 'outside' }), step }));
  }

  /** For the checkpoints of a worker that shares the workspace. */
  const note = (checkpoint: Checkpoint) => inOrder(() => record(checkpoint, isBusy()));

  const look = (by: Checkpoint['by'] = 'outside', only?: string[]): Promise<Snapshot> =>
    inOrder(async () => {
      const wasBusy = isBusy();
      hasStepEnded = false;
      const snapshot = await snapshots.take();
      await record({ ...snapshot, by, only }, wasBusy || isBusy());
      return snapshot;
    });

  function hold<T>(work: () => Promise<T>, whose?: Holder): Promise<T> {
    return inTurn(async () => {
      heldFrom = look();
      try {
        await heldFrom;
        holder = whose;
        return await work();
      } finally {
        heldFrom = holder = undefined;
      }
    });
  }

  /** The files to start a worktree from. It neither waits for a worker in the workspace, nor sees half of its work. */
  const base = (): Promise<Snapshot> => heldFrom ?? look();

  /** Steps run together, and beside a holder, who then sees to the checkpoints. */
  async function duringStep<T>(key: string, work: () => Promise<T>): Promise<T> {
    if (openSteps.size === 0 || run.state.checkpoints.length === 0) await base();
    openSteps.add(key);
    try {
      return await work();
    } finally {
      if (openSteps.delete(key)) {
        hasStepEnded = true;
        // A run that moves to another machine has only what was in a snapshot.
        if (heldFrom) await snapshots.take();
        await base();
      }
    }
  }

  /** Steps that a pause or the run's end has cut off never return, but what they have changed is the run's. */
  async function leaveSteps(): Promise<void> {
    if (openSteps.size > 0 || hasStepEnded) await look();
    openSteps.clear();
  }

  return { note, look, hold, base, duringStep, leaveSteps };
}
