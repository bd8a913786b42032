import { expect, test } from 'vitest';
import { replayRun } from '../../src/agent/replay/replay.ts';
import { fileStore } from '../../src/journal/file-store.ts';
import { scriptedModel } from '../../src/testing/index.ts';
import { CLAUDE, COMPATIBLE, GPT } from '../models/support.ts';
import { musings, outputs, page, playLong, serveLong, withSummaries } from '../support/long.ts';
import { DONE, play, read } from '../support/play.ts';
import { project } from '../support/project.ts';

const fault = (kind: string, retryAfterMs = 0) => ({ failure: { kind, message: `a ${kind} fault`, retryAfterMs } });
const spare = (replies: any[], options = {}) =>
  scriptedModel(withSummaries(replies), { id: 'scripted/spare', ...options });
const replay = (p: any, id: string) => replayRun(fileStore(p.pawlHome).read(id));

test.each([
  ['an outage', fault('transient'), 3],
  ['a long wait', fault('transient', 60_000), 1],
  ['spent quota', fault('quota'), 1],
])('the fallback takes over after %s, and a replay follows', async (_, failure, tries) => {
  const p = project();
  const fallbackModel = spare(outputs(1));
  const { result, sent, ofType, id } = await playLong(p, Array(9).fill(failure), { fallbackModel });
  expect([result.outcome, sent.length, fallbackModel.requests.length]).toEqual(['unverified', tries, 2]);
  expect(ofType('retry')).toHaveLength(tries - 1);
  expect(ofType('model_changed')).toMatchObject([
    { role: 'fallback', model: 'scripted/spare', why: failure.failure.message },
  ]);
  expect(await replay(p, id)).toEqual({ requests: tries + 2, isByteExact: false });
});

test.each([
  ['a bad key', fault('auth'), 'not_authorized'],
  ['a bad request', fault('rejected'), 'request_rejected'],
  ['a hiccup', fault('transient'), 'no_checks'],
])('it does not take over after %s', async (_, failure, reason) => {
  const fallbackModel = spare([]);
  const { result } = await playLong(project(), [failure], { fallbackModel });
  expect([result.reason, fallbackModel.requests]).toEqual([reason, []]);
});

const roles = ({ ofType }: any) => ofType('model_changed').map(({ role }: any) => role);
const outage = (count = 3) => Array(count).fill(fault('transient'));

test.each([
  ['auth', 1],
  ['quota', 1],
  ['rejected', 1],
  ['transient', 3],
])('a fallback that fails (%s) hands back, and the outage is waited out', async (kind, tries) => {
  const p = project();
  const fallbackModel = spare(Array(9).fill(fault(kind)));
  const run = await playLong(p, [...outage(4), ...outputs(1)], { fallbackModel });
  expect([run.result.outcome, roles(run)]).toEqual(['unverified', ['fallback', 'own']]);
  expect([run.sent.length, fallbackModel.requests.length]).toEqual([6, tries]);
  expect(run.ofType('model_changed')[1].why).toContain(`scripted/spare, failed: a ${kind} fault`);
  expect(await replay(p, run.id)).toEqual({ requests: 6 + tries, isByteExact: false });
});

test('a fallback with no room for the task hands back, and a replay follows', async () => {
  const p = project();
  const run = await playLong(p, outage(), { fallbackModel: spare([], { contextWindow: 1100 }) });
  expect([run.result.outcome, roles(run)]).toEqual(['unverified', ['fallback', 'own']]);
  expect(await replay(p, run.id)).toEqual({ requests: 4, isByteExact: false });
});

test("a fallback's outage is waited out where the other model's quota is spent", async () => {
  const p = project();
  const fallbackModel = spare([...outputs(1), ...outage(4)]);
  const run = await playLong(p, Array(9).fill(fault('quota')), { fallbackModel });
  expect([run.result.outcome, roles(run)]).toEqual(['unverified', ['fallback', 'own', 'fallback']]);
  expect(await replay(p, run.id)).toEqual({ requests: 8, isByteExact: false });
});

const stuck = () => Array(30).fill(read('missing'));

test('a fallback that stood in for the stronger model hands back to that one', async () => {
  const p = project();
  const options = { strongerModel: spare(outage(), { id: 'scripted/strong' }), fallbackModel: spare([fault('auth')]) };
  const run = await playLong(p, stuck(), options);
  expect([run.result.outcome, roles(run)]).toEqual(['unverified', ['stronger', 'fallback', 'stronger']]);
  expect((await replay(p, run.id)).difference).toBeUndefined();
});

