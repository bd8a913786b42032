// A circuit breaker for each tool, as a fold over the run's events.
import type { EventOf } from './events.ts';
import { clip } from './format.ts';
import { textOf } from './messages.ts';

export const FAULTS_TO_OPEN = 3;
/** How many steps an open breaker refuses calls for, before it lets one through as a trial. */
export const PAUSE_STEPS = 5;

export interface Breaker {
  readonly tool: string;
  /** In a row. */
  readonly faults: number;
  readonly lastFault: string;
  /** The step of the last fault or trial. */
  readonly since: number;
  readonly trials: number;
  readonly isAnnounced: boolean;
}

/** Only the tools whose last call was a fault. */
export type Breakers = readonly Breaker[];

export const isOpen = ({ faults }: Breaker) => faults >= FAULTS_TO_OPEN;

export const refusing = (breakers: Breakers, name: string, step: number) =>
  breakers.find((breaker) => breaker.tool === name && isOpen(breaker) && step <= breaker.since + PAUSE_STEPS);

/** A trial starts the pause again at once, so that the calls beside it do not become trials too. */
export const afterStart = (breakers: Breakers, name: string, step: number): Breakers =>
  breakers.map((breaker) =>
    breaker.tool === name && isOpen(breaker) ? { ...breaker, since: step, trials: breaker.trials + 1 } : breaker,
  );

export function afterResult(breakers: Breakers, result: EventOf<'call_finished'>, step: number): Breakers {
  // A call that never ran says nothing about its tool.
  if (['invalid', 'denied', 'skipped'].includes(result.status)) return breakers;
  const others = breakers.filter(({ tool }) => tool !== result.name);
  if (!result.isFault) return others;
  const { faults = 0, trials = 0, isAnnounced = false } = breakers.find(({ tool }) => tool === result.name) ?? {};
  const lastFault = clip(textOf(result.content), 200);
  return [...others, { tool: result.name, faults: faults + 1, lastFault, since: step, trials, isAnnounced }];
}

export const announced = (breakers: Breakers): Breakers =>
  breakers.map((breaker) => ({ ...breaker, isAnnounced: isOpen(breaker) }));
