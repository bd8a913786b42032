import { expect, test } from 'vitest';
import type { Failure, FailureKind } from '../../src/core/model.ts';
import type { ScriptedServerReply } from '../../src/testing/index.ts';
import {
  ask,
  CLAUDE,
  COMPATIBLE,
  chatChunk,
  connect,
  GEMINI,
  GPT,
  OLLAMA,
  ONE_PER_PROTOCOL,
  open,
  outcomeOf,
  serve,
  sse,
} from './support.ts';

const failureOf = async (...args: Parameters<typeof outcomeOf>) => (await outcomeOf(...args)) as Failure;
const saying = (message: string, fields = {}) => ({ error: { message, ...fields } });
const geminiQuota = (quotaId: string) =>
  saying('You exceeded your current quota', { details: [{ violations: [{ quotaId }] }, { retryDelay: '48s' }] });

test.each<[number, FailureKind, (object | string)?]>([
  ...[408, 409, 429, 500, 502, 503, 529].map((status): [number, FailureKind] => [status, 'transient']),
  [400, 'rejected'],
  [422, 'rejected'],
  [401, 'auth'],
  [403, 'auth'],
  [400, 'auth', saying('API key not valid.', { details: [{ reason: 'API_KEY_INVALID' }] })],
  [402, 'quota'],
  [429, 'quota', saying('Spent', { code: 'insufficient_quota' })],
  [429, 'quota', saying('Spent', { code: 'credit_balance_exhausted' })],
  [429, 'quota', saying('Spent', { code: 'project_spend_limit_exceeded' })],
  [429, 'quota', saying('Spent', { code: 'organization_usage_limit_exceeded' })],
  [429, 'quota', saying('Spent', { details: { error_code: 'workspace_spend_limit_reached' } })],
  [429, 'quota', geminiQuota('GenerateRequestsPerDayPerProject')],
  [429, 'transient', geminiQuota('GenerateRequestsPerMinutePerProject')],
  [429, 'quota', saying('Your prepayment credits are depleted.', { status: 'RESOURCE_EXHAUSTED' })],
  [429, 'quota', saying('Your project has exceeded its monthly spending cap.', { status: 'RESOURCE_EXHAUSTED' })],
  [400, 'quota', saying('You have reached your specified workspace API usage limits.')],
  [403, 'quota', saying('Key limit exceeded (total limit)')],
  [429, 'overflow', saying('Limit 9, Requested 10. The input or output tokens must be reduced in order to run.')],
  [413, 'overflow', '<html>Too large</html>'],
  [400, 'overflow', saying('Too much', { type: 'exceed_context_size_error', n_ctx: 4096 })],
  [500, 'overflow', saying('the request exceeds the available context size')],
  [400, 'overflow', { error: 'The number of tokens to keep is greater than the context length' }],
  [400, 'overflow', { error: 'prompt too long; exceeded max context length by 9 tokens' }],
  [500, 'rejected', saying('image input is not supported - hint: provide the mmproj')],
  [500, 'rejected', saying('tools param requires --jinja flag')],
  [500, 'rejected', saying('Jinja Exception: System role not supported')],
  [500, 'rejected', saying('Value is not callable: null at row 5, column 3')],
  [500, 'broken_reply', saying('Failed to parse tool call arguments as JSON')],
  [500, 'broken_reply', { error: `error parsing tool call: raw='{"content":"if (code === insufficient_quota'` }],
  [500, 'broken_reply', saying('Failed to parse input at pos 9: <tool_call>// the maximum context length')],
  [503, 'transient', saying('Loading model')],
])('%i is %s: %j', async (status, kind, body) => {
  expect(await failureOf(COMPATIBLE, { status, body })).toMatchObject({ type: 'failure', kind });
});

test.each([
  [400, 'true', 'transient'],
  [500, 'false', 'rejected'],
])('%i with x-should-retry %s is %s', async (status, value, kind) => {
  expect((await failureOf(CLAUDE, { status, headers: { 'x-should-retry': value } })).kind).toBe(kind);
});

test.each<[ScriptedServerReply, number | undefined]>([
  [{ headers: { 'retry-after': '90' } }, 90_000],
  [{ headers: { 'retry-after': '90', 'retry-after-ms': '1500' } }, 1500],
  [{ headers: { 'retry-after': 'Mon, 01 Jan 2001 00:00:00 GMT' } }, 0],
  [{ headers: { 'retry-after': 'soon' } }, undefined],
  [{ body: geminiQuota('PerMinute') }, 48_000],
])('the delay in %j is %s', async (reply, delay) => {
  expect((await failureOf(GEMINI, { status: 429, ...reply })).retryAfterMs).toBe(delay);
});

test('a retry-after date counts from now', async () => {
  const headers = { 'retry-after': new Date(Date.now() + 3_600_000).toUTCString() };
  expect((await failureOf(GPT, { status: 503, headers })).retryAfterMs).toBeGreaterThan(3_000_000);
});