test('a stronger model that cannot answer is named, and a resume with another model is rid of it', async () => {
  const p = project();
  const own = await serveLong(p, COMPATIBLE, stuck());
  const strong = await serveLong(p, GPT, [{ status: 404 }]);
  const strongerModel = `${GPT}@${strong.options.baseUrl}`;
  const { result, id } = await play(p, [], { ...own.options, strongerModel });
  expect(result.message).toMatch(new RegExp(`stronger model, ${GPT}.*own model again`));
  const third = await serveLong(p, CLAUDE, [DONE]);
  expect((await play(p, [], { ...third.options, resume: id })).result.outcome).toBe('unverified');
  expect(await replay(p, id)).toEqual({ requests: own.server.requests.length + 2, isByteExact: true });
});

test.each([
  ['a fallback', [fault('quota')], () => ({ fallbackModel: spare(outputs(1, 20_000), { contextWindow: 8000 }) })],
  [
    'an overflow',
    [...outputs(2, 20_000), { failure: { kind: 'overflow', message: 'window of 8000 tokens' } }, ...outputs(1, 20_000)],
    () => ({}),
  ],
])('an observation is cut to suit the smaller window that %s brings', async (_, replies, options) => {
  const run = await playLong(project(), replies, { contextWindow: 100_000, ...options() });
  expect(run.outputs.at(-1).length).toBeLessThanOrEqual(4000);
  expect(run.outputs.at(-1)).toContain('line 499');
});

test("where the fallback is down too, the run ends, and a resume goes back to the run's own model", async () => {
  const p = project();
  const fallbackModel = spare([fault('quota')]);
  const { result, id } = await playLong(p, [fault('quota')], { fallbackModel });
  expect(result).toMatchObject({ reason: 'quota_exhausted', message: expect.stringContaining('fallback model') });
  const resumed = await playLong(p, [], { fallbackModel, resume: id });
  expect([resumed.result.outcome, resumed.sent.length, fallbackModel.requests.length]).toEqual(['unverified', 1, 1]);
});

test("a fallback with a smaller window gets a conversation that fits, whatever was given for the run's own", async () => {
  const fallbackModel = spare([], { contextWindow: 4000 });
  const { result, methods } = await playLong(project(), [...musings(12), fault('quota')], {
    fallbackModel,
    contextWindow: 50_000,
  });
  expect([result.outcome, methods]).toEqual(['unverified', ['summary']]);
  for (const request of fallbackModel.requests) expect(JSON.stringify(request).length / 4).toBeLessThan(4000);
});

test('a fallback at another provider, with a window that it does not state, and the way back, replay byte for byte', async () => {
  const p = project();
  const thinking = (count: number) => musings(count).map((reply) => ({ ...reply, reasoning: 'Hm.' }));
  const own = await serveLong(p, CLAUDE, [...thinking(20), { status: 402 }, DONE]);
  const other = await serveLong(p, GPT, withSummaries(thinking(2)), { contextLimit: 5000 });
  const options = { ...own.options, contextWindow: 50_000, fallbackModel: `${GPT}@${other.options.baseUrl}` };
  const { result, id } = await play(p, [], options);
  expect(result).toMatchObject({ outcome: 'unverified', steps: 23 });
  expect((await play(p, [], { ...options, resume: id, message: 'More.' })).result.outcome).toBe('unverified');
  expect(own.server.requests.map(({ rejected }) => rejected)).toEqual(Array(22).fill(undefined));
  const asked = other.server.requests.filter(({ body }) => body.tools);
  expect(await replay(p, id)).toEqual({ requests: 22 + asked.length, isByteExact: true });
});

test("what the fallback's server refuses changes nothing for the run's own model", async () => {
  const p = project();
  const own = await serveLong(p, COMPATIBLE, [{ text: '' }, { status: 402 }, DONE]);
  const other = await serveLong(p, COMPATIBLE, [DONE]);
  const options = { ...own.options, fallbackModel: `openai-compatible/mistral@${other.options.baseUrl}` };
  const { id } = await play(p, [], options);
  await play(p, [], { ...options, resume: id, message: 'More.' });
  const standIns = (server: any) => server.requests.at(-1).text.includes('(No reply yet.)');
  expect([standIns(own.server), standIns(other.server)]).toEqual([false, true]);
  expect(await replay(p, id)).toEqual({ requests: 5, isByteExact: true });
});

test('a replay follows a stronger model too, through its compactions and failed checks', async () => {
  const p = project();
  const own = await serveLong(p, COMPATIBLE, () => read('missing'));
  const strong = await serveLong(p, CLAUDE, withSummaries([...musings(5), { text: page(0, 9000) }, ...musings(6)]), {
    contextLimit: 6000,
  });
  const strongerModel = `${CLAUDE}@${strong.options.baseUrl}`;
  const { result, ofType, id } = await play(p, [], { ...own.options, strongerModel, checks: ['false'], maxFixes: 1 });
  expect([result.outcome, ofType('model_changed').length]).toEqual(['failed', 1]);
  expect(ofType('compaction').length).toBeGreaterThan(1);
  expect(await replay(p, id)).toEqual({ requests: ofType('request').length, isByteExact: true });
});
