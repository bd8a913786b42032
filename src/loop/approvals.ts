// Putting a question to a person, and recording what came of it.
import type { EventOf } from '../core/events.ts';
import { clip } from '../core/format.ts';
import type { Answer, Question } from '../core/guard.ts';
import type { ToolCall } from '../core/messages.ts';
import type { Ending } from '../core/outcome.ts';
import type { Grant } from '../core/rules.ts';

/** Undefined where nobody is there. */
export type Approver = (
  question: Question,
  signal: AbortSignal,
  call?: ToolCall,
) => Answer | undefined | Promise<Answer | undefined>;

/** A year, which keeps the date valid. */
const MOST_MINUTES = 525_600;

/** Whatever is not clearly a yes is a no. */
export function approvalOf(question: Question, given: Answer | undefined): EventOf<'approval'> {
  if (given === undefined) return { type: 'approval', question, answer: 'unanswered' };
  if (given === true) return { type: 'approval', question, answer: 'allowed' };
  const term = given ? termOf(given) : undefined;
  if (!term) return { type: 'approval', question, answer: 'denied' };
  return { type: 'approval', question, answer: 'allowed', grants: question.rules.map((rule) => ({ rule, ...term })) };
}

function termOf({ for: span, minutes }: { for?: string; minutes?: number }): Omit<Grant, 'rule'> | undefined {
  if (span === 'run' || span === 'project') return {};
  if (!(typeof minutes === 'number' && minutes > 0)) return undefined;
  return { until: new Date(Date.now() + Math.min(minutes, MOST_MINUTES) * 60_000).toISOString() };
}

export function nobodyToAsk({ action, detail, why, rules }: Question): Ending {
  const longer = rules.length ? `\nA yes for more than once grants ${clip(rules.join(', '), 500)}` : '';
  const needed = `Approval is needed, and there is nobody to ask. ${action}: ${clip(detail, 2000)}`;
  return {
    outcome: 'needs_user',
    reason: 'approval_needed',
    message: `${needed}\n${why}.${longer}`,
  };
}
