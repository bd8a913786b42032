// How a turn's end reads in the protocol.

import type { StopReason } from '@agentclientprotocol/sdk';
import type { RunResult } from '../../agent/events/event-schema.ts';
import { PawlError } from '../../core/errors.ts';
import { isSuccess } from '../../core/outcome.ts';
import { withNextInConversation } from '../common/next-step.ts';
import { markdownReceipt } from '../common/receipt.ts';
import { literal } from './markdown.ts';

/** The turn's last message. One that only talked, looked or planned needs no receipt. */
export function lastWordsOf(result: RunResult, hasChecked: boolean): string | undefined {
  const { reason, message, changed_files: files } = result;
  if (hasChecked || files.length) return markdownReceipt(withNextInConversation(result));
  if (reason === 'question') return literal(message);
  const isQuiet = isSuccess(result) || reason === 'plan_proposed';
  return isQuiet ? undefined : markdownReceipt(withNextInConversation(result));
}

/** The protocol's `refusal` is never used: it promises that the prompt is dropped from the conversation. */
export function stopReasonOf(result: RunResult | undefined): StopReason {
  if (!result || result.outcome === 'cancelled') return 'cancelled';
  if (result.outcome === 'error') throw new PawlError('environment', withNextInConversation(result).message);
  if (result.reason === 'max_steps') return 'max_turn_requests';
  return result.reason === 'token_budget' ? 'max_tokens' : 'end_turn';
}
