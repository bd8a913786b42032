import { AsyncLocalStorage } from 'node:async_hooks';
import { context, ROOT_CONTEXT, trace } from '@opentelemetry/api';
import { expect, onTestFinished, test } from 'vitest';
import { scriptedModel } from '../../../src/testing/index.ts';
import { startCollector } from '../../support/collector.ts';
import { bash, call, play, read, together, write } from '../../support/play.ts';
import { project } from '../../support/project.ts';
import { talk } from '../../support/talk.ts';

const modelOptions = { id: 'google/one', prices: { input: 1, output: 2 } };
const KEY = 'k3y-0f-the-pr0ject-77';

async function traced(replies: any[], options: object = {}, variables = {}) {
  const collector = await startCollector();
  const where = project({ 'a.txt': 'WORDS\n', '.env': `API_KEY=${KEY}\n` }, { git: true });
  const env = { ...where.env, ...collector.env, ...variables };
  const run = await play({ ...where, env }, replies, { checks: [], modelOptions, ...options });
  return { ...run, ...collector, where: { ...where, env } };
}

test('a run is a tree of requests, calls, checks and its review, with none of its words', async () => {
  const usage = { input: 100, output: 10, cacheRead: 40 };
  const first = { ...together(read('a.txt'), call('WORDS'), bash('echo WORDS; exit 3')), text: 'WORDS', usage };
  const reviewModel = scriptedModel([{ text: 'NO PROBLEMS' }], { ...modelOptions, id: 'anthropic/two' });
  const options = { task: 'WORDS', checks: ['echo WORDS'], review: true, reviewModel };
  const t = await traced([first, write('b.txt', 'WORDS'), { text: 'WORDS' }], options);
  expect(await t.tree()).toEqual([
    'invoke_agent pawl',
    '  chat one',
    '  execute_tool read',
    '  execute_tool unknown (invalid)',
    '  execute_tool bash (error)',
    '  chat one',
    '  execute_tool write',
    '  chat one',
    '  check',
    '  invoke_agent review',
    '    chat two',
  ]);
  expect(t.named('chat one')[0]).toMatchObject({
    kind: 3,
    attributes: {
      'gen_ai.operation.name': 'chat',
      'gen_ai.provider.name': 'gcp.gemini',
      'gen_ai.request.model': 'one',
      'gen_ai.conversation.id': t.id,
      'gen_ai.response.finish_reasons': ['tool_call'],
      'gen_ai.usage.input_tokens': 100,
      'gen_ai.usage.cache_read.input_tokens': 40,
      'gen_ai.usage.output_tokens': 10,
    },
  });
  expect(t.named('execute_tool bash')[0].status.code).toBe(2);
  expect(t.named('invoke_agent pawl')[0].attributes).toMatchObject({
    'pawl.outcome': 'verified',
    'pawl.cost_usd': t.result.cost_usd,
    'gen_ai.usage.input_tokens': t.result.usage.input_tokens,
  });
  expect(JSON.stringify(t.spans)).not.toContain('WORDS');
});

test("content is sent on request, without secrets, and a program's calls are inside it", async () => {
  const code = call('run_code', { code: "await tools.read({ path: 'a.txt' }); console.log(6 * 7)" });
  const content = { OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT: 'true' };
  const t = await traced([code, { text: `It is ${KEY}` }], { actions: 'code', task: `Use ${KEY}` }, content);
  expect(await t.tree()).toEqual([
    'invoke_agent pawl',
    '  chat one',
    '  execute_tool run_code',
    '    execute_tool read',
    '  chat one',
  ]);
  const [first, second] = t.named('chat one').map(({ attributes }) => attributes);
  const [{ id }] = JSON.parse(first['gen_ai.output.messages'])[0].parts;
  expect(JSON.parse(first['gen_ai.system_instructions'])).toEqual([{ type: 'text', content: t.requests[0].system }]);
  expect(JSON.parse(first['gen_ai.input.messages'])).toMatchObject([
    { role: 'user', parts: [{ content: expect.stringMatching(/^Use /) }] },
  ]);
  expect(JSON.parse(second['gen_ai.input.messages'])).toEqual([
    { role: 'tool', parts: [{ type: 'tool_call_response', id, response: expect.stringContaining('42') }] },
  ]);
  expect(t.named('execute_tool read')[0].attributes).toMatchObject({
    'gen_ai.tool.call.arguments': '{"path":"a.txt"}',
    'gen_ai.tool.call.result': expect.stringContaining('WORDS'),
  });
  expect(second['gen_ai.output.messages']).toContain('It is ');
  expect(JSON.stringify(t.spans)).not.toContain(KEY);
});

