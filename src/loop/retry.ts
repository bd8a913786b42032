import { formatDuration } from '../core/format.ts';
import type { Failure, FailureKind } from '../core/model.ts';
import type { Ending } from '../core/outcome.ts';

const FIRST_DELAY_MS = 500;
const LONGEST_DELAY_MS = 30_000;
/** How long an outage is waited out, for one step. */
const PATIENCE_MS = 15 * 60_000;

export interface Tries {
  /** The failures of this step so far, the latest included. */
  failures: readonly Failure[];
  waitedMs: number;
  /** Whether this model has answered before. If it never has, a dead address is a mistake and not an outage. */
  hasAnswered: boolean;
}

/** How long to wait before the next try, or undefined to give up. */
export function retryDelay(failure: Failure, { failures, waitedMs, hasAnswered }: Tries): number | undefined {
  const allowed: Record<FailureKind, number> = {
    transient: Infinity,
    unreachable: hasAnswered ? Infinity : 2,
    // Each of these tries may be billed.
    broken_reply: 4,
    quota: 0,
    auth: 0,
    // Each of these follows a compaction.
    overflow: 5,
    rejected: 0,
  };
  if (failures.filter(({ kind }) => kind === failure.kind).length > allowed[failure.kind]) return undefined;
  if (failure.kind === 'overflow') return 0;
  // Jitter keeps many agents from all coming back at the same moment.
  const backoff = Math.min(LONGEST_DELAY_MS, FIRST_DELAY_MS * 2 ** (failures.length - 1)) * (1 - Math.random() / 4);
  // A server that always says "at once" must not be hammered.
  const delay = Math.round(failure.retryAfterMs === undefined ? backoff : Math.max(failure.retryAfterMs, backoff / 4));
  return waitedMs + delay <= PATIENCE_MS ? delay : undefined;
}

const OUTAGES: FailureKind[] = ['transient', 'unreachable', 'broken_reply', 'quota'];
/** Fewer may be a hiccup, which is not worth the loss of the cache. */
const FAILURES_IN_AN_OUTAGE = 3;

/** Whether another model would be quicker than waiting for this one. A bad key or request is for the user to see. */
export function isOutage(failures: readonly Failure[], retryInMs: number | undefined): boolean {
  if (!OUTAGES.some((kind) => kind === failures.at(-1)?.kind)) return false;
  // An overflow or a concession shows that the provider is there.
  const faults = failures.filter(({ kind, concession }) => OUTAGES.includes(kind) && !concession);
  return faults.length >= FAILURES_IN_AN_OUTAGE || (retryInMs ?? Infinity) > LONGEST_DELAY_MS;
}

const REASONS: Record<FailureKind, string> = {
  transient: 'provider_unavailable',
  unreachable: 'provider_unreachable',
  broken_reply: 'broken_reply',
  quota: 'quota_exhausted',
  auth: 'not_authorized',
  overflow: 'context_overflow',
  rejected: 'request_rejected',
};

export function givingUp({ kind, message, retryAfterMs }: Failure, tries: number, who: string | undefined): Ending {
  const notes = [
    message,
    kind === 'overflow' && 'Compacting did not help, so the real window may be smaller than Pawl takes it for.',
    kind === 'transient' && retryAfterMs && `The provider asks for a wait of ${formatDuration(retryAfterMs)}.`,
    tries > 1 && `Gave up after ${tries} tries.`,
    who,
  ];
  return { outcome: 'error', reason: REASONS[kind], message: notes.filter(Boolean).join('\n') };
}
