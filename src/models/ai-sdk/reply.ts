import type { JsonObject } from '../../core/json.ts';
import type { ToolCall } from '../../core/messages.ts';
import type { Delta } from '../../core/model.ts';
import type { Usage } from '../../core/usage.ts';
import type { Draft, Ending, Verdict } from '../draft.ts';
import { argumentsIn, countIn, objectIn, stringIn } from '../fields.ts';
import { transcribe } from '../transcript.ts';

/** The SDK's unified reasons, and those of the providers' own that it files under something misleading. */
const VERDICTS = new Map<string, Verdict>([
  ['stop', 'finished'],
  ['tool-calls', 'finished'],
  ['length', 'cut_off'],
  ['content-filter', 'refused'],
  ['error', 'broken_reply'],
  ['interrupted', 'broken_reply'],
  ['unknown', 'broken_reply'],
  ['pause_turn', 'paused'],
  ['model_context_window_exceeded', 'overflow'],
  ['schema_enforcement_failed', 'broken_reply'],
]);

export function createReader(onDelta: (delta: Delta) => void) {
  const said = transcribe(onDelta);
  /** In the shape of prompt parts, ready to go back. */
  const parts: JsonObject[] = [];
  const open = new Map<string, JsonObject>();
  const calls: ToolCall[] = [];
  let length = 0;
  let last: JsonObject | undefined;

  function readBlock(type: Delta['type'], event: JsonObject): void {
    const key = `${type} ${event.id}`;
    let part = open.get(key);
    if (!part) {
      part = { type, text: '' };
      parts.push(part);
      open.set(key, part);
    }
    part.text = stringIn(part.text) + stringIn(event.delta);
    said.add(type, stringIn(event.delta));
    keepMetadata(part, event);
    // Providers reuse an id once its block has ended.
    if (event.type === `${type}-end`) open.delete(key);
  }

  return {
    read(event: JsonObject): void {
      const type = stringIn(event.type);
      length += stringIn(event.delta).length;
      if (type.startsWith('text-')) readBlock('text', event);
      else if (/^reasoning-(start|delta|end)$/.test(type)) readBlock('reasoning', event);
      else if (type === 'finish') last = event;
      else if (type === 'tool-call' && !event.providerExecuted) {
        calls.push({
          id: stringIn(event.toolCallId),
          name: stringIn(event.toolName),
          arguments: argumentsIn(event.input),
        });
        parts.push(keepMetadata({ type }, event));
      }
    },
    hasEnded: () => last !== undefined,
    length: () => length,
    finish(): Draft {
      const isPlain = parts.every((part) => part.type !== 'reasoning' && !part.providerOptions);
      return {
        text: said.text,
        reasoning: said.reasoning,
        calls,
        native: isPlain ? undefined : { parts },
        usage: toUsage(objectIn(last?.usage)),
        ending: last && toEnding(last),
      };
    },
  };
}

/** What comes as `providerMetadata`, signatures included, goes back as `providerOptions`. */
function keepMetadata(part: JsonObject, event: JsonObject): JsonObject {
  for (const [provider, fields] of Object.entries(objectIn(event.providerMetadata))) {
    const options = objectIn(part.providerOptions);
    part.providerOptions = { ...options, [provider]: { ...objectIn(options[provider]), ...objectIn(fields) } };
  }
  return part;
}

function toEnding({ finishReason }: JsonObject): Ending {
  const unified = stringIn(objectIn(finishReason).unified ?? finishReason);
  const raw = stringIn(objectIn(finishReason).raw);
  // `other` with no word from the provider is a stream that just stopped.
  const verdict = VERDICTS.get(raw) ?? VERDICTS.get(unified) ?? (raw ? 'rejected' : 'broken_reply');
  return { type: 'stop', verdict, reason: raw || unified };
}

/** v2 has flat counts; later versions group them. */
function toUsage(counts: JsonObject): Usage {
  const input = objectIn(counts.inputTokens);
  const output = objectIn(counts.outputTokens);
  const usage = {
    input: countIn(input.total ?? counts.inputTokens),
    output: countIn(output.total ?? counts.outputTokens),
    cacheRead: countIn(input.cacheRead ?? counts.cachedInputTokens),
    cacheWrite: countIn(input.cacheWrite),
    reasoning: countIn(output.reasoning ?? counts.reasoningTokens),
  };
  // Some v2 providers leave the cached tokens out of the input.
  if (usage.cacheRead > usage.input) usage.input += usage.cacheRead;
  return usage;
}
