import { startTimer } from '../core/timing.ts';

/** A run's working time, which leaves out waiting for a person. */
export interface Clock {
  elapsedMs(): number;
  pausedDuring<T>(wait: () => Promise<T>): Promise<T>;
  stop(): void;
}

export function startClock(limitMs: number, onLimit: () => void): Clock {
  let banked = 0;
  let since = performance.now();
  let timer = startTimer(limitMs, onLimit);
  const elapsedMs = () => banked + performance.now() - since;

  return {
    elapsedMs,
    async pausedDuring(wait) {
      clearTimeout(timer);
      banked = elapsedMs();
      try {
        return await wait();
      } finally {
        since = performance.now();
        timer = startTimer(Math.max(0, limitMs - banked), onLimit);
      }
    },
    stop: () => clearTimeout(timer),
  };
}
