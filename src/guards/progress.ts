import type { Guard } from '../core/guard.ts';
import type { Limits } from '../core/outcome.ts';
import { breakerGuard } from './breaker.ts';
import { budgetGuard } from './budget.ts';
import { spinningGuard } from './spinning.ts';
import { wrapUpGuard } from './wrap-up.ts';

/** The guards that see to it that a run ends. Wrapping up comes last, so that it is not said to a run that then stops. */
export const progressGuards = (limits: Limits, elapsedMs: () => number, isJobRunning = () => false): Guard[] => [
  budgetGuard(limits, elapsedMs),
  breakerGuard,
  spinningGuard(isJobRunning),
  wrapUpGuard(limits, elapsedMs),
];
