// A new run.
import type { RunHeader } from '../core/store.ts';
import { newHeader } from '../journal/new-header.ts';
import { conduct } from './conduct.ts';
import type { RunResult } from './events/event-schema.ts';
import { newOpening } from './opening/new-opening.ts';
import type { Setup } from './setup.ts';
import { checkTask } from './task.ts';

/** Rejects only for bad usage, before a run has begun. */
export async function runTask(
  setup: Setup,
  task: string,
  signal?: AbortSignal,
  header: RunHeader = newHeader(setup.workspace),
): Promise<RunResult> {
  if (!setup.attendance) checkTask(task);
  const opening = newOpening(setup, task, header);
  try {
    return await conduct(setup, opening, signal);
  } finally {
    // A run that never began must not be what `--last` finds.
    if (opening.history.state.asked.length === 0) await setup.store.remove(header.id).catch(() => {});
    else if (!signal?.aborted) await pruneQuietly(setup);
  }
}

/** Housekeeping: if it fails, the next run tries again. */
const pruneQuietly = (setup: Setup) => import('./runs/prune.ts').then(({ prune }) => prune(setup)).catch(() => {});
