import { expect, test, vi } from 'vitest';
import { bash, play, read } from '../support/play.ts';
import { BUGGY, project } from '../support/project.ts';

test('the first request is the same on another day', async () => {
  const p = project({ ...BUGGY, 'AGENTS.md': 'Use tabs.' }, { git: true });
  const first = await play(p, []);
  vi.setSystemTime('2031-05-06T07:08:09Z');
  const second = await play(p, []).finally(vi.useRealTimers);
  expect(second.result.run_id).toMatch(/^20310506/);
  expect(second.requests[0]).toEqual(first.requests[0]);
  expect(first.requests[0].system).toMatch(/checked with `npm test`.*Use tabs\./s);
});

test('only a model with no reasoning of its own is asked for a thought', async () => {
  const promptFor = async (reasons: boolean) =>
    (await play(project(), [], { modelOptions: { reasons } })).requests[0].system;
  expect(await promptFor(false)).toContain('Before each tool call');
  expect(await promptFor(true)).not.toContain('Before each tool call');
});

test('each request extends the one before, through notices and failed checks', async () => {
  const { requests } = await play(project(BUGGY), [read('add.js'), bash('echo >> add.js'), { text: '' }], {
    maxFixes: 1,
  });
  expect(requests).toHaveLength(5);
  for (const [i, request] of requests.slice(1).entries()) {
    expect({ ...request, messages: request.messages.slice(0, requests[i].messages.length) }).toEqual(requests[i]);
  }
});
