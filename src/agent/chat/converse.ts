// From a message of the user's until the conversation is idle again.
import { usageError } from '../../core/errors.ts';
import { count, formatBytes, formatCost, formatDuration, MIB } from '../../core/format.ts';
import type { Said } from '../../core/messages.ts';
import { isVerdict } from '../../core/outcome.ts';
import type { RunResult } from '../events/event-schema.ts';
import { aboutBudget, aboutPlan } from './decisions.ts';
import { settleChecks, settleTrust } from './first-questions.ts';
import type { Sitting } from './sitting.ts';
import { type Cue, type Taken, takeTurn } from './take-turn.ts';
import { awaitsPlanApproval, isStored, withChange } from './thread.ts';

const MOST_MESSAGE_BYTES = 8 * MIB;

export function checkSaid({ text, images }: Said): Said {
  if (Buffer.byteLength(text) > MOST_MESSAGE_BYTES) {
    throw usageError(
      `A message may be at most ${formatBytes(MOST_MESSAGE_BYTES)}. Put the text in a file, and name that.`,
    );
  }
  if (text.trim()) return { text, images };
  // Providers refuse an empty text.
  if (images?.length) return { text: 'Look at this.', images };
  throw usageError('The message is empty. Say what Pawl should do.');
}

export async function converse(sitting: Sitting, said: Said | undefined, signal: AbortSignal) {
  const { thread } = sitting;
  if (!said && !isStored(thread)) throw usageError('There is nothing to go on with yet. Say what Pawl should do.');
  const handBack = ({ said }: Cue) => said && thread.waiting.unshift({ said, as: 'follow_up' });

  let cue: Cue | undefined = { said: said && checkSaid(said) };
  let last: RunResult | undefined;
  const isReady = (await settleTrust(sitting, signal)) && (isStored(thread) || (await settleChecks(sitting, signal)));
  while (cue && isReady) {
    const { result, hasBegun }: Taken = await takeTurn(sitting, cue, signal).catch((error) => {
      // The caller knows only of the first message.
      if (last && cue) handBack(cue);
      throw error;
    });
    if (!hasBegun) break;
    last = result;
    cue = signal.aborted ? undefined : await nextCue(sitting, result, signal);
  }
  if (cue && !cue.isSteering && !cue.isChoice) handBack(cue);
  return last;
}

async function nextCue(sitting: Sitting, result: RunResult, signal: AbortSignal): Promise<Cue | undefined> {
  const { thread } = sitting;
  const gaveUpForBudget = result.reason === 'gave_up' && thread.trail.isWrappingUp;
  if (result.outcome === 'over_budget' || gaveUpForBudget) return offerExtension(sitting, result, signal);
  if (awaitsPlanApproval(thread)) return (await import('./plan-approval.ts')).approveSubtasks(sitting, signal);
  if (result.reason === 'plan_proposed' && thread.waiting.length === 0) return offerPlan(sitting, signal);
  // What was typed ahead is no answer to a question, and no cure for an error.
  if (!isVerdict(result) && result.reason !== 'plan_proposed') return undefined;
  const [next] = thread.waiting.splice(
    Math.max(
      0,
      thread.waiting.findIndex(({ as }) => as === 'steering'),
    ),
    1,
  );
  return next && { said: next.said };
}

async function offerExtension(sitting: Sitting, { reason, message }: RunResult, signal: AbortSignal) {
  const { maxSteps, maxCostUsd, maxTokens, maxTimeMs } = sitting.status().limits;
  const budgets: Record<string, string> = {
    max_steps: count(maxSteps, 'step'),
    max_cost: formatCost(maxCostUsd),
    max_time: formatDuration(maxTimeMs),
    ...(maxTokens !== null && { token_budget: count(maxTokens, 'token') }),
  };
  const others = Object.values(budgets).filter((budget) => budget !== budgets[reason]);
  const cause = `${message}\nThe other budgets start afresh too: ${others.join(', ')}.`;
  const asking =
    reason in budgets ? aboutBudget(cause, budgets[reason] ?? '') : aboutBudget(message, others.join(', '));
  const answer = await sitting.ask(asking, signal);
  return answer?.value ? ({ said: { text: 'Go on.' }, isSteering: true } as const) : undefined;
}

async function offerPlan(sitting: Sitting, signal: AbortSignal): Promise<Cue | undefined> {
  const { thread } = sitting;
  const answer = await sitting.ask(aboutPlan(thread.setup.settings.approve === 'ask'), signal);
  if (!answer || answer.value === 'refuse') return answer?.text ? { said: { text: answer.text } } : undefined;
  if (answer.value === 'accept_and_ask') thread.options = withChange(thread, { mode: 'ask' });
  thread.isPlanning = false;
  return { acceptsPlan: true };
}
