import { createAnthropic } from '@ai-sdk/anthropic';
import { createOpenAICompatible } from '@ai-sdk/openai-compatible';
import { describe, expect, test } from 'vitest';
import type { Message } from '../../src/core/messages.ts';
import type { Delta } from '../../src/core/model.ts';
import { NO_USAGE } from '../../src/core/usage.ts';
import { type AiSdkModel, type AiSdkOptions, fromAiSdk } from '../../src/models/ai-sdk.ts';
import { answered, ask, IMAGE, joined, KEY, READ_CALL, replyTo, requestOf, serve, user } from './support.ts';

const PROVIDERS = {
  anthropic: (url: string) => createAnthropic({ baseURL: `${url}/v1`, apiKey: KEY })('claude-opus-5-5'),
  compatible: (url: string) =>
    createOpenAICompatible({ name: 'own', baseURL: `${url}/v1`, apiKey: KEY, includeUsage: true })('qwen'),
};

describe.each(Object.entries(PROVIDERS))('the real %s provider', (_, provider) => {
  async function connect(script: Parameters<typeof serve>[0], options?: AiSdkOptions) {
    const server = await serve(script);
    return { server, model: fromAiSdk(provider(server.url), options) };
  }

  test('holds a conversation, replaying its reasoning', async () => {
    const usage = { input: 100, output: 20, cacheRead: 60 };
    const { model, server } = await connect(() => ({ reasoning: 'Hm.', text: 'Reading.', calls: [READ_CALL], usage }));
    const history = [user('Go.')];
    for (let step = 0; step < 3; step++) {
      const deltas: Delta[] = [];
      const reply = await replyTo(model, history, deltas);
      expect(reply).toMatchObject({ stop: 'finished', usage, message: { calls: [{ arguments: '{"path":"a.txt"}' }] } });
      expect([joined(deltas, 'reasoning'), joined(deltas, 'text')]).toEqual(['Hm.', 'Reading.']);
      history.push(...JSON.parse(JSON.stringify(answered(reply))));
    }
    expect(server.requests[2]?.text.match(/Hm\./g)).toHaveLength(2);
    await replyTo(model, { ...requestOf(history), system: 'Changed.' });
  });

  test('gets an image from a result as an image', async () => {
    const { model, server } = await connect([{ calls: [{ ...READ_CALL, id: 'c1' }] }, { text: 'Seen.' }]);
    const image: Message = { role: 'tool', callId: 'c1', name: 'read', content: [IMAGE], isError: true };
    await replyTo(model, [user('Go.'), (await replyTo(model)).message, image]);
    expect(server.requests[1]?.text).toMatch(/"type":"image(_url)?".*aW1hZ2U=/);
  });

  test.each([
    [{ text: 'Half', stop: 'cut_off' }, { stop: 'cut_off' }],
    [{ stop: 'refused' }, { stop: 'refused' }],
    [
      { status: 429, headers: { 'retry-after': '90' } },
      { kind: 'transient', retryAfterMs: 90_000 },
    ],
    [{ status: 429, body: { error: { code: 'insufficient_quota', message: 'Spent' } } }, { kind: 'quota' }],
    [{ status: 400, body: { error: { message: 'prompt is too long' } } }, { kind: 'overflow' }],
    [
      { status: 401, body: `Bad key ${KEY}` },
      { kind: 'auth', message: expect.not.stringContaining(KEY) },
    ],
    [{ calls: [READ_CALL], cut: true }, { kind: 'broken_reply' }],
    [{ raw: '' }, { kind: 'broken_reply' }],
  ] as const)('%j comes to %j', async (reply, expected) => {
    expect(await ask((await connect([reply as never])).model)).toMatchObject(expected);
  });

  test('a stall meets the idle deadline', async () => {
    const { model } = await connect([{ text: 'Hello', stall: true }], { idleTimeoutMs: 100 });
    expect(await ask(model)).toMatchObject({ kind: 'broken_reply', message: expect.stringContaining('sent nothing') });
  });

  test('a closed port is unreachable', async () => {
    const { model, server } = await connect([]);
    await server.close();
    expect(await ask(model)).toMatchObject({ kind: 'unreachable' });
  });
});

