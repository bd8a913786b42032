// Words for workers and for a workflow's steps.
import type { RunResult } from '../../agent/events/event-schema.ts';
import { count, formatCost, formatDuration, listed } from '../../core/format.ts';
import { isSuccess, type Outcome } from '../../core/outcome.ts';
import type { Doing } from '../../core/tree.ts';
import { grouped } from './spend.ts';
import { describeCall } from './steps.ts';
import type { Member, News, Subtask, Team } from './team.ts';

type Use = Pick<RunResult['workers'][number], 'steps' | 'usage' | 'cost_usd'>;

/** The cost, or the tokens where the price is unknown. */
export function describeUse({ steps, usage, cost_usd: cost }: Use): string[] {
  const spent = cost === null ? `${grouped(usage.input_tokens + usage.output_tokens)} tokens` : formatCost(cost);
  return steps || cost ? [count(steps, 'step'), spent] : [];
}

/** Most workers have no check of their own, so that is not held against them: the run's checks judge their work. */
export function describeOutcome(outcome: Outcome | null): string {
  const words: Partial<Record<Outcome, string>> = { unverified: 'done', cancelled: 'stopped', needs_user: 'waiting' };
  return outcome === null ? 'unfinished' : (words[outcome] ?? outcome.replace('_', ' '));
}

export function describeDoing(doing: Doing): string {
  switch (doing.type) {
    case 'thinking':
      return 'thinking';
    case 'call':
      return describeCall(doing.call);
    case 'check':
      return `check ${doing.command}`;
    case 'retry':
      return `retrying in ${formatDuration(doing.inMs)}: ${doing.message}`;
    case 'asking':
      return 'waiting for your answer';
  }
}

/** What belongs in a log, and not just on a line that is redrawn. */
export const isDeed = ({ type }: Doing) => type !== 'thinking' && type !== 'asking';

/** A strategy's steps are its own book-keeping. */
export const isWorthTelling = ({ isStep }: Member, { isStrategy }: Team) => !(isStep && isStrategy);

export const describeSubtask = ({ id, task, after }: Subtask) =>
  `${id}${after.length ? ` (after ${after.join(', ')})` : ''}: ${task}`;

export interface End {
  verdict: 'good' | 'bad' | 'neutral';
  /** How it ended, in a word or two. */
  word: string;
  use: string[];
  /** What went wrong, and what became of its changes. */
  remarks: string[];
  /** Its last words. */
  report: string;
}

export function endOf({ member, failure }: Extract<News, { type: 'ended' }>): End {
  const { worker, toldError } = member;
  const cause = failure === toldError ? undefined : failure;
  const verdict = failure === undefined ? 'good' : 'bad';
  const end: End = { verdict, word: verdict === 'good' ? 'done' : 'failed', use: [], remarks: [], report: '' };
  if (worker?.type !== 'worker_finished') return { ...end, remarks: cause ? [cause] : [] };

  const { outcome, reason, changed_files: files, left_in: leftIn, is_paused: isPaused } = worker;
  const use = describeUse(worker);
  const word = reason === 'question' ? 'has a question' : describeOutcome(outcome);
  if (isPaused) return { ...end, verdict: 'neutral', word, use };
  const fate = leftIn ? `Not merged, and kept in ${leftIn}` : 'Changed';
  // The worker may have ended well, and its answer been of no use.
  const isOverruled = verdict === 'bad' && outcome !== null && isSuccess({ outcome });
  return {
    verdict: reason === 'question' ? 'neutral' : verdict,
    word: isOverruled ? end.word : word,
    use,
    remarks: [...(cause ? [cause] : []), ...(files.length ? [`${fate}: ${listed(files, 10)}`] : [])],
    report: cause?.includes(worker.answer.trim()) ? '' : worker.answer.trim(),
  };
}
