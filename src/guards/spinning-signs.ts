// The signs of going round. docs/spinning.md has them in one table.
import type { Activity } from '../core/activity.ts';
import type { Attempt } from '../core/attempts.ts';
import { listed } from '../core/format.ts';

/** Steps in a row that held only exact repeats, and how often one of their calls has had its result. */
const REPEATS_TO_WARN = { steps: 3, times: 3 };
const REPEATS_TO_STOP = { steps: 6, times: 5 };
/** Different states of the files on which a call had one result. */
const VERSIONS_TO_WARN = { failure: 4, probe: 4, other: Infinity };
const ARRIVALS_TO_WARN = 3;
const STALE_STEPS_TO_WARN = 15;

export interface Sign {
  reason: 'repeating' | 'cycling' | 'same_failure' | 'no_effect' | 'files_returning' | 'nothing_new';
  /** One sentence, for the model and the user alike. */
  what: string;
}

/** Only the last step's calls can raise a sign, so what the model has moved on from is not held against it. */
const latest = ({ recent, step }: Activity) => recent.filter((attempt) => attempt.step === step);

export const signToWarnOf = (activity: Activity): Sign | undefined =>
  repetition(activity, REPEATS_TO_WARN) ??
  repetition(activity, { steps: 0, times: REPEATS_TO_STOP.times }) ??
  unmovedResult(activity) ??
  returningFiles(activity) ??
  nothingNew(activity);

/** Exact repetition alone. Whatever does something different may be getting somewhere. */
export const signToStopFor = (activity: Activity) => repetition(activity, REPEATS_TO_STOP);

function repetition(activity: Activity, least: { steps: number; times: number }): Sign | undefined {
  const { recent, step, variedAt } = activity;
  const repeat = step - variedAt >= least.steps && latest(activity).findLast(({ times }) => times >= least.times);
  if (!repeat) return undefined;
  const round = new Map(recent.filter((a) => a.step > variedAt).map(({ call, label }) => [call, `\`${label}\``]));
  if (round.size <= 1) {
    return { reason: 'repeating', what: `\`${repeat.label}\` gave the same result ${repeat.times} times.` };
  }
  const calls = listed([...round.values()], 4);
  return {
    reason: 'cycling',
    what: `The same calls came round ${repeat.times} times, with the same results: ${calls}.`,
  };
}

function unmovedResult(activity: Activity): Sign | undefined {
  for (const { call, result, kind, label } of latest(activity)) {
    const alike = activity.recent.filter((other) => other.call === call && other.result === result);
    const versions = new Set(alike.map(({ files }) => files)).size;
    if (versions < VERSIONS_TO_WARN[kind]) continue;
    const [reason, did] =
      kind === 'failure'
        ? (['same_failure', 'failed in the same way'] as const)
        : (['no_effect', 'printed the same'] as const);
    return { reason, what: `\`${label}\` ${did} on ${versions} different versions of the files.` };
  }
  return undefined;
}

function returningFiles({ recent, step, files }: Activity): Sign | undefined {
  const isArrival = (attempt: Attempt, index: number) =>
    attempt.files === files && index > 0 && recent[index - 1]?.files !== files;
  const arrivals = recent.filter(isArrival);
  if (arrivals.length < ARRIVALS_TO_WARN || arrivals.at(-1)?.step !== step) return undefined;
  return { reason: 'files_returning', what: `The files were changed to the very same state ${arrivals.length} times.` };
}

function nothingNew(activity: Activity): Sign | undefined {
  const steps = activity.step - activity.learnedAt;
  if (steps < STALE_STEPS_TO_WARN || latest(activity).length === 0) return undefined;
  return {
    reason: 'nothing_new',
    what: `The last ${steps} steps brought no new result and no new change to the files.`,
  };
}
