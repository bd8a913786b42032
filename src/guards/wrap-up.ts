import { count, formatCost, formatDuration } from '../core/format.ts';
import { CONTINUE, type Guard } from '../core/guard.ts';
import type { Limits } from '../core/outcome.ts';
import { type RunState, spentThisTurn } from '../core/run-state.ts';

const LAST_SHARE = 0.1;
/** A step can cost more than a tenth, and the next one more than any so far. */
const LAST_STEPS = 2;

const wrapUp = (canStop: boolean) =>
  'Wrap up now, and start nothing new. If the work is done, give your final answer. If not, leave the files in a sound ' +
  `state and ${canStop ? 'call stop' : 'answer'}, saying what is done, what is not, and what you would do next.`;

interface Budget {
  limit: number;
  left: number;
  /** The most that one step has used. */
  each: number;
  /** Every step uses just that much. */
  isSteady: boolean;
  say(amount: number): string;
}

const isLastShare = ({ limit, left }: Budget) => left <= limit * LAST_SHARE;
const isLastSteps = ({ left, each }: Budget) => left <= each * LAST_STEPS;

/** Tells the model that a budget is running out, while it still has room to answer. */
export function wrapUpGuard(limits: Limits, elapsedMs: () => number): Guard {
  let stepBegan: { steps: number; ms: number } | undefined;
  let longestStepMs = 0;
  /** It was told on the strength of one dear step, and the end may still be far off. */
  let wasToldEarly = false;

  /** From one request to the next, so tools, checks and summaries count. */
  function timeStep({ steps }: RunState): void {
    if (stepBegan?.steps === steps) return;
    const ms = elapsedMs();
    longestStepMs = Math.max(longestStepMs, ms - (stepBegan?.ms ?? ms));
    stepBegan = { steps, ms };
  }

  function budgetsOf(state: RunState): Budget[] {
    const spent = spentThisTurn(state);
    const { dearest } = state.activity;
    const budget = (limit: number | null, used: number, each: number, say: Budget['say'], isSteady = false) =>
      limit === null || limit === Infinity ? [] : [{ limit, left: Math.max(0, limit - used), each, say, isSteady }];
    return [
      ...budget(limits.maxSteps, spent.steps, 1, (steps) => count(steps, 'step'), true),
      ...budget(limits.maxCostUsd, spent.costUsd, dearest.costUsd, formatCost),
      ...budget(limits.maxTokens, spent.tokens, dearest.tokens, (tokens) => count(tokens, 'token')),
      ...budget(limits.maxTimeMs, elapsedMs(), Math.max(dearest.ms, longestStepMs), formatDuration),
    ];
  }

  return {
    beforeRequest(state) {
      timeStep(state);
      const { told, activity, isPaused } = state;
      const isTold = Boolean(told.wrap_up) && activity.wrapUpAt !== undefined;
      // Before the first reply there is nothing to wrap up. A paused reply must be sent back as the last message.
      if (spentThisTurn(state).steps === 0 || isPaused || (isTold && !wasToldEarly)) return CONTINUE;

      const budgets = budgetsOf(state);
      const certain = budgets.find((one) => isLastShare(one) || (one.isSteady && isLastSteps(one)));
      const low = certain ?? (isTold ? undefined : budgets.find(isLastSteps));
      if (!low) return CONTINUE;
      wasToldEarly = !certain;
      const { limit, left, each, say } = low;
      const where = certain
        ? `is nearly spent: ${say(left)} left`
        : `may be nearly spent: ${say(left)} left of ${say(limit)}, and a single step has used ${say(each)}`;
      return { type: 'nudge', about: 'wrap_up', text: `This run's budget ${where}. ${wrapUp(activity.canStop)}` };
    },
  };
}
