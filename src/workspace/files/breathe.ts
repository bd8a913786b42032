import { setImmediate } from 'node:timers/promises';

const LONGEST_TURN_MS = 10;

/** Gives a function to await in a long loop, so that replies keep streaming and Ctrl-C is heard. */
export function breather(signal?: AbortSignal): () => Promise<void> | undefined {
  let since = performance.now();
  async function breathe() {
    await setImmediate();
    signal?.throwIfAborted();
    since = performance.now();
  }
  return () => (performance.now() - since > LONGEST_TURN_MS ? breathe() : undefined);
}