test('a resume is a trace of its own, with only what it spent, and an interrupted request is closed', async () => {
  const stop = new AbortController();
  const interrupt = () => {
    stop.abort();
    return { text: 'Late.', delayMs: 60_000 };
  };
  const t = await traced([read('a.txt'), interrupt], { signal: stop.signal });
  await t.tree();
  await play(t.where, [{ text: 'Done.', usage: { input: 7 } }], { resume: t.id, modelOptions });
  await t.tree(2);
  expect(t.named('chat one').map(({ attributes }) => attributes['pawl.unfinished'])).toEqual([
    undefined,
    true,
    undefined,
  ]);
  const [first, second] = t.named('invoke_agent pawl');
  expect([first.attributes, second.attributes]).toMatchObject([
    { 'pawl.outcome': 'cancelled', 'gen_ai.conversation.id': t.id },
    { 'pawl.resumed': true, 'gen_ai.conversation.id': t.id, 'gen_ai.usage.input_tokens': 7, 'pawl.steps': 1 },
  ]);
  expect(first.traceId).not.toBe(second.traceId);
});

test('runs side by side in one program each join the span that the program has active', async () => {
  const storage = new AsyncLocalStorage<any>();
  const manager: any = { active: () => storage.getStore() ?? ROOT_CONTEXT, disable() {} };
  manager.with = (active: any, work: () => unknown) => storage.run(active, work);
  context.setGlobalContextManager(manager);
  onTestFinished(() => context.disable());
  const inSpan = async (digit: string) => {
    const outer = { traceId: digit.repeat(32), spanId: digit.repeat(16), traceFlags: 1 };
    const t = await context.with(trace.setSpanContext(ROOT_CONTEXT, outer), () => traced([read('a.txt')]));
    expect(await t.tree()).toHaveLength(4);
    expect(t.named('invoke_agent pawl')).toMatchObject([{ traceId: outer.traceId, parentSpanId: outer.spanId }]);
  };
  await Promise.all([inSpan('1'), inSpan('2')]);
});

test.each([
  [{ OTEL_EXPORTER_OTLP_PROTOCOL: 'grpc' }, 'Set it to http/protobuf or http/json'],
  [{ OTEL_EXPORTER_OTLP_ENDPOINT: 'collector' }, 'not an http or https address'],
  [{ OTEL_EXPORTER_OTLP_HEADERS: 'key=a%0Ab' }, 'OTEL_EXPORTER_OTLP_HEADERS holds a character'],
  [{ OTEL_TRACES_SAMPLER: 'some' }, 'OTEL_TRACES_SAMPLER is "some"'],
])('%o is one warning, and the run goes on', async (variables, complaint) => {
  const t = await traced([read('a.txt')], {}, variables);
  expect(t.ofType('warning').filter(({ message }) => message.startsWith('No traces'))).toEqual([
    { type: 'warning', message: expect.stringContaining(complaint) },
  ]);
  expect([t.result.outcome, t.posts]).toEqual(['unverified', []]);
});

test('each turn of a conversation is a trace, and news of a lost one waits for the next turn', async () => {
  const collector = await startCollector((count) => (count === 1 ? 401 : 200));
  const where = project();
  const env = { ...where.env, ...collector.env, OTEL_BSP_SCHEDULE_DELAY: '60000' };
  const t = await talk({ ...where, env }, [{ text: 'One.' }, { status: 500, headers: { 'retry-after': '0' } }]);
  await t.say('First.');
  await collector.hungUp;
  await t.say('Second.');
  expect(await collector.tree()).toEqual(['invoke_agent pawl', '  chat scripted (transient)', '  chat scripted']);
  expect(JSON.stringify(t.events).split('it answered 401')).toHaveLength(2);
});

test('a summary is a request of its own, and a compaction an event of the run', async () => {
  const collector = await startCollector();
  const where = project({ 'long.txt': 'A line of some length.\n'.repeat(400) });
  const replies = [read('long.txt'), { text: 'One.' }, { text: 'Two.' }, { text: 'It read a file.' }];
  const t = await talk({ ...where, env: { ...where.env, ...collector.env } }, replies);
  await t.say('First.');
  await t.say('Second.');
  await t.chat.compact();
  await collector.tree(3);
  const [summary, ...others] = collector.spans.filter(({ attributes }) => attributes['pawl.purpose'] === 'summary');
  expect([summary.name, summary.status.code, others]).toEqual(['chat scripted', 0, []]);
  expect(collector.spans.find(({ spanId }) => spanId === summary.parentSpanId)).toMatchObject({
    events: [{ name: 'pawl.compaction' }],
    attributes: { 'gen_ai.usage.input_tokens': summary.attributes['gen_ai.usage.input_tokens'] },
  });
});