test('Claude is asked to cache, and priced from the table', async () => {
  const server = await serve([{ text: 'Hi.' }]);
  const model = fromAiSdk(PROVIDERS.anthropic(server.url), { effort: 'high' });
  await replyTo(model);
  expect(server.requests[0]?.body).toMatchObject({
    cache_control: { type: 'ephemeral' },
    output_config: { effort: 'high' },
  });
  expect(model).toMatchObject({ id: 'anthropic/claude-opus-5-5', reasons: true });
  expect(await model.cost({ ...NO_USAGE, input: 1000 })).toBeGreaterThan(0);
});

function fake(version: AiSdkModel['specificationVersion'], parts: object[], modelId = 'fake') {
  const calls: any[] = [];
  const doStream = async (options: object) => {
    calls.push(options);
    return { stream: ReadableStream.from(parts) };
  };
  return { calls, sdkModel: { specificationVersion: version, provider: 'own.chat', modelId, doStream } };
}

test("someone's own server has no price, even under a well-known name", async () => {
  expect(await fromAiSdk(fake('v4', [], 'claude-opus-5-5').sdkModel).cost({ ...NO_USAGE, input: 1000 })).toBeNull();
});

test.each([
  ['v2', 'tool-calls', { inputTokens: 9, outputTokens: 4, cachedInputTokens: 2 }],
  ['v3', { unified: 'tool-calls' }, { inputTokens: { total: 9, cacheRead: 2 }, outputTokens: { total: 4 } }],
] as const)('a %s model gets files as it expects, and its metadata back', async (version, finishReason, usage) => {
  const signed = { own: { signature: 'sig' } };
  const { calls, sdkModel } = fake(version, [
    { type: 'tool-call', toolCallId: 's', toolName: 'search', input: '{}', providerExecuted: true },
    { type: 'tool-call', toolCallId: 'c', toolName: 'read', input: '', providerMetadata: signed },
    { type: 'finish', finishReason, usage },
  ]);
  const model = fromAiSdk(sdkModel);
  const history: Message[] = [{ role: 'user', content: [IMAGE] }];
  const reply = await replyTo(model, history);
  expect(reply).toMatchObject({
    usage: { input: 9, output: 4, cacheRead: 2 },
    message: { calls: [{ arguments: '{}' }] },
  });
  await replyTo(model, [...history, ...answered(reply)]);
  expect(calls[1].prompt.slice(1, 3)).toEqual([
    { role: 'user', content: [{ type: 'file', mediaType: 'image/png', data: IMAGE.data }] },
    {
      role: 'assistant',
      content: [{ type: 'tool-call', toolCallId: 'c', toolName: 'read', input: {}, providerOptions: signed }],
    },
  ]);
});

test('an error part is classified like one from a server', async () => {
  const { sdkModel } = fake('v4', [{ type: 'error', error: { type: 'overloaded_error', message: 'Overloaded' } }]);
  expect(await ask(fromAiSdk(sdkModel))).toMatchObject({ kind: 'transient' });
});

test('a provider that ignores its signal does not hold up an abort', async () => {
  const model = fromAiSdk({ ...fake('v4', []).sdkModel, doStream: () => new Promise(() => {}) });
  const control = new AbortController();
  const sending = model.prepare(requestOf([user('Go.')])).send({ signal: control.signal, onDelta() {} });
  control.abort(new Error('Cancelled.'));
  await expect(sending).rejects.toThrow('Cancelled.');
});

test('what is not a language model, or cannot take an effort, is refused at once', () => {
  expect(() => fromAiSdk('openai/gpt' as never)).toThrow('takes an AI SDK language model');
  expect(() => fromAiSdk(fake('v2', []).sdkModel, { effort: 'low' })).toThrow('providerOptions');
});
