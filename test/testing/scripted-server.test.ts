import { describe, expect, test } from 'vitest';
import {
  answered,
  ask,
  CLAUDE,
  COMPATIBLE,
  connect,
  DEEPSEEK,
  GEMINI,
  GPT,
  OLLAMA,
  ONE_PER_PROTOCOL,
  OPENROUTER,
  READ_CALL,
  replyTo,
  serve,
  user,
} from '../models/support.ts';

type Change = (body: any, headers: any, request: { path: string }) => unknown;

/** Takes a request that the server accepted, three signed steps into a conversation, and sends it again changed. */
async function resend(id: string, change: Change) {
  const { model, server } = await connect(id, (_, turn) => ({
    reasoning: `Thought ${turn}.`,
    text: 'So.',
    calls: [READ_CALL],
  }));
  const history = [user('Go.')];
  for (let step = 0; step < 4; step++) history.push(...answered(await replyTo(model, history)));
  const { body, path, headers: sent } = server.requests[3] as any;
  const { 'content-length': _, ...headers } = sent;
  const request = { path };
  change(body, headers, request);
  const response = await fetch(server.url + request.path, { method: 'POST', headers, body: JSON.stringify(body) });
  return { status: response.status, text: await response.text(), rejected: server.requests[4]?.rejected };
}

/** Sets, or without a value removes, what a dotted path leads to. */
const set =
  (path: string, value?: unknown): Change =>
  (body) => {
    const keys = path.split('.');
    const last = keys.pop() as string;
    const parent = keys.reduce((node, key) => node[key], body);
    if (value === undefined && Array.isArray(parent)) parent.splice(Number(last), 1);
    else parent[last] = value;
  };
const merge =
  (fields: object): Change =>
  (body) =>
    Object.assign(body, fields);
const without =
  (header: string): Change =>
  (_, headers) =>
    delete headers[header];

const MARKED = { type: 'text', text: 'a', cache_control: { type: 'ephemeral' } };

