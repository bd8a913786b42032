import { takeTurns, unlessAborted } from '../../core/timing.ts';

export interface Turnstile {
  /**
   * Runs `work` once all earlier work has ended. On an abort it rejects at once, while the work, which is given a
   * signal to watch, winds down before the next begins.
   */
  run<T>(signal: AbortSignal, work: (signal: AbortSignal) => Promise<T>): Promise<T>;
  /** Aborts all work, and waits for it to end. */
  close(): Promise<void>;
}

export function createTurnstile(): Turnstile {
  const closing = new AbortController();
  const inTurn = takeTurns();
  return {
    run(callerSignal, work) {
      const signal = AbortSignal.any([callerSignal, closing.signal]);
      const result = inTurn(() => {
        signal.throwIfAborted();
        return work(signal);
      });
      return unlessAborted(result, signal);
    },
    async close() {
      closing.abort(new Error('it has been closed'));
      await inTurn(() => {});
    },
  };
}
