// What one attempt came to, and whose fault a failure was.
import type { RunResult } from '../../agent/events/event-schema.ts';
import { type Ending, isSuccess } from '../../core/outcome.ts';
import type { Checked } from './workspace.ts';

/** How the agent's run ended. */
export interface Ran extends Ending {
  runId: string | null;
  steps: number;
  tokens: number;
  costUsd: number | null;
  /** Nothing is graded: the run hung, crashed or never began, or its files are lost. */
  isBroken?: boolean;
  /** To the run's page, from the report. */
  link?: string;
}

/** `cannotRun`: a program that the hidden check needs is missing, and no solution shows that to be the agent's fault. */
export type Graded = Checked & { cannotRun: boolean };

export type Blame = 'model' | 'limit' | 'provider' | 'harness' | 'task';

export interface Verdict {
  /** Null where another program grades. */
  solved: boolean | null;
  /** Of a failure: a run's reason, or one of the evaluation's own. */
  cause: string | null;
  blame: Blame | null;
  /** The model said that it was done, and it was not. `caught`: Pawl's checks said so too. */
  false_done: 'caught' | 'missed' | null;
  detail: string;
}

const AFTER_A_CLAIM = ['checks_failed', 'tests_changed'];
const OF_PROVIDER = /^(provider_|broken_reply|quota_exhausted|not_authorized|request_rejected)/;

export const ranOf = ({ run_id, outcome, reason, message, steps, usage, cost_usd }: RunResult): Ran => ({
  runId: run_id,
  outcome,
  reason,
  message,
  steps,
  tokens: usage.input_tokens + usage.output_tokens,
  costUsd: cost_usd,
});

export const brokenRun = (reason: string, message: string): Ran => ({
  runId: null,
  outcome: 'error',
  reason,
  message,
  steps: 0,
  tokens: 0,
  costUsd: 0,
  isBroken: true,
});

/** Only the hidden check says "solved", however the run ended. */
export function verdictOf(ran: Ran, hidden: Graded | undefined): Verdict {
  const clean = { cause: null, blame: null, false_done: null, detail: '' };
  // Every task's checks fail at the start, so that is no cause of its own here.
  const reason = ran.reason === 'already_failing' ? 'checks_failed' : ran.reason;
  const own = { solved: false, cause: reason, blame: blameFor(ran), false_done: null, detail: ran.message };
  if (!hidden) return ran.outcome === 'error' ? own : { ...clean, solved: null };
  if (hidden.exitCode === 0) return { ...clean, solved: true };
  if (hidden.cannotRun) return { ...own, cause: 'hidden_check_cannot_run', blame: 'task', detail: hidden.output };
  if (!isSuccess(ran)) return { ...own, false_done: AFTER_A_CLAIM.includes(reason) ? 'caught' : null };
  const cause = hidden.exitCode === null ? 'hidden_check_hung' : 'hidden_check_failed';
  return { solved: false, cause, blame: 'model', false_done: 'missed', detail: hidden.output };
}

function blameFor({ outcome, reason }: Ending): Blame {
  if (outcome === 'over_budget') return 'limit';
  if (reason === 'cannot_prepare') return 'task';
  if (outcome !== 'error') return 'model';
  return OF_PROVIDER.test(reason) ? 'provider' : 'harness';
}

/** These say nothing of the model, and may be mended by the next start: an outage, a missing program, a bad setting. */
export const isWorthRetrying = ({ blame, cause }: Verdict) =>
  blame === 'provider' || blame === 'task' || cause === 'cannot_start';