const REFUSALS: Record<string, [words: string, change: Change, status?: number][]> = {
  // messages: user, then three times assistant [thinking, text, tool_use] and user [tool_result].
  [CLAUDE]: [
    ['No API key', without('x-api-key'), 401],
    ['anthropic-version', without('anthropic-version')],
    ['model is required', set('model')],
    ['max_tokens', set('max_tokens')],
    ['temperature', set('temperature', 1)],
    ['top_p', set('top_p', 1)],
    ['top_k', set('top_k', 1)],
    ['budget_tokens', set('thinking', { type: 'enabled', budget_tokens: 2000 })],
    ['cannot be disabled', set('thinking', { type: 'disabled' })],
    ['between_tools', set('thinking', { type: 'between_tools' })],
    ['adaptive', set('model', 'claude-haiku-4-5')],
    ['out of range', merge({ model: 'claude-haiku-4-5', thinking: { type: 'enabled', budget_tokens: 5 } })],
    ['forced', set('tool_choice', { type: 'any' })],
    ['at least one', set('messages', [])],
    ['Prefill', set('messages.7', { role: 'assistant', content: 'Sure,' })],
    ['no result follows', set('messages.6')],
    ['no result follows', (body) => body.messages[6].content.unshift({ type: 'text', text: 'First.' })],
    ['answers no open call', set('messages.6.content.0.tool_use_id', 'other')],
    ['must come first', (body) => body.messages[6].content.push(MARKED, body.messages[6].content[0])],
    ['used twice', (body) => (body.messages[5].content[2].id = body.messages[1].content[2].id)],
    ['white space', set('messages.0.content', ' \n')],
    ['white space', set('system.0.text', '')],
    ['must not be empty', set('messages.0.content', [])],
    [
      'only text',
      (body) => Object.assign(body.messages[6].content[0], { is_error: true, content: [{ type: 'image' }] }),
    ],
    ['an id must match', set('messages.5.content.2.id', 'a.b')],
    ['a name must match', set('messages.5.content.2.name', 'a b')],
    ['a name must match', set('tools.0.name', 'n'.repeat(65))],
    ['must be an object', set('messages.5.content.2.input', '{')],
    ['of type object', set('tools.0.input_schema.type', 'string')],
    ['top level', set('tools.0.input_schema.anyOf', [])],
    ['property key', set('tools.0.input_schema.properties.a b', {})],
    ['At most 4', set('messages.0.content', [MARKED, MARKED, MARKED])],
    ['final block', (body) => body.messages[5].content.splice(1)],
    ['invalid signature', set('messages.5.content.0.thinking', 'Altered.')],
    ['invalid signature', set('messages.5.content.0.signature', '')],
    ['invalid signature', (body) => body.messages[5].content.unshift(body.messages[5].content.splice(1, 1)[0])],
    ['different conversation', set('system.0.text', 'Be long.')],
    ['different conversation', set('tools.0.description', 'Changed.')],
    ['different conversation', set('messages.2.content.0.content', 'Shortened.')],
    ['different conversation', set('messages.3.content.0')],
    ['surrogate', set('messages.6.content.0.content', '\ud83d')],
  ],
  // input: developer, user, then three times reasoning, message, function_call, function_call_output.
  [GPT]: [
    ['No API key', without('authorization'), 401],
    ['input is required', set('input', [])],
    ['temperature', set('temperature', 1)],
    ['top_logprobs', set('top_logprobs', 1)],
    ['prompt_cache_retention', set('prompt_cache_retention', '24h')],
    ['does not support the effort', set('reasoning.effort', 'none')],
    ['reasoning is not supported', set('model', 'gpt-4.1')],
    ['no result follows', set('input.5')],
    ['answers no open call', set('input.4')],
    ['without the item that follows', set('input.3')],
    ['without its reasoning', set('input.2')],
    ['item id may have at most 64', set('input.4.id', `fc_${'x'.repeat(62)}`)],
    ['call_id may have at most 64', set('input.4.call_id', 'x'.repeat(65))],
    ['begins with fc_', set('input.4.id', 'call_1')],
    ['a name must match', set('input.4.name', 'a.b')],
    ['a name must match', set('tools.0.name', '')],
    ['JSON text of an object', set('input.4.arguments', '{"path":"cu')],
    ['not found', set('input.2.encrypted_content'), 404],
    ['encrypted content is not valid', set('input.2.encrypted_content', 'sealed')],
  ],
  // contents: user, then three times model [thought, text, functionCall] and user [functionResponse].
  [GEMINI]: [
    ['No API key', without('x-goog-api-key'), 401],
    ['contents must not be empty', set('contents', [])],
    ['missing its thought_signature', set('contents.1.parts.2.thoughtSignature')],
    ['corrupted', (body) => (body.contents[1].parts[1].thoughtSignature = body.contents[1].parts[2].thoughtSignature)],
    ['exactly one response', set('contents.2.parts.0', { text: 'No answer.' })],
    ['name and id', set('contents.2.parts.0.functionResponse.name', 'other')],
    ['name and id', set('contents.2.parts.0.functionResponse.id')],
    ['response must be an object', set('contents.2.parts.0.functionResponse.response', 'text')],
    ['$ref is reserved', set('contents.2.parts.0.functionResponse.response.$ref', 'a')],
    ['args must be an object', set('contents.1.parts.2.functionCall.args', '{')],
    ['parts must not be empty', set('contents.0.parts', [])],
    ['end with a model turn', set('contents.6')],
    ['user or model', set('contents.0.role', 'system')],
    ['invalid function name', set('contents.1.parts.2.functionCall.name', '9lives')],
    ['OpenAPI subset', set('tools.0.functionDeclarations.0.parameters', { additionalProperties: false })],
    [
      'thinkingBudget',
      (body, _, request) => {
        request.path = request.path.replace('3.8-flash', '4-argon');
        body.generationConfig.thinkingConfig.thinkingBudget = 99;
      },
    ],
  ],
  // messages: system, user, then three times assistant and tool.
  [COMPATIBLE]: [
    ['messages must not be empty', set('messages', [])],
    ['no result follows', set('messages.3')],
    ['no result follows', (body) => body.messages.splice(3, 0, { role: 'user', content: 'Wait.' })],
    ['answers no open call', set('messages.2')],
    ['needs an id', set('messages.2.tool_calls.0.id', '')],
    ['used twice', (body) => body.messages.push(...body.messages.slice(2, 4))],
    ['at most 40', set('messages.2.tool_calls.0.id', 'x'.repeat(41))],
    ['a name must match', set('messages.2.tool_calls.0.function.name', '')],
    ['JSON text of an object', set('messages.2.tool_calls.0.function.arguments', '{"path":"cu')],
    ['assistant message must not be empty', set('messages.8', { role: 'assistant', content: '' })],
    ['tool_calls must not be an empty list', set('messages.2.tool_calls', [])],
    ['tools must not be an empty list', set('tools', [])],
    ['only text', set('messages.3.content', [{ type: 'image_url' }])],
    ['tools is not supported', set('model', 'gpt-6.2-sol')],
  ],
  [DEEPSEEK]: [
    ['No API key', without('authorization'), 401],
    ['reasoning_content', set('messages.4.reasoning_content')],
    ['only text', set('messages.1.content', [{ type: 'image_url' }])],
  ],
  [OPENROUTER]: [['invalid signature', set('messages.2.reasoning_details.0.text', 'Altered.')]],
  [OLLAMA]: [
    ['arguments must be an object', set('messages.2.tool_calls.0.function.arguments', '{}')],
    ['content must be a string', set('messages.1.content', [])],
    ['bare base64', set('messages.1.images', ['data:image/png;base64,AA=='])],
    ['invalid think', set('think', 'max')],
  ],
};

