import type { Json } from '../core/json.ts';
import type { AssistantMessage, Message, ToolCall } from '../core/messages.ts';
import type { Failure, FailureKind, Reply, StopReason } from '../core/model.ts';
import type { Usage } from '../core/usage.ts';
import { withUniqueIds } from './call-ids.ts';
import { classify, failure, quote, type Source } from './failures.ts';
import { isBlank } from './fields.ts';
import type { NativeData } from './native.ts';

/** What a stop reason calls for. */
export type Verdict = StopReason | Extract<FailureKind, 'broken_reply' | 'overflow' | 'transient' | 'rejected'>;

export type Ending =
  | { type: 'stop'; verdict: Verdict; reason: string; detail?: string }
  /** An error inside a 200. */
  | { type: 'error'; body: Json };

/** A reply as its protocol read it. Ids may be missing or repeated. */
export interface Draft {
  text: string;
  reasoning: string;
  calls: ToolCall[];
  native?: NativeData;
  usage?: Usage;
  /** Absent if the stream just stopped. */
  ending?: Ending;
}

/** A reason that is not listed is reported, not guessed at. */
export function stopFor(verdicts: Record<string, Verdict>, reason: string, detail?: string): Ending {
  const verdict = Object.hasOwn(verdicts, reason) ? verdicts[reason] : undefined;
  return { type: 'stop', verdict: verdict ?? 'rejected', reason, detail };
}

export interface Exchange {
  source: Source;
  protocol: string;
  history: readonly Message[];
  boundTo?: string;
}

export function conclude(draft: Draft, exchange: Exchange): Reply | Failure {
  const outcome = judge(draft, exchange);
  const { usage } = draft;
  // A server that does not count may send zeros. Taken as true, they would switch off the budgets.
  return usage && usage.input + usage.output > 0 ? { ...outcome, usage } : outcome;
}

function judge(draft: Draft, exchange: Exchange): Reply | Failure {
  const { ending } = draft;
  const { source } = exchange;
  if (!ending) return failure('broken_reply', `The reply from ${source.id} broke off before its end.`);
  if (ending.type === 'error') return classify({ body: ending.body }, source);

  const why = quote(ending.detail ? `${ending.reason}: ${ending.detail}` : ending.reason, source);
  switch (ending.verdict) {
    case 'overflow':
      return failure('overflow', `The conversation filled the context window of ${source.id} (${why}).`);
    case 'broken_reply':
      return failure('broken_reply', `${source.id} gave a reply that cannot be used (${why}).`);
    case 'transient':
    case 'rejected':
      return failure(ending.verdict, `${source.id} stopped without an answer (${why}).`);
    case 'refused': {
      const text = draft.text || `The provider declined to answer (${why}).`;
      return {
        type: 'reply',
        stop: 'refused',
        message: { role: 'assistant', text, reasoning: draft.reasoning, calls: [] },
      };
    }
    default:
      return { type: 'reply', stop: ending.verdict, message: toMessage(draft, ending.verdict, exchange) };
  }
}

function toMessage({ text, reasoning, calls, native }: Draft, stop: StopReason, exchange: Exchange): AssistantMessage {
  // No argument text means no arguments, unless the reply was cut off before they began.
  const whole = calls.map((call) =>
    stop !== 'cut_off' && isBlank(call.arguments) ? { ...call, arguments: '{}' } : call,
  );
  const message: AssistantMessage = {
    role: 'assistant',
    text,
    reasoning,
    calls: withUniqueIds(whole, exchange.history),
  };
  if (!native) return message;
  const { protocol, source, boundTo } = exchange;
  return { ...message, native: { protocol, model: source.id, data: boundTo ? { ...native, boundTo } : native } };
}
