import type { JsonObject } from '../../core/json.ts';
import type { Delta } from '../../core/model.ts';
import type { Usage } from '../../core/usage.ts';
import { type Ending, stopFor, type Verdict } from '../draft.ts';
import { argumentsIn, countIn, objectIn, objectsIn, stringIn } from '../fields.ts';
import type { ReplyReader } from '../protocol.ts';
import { transcribe } from '../transcript.ts';

const VERDICTS: Record<string, Verdict> = {
  STOP: 'finished',
  MAX_TOKENS: 'cut_off',
  CONTINUATION: 'paused',
  MALFORMED_FUNCTION_CALL: 'broken_reply',
  MALFORMED_RESPONSE: 'broken_reply',
  UNEXPECTED_TOOL_CALL: 'broken_reply',
  SAFETY: 'refused',
  RECITATION: 'refused',
  BLOCKLIST: 'refused',
  PROHIBITED_CONTENT: 'refused',
  SPII: 'refused',
  LANGUAGE: 'refused',
  ESCALATION: 'refused',
  MODEL_ARMOR: 'refused',
  PUP_LIMITED_DISABLED: 'refused',
};

export function createReader(onDelta: (delta: Delta) => void): ReplyReader {
  const said = transcribe(onDelta);
  const parts: JsonObject[] = [];
  let token = '';
  let usage: Usage | undefined;
  let ending: Ending | undefined;

  /** Streamed text is joined up again, but a signature belongs to exactly the part that it came on. */
  function addPart(part: JsonObject): void {
    said.add(part.thought ? 'reasoning' : 'text', stringIn(part.text));
    const last = parts.at(-1);
    if (!isBareText(part)) parts.push(part);
    else if (last && isBareText(last) && last.thought === part.thought) last.text = `${last.text}${part.text}`;
    else if (part.text) parts.push({ ...part });
  }

  return {
    read(chunk) {
      const candidate = objectsIn(chunk.candidates)[0] ?? {};
      for (const part of objectsIn(objectIn(candidate.content).parts)) addPart(part);
      token = stringIn(candidate.continuationToken) || token;
      if (objectIn(chunk.usageMetadata).promptTokenCount !== undefined) usage = toUsage(objectIn(chunk.usageMetadata));

      const blocked = stringIn(objectIn(chunk.promptFeedback).blockReason);
      const reason = stringIn(candidate.finishReason);
      if (chunk.error) ending = { type: 'error', body: chunk };
      else if (blocked) ending ??= { type: 'stop', verdict: 'refused', reason: blocked };
      else if (reason) ending ??= stopFor(VERDICTS, reason, stringIn(candidate.finishMessage));
    },
    hasEnded: () => ending !== undefined,
    finish() {
      const calls = parts
        .filter((part) => part.functionCall)
        .map((part) => objectIn(part.functionCall))
        .map((call) => ({ id: stringIn(call.id), name: stringIn(call.name), arguments: argumentsIn(call.args) }));
      const draft = { text: said.text, reasoning: said.reasoning, calls, usage, ending };
      const isPaused = ending?.type === 'stop' && ending.verdict === 'paused';
      if (isPaused && token && calls.length === 0) return { ...draft, native: { parts, resume: token } };
      // Calls arrive whole, and the conversation can go on only with their results.
      if (isPaused && calls.length > 0) draft.ending = stopFor(VERDICTS, 'STOP');
      return { ...draft, native: parts.every(isBareText) ? undefined : { parts } };
    },
  };
}

function isBareText(part: JsonObject): boolean {
  return typeof part.text === 'string' && Object.keys(part).every((key) => key === 'text' || key === 'thought');
}

function toUsage(counts: JsonObject): Usage {
  const reasoning = countIn(counts.thoughtsTokenCount);
  return {
    input: countIn(counts.promptTokenCount),
    output: countIn(counts.candidatesTokenCount) + reasoning,
    cacheRead: countIn(counts.cachedContentTokenCount),
    cacheWrite: 0,
    reasoning,
  };
}
