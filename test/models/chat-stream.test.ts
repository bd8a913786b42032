// Every Chat Completions server has its own idea of the format.
import fc from 'fast-check';
import { expect, test } from 'vitest';
import type { Delta, Reply } from '../../src/core/model.ts';
import { splitThinkTags } from '../../src/models/chat/think-tags.ts';
import { COMPATIBLE, chatChunk, joined, OLLAMA, outcomeOf, sse } from './support.ts';

const read = async (...events: (object | string)[]) => (await outcomeOf(COMPATIBLE, { raw: sse(...events) })) as Reply;
const piece = (fields: object, name?: string, json?: unknown) =>
  chatChunk({ tool_calls: [{ ...fields, function: { name, arguments: json } }] });

const [A1, A2, B] = ['{"a"', ':1}', '{"b":2}'];

test.each<[string, object[]]>([
  [
    'interleaved by index',
    [piece({ index: 0, id: 'x' }, 'read', A1), piece({ index: 1, id: 'y' }, 'read', B), piece({ index: 0 }, '', A2)],
  ],
  ['no index', [piece({ id: 'x' }, 'read', A1), piece({ id: 'y' }, 'read', B), piece({ id: 'x' }, undefined, A2)]],
  [
    'no index, the id only at first',
    [piece({ id: 'x' }, 'read', A1), piece({}, undefined, A2), piece({ id: 'y' }, 'read', B)],
  ],
  [
    'no index and no id',
    [piece({}, 'read', A1), piece({}, undefined, A2), piece({}, 'read', ''), piece({}, undefined, B)],
  ],
  [
    'a late name',
    [piece({ index: 0, id: 'x' }, '', A1), piece({ index: 0, id: '' }, 'read', A2), piece({ index: 1 }, 'read', B)],
  ],
  [
    'the name in every fragment',
    [
      piece({ index: 0 }, 'read', A1),
      piece({ index: 0 }, 'read', A2),
      piece({ index: 0 }, 'read', ''),
      piece({ index: 1 }, 'read', B),
    ],
  ],
  [
    'one index for every call',
    [piece({ index: 0, id: 'x' }, 'read', A1 + A2), piece({ index: 0, id: 'y' }, 'read', B)],
  ],
  ['one id for every call', [piece({ id: 'x' }, 'read', A1 + A2), piece({ id: 'x' }, 'read', B)]],
  [
    'a new id on every fragment',
    [piece({ index: 0, id: 'x' }, 'read', A1), piece({ index: 0, id: 'z' }, '', A2), piece({ index: 1 }, 'read', B)],
  ],
  [
    'a name in pieces',
    [piece({ index: 0, id: 'x' }, 're'), piece({ index: 0 }, 'ad', A1 + A2), piece({ index: 1 }, 'read', B)],
  ],
  ['no index and a late id', [piece({}, 'read', A1), piece({ id: 'x' }, '', A2), piece({ id: 'y' }, 'read', B)]],
  [
    'no index and a new id on every fragment',
    [piece({ id: 'x' }, 'read', A1), piece({ id: 'z' }, '', A2), piece({ id: 'y' }, '', B), piece({}, 'read')],
  ],
  [
    'a call sent again whole',
    [
      piece({ index: 0, id: 'x' }, 'read', A1),
      piece({ index: 0 }, '', A2),
      piece({ index: 0, id: 'x' }, 'read', A1 + A2),
      piece({ index: 1 }, 'read', B),
    ],
  ],
  ['arguments as objects', [piece({ index: 0 }, 'read', { a: 1 }), piece({ index: 1 }, 'read', { b: 2 })]],
])('calls are assembled with %s', async (_, fragments) => {
  const { stop, message } = await read(...fragments, chatChunk({}, 'stop'));
  expect(stop).toBe('finished');
  expect(message.calls).toMatchObject([A1 + A2, B].map((json) => ({ name: 'read', arguments: json })));
  expect(new Set(message.calls.map((call) => call.id).filter(Boolean)).size).toBe(2);
});

test.each([
  ['length', 'cut_off'],
  ['stop', 'cut_off'],
  ['tool_calls', 'finished'],
])('arguments that stop mid-string under "%s" are not repaired', async (reason, stop) => {
  const json = '{"content":"half';
  expect(await read(piece({ index: 0 }, 'write', json), chatChunk({}, reason))).toMatchObject({
    stop,
    message: { calls: [{ arguments: json }] },
  });
});

