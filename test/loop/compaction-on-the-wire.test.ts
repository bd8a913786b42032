// Compaction against the strict server, which refuses what the real APIs refuse.
import { readFileSync, writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { replayRun } from '../../src/agent/replay/replay.ts';
import { fileStore } from '../../src/journal/file-store.ts';
import { findRequest } from '../../src/journal/request-log.ts';
import { CLAUDE, COMPATIBLE, EVERY_PROVIDER, GEMINI, GPT, ONE_PER_PROTOCOL } from '../models/support.ts';
import { pawl } from '../support/command.ts';
import { logOf } from '../support/crash.ts';
import { musings, outputs, page, serveLong, withSummaries } from '../support/long.ts';
import { play, together, write } from '../support/play.ts';
import { project } from '../support/project.ts';

const stored = (p: any, id: string) => fileStore(p.pawlHome).read(id);
const refusals = (server: any) => server.requests.flatMap(({ rejected }: any) => rejected ?? []);
const methodsOf = ({ ofType }: any) => ofType('compaction').map(({ method }: any) => method);

test.each(EVERY_PROVIDER)(
  '%s: pairs stay whole and old reasoning goes, through a resume and a replay',
  async (model) => {
    const p = project();
    const steps = [...outputs(7), together(...outputs(2)), ...musings(7), together(...outputs(3, 500)), ...musings(7)];
    const thinking = steps.map((reply, n) => ({ ...reply, reasoning: `Thought ${n}.` }));
    const { server, options } = await serveLong(p, model, withSummaries(thinking));
    const first = await play(p, [], { ...options, maxSteps: 14 });
    const second = await play(p, [], { ...options, resume: first.id, maxSteps: 99 });
    expect([second.result.outcome, refusals(server)]).toEqual(['unverified', []]);
    expect([...methodsOf(first), ...methodsOf(second)].join()).toMatch(/hid_outputs.*summary.*summary/);

    const events = [...first.events, ...second.events];
    for (const [n, event] of events.entries()) {
      if (event.type !== 'compaction') continue;
      const [{ request, step }, later] = events.slice(n).filter(({ type }) => type === 'request');
      expect(server.requests[request - 1].text).not.toMatch(/Thought \d/);
      if (model === GPT) expect(server.requests[request - 1].text.includes('"commentary"')).toBe(step > 9);
      if (later) expect(server.requests[later.request - 1].text).toContain(`Thought ${step - 1}.`);
    }
    const side = server.requests.findIndex(({ body }) => !body.tools);
    for (const n of [side, side + 1])
      expect(String((await findRequest(stored(p, first.id), n + 1)).body)).toBe(server.requests[n].text);
    expect(await replayRun(stored(p, first.id))).toEqual({ requests: steps.length + 1, isByteExact: true });
  },
);

test.each(ONE_PER_PROTOCOL)('%s: an overflow compacts, and the smaller window is learnt', async (model) => {
  const p = project();
  const { server, options } = await serveLong(p, model, withSummaries([...outputs(12), ...musings(18)]), {
    contextLimit: 7000,
  });
  const { result, ofType, id } = await play(p, [], { ...options, contextWindow: 100_000 });
  expect(result).toMatchObject({ outcome: 'unverified', steps: 31 });
  expect(refusals(server)).toEqual(['The request is too long.']);
  expect(
    ofType('compaction')
      .map(({ cause }) => cause)
      .join(),
  ).toMatch(/^overflow(,near_limit){2,}$/);
  expect(await replayRun(stored(p, id))).toEqual({ requests: 32, isByteExact: true });
});

test("loop: a server whose window is smaller than the fixed prompt is asked once, and the error has the server's number", async () => {
  const p = project();
  const { server, options } = await serveLong(p, CLAUDE, [], { contextLimit: 300 });
  const { result } = await play(p, [], options);
  expect(result.message).toMatch(/tools take about \d+ tokens.*which is 300 tokens/);
  expect(server.requests).toHaveLength(1);
});

test.each([CLAUDE, GEMINI])('%s: a reply that is paused at the limit goes on', async (model) => {
  const p = project();
  const paused = { text: page(0, 8000), reasoning: 'Hm.', stop: 'paused' };
  const { server, options } = await serveLong(p, model, withSummaries([...outputs(5), paused, { text: 'The end.' }]));
  const { result, ofType } = await play(p, [], options);
  expect([refusals(server), ofType('compaction').length]).toEqual([[], 1]);
  expect(result.answer).toBe(`${paused.text}The end.`);
  expect(server.requests.at(-1).body.continuationToken).toBeUndefined();
});

test.each([CLAUDE, GPT])(
  '%s: duplicate id: a second result stored for one call does not reach a compacted request',
  async (model) => {
    const p = project();
    const { server, options } = await serveLong(p, model, withSummaries([...outputs(14), ...musings(8)]));
    const { id } = await play(p, [], { ...options, maxSteps: 3 });
    writeFileSync(logOf(p), readFileSync(logOf(p), 'utf8').replace(/^.*"call_finished".*\n/gm, '$&$&'));
    const resumed = await play(p, [], { ...options, resume: id, maxSteps: 99 });
    expect([resumed.result.outcome, refusals(server)]).toEqual(['unverified', []]);
    expect(methodsOf(resumed).join()).toMatch(/hid_outputs.*summary/);
  },
);

test('a fork goes on from the compacted conversation, and later notes still name its workspace', async () => {
  const p = project({}, { git: true });
  const writes = Array.from({ length: 18 }, (_, n) => ({ ...write(`${n}.txt`, 'x'), text: page(n, 3000) }));
  const { server, options } = await serveLong(p, COMPATIBLE, withSummaries(writes));
  await play(p, [], { ...options, tools: undefined, offeredTools: ['write'], maxSteps: 9 });
  const before = server.requests.length;
  const { code } = await pawl(p, ['fork', '--last', '--at', '9', '--max-steps', '99']);
  expect(code).toBe(0);
  expect(server.requests[before - 1].text).toContain('Scripted summary.');
  expect(server.requests[before].text.startsWith(server.requests[before - 1].text.slice(0, -2))).toBe(true);
  expect(server.requests.at(-1).text).toMatch(/Scripted summary\.\\n\\nThe workspace is now \S+worktrees/);
});
