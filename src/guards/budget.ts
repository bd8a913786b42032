import { count, formatCost, formatDuration } from '../core/format.ts';
import { CONTINUE, type Guard } from '../core/guard.ts';
import type { Ending, Limits } from '../core/outcome.ts';
import { type RunState, spentThisTurn } from '../core/run-state.ts';

const overBudget = (reason: string, what: string): Ending => ({
  outcome: 'over_budget',
  reason,
  message: `The run reached its limit of ${what}.`,
});

export const outOfTime = ({ maxTimeMs }: Limits) => overBudget('max_time', formatDuration(maxTimeMs));

/** Of all but the time. */
export function reachedLimit({ maxSteps, maxCostUsd, maxTokens }: Limits, state: RunState): Ending | undefined {
  const { steps, costUsd, tokens } = spentThisTurn(state);
  if (steps >= maxSteps) return overBudget('max_steps', count(maxSteps, 'step'));
  if (costUsd >= maxCostUsd) return overBudget('max_cost', formatCost(maxCostUsd));
  if (maxTokens === null || tokens < maxTokens) return undefined;
  return overBudget('token_budget', count(maxTokens, 'token'));
}

/** Lets no request go out once a limit is reached. */
export function budgetGuard(limits: Limits, elapsedMs: () => number): Guard {
  return {
    beforeRequest(state) {
      const ending = reachedLimit(limits, state) ?? (elapsedMs() >= limits.maxTimeMs ? outOfTime(limits) : undefined);
      return ending ? { type: 'stop', ending } : CONTINUE;
    },
  };
}
