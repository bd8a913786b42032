import type { Ending } from '../../core/outcome.ts';

/** The other reasons for waiting take a yes or a no. */
const WANT_WORDS = ['question', 'stopped_by_hook'];

/** Through the API, only a run that waits can go on. */
export function withNextStep(runId: string, { outcome, reason, message }: Ending): Ending {
  const route = WANT_WORDS.includes(reason) ? 'answer' : 'approve';
  const next = outcome === 'needs_user' ? `\nReply with: POST /v1/runs/${runId}/${route}` : '';
  return { outcome, reason, message: message + next };
}
