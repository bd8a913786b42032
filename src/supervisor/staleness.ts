// After a check such as `lint --fix` or a code generator, the others have not seen the final files.
import type { Check } from '../core/outcome.ts';

export function trackStaleness() {
  /** For each check that has run, what has changed since. */
  const unseen = new Map<string, string[]>();
  const writers = new Map<string, string[]>();

  /** What one check writes anew each time, and no other does, is its report. To wait for that to settle is no use. */
  function isReport(path: string): boolean {
    const by = writers.get(path) ?? [];
    return by.length > 1 && new Set(by).size === 1;
  }

  return {
    isStale: ({ command }: Check) => unseen.get(command)?.some((path) => !isReport(path)) ?? true,
    ran({ command }: Check, changed: readonly string[]): void {
      for (const path of changed) writers.set(path, [...(writers.get(path) ?? []), command]);
      for (const [other, paths] of unseen) unseen.set(other, [...paths, ...changed]);
      unseen.set(command, []);
    },
  };
}
