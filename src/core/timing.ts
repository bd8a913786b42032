/** Timers fire at once when asked to wait longer than this. */
const LONGEST_TIMER_MS = 2 ** 31 - 1;

export const startTimer = (ms: number, fire: () => void) => setTimeout(fire, Math.min(ms, LONGEST_TIMER_MS));

export type Waited<T> = { type: 'done'; value: T } | { type: 'timed_out' } | { type: 'aborted' };

/** Waits for work, but no longer than `ms`, and no longer than the signal allows. The work itself goes on. */
export function waitFor<T>(work: Promise<T>, ms: number, signal?: AbortSignal): Promise<Waited<T>> {
  let tidy = () => {};
  return new Promise<Waited<T>>((resolve, reject) => {
    const onAbort = () => resolve({ type: 'aborted' });
    // Even with no deadline there is a timer, which keeps the process alive meanwhile.
    const timer =
      ms === Infinity ? setInterval(() => {}, LONGEST_TIMER_MS) : startTimer(ms, () => resolve({ type: 'timed_out' }));
    signal?.addEventListener('abort', onAbort);
    tidy = () => {
      clearTimeout(timer);
      signal?.removeEventListener('abort', onAbort);
    };
    work.then((value) => resolve({ type: 'done', value }), reject);
    if (signal?.aborted) onAbort();
  }).finally(() => tidy());
}

/** Returns early once the signal is aborted. */
export async function sleep(ms: number, signal?: AbortSignal): Promise<void> {
  await waitFor(new Promise(() => {}), ms, signal);
}

/** Rejects with the signal's reason as soon as it is aborted. The work itself goes on. */
export function unlessAborted<T>(work: Promise<T>, signal: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    const abort = () => reject(signal.reason);
    if (signal.aborted) abort();
    signal.addEventListener('abort', abort);
    work.then(resolve, reject).finally(() => signal.removeEventListener('abort', abort));
  });
}

export function withResolver<T = void>() {
  let resolve = (_: T) => {};
  const promise = new Promise<T>((settle) => {
    resolve = settle;
  });
  return { promise, resolve };
}

/** Gives a function that runs each piece of work once all before it have ended, however they did. */
export function takeTurns() {
  let last: Promise<unknown> = Promise.resolve();
  return <T>(work: () => T | Promise<T>): Promise<T> => {
    const result = last.then(work);
    last = result.catch(() => {});
    return result;
  };
}

/** Runs at most `most` pieces of work at once, in the order in which they came. */
export function openSlots(most: number) {
  const queue: (() => void)[] = [];
  let taken = 0;
  return async <T>(work: () => Promise<T>): Promise<T> => {
    if (taken < most) taken++;
    else await new Promise<void>((resolve) => queue.push(resolve));
    try {
      return await work();
    } finally {
      const next = queue.shift();
      if (next) next();
      else taken--;
    }
  };
}
