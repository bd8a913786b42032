// The signs of going round. docs/spinning.md has them in one table.
import type { Activity } from '../core/activity.ts';
import type { Attempt } from '../core/attempts.ts';
import { listed } from '../core/format.ts';

/** Steps in a row that held nothing else, and the round that one of their calls has reached. */
interface Streak {
  steps: number;
  times: number;
}

/** `repeats` have the same result. `failures` may print anything, so they get longer. */
interface Thresholds {
  repeats: Streak;
  failures: Streak;
}

/** `beside_job`: a job runs, so any call may be a look at it. `waiting`: the calls show that they are. */
export type Situation = 'alone' | 'beside_job' | 'waiting';

const streak = (steps: number, times: number): Streak => ({ steps, times });
const NEVER = streak(Infinity, Infinity);

const TO_WARN: Record<Situation, Thresholds & { scattered: Streak }> = {
  alone: { repeats: streak(3, 3), failures: streak(6, 4), scattered: streak(0, 5) },
  beside_job: { repeats: streak(3, 3), failures: streak(6, 4), scattered: streak(0, 5) },
  waiting: { repeats: streak(3, 15), failures: NEVER, scattered: streak(0, 15) },
};
const TO_STOP: Record<Situation, Thresholds> = {
  alone: { repeats: streak(6, 5), failures: streak(12, 6) },
  beside_job: { repeats: streak(15, 6), failures: streak(15, 6) },
  waiting: { repeats: streak(40, 40), failures: NEVER },
};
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

export const signToWarnOf = (activity: Activity, situation: Situation = 'alone'): Sign | undefined =>
  repetition(activity, TO_WARN[situation].repeats) ??
  repetition(activity, TO_WARN[situation].scattered) ??
  failingAgain(activity, TO_WARN[situation].failures) ??
  unmovedResult(activity) ??
  returningFiles(activity) ??
  (situation === 'waiting' ? undefined : nothingNew(activity));

/** The same calls on the same files alone. Whatever does something different may be getting somewhere. */
export const signToStopFor = (activity: Activity, situation: Situation) =>
  repetition(activity, TO_STOP[situation].repeats) ?? failingAgain(activity, TO_STOP[situation].failures);

/** The different calls made after a step. */
const callsAfter = ({ recent }: Activity, step: number) => [
  ...new Map(recent.filter((a) => a.step > step).map(({ call, label }) => [call, `\`${label}\``])).values(),
];

/** Owns up to it where results that count as the same were not quite. */
function caveat(attempts: readonly Attempt[]): string {
  const differs = attempts.some((a) => attempts.some((b) => a.loose === b.loose && a.exact !== b.exact));
  return differs ? ', apart from times, ids and line numbers' : '';
}

function repetition(activity: Activity, least: Streak): Sign | undefined {
  const { recent, step, variedAt } = activity;
  const repeat = step - variedAt >= least.steps && latest(activity).findLast(({ times }) => times >= least.times);
  if (!repeat) return undefined;
  const calls = callsAfter(activity, variedAt);
  const but = caveat(recent.filter((a) => a.call === repeat.call || a.step > variedAt));
  if (calls.length <= 1) {
    return { reason: 'repeating', what: `\`${repeat.label}\` gave the same result ${repeat.times} times${but}.` };
  }
  return {
    reason: 'cycling',
    what: `The same calls came round ${repeat.times} times, with the same results${but}: ${listed(calls, 4)}.`,
  };
}

/** No list of what varies in an output is complete, so this looks at none of it. */
function failingAgain(activity: Activity, least: Streak): Sign | undefined {
  const { step, movedAt } = activity;
  const again = step - movedAt >= least.steps && latest(activity).findLast(({ failures }) => failures >= least.times);
  if (!again) return undefined;
  const calls = callsAfter(activity, movedAt);
  const what = `\`${again.label}\` failed ${again.failures} times on the same files`;
  if (calls.length <= 1) return { reason: 'repeating', what: `${what}.` };
  return { reason: 'cycling', what: `${what}, as the same calls came round: ${listed(calls, 4)}.` };
}

function unmovedResult(activity: Activity): Sign | undefined {
  for (const { call, loose, kind, label } of latest(activity)) {
    const alike = activity.recent.filter((other) => other.call === call && other.loose === loose);
    const versions = new Set(alike.map(({ files }) => files)).size;
    if (versions < VERSIONS_TO_WARN[kind]) continue;
    const [reason, did] =
      kind === 'failure'
        ? (['same_failure', 'failed in the same way'] as const)
        : (['no_effect', 'printed the same'] as const);
    return { reason, what: `\`${label}\` ${did} on ${versions} different versions of the files${caveat(alike)}.` };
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
  const steps = activity.step - activity.usefulAt;
  if (steps < STALE_STEPS_TO_WARN || latest(activity).length === 0) return undefined;
  return {
    reason: 'nothing_new',
    what: `The last ${steps} steps brought no new change to the files and no new result${caveat(activity.recent)}.`,
  };
}
