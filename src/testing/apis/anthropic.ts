import { isObject, type JsonObject, parseJson } from '../../core/json.ts';
import type { Answer } from '../script.ts';
import { blocksOf, signThinking, verifyThinking } from './anthropic-signatures.ts';
import {
  type Api,
  type Asked,
  bearerKey,
  check,
  checkAbsent,
  checkName,
  digest,
  flatText,
  halves,
  list,
  namedEvent,
  object,
  pairing,
  string,
} from './api.ts';

const ERROR_TYPES: Record<number, string> = {
  401: 'authentication_error',
  403: 'permission_error',
  404: 'not_found_error',
  413: 'request_too_large',
  429: 'rate_limit_error',
  529: 'overloaded_error',
};

function error(status: number, message: string) {
  const type = ERROR_TYPES[status] ?? (status >= 500 ? 'api_error' : 'invalid_request_error');
  return { type: 'error', error: { type, message } };
}

export const anthropic: Api = {
  name: 'anthropic',
  path: /^\/v1\/messages(\?|$)/,
  callIdPrefix: 'toolu_',
  keyIn: (asked) => string(asked.headers['x-api-key']) || bearerKey(asked),
  needsKey: () => true,
  validate({ headers, body }) {
    check(
      ['2023-06-01', '2026-10-21'].includes(string(headers['anthropic-version'])),
      'anthropic-version is required.',
    );
    checkOptions(body);
    checkTools(list(body.tools));
    checkMessages(list(body.messages));
    for (const block of list(body.system)) checkText(block, 'system');
    const marked = [body, ...list(body.tools), ...list(body.system), ...allBlocks(body)];
    check(marked.filter((block) => block.cache_control).length <= 4, 'At most 4 blocks may have cache_control.');
    verifyThinking(body);
  },
  toolResults: (body) =>
    allBlocks(body)
      .filter((block) => block.type === 'tool_result')
      .map((block) => ({ id: string(block.tool_use_id), text: flatText(block.content) })),
  streams: ({ body }) => body.stream === true,
  stream,
  whole,
  error,
  overflow: (tokens, limit) => error(400, `prompt is too long: ${tokens} tokens > ${limit} maximum`),
};

const allBlocks = (body: JsonObject) => list(body.messages).flatMap((message) => blocksOf(message.content));

function checkOptions(body: JsonObject): void {
  const model = string(body.model);
  const thinking = object(body.thinking);
  check(model, 'model is required.');
  check(typeof body.max_tokens === 'number', 'max_tokens is required.');
  checkAbsent(body, ['temperature', 'top_p', 'top_k']);
  if (/-4-5/.test(model)) {
    const budget = Number(thinking.budget_tokens);
    check(thinking.type !== 'adaptive', `${model} does not support adaptive thinking.`);
    check(
      thinking.type !== 'enabled' || (budget >= 1024 && budget < body.max_tokens),
      'budget_tokens is out of range.',
    );
  } else {
    checkAbsent(thinking, ['budget_tokens']);
    check(thinking.type !== 'disabled', `Thinking cannot be disabled on ${model}.`);
    check(!['any', 'tool'].includes(string(object(body.tool_choice).type)), 'A forced tool_choice is not supported.');
  }
  check(thinking.type !== 'between_tools' || model.includes('sonnet-5-5'), `${model} does not support between_tools.`);
}

function checkTools(tools: JsonObject[]): void {
  for (const [t, tool] of tools.entries()) {
    const schema = object(tool.input_schema);
    checkName(tool.name, `tools.${t}`);
    check(schema.type === 'object', `tools.${t}: input_schema must be of type object.`);
    check(!(schema.anyOf || schema.oneOf || schema.allOf), `tools.${t}: no anyOf, oneOf or allOf at the top level.`);
    for (const key of Object.keys(object(schema.properties))) {
      check(/^[\w.-]{1,64}$/.test(key), `tools.${t}: the property key "${key}" is not allowed.`);
    }
  }
}

function checkText(block: JsonObject, where: string): void {
  check(block.type !== 'text' || string(block.text).trim(), `${where}: text blocks must hold more than white space.`);
}

