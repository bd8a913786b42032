// What the supervisor learnt of the world, played back from the record.
import type { Recorded, Terms } from '../../core/events.ts';
import { CANCELLED } from '../../core/outcome.ts';
import type { Supervision } from '../../supervisor/supervise.ts';

/** `sinceRequest` gives what was recorded after the request that the replay has come to. */
export function playSupervision(
  terms: Terms,
  sinceRequest: () => Recorded[],
  passOnNews: (until?: Recorded['type']) => Promise<void>,
): Supervision {
  return {
    maxFixes: terms.limits.maxFixes,
    stopJobs: () => passOnNews('check_started').then(() => 0),
    mayHaveChangedFiles: async () => sinceRequest().some(({ type }) => type === 'check_started'),
    async runChecks(run) {
      const results = sinceRequest().filter(({ type }) => type === 'check_finished');
      for (const result of results) await run.record(result);
      return results.length ? undefined : CANCELLED;
    },
  };
}