describe.each(Object.entries(REFUSALS))('as %s it refuses', (id, cases) => {
  test.each(cases.map(([words, change, status = 400]) => ({ words, change, status })))(
    '%#: $words',
    async (refusal) => {
      const saying = expect.stringContaining(refusal.words);
      expect(await resend(id, refusal.change)).toEqual({ status: refusal.status, text: saying, rejected: saying });
    },
  );
});

test.each<[string, string, Change]>([
  [CLAUDE, 'the oldest thinking left out', set('messages.1.content.0')],
  [CLAUDE, 'a cache mark moved', set('messages.0.content.0.cache_control', { type: 'ephemeral' })],
  [CLAUDE, 'another effort and limit', merge({ max_tokens: 9, output_config: { effort: 'low' } })],
  [GEMINI, 'the stand-in signature', set('contents.1.parts.2.thoughtSignature', 'skip_thought_signature_validator')],
  [COMPATIBLE, 'no key', without('authorization')],
])('as %s it accepts %s', async (id, _, change) => {
  expect(await resend(id, change)).toMatchObject({ status: 200, rejected: undefined });
});

test.each(ONE_PER_PROTOCOL)('a script that has run out fails for good on %s', async (id) => {
  const { model } = await connect(id, []);
  expect(await ask(model)).toMatchObject({
    kind: 'rejected',
    message: expect.stringContaining('no reply for request 1'),
  });
});

test('a reply that the protocol cannot express fails loudly', async () => {
  const { model } = await connect(COMPATIBLE, [{ stop: 'paused' }]);
  expect(await ask(model)).toMatchObject({ kind: 'rejected', message: expect.stringContaining('cannot express') });
});

test('a fault takes a turn; a refused request and a wrong path do not', async () => {
  const server = await serve([{ status: 529 }, (_, turn) => ({ raw: `turn ${turn}` })]);
  const post = (path: string, body: string) => fetch(server.url + path, { method: 'POST', body });
  expect((await post('/chat', '{}')).status).toBe(404);
  expect((await post('/api/chat', 'not JSON')).status).toBe(400);
  expect((await post('/api/chat', '{"model":"m"}')).status).toBe(529);
  expect(await (await post('/api/chat', '{"model":"m"}')).text()).toBe('turn 1');
  expect(server.requests).toMatchObject([{ protocol: 'ollama', rejected: expect.any(String) }, {}, {}]);
});