function checkMessages(messages: JsonObject[]): void {
  const calls = pairing();
  check(messages.length > 0, 'messages: at least one message is required.');
  for (const [m, message] of messages.entries()) {
    const blocks = blocksOf(message.content);
    check(blocks.length > 0, `messages.${m}: content must not be empty.`);
    const firstOther = blocks.findIndex((block) => block.type !== 'tool_result');
    const results = message.role !== 'user' ? [] : firstOther < 0 ? blocks : blocks.slice(0, firstOther);
    for (const result of results) {
      calls.result(string(result.tool_use_id), `messages.${m}`);
      for (const part of list(result.content)) {
        checkText(part, `messages.${m}`);
        check(!result.is_error || part.type === 'text', `messages.${m}: an is_error result may hold only text.`);
      }
    }
    calls.allAnswered(`messages.${m}`);
    for (const block of blocks.slice(results.length)) {
      checkText(block, `messages.${m}`);
      check(block.type !== 'tool_result', `messages.${m}: tool_result blocks must come first in a user message.`);
      if (block.type !== 'tool_use') continue;
      check(/^[a-zA-Z0-9_-]{1,64}$/.test(string(block.id)), `messages.${m}: an id must match ^[a-zA-Z0-9_-]+$.`);
      check(isObject(block.input), `messages.${m}: tool_use input must be an object.`);
      checkName(block.name, `messages.${m}`);
      calls.call(string(block.id), `messages.${m}`);
    }
    check(blocks.at(-1)?.type !== 'thinking', `messages.${m}: the final block cannot be thinking.`);
  }
  calls.allAnswered('messages');
  const last = messages.at(-1);
  const isPaused = blocksOf(last?.content).some((block) => block.type === 'server_tool_use');
  check(last?.role !== 'assistant' || isPaused, 'Prefill is not supported: the last message must be from the user.');
}

/** A real pause comes in the middle of the server's own tool use. */
function pauseBlocks(body: JsonObject): JsonObject[] {
  const id = `srvtoolu_${digest(body)}`;
  return [
    { type: 'server_tool_use', id, name: 'web_search', input: { query: 'scripted' } },
    { type: 'web_search_tool_result', tool_use_id: id, content: [] },
  ];
}

function whole({ text, reasoning, calls, stop, usage }: Answer, { body }: Asked) {
  const content: JsonObject[] = [
    ...(reasoning ? [{ type: 'thinking', thinking: reasoning, signature: signThinking(reasoning, body) }] : []),
    ...(text ? [{ type: 'text', text }] : []),
    ...(stop === 'paused' ? pauseBlocks(body) : []),
    ...calls.map((call) => ({
      type: 'tool_use',
      id: call.id,
      name: call.name,
      input: object(parseJson(call.arguments)),
    })),
  ];
  const reasons = { cut_off: 'max_tokens', refused: 'refusal', paused: 'pause_turn' };
  return {
    // Claude Code takes replies with one id for parts of one message.
    id: `msg_scripted_${list(body.messages).length}`,
    type: 'message',
    role: 'assistant',
    model: body.model,
    content,
    stop_reason: stop ? reasons[stop] : calls.length > 0 ? 'tool_use' : 'end_turn',
    stop_sequence: null,
    usage: {
      input_tokens: Math.max(0, usage.input - usage.cacheRead - usage.cacheWrite),
      cache_read_input_tokens: usage.cacheRead,
      cache_creation_input_tokens: usage.cacheWrite,
      output_tokens: usage.output,
      output_tokens_details: { thinking_tokens: usage.reasoning },
    },
  };
}

function stream(answer: Answer, asked: Asked): string[] {
  const message = whole(answer, asked);
  const { content, stop_reason, usage } = message;
  const firstCall = content.length - answer.calls.length;
  const opening = { ...message, content: [], stop_reason: null, usage: { ...usage, output_tokens: 1 } };
  return [
    { type: 'message_start', message: opening },
    { type: 'ping' },
    ...content.flatMap((block, index) => {
      const { start, deltas } = inPieces(block, answer.calls[index - firstCall]?.arguments ?? '');
      return [
        { type: 'content_block_start', index, content_block: start },
        ...deltas.map((delta) => ({ type: 'content_block_delta', index, delta })),
        { type: 'content_block_stop', index },
      ];
    }),
    { type: 'message_delta', delta: { stop_reason, stop_sequence: null }, usage },
    { type: 'message_stop' },
  ].map(namedEvent);
}

function inPieces(block: JsonObject, json: string): { start: object; deltas: object[] } {
  const pieces = (type: string, key: string, text: unknown) =>
    halves(string(text)).map((half) => ({ type, [key]: half }));
  switch (block.type) {
    case 'text':
      return { start: { ...block, text: '' }, deltas: pieces('text_delta', 'text', block.text) };
    case 'tool_use':
      return { start: { ...block, input: {} }, deltas: pieces('input_json_delta', 'partial_json', json) };
    case 'thinking':
      return {
        start: { ...block, thinking: '', signature: '' },
        deltas: [
          ...pieces('thinking_delta', 'thinking', block.thinking),
          { type: 'signature_delta', signature: block.signature },
        ],
      };
    default:
      return { start: block, deltas: [] };
  }
}
