import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { scriptedModel } from '../../src/testing/index.ts';
import { musings, outputs, page, playLong, SUMMARY } from '../support/long.ts';
import { bash, call, DONE, lastText, read, together, write } from '../support/play.ts';
import { project } from '../support/project.ts';

const fault = (kind: string, message = `a ${kind} fault`) => ({ failure: { kind, message, retryAfterMs: 0 } });
const largest = (sent: string[]) => Math.max(...sent.map(({ length }) => length / 4));
const PNG = Buffer.from('89504e470d0a1a0a0000000d4948445200000001000000010806000000', 'hex');
const FINISHED = { outcome: 'unverified' };

test('history only grows until the limit; then old outputs go in one batch, and can be read again', async () => {
  function fetchFirst({ messages }: any) {
    const [, path, offset, limit] = /read (\S+) with offset (\d+), limit (\d+)/.exec(messages[2].content[0].text);
    return read(path, { offset: Number(offset), limit: Number(limit) });
  }
  const run = await playLong(project(), [...outputs(8), fetchFirst], { sandbox: undefined });
  expect(run.methods).toEqual(['hid_outputs']);
  expect(run.outputs.at(-1).replace(/^\d+\t|\n\[Lines.*/gm, '')).toBe(run.outputs[0]);
  const rewrites = run.sent.filter((body, n) => n > 0 && !body.startsWith(run.sent[n - 1].slice(0, -2)));
  expect(rewrites).toHaveLength(1);
  for (const { context } of run.ofType('reply')) expect(context.tokens).toBeLessThanOrEqual(context.limit);
});

test('the long arguments of old writes are hidden too', async () => {
  const p = project();
  const { methods, requests } = await playLong(
    p,
    [...Array(9).keys()].map((n) => write(`${n}.txt`, page(n, 3000))),
  );
  expect(methods).toEqual(['hid_outputs']);
  const { path, content } = JSON.parse(requests.at(-1).messages[1].calls[0].arguments);
  expect([path, content.length < 500]).toEqual(['0.txt', true]);
  expect(readFileSync(/read (\S+)/.exec(content)[1], 'utf8')).toContain(p.text('0.txt'));
});

test('lost rules: those of the project, the task and a later message outlive a summary that omits them', async () => {
  const p = project({ 'AGENTS.md': 'Never touch vendor/.' });
  const { id } = await playLong(p, [write('kept.txt', 'x'), ...musings(3)], { task: 'Use tabs, always.' });
  const { sent, methods } = await playLong(p, musings(20), { resume: id, message: 'Ask before any rename.' });
  expect(methods.filter((method) => method === 'summary').length).toBeGreaterThan(1);
  expect(sent.at(-1)).toMatch(
    /Never touch vendor\/\..*Use tabs, always\..*changed: kept\.txt.*Ask before any rename\./,
  );
  expect(sent.at(-1).split(SUMMARY.text)).toHaveLength(2);
});

test('what a resume changed about the scope and the checks is said again in the note', async () => {
  const p = project();
  const { id } = await playLong(p, []);
  const { sent } = await playLong(p, musings(9), { resume: id, message: 'More.', scope: ['src/**'], checks: ['true'] });
  expect(sent.at(-1)).toMatch(/Scripted summary.*Only these paths may change: src.*checked with `true`.*More\./);
});

test('stale plan: the plan comes from the journal, and the latest request comes after the summary', async () => {
  const p = project();
  const todo = (text: string) => call('todo', { items: [{ text, status: 'in_progress' }] });
  const options = { offeredTools: ['page', 'todo'], summary: { text: 'Pending: plan A.' } };
  const { id } = await playLong(p, [todo('Do plan A')], options);
  const { sent } = await playLong(p, [todo('Do plan B'), ...musings(9)], {
    ...options,
    resume: id,
    message: 'Drop A, do B.',
  });
  expect(sent.at(-1)).toMatch(/latest one wins.*Pending: plan A\..*\[>\] Do plan B.*Drop A, do B\./);
  expect(sent.at(-1)).not.toContain('Do plan A');
});

test('a failed check that brings on a compaction reaches the model whole, and is not forgotten later', async () => {
  const p = project({ report: page(0, 3000) });
  const replies = [...musings(5), { text: page(1, 3000) }, ...musings(9)];
  const { events, requests, sent } = await playLong(p, replies, { checks: ['cat report; false'], maxFixes: 1 });
  const order = events.map(({ type }) => type).filter((type) => ['notice', 'compaction', 'reply'].includes(type));
  expect(order.slice(5, 8)).toEqual(['reply', 'notice', 'compaction']);
  expect(lastText(requests[7])).toContain(p.text('report'));
  expect(sent.at(-1)).toContain('`cat report; false` failed');
});

test.each([
  [12, 'hid_outputs'],
  [200, 'summary'],
])('one reply with %i huge results fits, by %s', async (count, method) => {
  const { result, sent, methods } = await playLong(project(), [together(...outputs(count, 3900))]);
  expect([result.outcome, methods]).toEqual(['unverified', [method]]);
  expect(largest(sent)).toBeLessThan(8000);
});

test.each([
  ['was empty', { text: ' ' }],
  ['was cut off', { text: 'Scripted summary.', stop: 'cut_off' }],
  ['refused', { text: 'Scripted summary.', stop: 'refused' }],
  ['was too long', { text: 'Scripted summary. '.repeat(2000) }],
  ['a tool call', { ...SUMMARY, ...write('never', 'x') }],
  ['overflow fault', fault('overflow')],
  ['auth fault', fault('auth')],
])('a summary that cannot be used (%s) gives way to the digest', async (cause, summary) => {
  const p = project();
  const { result, warnings, methods, sent, sides } = await playLong(p, musings(9), { summary });
  expect([result.outcome, methods, p.text('never')]).toEqual(['unverified', ['digest'], undefined]);
  expect(warnings).toContain(cause);
  expect(sides.length).toBeLessThanOrEqual(3);
  expect(sent.at(-1)).toContain('The last of the removed steps');
  expect(sent.at(-1)).not.toContain(SUMMARY.text);
});

test('a summariser that keeps failing is asked ever more rarely, and its last summary is carried on', async () => {
  const summary = (_: any, n: number) => (n === 0 ? SUMMARY : { text: '' });
  const { methods, sides, sent } = await playLong(project(), musings(70), { summary });
  expect(methods.length).toBeGreaterThan(11);
  expect(sides).toHaveLength(6);
  expect(sent.at(-1)).toContain(SUMMARY.text);
});

test('overflow: a summary request that is too long is halved, and a hiccup is waited out', async () => {
  const summary = (_: any, n: number) => [fault('overflow'), fault('transient'), SUMMARY][n];
  const { methods, sides } = await playLong(project(), musings(9), { summary });
  expect(methods).toEqual(['summary']);
  expect(sides[1].length).toBeLessThan(0.6 * sides[0].length);
});

test('the summary comes from the cheaper model, within its window, is redacted, and counts against the budget', async () => {
  const p = project({ '.env': 'API_TOKEN=a-made-up-secret-0123456789\n' });
  const summaryModel = scriptedModel(
    [{ text: 'It is a-made-up-secret-0123456789.', usage: { input: 1e6, output: 0 } }],
    {
      prices: { input: 3, output: 0 },
      contextWindow: 2000,
    },
  );
  const options = { summaryModel, modelOptions: { prices: { input: 0, output: 0 } } };
  const { result, events, id, sides } = await playLong(p, musings(9), { ...options, maxCost: 2 });
  expect(result).toMatchObject({ reason: 'max_cost', cost_usd: 3 });
  expect([events.at(-2).type, sides]).toEqual(['compaction', []]);
  expect(JSON.stringify(summaryModel.requests[0]).length / 4).toBeLessThan(2000);
  const { sent } = await playLong(p, [], { ...options, resume: id, maxCost: 9 });
  expect(sent[0]).toMatch(/It is \[/);
  expect(sent[0]).not.toContain('made-up-secret');
});

test('a summary can be cancelled, and a resume asks for it again', async () => {
  const p = project();
  const controller = new AbortController();
  const summary = () => new Promise(() => controller.abort());
  const { result, methods, id } = await playLong(p, musings(9), { summary, signal: controller.signal });
  expect([result.outcome, methods]).toEqual(['cancelled', []]);
  expect(await playLong(p, [], { resume: id })).toMatchObject({ result: FINISHED, methods: ['summary'] });
});

test.each([
  [
    'the fixed prompt',
    { 'AGENTS.md': page(0, 12_000) },
    'Go.',
    /tools take about 3\d{3} tokens.*3000 tokens\.\n.*fewer tools/,
  ],
  ["the user's own words", {}, page(0, 12_000), /messages about 3\d{3},.*3000 tokens\.\n.*shorter task/],
])('loop: a window too small for %s is an error with the numbers', async (_, files, task, message) => {
  const p = project(files);
  const { result, requests, id } = await playLong(p, [], { task, contextWindow: 3000 });
  expect(result).toMatchObject({
    outcome: 'error',
    reason: 'context_overflow',
    message: expect.stringMatching(message),
  });
  expect(requests).toEqual([]);
  expect((await playLong(p, [], { resume: id, contextWindow: 9000 })).result).toMatchObject(FINISHED);
});

test('a body that its images make too large loses the old ones, and the window is not blamed', async () => {
  const p = project({ 'a.png': PNG, 'b.png': PNG, 'c.png': PNG });
  const replies = [read('a.png'), read('b.png'), read('c.png'), fault('overflow')];
  const { sent, ofType } = await playLong(p, replies, { contextWindow: 100_000 });
  expect(sent.at(-1)).toMatch(/(Pawl hid an image.*){2}"type":"image"/);
  expect(ofType('reply').at(-1).context.limit).toBe(75_000);
});

test('loop: a provider that refuses every size ends the run after a few tries', async () => {
  const { result, sent } = await playLong(project(), [...musings(5), ...Array(99).fill(fault('overflow'))]);
  expect(result).toMatchObject({ reason: 'context_overflow', message: expect.stringContaining('real window') });
  expect(sent.length).toBeLessThanOrEqual(5 + 6);
});

test.each([
  ['a large window is capped', undefined, 1_000_000, 200_000],
  ['a given window lifts the cap', 1_000_000, 1_000_000, 968_000],
  ['a small window leaves room for the reply', undefined, 16_000, 12_000],
  ['an unknown window is taken to be modest', undefined, undefined, 96_000],
])('%s', async (_, contextWindow, known, limit) => {
  const { ofType } = await playLong(project(), [], { contextWindow, modelOptions: { contextWindow: known } });
  expect(ofType('reply')[0].context.limit).toBe(limit);
});

test('a believable count moves the limit either way, and a made-up one does not', async () => {
  async function stepsBeforeCompaction(count: (estimate: number) => number) {
    const counted = (reply: any) => (request: any) => ({
      ...reply,
      usage: { input: Math.round(count(JSON.stringify(request).length / 4)) },
    });
    const { events } = await playLong(project(), outputs(30, 1000).map(counted));
    return events[events.findIndex(({ type }) => type === 'compaction') + 1].step;
  }
  const counts = [(n) => 2 * n, (n) => n, () => 1000, () => 9e6, (n) => 0.7 * n];
  const [dense, plain, constant, absurd, sparse] = await Promise.all(counts.map(stepsBeforeCompaction));
  expect(dense).toBeLessThan(0.6 * plain);
  expect(sparse).toBeGreaterThan(1.3 * plain);
  expect(absurd).toBe(constant);
  expect(Math.abs(constant - plain)).toBeLessThanOrEqual(2);
});

test('duplicate id: an id from before a compaction is not used again', async () => {
  const sameId = musings(20).map((reply) => ({ ...reply, calls: [{ ...reply.calls[0], id: 'call_0' }] }));
  const { ofType } = await playLong(project(), [...sameId, DONE]);
  expect(new Set(ofType('tool_finished').map((event) => event.call_id)).size).toBe(20);
});

test.each([
  ['read', /read \//],
  ['bash', /run sed -n/],
  ['list', /it is in lines/],
])('with %s, a stub gives a way back that suits, and a copy of it is not written', async (tool, way) => {
  const p = project();
  const copy = (request: any) => write('a.txt', /\[Pawl hid this[^\]]*\]/.exec(JSON.stringify(request))?.[0] ?? '');
  const run = await playLong(p, [...outputs(12), copy], { offeredTools: ['page', 'write', tool] });
  expect([run.statuses.at(-1), p.text('a.txt')]).toEqual(['denied', undefined]);
  expect(run.outputs.at(-1)).toMatch(way);
});

test('with only a shell, the command in a stub gives back what was hidden', async () => {
  const fetchFirst = ({ messages }: any) => bash(/run (.*)\]/.exec(messages[2].content[0].text)[1]);
  const run = await playLong(project(), [...outputs(9), fetchFirst], {
    offeredTools: ['page', 'bash'],
    sandbox: undefined,
  });
  expect(run.outputs.at(-1)).toContain(run.outputs[0]);
  expect(run.outputs.at(-1)).not.toContain(run.outputs[1].slice(0, 20));
});

test('a long plan and file list lose whole entries, what is done first, and can be fetched', async () => {
  const status = (n: number) => (n < 14 ? 'done' : n === 14 ? 'in_progress' : 'pending');
  const items = [...Array(30).keys()].map((n) => ({ text: `Item ${n} ${'-'.repeat(120)} end`, status: status(n) }));
  const files = bash('for n in $(seq 100 299); do echo x > component_$n.ts; done');
  const { requests } = await playLong(project(), [call('todo', { items }), files, ...musings(9)], {
    offeredTools: ['page', 'todo', 'bash', 'read'],
  });
  const note = requests.at(-1).messages[1].content[0].text;
  const [, shown, toDo] =
    /set it:\n(\[>\] Item 14 -+ end\n(?:\[ \] Item \d+ -+ end\n)+)\(Not shown: 14 done, and (\d+)/.exec(note);
  expect(shown.trim().split('\n').length + Number(toDo)).toBe(16);
  const [, named, more] = /changed: ((?:component_\d+\.ts, )+)and (\d+) more/.exec(note);
  expect(named.split(', ').length - 1 + Number(more)).toBe(200);
  const [, path, offset, limit] = /left out here: read (\S+) with offset (\d+), limit (\d+)/.exec(note);
  const fetched = readFileSync(path, 'utf8')
    .split('\n')
    .slice(Number(offset) - 1)
    .slice(0, Number(limit))
    .join('\n');
  expect(fetched).toMatch(/Item 0 .*Item 29 .*component_299/s);
});

const QUESTION = 'Shall I (1) keep the table or (2) drop it?';

test.each([
  ['in prose', { text: QUESTION }],
  ['through stop', call('stop', { reason: 'There are two ways.', question: QUESTION })],
])("a question %s stays for as long as the user's answer", async (_, asking) => {
  const p = project();
  const offeredTools = ['page', 'stop'];
  const { id } = await playLong(p, [asking], { offeredTools });
  await playLong(p, musings(9), { offeredTools, resume: id, message: 'Option 2.' });
  const { sent, methods } = await playLong(p, musings(9), { offeredTools, resume: id, message: 'Go on.' });
  expect(methods).toContain('summary');
  expect(sent.at(-1).split(QUESTION)).toHaveLength(2);
});

test.each([
  [12_000, true, 'fewer at a time'],
  [2500, false, 'Go on without it'],
])('of more images than a window of %i holds, those that fit are shown', async (contextWindow, areShown, advice) => {
  const names = [...Array(areShown ? 12 : 1).keys()].map((n) => `${n}.png`);
  const p = project(Object.fromEntries(names.map((name) => [name, PNG])));
  const { sent } = await playLong(p, [together(...names.map((name) => read(name)))], { contextWindow });
  expect(sent[1].includes('"type":"image"')).toBe(areShown);
  expect(sent[1]).toContain(advice);
  expect(sent[1]).not.toContain('Repeat the call');
});

test.each([
  ['states', 'maximum context length is 2000 tokens', 1],
  ['does not state', 'too long', 3],
])('the window of a summariser that %s it is learnt once', async (_, message, most) => {
  let refusals = 0;
  const summaryModel = scriptedModel((request: any) => {
    if (JSON.stringify(request).length / 4 <= 2000) return SUMMARY;
    refusals++;
    return fault('overflow', message);
  });
  const { methods } = await playLong(project(), musings(45), { summaryModel, contextWindow: 16_000 });
  expect(methods.slice(most > 1 ? 1 : 0).join()).toMatch(/^summary(,summary)+$/);
  expect(refusals).toBeLessThanOrEqual(most);
});
