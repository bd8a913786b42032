import type { Activity } from '../core/activity.ts';
import type { Attempt } from '../core/attempts.ts';
import { CONTINUE, type Guard, type Nudge, type Stop } from '../core/guard.ts';
import { wayOut } from '../core/way-out.ts';
import { type Sign, type Situation, signToStopFor, signToWarnOf } from './spinning-signs.ts';

export const MAX_WARNINGS = 3;
const STEPS_BETWEEN_WARNINGS = 10;
/** What the model gets to change course in. */
const STEPS_OF_GRACE = 3;
/** How long a pause or a probe marks the calls after it as part of a wait. */
const STEPS_OF_A_WAIT = 5;
const CALLS_LISTED = 8;

const demand = (activity: Activity) =>
  'Do not go on like this. Say what these results rule out and which of your assumptions may be wrong, then take a ' +
  `different approach. If you see none, ${wayOut(activity)}: that beats going round, or faking a pass.`;
const HOW_TO_WAIT = 'If you are waiting for something, use one call that blocks until it has happened.';

/**
 * Tells a model that goes round to change course, and stops it if it goes on repeating itself.
 * The journal does not show when a job ends, so `isJobRunning` has to.
 */
export function spinningGuard(isJobRunning: () => boolean): Guard {
  let jobSeenAt = -Infinity;

  function situationOf({ step, waitedAt = -Infinity }: Activity): Situation {
    if (isJobRunning()) jobSeenAt = step;
    // The model needs a few steps to find that the job has ended.
    if (step - jobSeenAt > STEPS_OF_GRACE) return 'alone';
    return step - waitedAt < STEPS_OF_A_WAIT ? 'waiting' : 'beside_job';
  }

  return {
    beforeRequest({ activity }) {
      const { step, warnedAt, movedAt } = activity;
      const situation = situationOf(activity);
      const lastWarning = warnedAt.at(-1) ?? -Infinity;
      const mayWarn = warnedAt.length < MAX_WARNINGS && step - lastWarning >= STEPS_BETWEEN_WARNINGS;
      // A warning from before this loop began is given again, if it may be.
      const isWarned = step - lastWarning >= STEPS_OF_GRACE && (lastWarning > movedAt || !mayWarn);
      const cause = isWarned && signToStopFor(activity, situation);
      if (cause) return stop(cause);
      const sign = mayWarn && signToWarnOf(activity, situation);
      return sign ? warn(sign, activity) : CONTINUE;
    },
  };
}

function warn({ reason, what }: Sign, activity: Activity): Nudge {
  const { recent } = activity;
  const advice = demand(activity) + (reason === 'repeating' || reason === 'cycling' ? ` ${HOW_TO_WAIT}` : '');
  return {
    type: 'nudge',
    about: 'spinning',
    text: [`You seem to be going round. ${what} What you tried last:`, ...listTried(recent), advice].join('\n'),
    warning: `${what} The model was told to try another approach.`,
  };
}

const stop = ({ reason, what }: Sign): Stop => ({
  type: 'stop',
  ending: { outcome: 'stuck', reason, message: `The model went on repeating itself after a warning. ${what}` },
});

/** Each call and result once, in the order of their last use. */
function listTried(recent: readonly Attempt[]): string[] {
  const uses = new Map<string, { times: number; line: string }>();
  for (const { label, gist, call, result } of recent) {
    const key = `${call} ${result}`;
    const times = (uses.get(key)?.times ?? 0) + 1;
    uses.delete(key);
    uses.set(key, { times, line: `- ${label} -> ${gist}${times > 1 ? ` (${times} times)` : ''}` });
  }
  return [...uses.values()].slice(-CALLS_LISTED).map(({ line }) => line);
}
