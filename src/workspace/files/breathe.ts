import { setImmediate } from 'node:timers/promises';

/** Gives a function to await in a long loop, so that replies keep streaming and Ctrl-C is heard. */
export function breather(signal?: AbortSignal, longestTurnMs = 10): () => Promise<void> | undefined {
  let since = performance.now();
  async function breathe() {
    await setImmediate();
    signal?.throwIfAborted();
    since = performance.now();
  }
  return () => (performance.now() - since > longestTurnMs ? breathe() : undefined);
}
