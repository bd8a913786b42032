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
  /** Their numbers by their keys, in the order in which they began. */
  const openSteps = new Map<string, number>();
  /** One that has ended, if nobody has looked since. */
  let endedStep: number | undefined;

  /** What changes while a step's code or a job runs cannot be told from their work. Steps around the holder only wait. */
  const isBusy = () =>
    isJobRunning() ||
    endedStep !== undefined ||
    [...openSteps.keys()].some((key) => !holder?.key?.startsWith(`${key}/`));

  async function record(seen: Omit<Checkpoint, 'step'>, wasBusy: boolean, inCode?: number): Promise<void> {
    const { id, head, unheld, by, only, isSuspect, isGuess, unsure } = seen;
    const last = run.state.checkpoints.at(-1);
    if (last?.id === id && last.head === head && !unheld?.length) return;
    const step = holder?.step ?? run.state.steps;
    const author = inCode === step ? undefined : inCode;
    const whose = wasBusy ? { by: 'agent' as const, author, isGuess } : { by, only, isSuspect, isGuess, unsure };
    await run.record(checkpointOf(run.state, { id, head, unheld, ...(last ? whose : { by: 'outside' }), step }));
  }

  /** For the checkpoints of a worker that shares the workspace. */
  const note = (checkpoint: Checkpoint) => inOrder(() => record(checkpoint, isBusy()));

  const look = (by: Checkpoint['by'] = 'outside', only?: string[]): Promise<Snapshot> =>
    inOrder(async () => {
      const wasBusy = isBusy();
      const inCode = holder ? undefined : (endedStep ?? [...openSteps.values()].at(-1));
      endedStep = undefined;
      const snapshot = await snapshots.take();
      await record({ ...snapshot, by, only }, wasBusy || isBusy(), inCode);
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
  async function duringStep<T>(key: string, step: number, work: () => Promise<T>): Promise<T> {
    // What the step around it has written so far is that step's.
    const isAlone = [...openSteps.keys()].every((other) => key.startsWith(`${other}/`));
    if (isAlone || run.state.checkpoints.length === 0) await base();
    openSteps.set(key, step);
    try {
      return await work();
    } finally {
      if (openSteps.delete(key)) {
        endedStep = step;
        // A run that moves to another machine has only what was in a snapshot.
        if (heldFrom) await snapshots.take();
        await base();
      }
    }
  }

  /** Steps that a pause or the run's end has cut off never return, but what they have changed is the run's. */
  async function leaveSteps(): Promise<void> {
    if (openSteps.size > 0 || endedStep !== undefined) await look();
    openSteps.clear();
  }

  return { note, look, hold, base, duringStep, leaveSteps };
}
