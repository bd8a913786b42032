import { count, formatCost, formatDuration } from '../core/format.ts';
import { CONTINUE, type Guard } from '../core/guard.ts';
import type { Limits } from '../core/outcome.ts';
import { type RunState, spentThisTurn } from '../core/run-state.ts';

const LAST_SHARE = 0.1;
/** A request can cost more than a tenth, and the next one more than any so far. */
const LAST_REQUESTS = 2;

const WRAP_UP =
  'Wrap up now, and start nothing new. If the work is done, give your final answer. If not, leave the files in a ' +
  'sound state and call stop, saying what is done, what is not, and what you would do next.';

/** Tells the model, once a turn, that a budget is nearly spent, while it still has room to answer. */
export function wrapUpGuard(limits: Limits, elapsedMs: () => number): Guard {
  function lastOfBudget(state: RunState): string | undefined {
    const spent = spentThisTurn(state);
    const { dearest } = state.activity;
    // Before the first reply there is nothing to wrap up.
    if (spent.steps === 0) return undefined;
    const budgets = [
      { limit: limits.maxSteps, used: spent.steps, each: 1, say: (left: number) => count(left, 'step') },
      { limit: limits.maxCostUsd, used: spent.costUsd, each: dearest.costUsd, say: formatCost },
      {
        limit: limits.maxTokens,
        used: spent.tokens,
        each: dearest.tokens,
        say: (left: number) => count(left, 'token'),
      },
      { limit: limits.maxTimeMs, used: elapsedMs(), each: dearest.ms, say: formatDuration },
    ];
    for (const { limit, used, each, say } of budgets) {
      if (limit === null || limit === Infinity) continue;
      if (limit - used <= Math.max(limit * LAST_SHARE, each * LAST_REQUESTS)) return say(Math.max(0, limit - used));
    }
    return undefined;
  }

  return {
    beforeRequest(state) {
      // A paused reply must be sent back as the last message, for the provider to continue it.
      const left = state.told.wrap_up || state.isPaused ? undefined : lastOfBudget(state);
      if (!left) return CONTINUE;
      return { type: 'nudge', about: 'wrap_up', text: `This run's budget is nearly spent: ${left} left. ${WRAP_UP}` };
    },
  };
}
