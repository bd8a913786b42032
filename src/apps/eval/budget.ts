// One budget for all the runs. Each request sets aside what the dearest so far cost, so that near the end they go one
// at a time, and the total overshoots by one request as a lone run's does. The workers of one run share theirs by the
// same rule, in guards/shared-budget.ts.
import { withResolver } from '../../core/timing.ts';

export type Budget = ReturnType<typeof openBudget>;

export function openBudget(limitUsd: number, spentBefore: number) {
  let [spent, inFlight] = [spentBefore, 0];
  /** Until a first request has been billed, nothing is known of what one costs. */
  let dearest: number | undefined;
  let change = withResolver();
  const isSpent = () => spent >= limitUsd;

  function charge(usd: number): void {
    spent += usd;
  }

  return {
    isSpent,
    charge,
    spent: () => spent,
    /** Gives the function to call once with what the request cost, or nothing if the money is gone. */
    async admit(): Promise<((usd: number | undefined) => void) | undefined> {
      const hasRoom = () => spent + (inFlight + 1) * (dearest ?? Infinity) <= limitUsd;
      while (!isSpent() && inFlight > 0 && !hasRoom()) await change.promise;
      if (isSpent()) return undefined;
      inFlight++;
      return (usd) => {
        inFlight--;
        charge(usd ?? 0);
        if (usd !== undefined) dearest = Math.max(dearest ?? 0, usd);
        change.resolve();
        change = withResolver();
      };
    },
  };
}
