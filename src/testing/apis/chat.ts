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
  object,
  openAiError,
  pairing,
  string,
} from './api.ts';

/** The model's name decides whose server this is. */
function vendorOf({ body }: Asked): 'deepseek' | 'openrouter' | 'openai' | 'self-hosted' {
  const model = string(body.model);
  if (/^(anthropic|openai|google|deepseek)\//.test(model)) return 'openrouter';
  if (model.startsWith('deepseek-')) return 'deepseek';
  return /^gpt-\d/.test(model) ? 'openai' : 'self-hosted';
}

export const chat: Api = {
  name: 'chat',
  path: /^\/v1\/chat\/completions(\?|$)/,
  callIdPrefix: 'call_',
  keyIn: bearerKey,
  needsKey: (asked) => vendorOf(asked) !== 'self-hosted',
  validate(asked) {
    const { body } = asked;
    check(string(body.model), 'model is required.');
    check(body.tools === undefined || list(body.tools).length > 0, 'tools must not be an empty list.');
    for (const [t, tool] of list(body.tools).entries()) checkName(object(tool.function).name, `tools[${t}]`);
    if (gpt6Reasons(string(body.model), body.reasoning_effort)) checkAbsent(body, ['tools', 'temperature', 'top_p']);
    checkMessages(list(body.messages));
    if (vendorOf(asked) === 'deepseek') checkDeepSeek(body);
    if (/gemma|mistral/i.test(string(body.model))) checkAlternation(list(body.messages));
  },
  toolResults: (body) =>
    list(body.messages)
      .filter((message) => message.role === 'tool')
      .map((message) => ({ id: string(message.tool_call_id), text: flatText(message.content) })),
  streams: ({ body }) => body.stream === true,
  stream,
  whole,
  error: openAiError,
  overflow: (tokens, limit) =>
    openAiError(
      400,
      `This model's maximum context length is ${limit} tokens. However, you requested ${tokens} tokens.`,
    ),
};

function checkMessages(messages: JsonObject[]): void {
  const calls = pairing();
  check(messages.length > 0, 'messages must not be empty.');
  for (const [m, message] of messages.entries()) {
    const where = `messages[${m}]`;
    if (message.role === 'tool') {
      calls.result(string(message.tool_call_id), where);
      check(
        list(message.content).every((part) => part.type === 'text'),
        `${where}: a tool message holds only text.`,
      );
      continue;
    }
    calls.allAnswered(where);
    if (message.role !== 'assistant') continue;
    const toolCalls = list(message.tool_calls);
    check(message.tool_calls == null || toolCalls.length > 0, `${where}: tool_calls must not be an empty list.`);
    check(
      flatText(message.content).trim() || toolCalls.length > 0,
      `${where}: an assistant message must not be empty.`,
    );
    for (const call of toolCalls) {
      check(string(call.id).length <= 40, `${where}: a call id may have at most 40 characters.`);
      checkName(object(call.function).name, where);
      checkArgumentText(object(call.function).arguments, where);
      calls.call(string(call.id), where);
    }
    for (const detail of list(message.reasoning_details)) {
      check(detail.signature === digest(detail.text), `${where}: invalid signature in reasoning_details.`);
    }
  }
  calls.allAnswered('messages');
}

/** As Mistral's template counts: calls and their results belong to the reply that follows them. */
function checkAlternation(messages: JsonObject[]): void {
  const spoken = messages.filter(({ role, tool_calls }) => role === 'user' || (role === 'assistant' && !tool_calls));
  check(
    spoken.every(({ role }, n) => role === (n % 2 === 0 ? 'user' : 'assistant')),
    'Conversation roles must alternate user/assistant/user/assistant.',
  );
}

function checkDeepSeek(body: JsonObject): void {
  const messages = list(body.messages);
  const mustEcho = object(body.thinking).type !== 'disabled' && messages.some((message) => message.tool_calls);
  for (const [m, message] of messages.entries()) {
    const isMissing = message.role === 'assistant' && typeof message.reasoning_content !== 'string';
    check(!(mustEcho && isMissing), `messages[${m}]: reasoning_content must be passed back in thinking mode.`);
    check(
      list(message.content).every((part) => part.type === 'text'),
      `messages[${m}]: only text is supported.`,
    );
  }
}

function finishReason({ stop, calls }: Answer): string {
  if (stop === 'paused') cannotSay(stop, 'Chat Completions');
  if (stop) return stop === 'cut_off' ? 'length' : 'content_filter';
  return calls.length > 0 ? 'tool_calls' : 'stop';
}

function usageOf({ usage }: Answer) {
  return {
    prompt_tokens: usage.input,
    completion_tokens: usage.output,
    total_tokens: usage.input + usage.output,
    prompt_tokens_details: { cached_tokens: usage.cacheRead, cache_write_tokens: usage.cacheWrite },
    completion_tokens_details: { reasoning_tokens: usage.reasoning },
  };
}

function reasoningFields(text: string, asked: Asked, signature?: string): object {
  if (vendorOf(asked) !== 'openrouter') return { reasoning_content: text };
  return { reasoning: text, reasoning_details: [{ type: 'reasoning.text', index: 0, text, signature }] };
}

const envelope = (kind: string, { body }: Asked) => ({
  id: 'chatcmpl-scripted',
  object: kind,
  created: 0,
  model: body.model,
});

function whole(answer: Answer, asked: Asked) {
  const calls = answer.calls.map(({ id, ...call }) => ({ id, type: 'function', function: call }));
  const message = {
    role: 'assistant',
    content: answer.text || null,
    ...(answer.reasoning && reasoningFields(answer.reasoning, asked, digest(answer.reasoning))),
    ...(calls.length > 0 && { tool_calls: calls }),
  };
  const choices = [{ index: 0, message, finish_reason: finishReason(answer) }];
  return { ...envelope('chat.completion', asked), choices, usage: usageOf(answer) };
}

function stream(answer: Answer, asked: Asked): string[] {
  const { reasoning } = answer;
  const deltas = [
    { role: 'assistant', content: '' },
    ...halves(reasoning).map((piece, n, all) =>
      reasoningFields(piece, asked, n === all.length - 1 ? digest(reasoning) : undefined),
    ),
    ...halves(answer.text).map((content) => ({ content })),
    ...answer.calls.flatMap((call, index) => [
      { tool_calls: [{ index, id: call.id, type: 'function', function: { name: call.name, arguments: '' } }] },
      ...halves(call.arguments).map((piece) => ({ tool_calls: [{ index, function: { arguments: piece } }] })),
    ]),
  ];
  const chunks = [
    ...deltas.map((delta) => ({ choices: [{ index: 0, delta, finish_reason: null }] })),
    { choices: [{ index: 0, delta: {}, finish_reason: finishReason(answer) }] },
    ...(object(asked.body.stream_options).include_usage ? [{ choices: [], usage: usageOf(answer) }] : []),
  ];
  const payloads = chunks.map((chunk) => JSON.stringify({ ...envelope('chat.completion.chunk', asked), ...chunk }));
  return [...payloads, '[DONE]'].map((payload) => `data: ${payload}\n\n`);
}
