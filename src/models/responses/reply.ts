import type { JsonObject } from '../../core/json.ts';
import type { Delta } from '../../core/model.ts';
import type { Usage } from '../../core/usage.ts';
import { type Ending, stopFor, type Verdict } from '../draft.ts';
import { argumentsIn, countIn, objectIn, objectsIn, stringIn } from '../fields.ts';
import type { ReplyReader } from '../protocol.ts';
import { transcribe } from '../transcript.ts';

const VERDICTS: Record<string, Verdict> = {
  completed: 'finished',
  max_output_tokens: 'cut_off',
  max_messages: 'cut_off',
  reasoning_deadline_exceeded: 'cut_off',
  content_filter: 'refused',
  refusal: 'refused',
};

export function createReader(onDelta: (delta: Delta) => void): ReplyReader {
  const said = transcribe(onDelta);
  /** Deltas are only for showing. The reply is its finished items: in any other, even the encrypted content is partial. */
  const finished: JsonObject[] = [];
  let callsOpened = 0;
  let response: JsonObject | undefined;
  let error: Ending | undefined;

  function end(final: JsonObject): void {
    response = final;
    if (final.error) error ??= { type: 'error', body: { error: final.error } };
  }

  /** The last event lists the items again, and is all there is when a server does not stream them. */
  function items(): JsonObject[] {
    const listed = objectsIn(response?.output);
    if (listed.length > finished.length) return listed;
    return finished
      .toSorted((a, b) => countIn(a.output_index) - countIn(b.output_index))
      .map(({ item }) => objectIn(item));
  }

  return {
    read(event) {
      switch (event.type) {
        case 'response.output_item.added':
          if (objectIn(event.item).type === 'function_call') callsOpened++;
          return;
        case 'response.output_item.done':
          finished.push(event);
          return;
        case 'response.output_text.delta':
        case 'response.refusal.delta':
          return said.add('text', stringIn(event.delta));
        case 'response.reasoning_summary_part.added':
          return said.add('reasoning', said.reasoning && '\n\n');
        case 'response.reasoning_summary_text.delta':
        case 'response.reasoning_text.delta':
          return said.add('reasoning', stringIn(event.delta));
        case 'response.completed':
        case 'response.incomplete':
        case 'response.failed':
          return end({ status: event.type.slice('response.'.length), ...objectIn(event.response) });
        default:
          if (event.object === 'response') end(event);
          else if (event.type === 'error' || event.error) error ??= { type: 'error', body: event };
      }
    },
    hasEnded: () => response !== undefined || error !== undefined,
    finish() {
      const all = items();
      const ofType = (type: string) => all.filter((item) => item.type === type);
      const content = ofType('message').flatMap((item) => objectsIn(item.content));
      const thoughts = ofType('reasoning').flatMap((item) => [...objectsIn(item.summary), ...objectsIn(item.content)]);
      const text = content.map((part) => stringIn(part.text ?? part.refusal)).join('');
      const reasoning = thoughts.map((part) => stringIn(part.text)).join('\n\n');
      if (!said.reasoning) said.add('reasoning', reasoning);
      if (!said.text) said.add('text', text);

      const isRefusal = content.some((part) => part.type === 'refusal');
      const reason = stringIn(objectIn(response?.incomplete_details).reason ?? response?.status);
      const hasLostCall = reason === 'completed' && ofType('function_call').length < callsOpened;
      const isPlain = all.every((item) => item.type === 'function_call' || (item.type === 'message' && !item.phase));
      return {
        text: text || said.text,
        reasoning: reasoning || said.reasoning,
        calls: ofType('function_call').map((item) => ({
          id: stringIn(item.call_id),
          name: stringIn(item.name),
          arguments: argumentsIn(item.arguments),
        })),
        native: isPlain ? undefined : { parts: all },
        usage: response?.usage ? toUsage(objectIn(response.usage)) : undefined,
        ending: error ?? (response && !hasLostCall ? stopFor(VERDICTS, isRefusal ? 'refusal' : reason) : undefined),
      };
    },
  };
}

function toUsage(counts: JsonObject): Usage {
  const input = objectIn(counts.input_tokens_details);
  return {
    input: countIn(counts.input_tokens),
    output: countIn(counts.output_tokens),
    cacheRead: countIn(input.cached_tokens),
    cacheWrite: countIn(input.cache_write_tokens),
    reasoning: countIn(objectIn(counts.output_tokens_details).reasoning_tokens),
  };
}
