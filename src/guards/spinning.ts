import type { Activity } from '../core/activity.ts';
import type { Attempt } from '../core/attempts.ts';
import { CONTINUE, type Guard, type Nudge, type Stop } from '../core/guard.ts';
import { type Sign, signToStopFor, signToWarnOf } from './spinning-signs.ts';

export const MAX_WARNINGS = 3;
const STEPS_BETWEEN_WARNINGS = 10;
/** What the model gets to change course in. */
const STEPS_OF_GRACE = 3;
const CALLS_LISTED = 8;

const DEMAND =
  'Do not go on like this. Say what these results rule out and which of your assumptions may be wrong, then take a ' +
  'different approach. If you see none, call stop to give up or to ask the user: that beats going round, or faking a pass.';
const HOW_TO_WAIT = 'If you are waiting for something, use one call that blocks until it has happened.';

/** Tells a model that goes round to change course, and stops it if it goes on repeating itself exactly. */
export const spinningGuard: Guard = {
  beforeRequest({ activity }) {
    const { step, warnedAt } = activity;
    const sinceWarning = step - (warnedAt.at(-1) ?? -Infinity);
    const mayWarn = warnedAt.length < MAX_WARNINGS && sinceWarning >= STEPS_BETWEEN_WARNINGS;
    if (mayWarn) {
      const sign = signToWarnOf(activity);
      return sign ? warn(sign, activity) : CONTINUE;
    }
    const sign = sinceWarning >= STEPS_OF_GRACE && signToStopFor(activity);
    return sign ? stop(sign) : CONTINUE;
  },
};

function warn({ reason, what }: Sign, { recent }: Activity): Nudge {
  const advice = reason === 'repeating' || reason === 'cycling' ? `${DEMAND} ${HOW_TO_WAIT}` : DEMAND;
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
