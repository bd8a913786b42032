import { afterEach, expect, test, vi } from 'vitest';
import { serve } from '../support/command.ts';
import { bash, DONE, play, read } from '../support/play.ts';
import { project } from '../support/project.ts';

const fault = (kind: string, more = {}) => ({ failure: { kind, message: `a ${kind} fault`, ...more } });

afterEach(() => void vi.useRealTimers());

/** Moves a fake clock on by each wait that the run announces. */
function playOnFakeClock(replies: any[], options = {}) {
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout', 'Date', 'performance'] });
  const onEvent = (event: any) => event.type === 'retry' && setImmediate(() => vi.advanceTimersByTime(event.delay_ms));
  return play(project(), replies, { onEvent, ...options });
}

test('five minutes of overload are waited out, visibly, with backoff', async () => {
  const until = Date.now() + 5 * 60_000;
  const { result, ofType } = await playOnFakeClock(
    Array(100).fill(() => (Date.now() < until ? fault('transient') : DONE)),
  );
  const delays = ofType('retry').map((event) => event.delay_ms);
  expect(result).toMatchObject({ outcome: 'unverified', steps: 1 });
  expect(delays[0]).toBeLessThanOrEqual(500);
  expect(delays.at(-1)).toBeGreaterThan(20_000);
});

test('retry-after is obeyed', async () => {
  const { result, ofType } = await playOnFakeClock([fault('transient', { retryAfterMs: 90_000 })]);
  expect(ofType('retry')).toEqual([{ type: 'retry', step: 1, message: 'a transient fault', delay_ms: 90_000 }]);
  expect(result.outcome).toBe('unverified');
});

test('an outage that does not end is an error, and the time budget can end it sooner', async () => {
  const endless = Array(500).fill(fault('transient', { retryAfterMs: 0 }));
  expect((await playOnFakeClock(endless)).result).toMatchObject({ outcome: 'error', reason: 'provider_unavailable' });
  expect((await playOnFakeClock(endless, { maxTime: '1m' })).result).toMatchObject({ reason: 'max_time' });
});

test.each([
  ['quota', 'quota_exhausted', 1],
  ['auth', 'not_authorized', 1],
  ['rejected', 'request_rejected', 1],
  ['overflow', 'context_overflow', 1],
  ['unreachable', 'provider_unreachable', 3],
  ['broken_reply', 'broken_reply', 5],
])('a lasting %s fault ends the run as %s after %i tries', async (kind, reason, tries) => {
  const { result, requests } = await playOnFakeClock(Array(50).fill(fault(kind)));
  expect(result).toMatchObject({ outcome: 'error', reason, message: expect.stringContaining(`a ${kind} fault`) });
  expect(requests).toHaveLength(tries);
});

test('the wait can be cancelled', async () => {
  const controller = new AbortController();
  const onEvent = ({ type }: any) => type === 'retry' && setImmediate(() => controller.abort());
  const { result } = await play(project(), [fault('transient', { retryAfterMs: 600_000 })], {
    onEvent,
    signal: controller.signal,
  });
  expect(result.outcome).toBe('cancelled');
});

test('a retry sends the same request, and repeats no effect', async () => {
  const p = project();
  const { requests } = await play(p, [bash('echo x >> log'), fault('broken_reply')]);
  expect(requests[2]).toEqual(requests[1]);
  expect(p.text('log')).toBe('x\n');
});

test('a template that wants alternating roles gets stand-ins once it has refused, and no other does', async () => {
  for (const [name, refusals] of Object.entries({ 'mistral-small': 1, qwen: 0 })) {
    const { server } = await serve([{ text: '' }, read('a'), bash('echo b > a')]);
    const options = { model: `openai-compatible/${name}`, baseUrl: `${server.url}/v1` };
    expect((await play(project({ a: 'a' }), [], options)).result).toMatchObject({ outcome: 'unverified', steps: 4 });
    expect(server.requests.filter(({ rejected }) => rejected)).toHaveLength(refusals);
    expect(server.requests.at(-1).text.includes('(No reply yet.)')).toBe(refusals > 0);
  }
});
