import { rmSync } from 'node:fs';
import { expect, test } from 'vitest';
import * as z from 'zod';
import { defineTool } from '../../src/index.ts';
import { bash, call, lastText, play, read, together } from '../support/play.ts';
import { project } from '../support/project.ts';

const define = (run: any, more = {}) =>
  defineTool({ name: 'db', description: 'db', input: z.looseObject({}), run, ...more });

/** A tool whose first runs throw. */
function flaky(faults: number, more = {}) {
  const seen = { runs: 0 };
  const run = () => (++seen.runs > faults ? `row ${seen.runs}` : Promise.reject(new Error('connection refused')));
  return { seen, tools: [define(run, more)] };
}

const DB = call('db');
const OPENING = ['error', 'error', 'error', ...Array(5).fill('denied')];

test.each([
  ['a read, once by default', { readOnly: true }, 2, 'error'],
  ['a read, until it works', { readOnly: true, retries: 5 }, 3, 'ok'],
  ['a read, not at all if so set', { readOnly: true, retries: 0 }, 1, 'error'],
  ['a call with effects, never', {}, 1, 'error'],
])('a fault is tried again: %s', async (_, more, runs, status) => {
  const { seen, tools } = flaky(2, more);
  expect((await play(project(), [DB], { tools })).statuses).toEqual([status]);
  expect(seen.runs).toBe(runs);
});

test('a read that timed out is tried again with a fresh signal', async () => {
  const signals: AbortSignal[] = [];
  const run = (_: unknown, { signal }: any) => (signals.push(signal) === 1 ? new Promise(() => {}) : 'row');
  const { outputs } = await play(project(), [DB], { tools: [define(run, { readOnly: true, timeoutMs: 200 })] });
  expect(outputs).toEqual(['row']);
  expect(signals.map(({ aborted }) => aborted)).toEqual([true, false]);
});

test('a cancelled run tries nothing again', async () => {
  const controller = new AbortController();
  let runs = 0;
  function run() {
    runs++;
    setTimeout(() => controller.abort());
    throw new Error('down');
  }
  const tools = [define(run, { readOnly: true, retries: 10 })];
  expect((await play(project(), [DB], { tools, signal: controller.signal })).result.outcome).toBe('cancelled');
  expect(runs).toBe(1);
});

test.each([{ retries: -1 }, { retries: 1.5 }, { retries: '2' }, { retries: 11 }, { retries: 1, readOnly: false }])(
  '%o is refused',
  (more) => expect(() => define(() => '', { readOnly: true, ...more })).toThrow(/retries/),
);

test('a tool that keeps breaking is rested, tried once, and then reported', async () => {
  const { seen, tools } = flaky(Infinity);
  const { result, statuses, outputs, requests, ofType } = await play(project(), Array(30).fill(DB), { tools });
  expect(statuses).toEqual([...OPENING, 'error', 'denied']);
  expect(seen.runs).toBe(4);
  expect(lastText(requests[3])).toMatch(/db broke 3 times in a row \(connection refused\).*call stop/);
  expect(outputs[3]).toContain('switched off for 4 more steps');
  expect(ofType('warning').filter(({ message }) => message.includes('db'))).toHaveLength(1);
  expect(result).toMatchObject({ outcome: 'stuck', reason: 'tool_broken' });
});

test('one call of a reply is the trial, and its success closes the breaker', async () => {
  const { tools } = flaky(3, { readOnly: true, retries: 0 });
  const { result, statuses } = await play(project(), [...Array(8).fill(DB), together(DB, DB), DB], { tools });
  expect(statuses).toEqual([...OPENING, 'ok', 'denied', 'ok']);
  expect(result.outcome).toBe('unverified');
});

test('a run that gets on without the tool is not stopped for trying it', async () => {
  const replies = Array.from({ length: 30 }, (_, i) => (i % 2 ? bash(`echo ${i}`) : DB));
  const { result, statuses } = await play(project(), replies, { tools: flaky(Infinity).tools });
  expect(statuses.filter((status) => status === 'ok')).toHaveLength(15);
  expect(result.outcome).toBe('unverified');
});

test('failing commands, missing files and folders are no faults', async () => {
  const replies = [1, 2, 3, 4].flatMap((n) => [bash(`exit ${n}`), read(n % 2 ? `missing${n}` : '.')]);
  expect((await play(project(), replies)).statuses).toEqual(Array(8).fill('error'));
});

test('an environment that cannot start a command is one', async () => {
  const p = project();
  const remove = define(() => rmSync(p.dir, { recursive: true }), { readOnly: true });
  const replies = [DB, ...[1, 2, 3, 4].map((n) => bash(`echo ${n}`))];
  const { statuses, warnings } = await play(p, replies, { tools: [remove], sandbox: 'off' });
  expect(statuses).toEqual(['ok', ...OPENING.slice(0, 4)]);
  expect(warnings).toMatch(/bash broke 3 times.*no longer exists/);
});
