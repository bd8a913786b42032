import type { Guard } from '../core/guard.ts';
import type { Limits } from '../core/outcome.ts';
import { budgetGuard } from './budget.ts';

/** The guards that see to it that a run ends. */
export const progressGuards = (limits: Limits, elapsedMs: () => number): Guard[] => [budgetGuard(limits, elapsedMs)];
