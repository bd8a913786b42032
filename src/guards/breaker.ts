import type { Activity } from '../core/activity.ts';
import { type Breaker, FAULTS_TO_OPEN, isOpen, PAUSE_STEPS, refusing } from '../core/breakers.ts';
import { count } from '../core/format.ts';
import { CONTINUE, type Guard } from '../core/guard.ts';
import { wayOut } from '../core/way-out.ts';

/** Enough for a model that calls nothing else to sit out one pause, see the trial fail, and still call again. */
const CALLS_IN_VAIN_TO_STOP = FAULTS_TO_OPEN + PAUSE_STEPS + 2;

const advice = (activity: Activity) => `Do without it, or ${wayOut(activity)}.`;

const describe = ({ tool, faults, lastFault }: Breaker) =>
  `The tool ${tool} broke ${faults} times in a row (${lastFault.trim()}).`;

/** Rests a tool that keeps breaking. A run that gets on without the tool is never stopped for it. */
export const breakerGuard: Guard = {
  beforeRequest({ activity }) {
    const { breakers, callsInVain, calls } = activity;
    const opened = breakers.filter((breaker) => isOpen(breaker) && !breaker.isAnnounced);
    if (opened.length) {
      const warning = opened.map((one) => `${describe(one)} It is switched off for ${PAUSE_STEPS} steps.`).join(' ');
      return { type: 'nudge', about: 'broken_tool', text: `${warning} ${advice(activity)}`, warning };
    }
    const broken = breakers.find(({ tool, trials }) => trials > 0 && calls.some(({ name }) => name === tool));
    if (!broken || callsInVain < CALLS_IN_VAIN_TO_STOP) return CONTINUE;
    const message = `${describe(broken)} The model keeps calling it.`;
    return { type: 'stop', ending: { outcome: 'stuck', reason: 'tool_broken', message } };
  },

  beforeCall({ name }, _, { activity }) {
    const { breakers, step } = activity;
    const breaker = refusing(breakers, name, step);
    if (!breaker) return CONTINUE;
    const left = breaker.since + PAUSE_STEPS - step;
    const until = left ? `for ${count(left, 'more step')}` : 'until the next step';
    return { type: 'refuse', why: `Not run. ${describe(breaker)} It is switched off ${until}. ${advice(activity)}` };
  },
};
