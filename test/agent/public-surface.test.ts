import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import * as z from 'zod';
import { eventSchema } from '../../src/agent/events/event-schema.ts';
import { publishedSchemas } from '../../src/agent/published-schemas.ts';
import { VERSION } from '../../src/core/version.ts';
import * as library from '../../src/index.ts';
import { call, DONE, play, write } from '../support/play.ts';
import { project, REPOSITORY } from '../support/project.ts';

const file = (name: string) => readFileSync(join(REPOSITORY, name), 'utf8');

test('no event has a field that the schema lacks', async () => {
  const todo = call('todo', { items: [{ text: 'Write it', status: 'done' }] });
  const replies = [todo, call('delegate', { task: 'Look.', worker: 'research' }), DONE, DONE, write('a', 'a')];
  const options = { checks: ['test -e a'], approve: 'ask', onApproval: () => true, review: true };
  const { events } = await play(project(), replies, options);
  const kinds = ['approval', 'worker_finished', 'check_finished', 'review', 'result'];
  expect(events.map(({ type }) => type)).toEqual(expect.arrayContaining(kinds));
  // Parsing drops what the schema does not name.
  expect(events.map((event) => eventSchema.parse(event))).toEqual(events);
});

test.each([
  [{ environment: { root: '/' } }, /"environment" must come from localEnvironment/],
  [{ onEvent: 'log' }, /"onEvent" must be a function/],
  [{ onApproval: true }, /"onApproval" must be a function/],
])('an option that could not work is refused at once (%#)', (fault, message) => {
  expect(() => library.createAgent({ env: {}, ...fault } as any)).toThrow(message);
});

test('the version is that of the package', () => {
  expect(VERSION).toBe(JSON.parse(file('package.json')).version);
});

test.each(Object.entries(await publishedSchemas()))('%s is current (npm run build -- --schemas)', (name, schema) => {
  expect(JSON.parse(file(name))).toEqual(schema);
});

test('the README shows the example as it is', () => {
  expect(file('README.md')).toContain(file('examples/custom-tool.mjs'));
});

test('a custom tool gets parsed arguments, and only the offered tools are sent', async () => {
  const input = z.object({ n: z.int().default(4) });
  const double = library.defineTool({ name: 'double', description: 'Doubles.', input, run: ({ n }) => n * 2 });
  const replies = [call('double'), call('double', { n: 'x' }), call('bash', { command: 'true' })];
  const { outputs, statuses, requests } = await play(project(), replies, {
    tools: [double],
    offeredTools: ['read', 'double'],
  });
  expect(requests[0].tools.map(({ name }) => name)).toEqual(['read', 'double']);
  expect(outputs[0]).toBe('8');
  expect(statuses).toEqual(['ok', 'invalid', 'invalid']);
});

test.each([
  [{ name: 'has space' }, /tool name/],
  [{ run: undefined }, /run function/],
  [{ timeoutMs: '5m' }, /milliseconds/],
  [{ input: z.string() }, /must describe an object/],
  [{ input: { type: 'object' } }, /must be a schema from Zod/],
])('a tool that could not work is refused when it is defined (%#)', (fault, message) => {
  expect(() =>
    library.defineTool({ name: 'a', description: 'a', input: z.object({}), run() {}, ...fault } as any),
  ).toThrow(message);
});

test('a schema that never answers, and a thrown value that is no Error, become observations', async () => {
  const slow = z.object({}).refine(() => new Promise(() => {}));
  const tools = [
    library.defineTool({ name: 'slow', description: '', input: slow, timeoutMs: 20, run() {} }),
    library.defineTool({ name: 'odd', description: '', input: z.object({}), run: () => Promise.reject({ code: 7 }) }),
  ];
  const { outputs } = await play(project(), [call('slow'), call('odd')], { tools });
  expect(outputs).toEqual([expect.stringContaining('did not finish'), '{"code":7}']);
});

test('prices apply to a model that the caller made', async () => {
  const options = { modelOptions: { id: 'my/model' }, prices: { 'my/model': { input: 3, output: 0 } }, maxCost: 1 };
  const { result } = await play(project(), [{ ...call('list'), usage: { input: 1e6 } }], options);
  expect(result).toMatchObject({ reason: 'max_cost', cost_usd: 3 });
});
