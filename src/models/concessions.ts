// What some servers cannot take, and only their refusal reveals. Every other server is better off without the change.
import type { Failure } from '../core/model.ts';
import type { ProtocolName } from './providers.ts';

export type Concession = 'no_summaries' | 'alternating_roles';

const REFUSALS: { concession: Concession; protocol: ProtocolName; says: RegExp; explanation: string }[] = [
  {
    concession: 'no_summaries',
    protocol: 'responses',
    says: /must be verified to generate reasoning summaries/,
    explanation: 'OpenAI shows reasoning only to verified organizations. Asking again without it.',
  },
  {
    concession: 'alternating_roles',
    protocol: 'chat',
    says: /roles must alternate|Unexpected role 'user' after role 'tool'/i,
    explanation: "The model's chat template wants a reply between user messages. Asking again with stand-ins.",
  },
];

/** Where a concession would get past this refusal: the failure to report instead, which is retried at once. */
export function concessionFor(refusal: Failure, protocol: ProtocolName, made: readonly string[]) {
  const match = REFUSALS.find((entry) => entry.protocol === protocol && entry.says.test(refusal.message));
  if (!match || made.includes(match.concession)) return undefined;
  const { concession, explanation: message } = match;
  return { type: 'failure', kind: 'transient', message, retryAfterMs: 0, concession } as const;
}
