import { isObject, type JsonObject, parseJson } from '../../core/json.ts';
import type { Delta } from '../../core/model.ts';
import type { Usage } from '../../core/usage.ts';
import { type Ending, stopFor, type Verdict } from '../draft.ts';
import { countIn, objectIn, objectsIn, stringIn } from '../fields.ts';
import type { ReplyReader } from '../protocol.ts';
import { transcribe } from '../transcript.ts';
import { addFragment, type PartialCall } from './call-fragments.ts';
import { splitThinkTags } from './think-tags.ts';

const VERDICTS: Record<string, Verdict> = {
  stop: 'finished',
  eos: 'finished',
  tool_calls: 'finished',
  function_call: 'finished',
  length: 'cut_off',
  content_filter: 'refused',
  refusal: 'refused',
  error: 'broken_reply',
  abort: 'broken_reply',
  insufficient_system_resource: 'transient',
};

export function createReader(onDelta: (delta: Delta) => void): ReplyReader {
  const said = transcribe(onDelta);
  const content = splitThinkTags(({ type, text }) => said.add(type, text));
  const calls: PartialCall[] = [];
  const details: JsonObject[] = [];
  /** Reasoning goes back in the field that it came in. */
  let reasoningField: string | undefined;
  let isRefusal = false;
  let reason = '';
  let error: Ending | undefined;
  let usage: Usage | undefined;

  function readDelta(delta: JsonObject): void {
    const field = ['reasoning_content', 'reasoning'].find((name) => stringIn(delta[name]));
    const newDetails = objectsIn(delta.reasoning_details);
    reasoningField ??= field;
    // Several fields may carry the same reasoning.
    said.add('reasoning', field ? stringIn(delta[field]) : joinText(newDetails));
    for (const detail of newDetails) addDetail(details, detail);

    content.feed(stringIn(delta.content));
    for (const part of objectsIn(delta.content)) {
      said.add('reasoning', joinText(objectsIn(part.thinking)));
      content.feed(stringIn(part.text));
    }
    isRefusal ||= stringIn(delta.refusal) !== '';
    said.add('text', stringIn(delta.refusal));

    for (const fragment of objectsIn(delta.tool_calls)) addFragment(calls, fragment);
    if (delta.function_call) addFragment(calls, { index: 0, function: delta.function_call });
  }

  function ending(sawDone: boolean): Ending | undefined {
    const last = calls.at(-1)?.arguments.trimStart();
    // With no reason given, a call that has no arguments yet may have only just opened.
    if (!reason && !(sawDone && (last ?? said.text))) return undefined;
    if (isRefusal) return stopFor(VERDICTS, 'refusal');
    // Some servers say `stop`, or nothing, when they ran out of tokens in the middle of a call.
    const isCut = (reason || 'stop') === 'stop' && last?.startsWith('{') && parseJson(last) === undefined;
    return stopFor(VERDICTS, isCut ? 'length' : reason || 'stop');
  }

  function echo(): JsonObject | undefined {
    if (details.length > 0) return { reasoning_details: details };
    return reasoningField ? { [reasoningField]: said.reasoning } : undefined;
  }

  return {
    read(chunk) {
      const choice = objectsIn(chunk.choices)[0] ?? {};
      readDelta(objectIn(choice.delta ?? choice.message));
      reason = stringIn(choice.finish_reason) || reason;
      const counts = chunk.usage ?? choice.usage;
      if (isObject(counts) || chunk.timings) usage = toUsage(objectIn(counts), objectIn(chunk.timings), usage);
      const complaint = chunk.error ?? choice.error ?? (chunk.object === 'error' ? chunk : undefined);
      if (complaint) error ??= { type: 'error', body: { error: complaint } };
    },
    hasEnded: () => reason !== '' || error !== undefined,
    finish(sawDone) {
      content.end();
      const fields = echo();
      return {
        text: said.text,
        reasoning: said.reasoning,
        calls: calls.map(({ index: _index, ...call }) => call),
        native: fields && { parts: [fields] },
        usage,
        ending: error ?? ending(sawDone),
      };
    },
  };
}

const joinText = (parts: JsonObject[]) => parts.map((part) => stringIn(part.text ?? part.summary)).join('');

/** OpenRouter streams a block's text in pieces and its signature last; it must go back as one block. */
function addDetail(details: JsonObject[], piece: JsonObject): void {
  const last = details.at(-1);
  const key = piece.type === 'reasoning.summary' ? 'summary' : 'text';
  const continues = last && last.type === piece.type && last.index === piece.index && !last.signature;
  if (!continues || (piece.type !== 'reasoning.text' && piece.type !== 'reasoning.summary')) {
    details.push({ ...piece });
    return;
  }
  const joined = stringIn(last[key]) + stringIn(piece[key]);
  for (const [name, value] of Object.entries(piece)) last[name] ||= value;
  last[key] = joined;
}

/** llama-server reports `timings`, with or without `usage`. */
function toUsage(counts: JsonObject, timings: JsonObject, earlier: Usage | undefined): Usage {
  const prompt = objectIn(counts.prompt_tokens_details);
  const input = countIn(counts.prompt_tokens) || countIn(timings.prompt_n) + countIn(timings.cache_n);
  const completion = countIn(counts.completion_tokens) || countIn(timings.predicted_n);
  const reasoning = countIn(objectIn(counts.completion_tokens_details).reasoning_tokens);
  // xAI counts reasoning outside the completion, which only the total gives away.
  const isOutside = counts.total_tokens === input + completion + reasoning;
  return {
    input,
    output: isOutside ? completion + reasoning : completion,
    cacheRead: countIn(prompt.cached_tokens ?? counts.prompt_cache_hit_tokens ?? timings.cache_n ?? earlier?.cacheRead),
    cacheWrite: countIn(prompt.cache_write_tokens),
    reasoning,
  };
}
