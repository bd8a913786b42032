import type { JsonObject } from '../core/json.ts';
import type { AssistantMessage } from '../core/messages.ts';
import { objectIn, objectsIn, stringIn } from './fields.ts';

/** What the protocols here keep in `AssistantMessage.native.data`. */
export type NativeData = {
  /** The provider's blocks, items or parts, as they came. */
  parts: JsonObject[];
  /** Set on a paused reply, which the provider continues without a new message. Gemini's is a token to send back. */
  resume?: string;
  /** A fingerprint of the conversation that the reply was signed for. */
  boundTo?: string;
};

export type Native = Pick<NonNullable<AssistantMessage['native']>, 'protocol' | 'model'> &
  NativeData & {
    /** Whether the text is commentary or the answer. OpenAI wants it back even where the reasoning is not. */
    phase?: string;
  };

export function nativeOf({ native }: AssistantMessage): Native | undefined {
  if (!native) return undefined;
  const data = objectIn(native.data);
  const { protocol, model } = native;
  const parts = objectsIn(data.parts);
  const phase = stringIn(parts.findLast((part) => part.type === 'message')?.phase) || undefined;
  // A compaction has changed the conversation that the parts were signed for, and that a pause was to continue.
  if (data.isStale) return { protocol, model, parts: [], phase };
  return {
    protocol,
    model,
    parts,
    phase,
    resume: stringIn(data.resume) || undefined,
    boundTo: stringIn(data.boundTo) || undefined,
  };
}

/** Accepts only what this very model said: to another, a signature is noise or a reason to refuse. */
export const from = (protocol: string, model: string) => (native: Native) =>
  native.protocol === protocol && native.model === model;

/**
 * Native parts with their calls brought into line with the history's, whose ids and arguments are known to be fit to
 * send. Undefined if the two no longer have the same number of calls.
 */
export function withCalls<Call>(
  parts: readonly JsonObject[],
  isCall: (part: JsonObject) => boolean,
  calls: readonly Call[],
  update: (part: JsonObject, call: Call) => JsonObject,
): JsonObject[] | undefined {
  if (parts.filter(isCall).length !== calls.length) return undefined;
  let next = 0;
  return parts.map((part) => {
    const call = isCall(part) ? calls[next++] : undefined;
    return call ? update(part, call) : part;
  });
}