test.each<[string, FailureKind, string]>([
  [CLAUDE, 'transient', `event: error\n${sse({ type: 'error', error: { type: 'overloaded_error', message: 'Why' } })}`],
  [CLAUDE, 'rejected', sse({ type: 'error', error: { type: 'invalid_request_error', message: 'Why' } })],
  [GPT, 'transient', `event: error\n${sse({ type: 'error', code: 'rate_limit_exceeded', message: 'Why' })}`],
  [GPT, 'overflow', sse({ type: 'error', error: { code: 'context_length_exceeded', message: 'Why' } })],
  [GPT, 'transient', sse({ type: 'response.failed', response: saying('Why', { code: 'server_error' }) })],
  [GPT, 'rejected', sse({ type: 'response.failed', response: saying('Why', { code: 'image_parse_error' }) })],
  [GPT, 'rejected', sse({ type: 'response.failed', response: saying('Why', { code: 'data_residency_mismatch' }) })],
  [GEMINI, 'transient', sse(saying('Why', { code: 503 }))],
  [GEMINI, 'transient', sse({ candidates: [] }) + JSON.stringify(saying('Why', { code: 503 }), null, 2)],
  [GEMINI, 'quota', `${sse({ candidates: [] })}${JSON.stringify(saying('Why', { code: 402 }))}\r\n`],
  [COMPATIBLE, 'transient', sse(chatChunk({ content: 'Hi.' }, 'stop'), saying('Why', { code: 502 }))],
  [COMPATIBLE, 'overflow', 'error: {"code":400,"type":"exceed_context_size_error","message":"Why"}\n\n'],
  [COMPATIBLE, 'rejected', JSON.stringify({ object: 'error', code: 400, message: 'Why' })],
  [OLLAMA, 'broken_reply', '{"message":{"content":"Hi"}}\n{"error":"Why"}\n'],
])('an error inside a 200 from %s is %s', async (id, kind, raw) => {
  expect(await failureOf(id, { raw })).toMatchObject({ kind, message: expect.stringContaining(': Why.') });
});

test.each(ONE_PER_PROTOCOL)("%s's own words for a long prompt and a bad key are understood", async (id) => {
  const server = await serve([], { contextLimit: 10, apiKey: 'right-key' });
  expect(await ask(await open(id, server.url, { apiKey: 'right-key' }))).toMatchObject({ kind: 'overflow' });
  const refused = (await ask(await open(id, server.url, { apiKey: 'wrong-key' }))) as Failure;
  expect(refused).toMatchObject({ kind: 'auth', message: expect.stringMatching(/\[key\].*Check [A-Z_]+_API_KEY/) });
  expect(refused.message).not.toContain('wrong-key');
});

test('a key is hidden even where the quote is cut short in the middle of it', async () => {
  const { message } = await failureOf(
    GPT,
    { status: 400, body: `${'x'.repeat(590)} opaque-secret-value` },
    { apiKey: 'opaque-secret-value' },
  );
  expect(message).not.toContain('opaque');
});

test('an unknown model names the next step', async () => {
  expect((await failureOf(CLAUDE, { status: 404 })).message).toMatch(/Check the model's name.*\/v1\/messages/);
  expect((await failureOf(OLLAMA, { status: 404 })).message).toContain('ollama pull qwen3');
});

test("a server's words are shown on one short line, without markup or escapes", async () => {
  const page = '<html><head><title>502 Bad Gateway</title></head><body>nginx</body></html>';
  expect((await failureOf(GPT, { status: 502, body: page })).message).toBe(`${GPT} answered 502: 502 Bad Gateway.`);
  const { message } = await failureOf(GPT, { status: 400, body: saying(`\x1b[2Jone\ntwo ${'x'.repeat(5000)}`) });
  expect(message).toMatch(/^[^\p{Cc}]{100,700}$/u);
});

test("OpenRouter's wrapper does not hide what the provider said", async () => {
  const body = saying('Provider returned error', { metadata: { raw: JSON.stringify(saying('prompt is too long')) } });
  expect(await failureOf(COMPATIBLE, { status: 400, body })).toMatchObject({
    kind: 'overflow',
    message: expect.stringContaining('prompt is too long'),
  });
});

test('tokens billed before a reply broke off are reported', async () => {
  const reply = { text: 'Hello', cut: true, usage: { input: 77 } };
  expect(await failureOf(CLAUDE, reply)).toMatchObject({ kind: 'broken_reply', usage: { input: 77 } });
});

test('an OpenAI account that may not have summaries is asked again without them, once', async () => {
  const refusal = { status: 400, body: saying('Your organization must be verified to generate reasoning summaries.') };
  const { model, server } = await connect(GPT, [refusal, { text: 'Hi.' }, refusal], { effort: 'low' });
  expect(await ask(model)).toMatchObject({ kind: 'transient', retryAfterMs: 0 });
  expect(await ask(model)).toMatchObject({ type: 'reply' });
  expect(await ask(model)).toMatchObject({ kind: 'rejected' });
  expect(server.requests.slice(0, 2).map(({ body }) => body.reasoning)).toEqual([
    { effort: 'low', summary: 'auto' },
    { effort: 'low' },
  ]);
});
