import { isObject, parseJson } from '../../core/json.ts';
import type { Answer } from '../script.ts';
import { type Api, type Asked, bearerKey, cannotSay, check, halves, list, object, string } from './api.ts';

export const ollama: Api = {
  name: 'ollama',
  path: /^\/api\/chat(\?|$)/,
  callIdPrefix: 'call_',
  keyIn: bearerKey,
  needsKey: () => false,
  validate({ body }) {
    check(string(body.model), 'model is required');
    check(
      [undefined, true, false, 'low', 'medium', 'high'].some((level) => level === body.think),
      'invalid think value',
    );
    for (const [m, message] of list(body.messages).entries()) {
      const images = Array.isArray(message.images) ? message.images : [];
      check(typeof (message.content ?? '') === 'string', `messages[${m}]: content must be a string`);
      check(
        images.every((image) => /^[\w+/]+=*$/.test(string(image))),
        `messages[${m}]: an image must be bare base64`,
      );
      for (const call of list(message.tool_calls)) {
        check(isObject(object(call.function).arguments), `messages[${m}]: arguments must be an object`);
      }
    }
  },
  toolResults: (body) =>
    list(body.messages)
      .filter((message) => message.role === 'tool')
      .map((message) => ({ id: string(message.tool_call_id), text: string(message.content) })),
  streams: ({ body }) => body.stream !== false,
  stream(answer, asked) {
    const pieces = [
      ...halves(answer.reasoning).map((thinking) => ({ thinking })),
      ...halves(answer.text).map((content) => ({ content })),
      ...callsOf(answer).map((call) => ({ tool_calls: [call] })),
    ];
    const lines = [...pieces.map((piece) => line(piece, asked)), lastLine(answer, asked, {})];
    return lines.map((value) => `${JSON.stringify(value)}\n`);
  },
  whole: (answer, asked) =>
    lastLine(answer, asked, { content: answer.text, thinking: answer.reasoning, tool_calls: callsOf(answer) }),
  error: (_status, message) => ({ error: message }),
  overflow: () => ({ error: 'the input is longer than the context length' }),
};

/** Ollama parses arguments itself, so a broken call never reaches the client. */
function callsOf({ calls }: Answer) {
  return calls
    .map(({ id, name, arguments: json }, index) => ({ id, function: { index, name, arguments: parseJson(json) } }))
    .filter((call) => isObject(call.function.arguments));
}

function line(fields: object, { body }: Asked) {
  const message = { role: 'assistant', content: '', ...fields };
  return { model: body.model, created_at: '2026-01-01T00:00:00Z', message, done: false };
}

function lastLine(answer: Answer, asked: Asked, fields: object): object {
  const { stop, usage } = answer;
  if (stop === 'paused' || stop === 'refused') cannotSay(stop, 'Ollama');
  if (!stop && callsOf(answer).length < answer.calls.length) return { error: 'error parsing tool call' };
  const counts = { prompt_eval_count: usage.input, eval_count: usage.output };
  return { ...line(fields, asked), done: true, done_reason: stop ? 'length' : 'stop', ...counts };
}
