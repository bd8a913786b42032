// A stored run, taken up again.
import type { Journal } from '../core/store.ts';
import { conduct } from './conduct.ts';
import type { RunResult } from './events/event-schema.ts';
import { resumedOpening } from './opening/resumed-opening.ts';
import type { Resumption } from './options.ts';
import type { StoredRun } from './runs/stored-run.ts';
import type { Setup } from './setup.ts';

/** Rejects only for bad usage, and then the run is as it was. */
export async function resumeRun(
  given: Setup,
  stored: StoredRun,
  journal: Journal,
  resumption: Resumption,
): Promise<RunResult> {
  const { setup, opening } = resumedOpening(given, stored, journal, resumption);
  return conduct(setup, opening, resumption.signal);
}