test('no argument text means no arguments, unless the reply was cut off', async () => {
  const under = async (reason: string) =>
    (await read(piece({ index: 0 }, 'list'), chatChunk({}, reason))).message.calls[0];
  expect([await under('tool_calls'), await under('length')]).toMatchObject([{ arguments: '{}' }, { arguments: '' }]);
});

test('the old function_call field is a call', async () => {
  const { message } = await read(chatChunk({ function_call: { name: 'read', arguments: B } }, 'function_call'));
  expect(message.calls).toMatchObject([{ name: 'read', arguments: B }]);
});

test.each<[string, object]>([
  ['two fields', { reasoning: 'Hm.', reasoning_content: 'Hm.', content: 'Hi.' }],
  ['details alone', { reasoning_details: [{ type: 'reasoning.summary', summary: 'Hm.' }], content: 'Hi.' }],
  ['tags', { content: '<think>Hm.</think>\n\nHi.' }],
  [
    'content parts',
    {
      content: [
        { type: 'thinking', thinking: [{ type: 'text', text: 'Hm.' }] },
        { type: 'text', text: 'Hi.' },
      ],
    },
  ],
])('reasoning in %s is counted once, apart from the text', async (_, delta) => {
  expect((await read(chatChunk(delta), chatChunk({ content: null }, 'stop'))).message).toMatchObject({
    reasoning: 'Hm.',
    text: 'Hi.',
  });
});

test.each([
  ['\n<think>a < b</t</think>\n Use <think> tags.', 'a < b</t', 'Use <think> tags.'],
  ['<think>never closed </thi', 'never closed </thi', ''],
  [' <thin ice', '', ' <thin ice'],
  ['<thi', '', '<thi'],
])('think tags in %j are found however the text is split', (whole, reasoning, text) => {
  const property = fc.property(fc.array(fc.nat(whole.length)), (cuts) => {
    const deltas: Delta[] = [];
    const splitter = splitThinkTags((delta) => deltas.push(delta));
    const ends = [...cuts.toSorted((a, b) => a - b), whole.length];
    for (const [n, end] of ends.entries()) splitter.feed(whole.slice(ends[n - 1] ?? 0, end));
    splitter.end();
    expect([joined(deltas, 'reasoning'), joined(deltas, 'text')]).toEqual([reasoning, text]);
  });
  fc.assert(property);
});

test('think tags from Ollama are reasoning too', async () => {
  const raw = JSON.stringify({ message: { content: '<think>Hm.</think>\nHi.' }, done: true });
  expect(await outcomeOf(OLLAMA, { raw })).toMatchObject({ message: { reasoning: 'Hm.', text: 'Hi.' } });
});

const COUNTS = { prompt_tokens: 10, completion_tokens: 5 };

test.each<[string, object, object | undefined]>([
  ['absent', { choices: [], usage: null }, undefined],
  ['all zeros', { usage: { prompt_tokens: 0, completion_tokens: 0 } }, undefined],
  ['inside the choice', { choices: [{ delta: {}, usage: COUNTS }] }, { input: 10, output: 5 }],
  ["DeepSeek's", { usage: { ...COUNTS, prompt_cache_hit_tokens: 8 } }, { cacheRead: 8 }],
  ["llama-server's", { usage: COUNTS, timings: { cache_n: 7, prompt_n: 3 } }, { input: 10, cacheRead: 7 }],
  ['only timings', { timings: { cache_n: 7, prompt_n: 3, predicted_n: 2 } }, { input: 10, output: 2 }],
  [
    "xAI's",
    { usage: { ...COUNTS, total_tokens: 35, completion_tokens_details: { reasoning_tokens: 20 } } },
    { output: 25 },
  ],
])('usage that is %s', async (_, chunk, expected) => {
  const { usage } = await read(chatChunk({ content: 'Hi.' }, 'stop'), chunk, chunk, '[DONE]');
  expect(usage).toEqual(expected && expect.objectContaining(expected));
});

test('[DONE] stands in for a missing finish reason, but not for a missing reply', async () => {
  expect(await read(chatChunk({ content: 'Hi.' }), '[DONE]')).toMatchObject({ stop: 'finished' });
  expect(await read(chatChunk({ content: 'Hi.' }))).toMatchObject({ kind: 'broken_reply' });
  expect(await read(piece({ index: 0 }, 'read', B), '[DONE]')).toMatchObject({ stop: 'finished' });
  expect(await read(piece({ index: 0 }, 'read'), '[DONE]')).toMatchObject({ kind: 'broken_reply' });
  expect(await read('[DONE]')).toMatchObject({ kind: 'broken_reply' });
});
