// A snapshot on each side of whatever may change files tells the run's changes from everyone else's.
import { join, relative } from 'node:path';
import { listed } from '../core/format.ts';
import { isWithin } from '../core/rules.ts';
import type { Checkpoint, Snapshot } from '../core/snapshot.ts';
import type { Effect } from '../core/tool.ts';
import type { Snapshots } from '../workspace/snapshots.ts';
import { checkpointOf } from './history.ts';
import type { FileWatch } from './parts.ts';
import type { Run } from './run.ts';

interface Watched {
  root: string;
  snapshots: Snapshots;
  /** Whether a background job is running. */
  isBusy(): boolean;
  /** Hears of the absolute paths that the run has changed. */
  onChange(paths: string[]): void;
}

export function watchFiles({ root, snapshots, isBusy, onChange }: Watched) {
  const created = new Set<string>();
  // What changes while a job runs cannot be told from that job's work.
  let wasBusy = false;

  async function look(run: Run, by: Pick<Checkpoint, 'by' | 'only'>, signal?: AbortSignal): Promise<void> {
    const isStillBusy = isBusy();
    const snapshot = await snapshots.take({ signal });
    const whose = wasBusy ? { by: 'agent' as const } : by;
    wasBusy = isStillBusy;
    if (differs(run.state.checkpoints.at(-1), snapshot)) {
      await run.record(checkpointOf(run.state, { ...snapshot, ...whose, step: run.state.steps }));
    }
  }

  async function before(run: Run, effect: Effect): Promise<void> {
    if (effect.type === 'write' && isWithin(root, effect.path)) snapshots.include(effect.path);
    await look(run, { by: 'outside' }, run.signal).catch((error) => run.signal.aborted || Promise.reject(error));
    if (snapshots.isPartial()) {
      await run.warnOnce('This workspace is too large to snapshot whole, so undo covers only a part of it.');
    }
  }

  async function after(run: Run, effect: Effect): Promise<string | undefined> {
    const earlier = run.state.checkpoints.at(-1);
    await look(run, { by: 'agent', only: effect.type === 'write' ? [relative(root, effect.path)] : undefined });
    const later = run.state.checkpoints.at(-1);
    if (!earlier || !later || earlier.id === later.id) return undefined;

    const changes = await snapshots.diff(earlier.id, later.id);
    for (const change of changes) if (!change.before) created.add(change.path);
    onChange(changes.map(({ path }) => join(root, path)));
    if (effect.type !== 'command' || !changes.some((change) => change.before)) return undefined;

    const { findDiscarded } = await import('../workspace/discarded.ts');
    const discarded = await findDiscarded(snapshots, earlier, later, created);
    if (!discarded.length) return undefined;
    const lost = `discarded uncommitted work in ${listed(discarded)}`;
    const remedy = `pawl undo ${run.id} --to ${run.state.steps - 1}`;
    await run.warnOnce(`Step ${run.state.steps} ${lost}. A snapshot holds it. To get it back: ${remedy}`);
    return `[This ${lost}. Pawl has a copy, and the user has been told. If you did not mean that, say so.]`;
  }

  const watch: Omit<FileWatch, 'changed'> = {
    before,
    after,
    covers: (path) => isWithin(root, path) && !snapshots.isPartial(),
  };
  /** Call once the jobs are stopped: it takes in their last changes. */
  const settle = async (run: Run) => void (wasBusy && (await look(run, { by: 'agent' })));
  return { ...watch, settle };
}

const differs = (last: Snapshot | undefined, now: Snapshot) =>
  last?.id !== now.id || last.head !== now.head || Boolean(now.unheld?.length);
