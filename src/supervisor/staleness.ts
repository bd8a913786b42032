// After a check such as `lint --fix` or a code generator, the checks have not seen the final files.
import { type Check, looksLikeReport } from '../core/outcome.ts';
import type { FileChange } from '../workspace/snapshots.ts';

export function trackStaleness() {
  /** For each check that has a result in this round, what has changed since it began. */
  let unseen = new Map<string, string[]>();
  let writers = new Map<string, string[]>();
  /** For each file that a check has made, or that looks like its report, that check. It lasts over the rounds. */
  const makers = new Map<string, string>();

  /** What one check writes anew each time, and no other does, is its report. To wait for that to settle is no use. */
  function isReport(path: string): boolean {
    const by = writers.get(path) ?? [];
    return by.length > 1 && new Set(by).size === 1;
  }

  return {
    /** Starts a round, in which the results of `settled` stand until a file changes. */
    begin(settled: readonly Check[]): void {
      unseen = new Map(settled.map(({ command }) => [command, []]));
      writers = new Map();
    },
    isReport: (path: string) => makers.has(path) && looksLikeReport(path),
    isStale: ({ command }: Check) => unseen.get(command)?.some((path) => !isReport(path)) ?? true,
    ran({ command }: Check, changes: readonly FileChange[]): void {
      const changed = changes.map(({ path }) => path);
      for (const { path, before } of changes) {
        writers.set(path, [...(writers.get(path) ?? []), command]);
        if (!before || looksLikeReport(path)) makers.set(path, command);
      }
      for (const [other, paths] of unseen) unseen.set(other, [...paths, ...changed]);
      unseen.set(
        command,
        changed.filter((path) => makers.get(path) !== command),
      );
    },
  };
}
