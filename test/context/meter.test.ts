import { expect, test } from 'vitest';
import { createMeter } from '../../src/context/meter.ts';
import { NO_USAGE } from '../../src/core/usage.ts';
import { outputs, playLong } from '../support/long.ts';
import { project } from '../support/project.ts';

/** Two requests of 20,000 and 21,000 tokens, with `between` in between. */
function missAfter(between: any[], { cacheWrite = 20_000, cacheRead = 0, minutes = 1 } = {}) {
  const meter = createMeter();
  const first = [
    { type: 'run_started', model: 'a', tools: [] },
    { type: 'request' },
    { type: 'reply', usage: { ...NO_USAGE, input: 20_000, cacheWrite } },
  ];
  for (const event of [...first, ...between]) meter.apply({ checks: [], ...event }, 20_000, 0);
  meter.apply({ type: 'request' } as any, 21_000, minutes * 60_000);
  return meter.cacheMiss({ ...NO_USAGE, input: 21_000, cacheRead });
}

test.each([
  [[{ type: 'compaction' }], {}, 'compacted'],
  [[{ type: 'run_resumed', model: 'a', tools: [{ name: 'new' }] }], {}, 'tools changed'],
  [[{ type: 'run_resumed', model: 'b', tools: [] }], {}, 'model changed'],
  [[{ type: 'model_changed', role: 'fallback', model: 'a' }], {}, 'model changed'],
  [[{ type: 'images_withdrawn' }], {}, 'images'],
  [[{ type: 'run_resumed', model: 'a', tools: [] }], { minutes: 20 }, 'expired in the 20 min'],
  [[], {}, 'the provider dropped it'],
])('a cache miss after %j is explained', (between, options, cause) => {
  expect(missAfter(between, options)).toContain(cause);
});

test('what is learnt follows the model that answers, back from a fallback and out of an escalation', () => {
  const meter = createMeter();
  function windowAfter(...events: any[]) {
    for (const event of events) meter.apply({ checks: [], ...event }, 1000, 0);
    return meter.learnt().window;
  }
  const change = (role: string) => ({ type: 'model_changed', role, model: role });
  windowAfter({ type: 'run_started', model: 'a' }, { type: 'compaction', window: 9000 });
  expect([windowAfter(change('fallback')), windowAfter(change('own'))]).toEqual([undefined, 9000]);
  windowAfter(change('stronger'), { type: 'run_resumed', model: 'b' }, { type: 'compaction', window: 5000 });
  expect(windowAfter({ type: 'user_message' })).toBe(5000);
});

test('there is no alarm where the cache held, lags by a block, or is not reported at all', () => {
  expect(missAfter([], { cacheRead: 20_000, minutes: 20 })).toBeUndefined();
  expect(missAfter([], { cacheRead: 16_384 })).toBeUndefined();
  expect(missAfter([{ type: 'compaction' }], { cacheWrite: 0 })).toBeUndefined();
});

test('in a run, only the reply after a compaction reports a miss', async () => {
  let before = '';
  const cached = (reply: any) => (request: any) => {
    const body = JSON.stringify(request);
    const cacheRead = body.startsWith(before) ? Math.floor(before.length / 4) : 0;
    before = body.slice(0, -2);
    return { ...reply, usage: { cacheRead } };
  };
  const { events } = await playLong(project(), [...outputs(9), { text: 'Done.' }].map(cached));
  const story = events.flatMap(({ type, cache_miss }) => (type === 'compaction' ? type : (cache_miss ?? [])));
  expect(story).toEqual(['compaction', 'the conversation was compacted']);
});
