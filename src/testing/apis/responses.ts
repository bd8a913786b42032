import type { JsonObject } from '../../core/json.ts';
import type { Answer } from '../script.ts';
import {
  type Api,
  type Asked,
  bearerKey,
  cannotSay,
  check,
  checkAbsent,
  checkArgumentText,
  checkName,
  digest,
  flatText,
  gpt6Reasons,
  halves,
  list,
  namedEvent,
  object,
  openAiError,
  pairing,
  string,
} from './api.ts';

const ID_PREFIXES: Record<string, string> = { reasoning: 'rs_', message: 'msg_', function_call: 'fc_' };

export const responses: Api = {
  name: 'responses',
  path: /^\/v1\/responses(\?|$)/,
  callIdPrefix: 'call_',
  keyIn: bearerKey,
  needsKey: () => true,
  validate({ body }) {
    const model = string(body.model);
    check(model, 'model is required.');
    check(string(body.input) || list(body.input).length > 0, 'input is required.');
    if (gpt6Reasons(model, object(body.reasoning).effort)) checkAbsent(body, ['temperature', 'top_p', 'top_logprobs']);
    if (model.startsWith('gpt-6')) checkAbsent(body, ['prompt_cache_retention']);
    if (model.startsWith('gpt-4')) checkAbsent(body, ['reasoning']);
    for (const [t, tool] of list(body.tools).entries())
      if (tool.type === 'function') checkName(tool.name, `tools[${t}]`);
    checkCalls(list(body.input));
    checkItemIds(list(body.input), body.store !== false);
  },
  toolResults: (body) =>
    list(body.input)
      .filter((item) => item.type === 'function_call_output')
      .map((item) => ({ id: string(item.call_id), text: flatText(item.output) })),
  streams: ({ body }) => body.stream === true,
  stream,
  whole,
  error: openAiError,
  overflow: () => openAiError(400, 'Your input exceeds the context window of this model.', 'context_length_exceeded'),
};

function checkCalls(items: JsonObject[]): void {
  const calls = pairing();
  for (const [i, item] of items.entries()) {
    const where = `input[${i}]`;
    if (item.type === 'function_call_output') calls.result(string(item.call_id), where);
    if (item.type !== 'function_call') continue;
    check(string(item.call_id).length <= 64, `${where}: call_id may have at most 64 characters.`);
    checkName(item.name, where);
    checkArgumentText(item.arguments, where);
    calls.call(string(item.call_id), where);
  }
  calls.allAnswered('input');
}

/** The item after a reasoning item shares its id, but for the prefix, and ends in `_r`. That is how it is missed. */
function checkItemIds(items: JsonObject[], isStored: boolean): void {
  for (const [i, item] of items.entries()) {
    const id = string(item.id);
    const prefix = ID_PREFIXES[string(item.type)] ?? '';
    const stem = id.slice(prefix.length);
    const where = `input[${i}]`;
    if (!id) continue;
    check(id.length <= 64, `${where}: an item id may have at most 64 characters.`);
    check(id.startsWith(prefix), `${where}: expected an id that begins with ${prefix}.`);
    if (item.type === 'reasoning') {
      check(item.encrypted_content || isStored, `Item ${id} not found: items are not kept when store is false.`, 404);
      check(
        !item.encrypted_content || item.encrypted_content === seal(id),
        `${where}: the encrypted content is not valid.`,
      );
      check(
        string(items[i + 1]?.id).endsWith(`${stem}_r`),
        `${where}: reasoning came without the item that follows it.`,
      );
    } else if (id.endsWith('_r')) {
      check(items[i - 1]?.id === `rs_${stem.slice(0, -2)}`, `${where}: ${id} came without its reasoning item.`);
    }
  }
}

const seal = (id: string) => `sealed${digest(id)}`;

function outputOf({ text, reasoning, calls, stop }: Answer, { body }: Asked): JsonObject[] {
  const stem = digest(body);
  const content: JsonObject =
    stop === 'refused' ? { type: 'refusal', refusal: text } : { type: 'output_text', text, annotations: [] };
  const phase = calls.length > 0 ? 'commentary' : 'final_answer';
  const spoken = [
    ...(text ? [{ type: 'message', role: 'assistant', phase, content: [content] }] : []),
    ...calls.map(({ id, ...call }) => ({ type: 'function_call', call_id: id, ...call })),
  ].map((item, index) => ({
    id: `${ID_PREFIXES[item.type]}${stem}_${reasoning && index === 0 ? 'r' : index}`,
    status: 'completed',
    ...item,
  }));
  const id = `rs_${stem}`;
  const thought = {
    id,
    type: 'reasoning',
    summary: [{ type: 'summary_text', text: reasoning }],
    encrypted_content: seal(id),
  };
  return reasoning ? [thought, ...spoken] : spoken;
}

function whole(answer: Answer, asked: Asked) {
  const { stop, usage } = answer;
  if (stop === 'paused') cannotSay(stop, 'the Responses API');
  const reason = stop === 'cut_off' ? 'max_output_tokens' : stop && !answer.text ? 'content_filter' : undefined;
  return {
    id: 'resp_scripted',
    object: 'response',
    created_at: 0,
    model: asked.body.model,
    status: reason ? 'incomplete' : 'completed',
    error: null,
    incomplete_details: reason ? { reason } : null,
    output: outputOf(answer, asked),
    usage: {
      input_tokens: usage.input,
      input_tokens_details: { cached_tokens: usage.cacheRead, cache_write_tokens: usage.cacheWrite },
      output_tokens: usage.output,
      output_tokens_details: { reasoning_tokens: usage.reasoning },
      total_tokens: usage.input + usage.output,
    },
  };
}

function stream(answer: Answer, asked: Asked): string[] {
  const response = whole(answer, asked);
  const opening = { ...response, status: 'in_progress', incomplete_details: null, output: [], usage: null };
  return [
    { type: 'response.created', response: opening },
    ...response.output.flatMap((item, index) => {
      const { start, events } = inPieces(item);
      return [
        { type: 'response.output_item.added', item: start },
        ...events.map((event) => ({ ...event, item_id: item.id })),
        { type: 'response.output_item.done', item },
      ].map((event) => ({ ...event, output_index: index }));
    }),
    { type: `response.${response.status}`, response },
  ].map((event, index) => namedEvent({ ...event, sequence_number: index }));
}

function inPieces(item: JsonObject): { start: object; events: { type: string }[] } {
  const deltas = (kind: string, text: unknown, place = {}) =>
    halves(string(text)).map((delta) => ({ type: `response.${kind}.delta`, ...place, delta }));
  if (item.type === 'function_call') {
    const start = { ...item, status: 'in_progress', arguments: '' };
    return { start, events: deltas('function_call_arguments', item.arguments) };
  }
  if (item.type === 'reasoning') {
    const place = { summary_index: 0 };
    const added = { type: 'response.reasoning_summary_part.added', ...place, part: { type: 'summary_text', text: '' } };
    return {
      // As on the real API, the encrypted content is complete only when the item is done.
      start: { ...item, summary: [], encrypted_content: 'sealed' },
      events: [added, ...deltas('reasoning_summary_text', flatText(item.summary), place)],
    };
  }
  const part = list(item.content)[0] ?? {};
  const key = part.type === 'refusal' ? 'refusal' : 'text';
  const place = { content_index: 0 };
  const added = { type: 'response.content_part.added', ...place, part: { ...part, [key]: '' } };
  return {
    start: { ...item, status: 'in_progress', content: [] },
    events: [added, ...deltas(string(part.type), part[key], place)],
  };
}
