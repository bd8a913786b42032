import { expect, test } from 'vitest';
import type { Delta } from '../../src/core/model.ts';
import { NO_USAGE } from '../../src/core/usage.ts';
import { scriptedModel } from '../../src/testing/index.ts';
import { answered, ask, READ_CALL, replyTo, requestOf, user } from '../models/support.ts';

test('plays replies and functions in order, and keeps each request as it was', async () => {
  const model = scriptedModel([
    { reasoning: 'Hm.', text: 'Reading.', calls: [READ_CALL] },
    ({ messages }, turn) => ({ text: `${messages.length} ${turn}`, calls: [{ name: 'read', arguments: '{' }] }),
  ]);
  const history = [user('Go.')];
  const deltas: Delta[] = [];
  history.push(...answered(await replyTo(model, history, deltas)));
  expect(deltas).toEqual([
    { type: 'reasoning', text: 'Hm.' },
    { type: 'text', text: 'Reading.' },
  ]);
  expect((await replyTo(model, history)).message).toMatchObject({
    text: '3 1',
    calls: [{ id: 'call00002', arguments: '{' }],
  });
  expect(model.requests.map(({ messages }) => messages.length)).toEqual([1, 3]);
});

test('preparing takes no turn', async () => {
  const model = scriptedModel([{ text: 'First.' }]);
  model.prepare(requestOf([]));
  expect((await replyTo(model)).message.text).toBe('First.');
});

test('a scripted failure, a script that throws and one that has run out all fail', async () => {
  const failure = { kind: 'transient', message: 'Busy.', retryAfterMs: 5 } as const;
  const model = scriptedModel([{ failure }, () => Promise.reject(new Error('Oops.'))]);
  expect([await ask(model), await ask(model), await ask(model)]).toEqual([
    { type: 'failure', ...failure },
    { type: 'failure', kind: 'rejected', message: 'The script failed on request 2: Oops.' },
    { type: 'failure', kind: 'rejected', message: 'The script has no reply for request 3.' },
  ]);
});

test.each([
  ['a delay', () => ({ delayMs: 600_000 })],
  ['a script that hangs', () => new Promise<never>(() => {})],
])('an abort ends %s', async (_, script) => {
  const control = new AbortController();
  const sending = scriptedModel(script)
    .prepare(requestOf([]))
    .send({ signal: control.signal, onDelta() {} });
  setImmediate(() => control.abort(new Error('Cancelled.')));
  await expect(sending).rejects.toThrow('Cancelled.');
});

test('the cost is unknown without prices', async () => {
  const usage = { ...NO_USAGE, input: 1e6, output: 1e6 };
  expect(await scriptedModel([]).cost(usage)).toBeNull();
  expect(await scriptedModel([], { prices: { input: 1, output: 2 } }).cost(usage)).toBe(3);
});
