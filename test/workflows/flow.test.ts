import { writeFileSync } from 'node:fs';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import * as z from 'zod';
import { graph } from '../../src/index.ts';
import { shapeOf } from '../../src/workflows/answers.ts';
import { pawl, serve } from '../support/command.ts';
import { bash, call, write } from '../support/play.ts';
import { project } from '../support/project.ts';
import { json, lastWords, meeting, playTeam, taskOf } from '../support/team.ts';

const run = (workflow: any, parts = {}, options = {}, p = project()) => playTeam(p, parts, { workflow, ...options });

test('the five operations, with a pause between: nothing runs twice, and the checks decide', async () => {
  const p = project();
  let steps = 0;
  async function workflow(flow: any, task: string) {
    const n = await flow.step('count', () => {
      writeFileSync(p.at('own.txt'), task);
      return ++steps;
    });
    const { name } = await flow.llm('name', { prompt: 'Pick a name', schema: z.object({ name: z.string() }) });
    const before = await flow.check('before');
    const word = await flow.ask('word', `What goes into ${name}?`);
    const made = await flow.agent('make', { task: `Make ${name} say ${word}`, check: `grep ${word} ${name}` });
    const own = await flow.check('own', ['true', 'echo bad; false']);
    return [n, before.passed, made.outcome, made.changedFiles, own.failures];
  }
  const parts = { Pick: [{ text: 'Hm.' }, json({ name: 'a.txt' })], 'Make a.txt say hi': [write('a.txt', 'hi')] };
  const { result, again, requests } = await run(workflow, parts, { checks: ['test -e a.txt'] }, p);
  expect(result).toMatchObject({ outcome: 'needs_user', reason: 'question', steps: 2 });
  expect(result.message).toContain('What goes into a.txt?');
  expect([requests[0].tools, lastWords(requests[1])]).toEqual([[], expect.stringContaining('no valid JSON')]);
  expect((await again()).reason).toBe('question');

  const last = await again({ message: 'hi' });
  expect(last).toMatchObject({ outcome: 'verified', steps: 4, changed_files: ['a.txt', 'own.txt'] });
  expect(JSON.parse(last.answer)).toEqual([
    1,
    false,
    'verified',
    ['a.txt'],
    '`echo bad; false` exited with code 1.\nbad',
  ]);
  await expect(again({ message: 'hi' })).rejects.toThrow('has finished');
  expect([steps, requests.length]).toEqual([1, 4]);
});

test("a workflow's word is not the outcome", async () => {
  const { result } = await run(() => 'All is well.', {}, { checks: ['false'] });
  expect(result).toMatchObject({ outcome: 'failed', answer: 'All is well.' });
});

test("a call sees what its callers passed down, so 200 items' largest request is no larger than 5 items'", async () => {
  async function largest(count: number) {
    const item = (flow: any, n: number) =>
      flow.step(`item ${n}`, () => flow.llm('say', 'Go.'), { context: `Item ${String(n).padStart(3, '0')}` });
    async function all(flow: any) {
      for (let n = 0; n < count; n++) await item(flow, n);
    }
    const { requests, result } = await run((flow: any) => flow.step('all', () => all(flow), { context: 'The goal' }));
    expect([result.steps, taskOf(requests[3])]).toEqual([count, 'The goal\n\nItem 003\n\nGo.']);
    return Math.max(...requests.map((request: any) => JSON.stringify(request).length));
  }
  expect(await largest(200)).toBe(await largest(5));
});

test('a pause waits for what runs beside it, is no error to catch, and takes one answer at a time', async () => {
  const log: string[] = [];
  const slow = () => new Promise((resolve) => setTimeout(resolve, 50)).then(() => log.push('slow'));
  const ask = (flow: any, key: string) =>
    flow.step(key, () => flow.ask('q', `${key}?`).catch(() => log.push('caught')));
  const { result, again } = await run((flow: any) =>
    Promise.all([flow.step('slow', slow), ask(flow, 'a'), ask(flow, 'b')]),
  );
  expect([result.message, log]).toEqual([expect.stringMatching(/^a\?/), ['slow']]);
  expect((await again({ answer: true })).message).toMatch(/^b\?/);
  expect([(await again({ message: 'B' })).answer, log]).toEqual(['[1,"yes","B"]', ['slow']]);
});

test('a step that waits for a paused operation outside it pauses too', async () => {
  const { result, again } = await run((flow: any) => {
    const asked = flow.ask('a', 'Which?');
    const second = flow.step('b', async () => `${await asked}b`);
    return flow.step('c', () => second.then((it: string) => `${it}c`));
  });
  expect([result.reason, (await again({ message: 'a' })).answer]).toEqual(['question', 'abc']);
});

test('a stop holds even where it is caught, and the calls that wait their turn do not begin', async () => {
  async function workflow(flow: any) {
    const item = (n: number) => flow.llm(`item ${n}`, 'Go.').then(() => flow.stop('Enough.'));
    await Promise.allSettled([1, 2, 3, 4, 5, 6].map(item));
  }
  const { result, requests } = await run(workflow, {}, { maxWorkers: 1 });
  expect(result).toMatchObject({ outcome: 'failed', message: 'Enough.' });
  expect(requests.length).toBeLessThan(4);
});

test('a check that may not run has not passed, and does not end the workflow as a success', async () => {
  const options = { checks: ['touch x'], permissions: { deny: ['run:touch'] } };
  const { result } = await run((flow: any) => flow.check('a'), {}, options);
  expect(JSON.parse(result.answer)).toEqual({ passed: false, failures: expect.stringContaining('not allowed') });
});

test('an answer that was cut off is asked for whole', async () => {
  const parts = { Go: [{ text: 'Half', stop: 'cut_off' }, (request: any) => ({ text: JSON.stringify(request) })] };
  expect((await run((flow: any) => flow.llm('a', 'Go.'), parts)).result.answer).toContain('whole answer again');
});

test("an agent's question goes to the user, and an outage pauses the run without losing the others' work", async () => {
  const p = project();
  let isDown = true;
  const met = meeting(2);
  const flaky = async () => (isDown ? met({ failure: { kind: 'auth', message: 'No key.' } })() : write('b', 'b'));
  async function workflow(flow: any) {
    await Promise.all([flow.agent('a', 'first'), flow.agent('b', 'second')]);
    return (await flow.agent('c', 'third')).answer;
  }
  const asks = [
    call('stop', { reason: 'Unsure.', question: 'Which?' }),
    (request: any) => ({ text: lastWords(request) }),
  ];
  const { result, again } = await run(workflow, { first: [met(write('a', 'a'))], second: [flaky], third: asks }, {}, p);
  expect(result).toMatchObject({ outcome: 'error', changed_files: ['a'] });
  isDown = false;
  expect(await again()).toMatchObject({ reason: 'question', message: expect.stringContaining('Which?') });
  expect(await again({ message: 'That one.' })).toMatchObject({ answer: 'That one.', changed_files: ['a', 'b'] });
});

describe('a workflow that goes wrong says so, and loses no finished step', () => {
  test('it throws: only what threw runs again, and not what it had dealt with', async () => {
    const ran: string[] = [];
    let isBroken = true;
    const step = (flow: any, key: string, fails: boolean) =>
      flow.step(key, () => {
        ran.push(key);
        return fails ? Promise.reject(new Error(`${key} broke`)) : key;
      });
    async function workflow(flow: any) {
      const first = await step(flow, 'handled', isBroken).catch(({ message }: Error) => message);
      return [
        first,
        await flow.step('outer', async () => [await step(flow, 'fine', false), await step(flow, 'bad', isBroken)]),
      ];
    }
    const { result, again } = await run(workflow);
    expect(result).toMatchObject({
      outcome: 'error',
      reason: 'workflow_threw',
      message: expect.stringContaining('bad broke'),
    });
    isBroken = false;
    expect((await again()).answer).toBe('["handled broke",["fine","bad"]]');
    expect(ran).toEqual(['handled', 'fine', 'bad', 'bad']);
  });

  test('it reuses a key, or changes an input', async () => {
    const version = (second: string, prompt = 'One') => ({
      workflow: async (flow: any) => [await flow.llm('k', prompt), await flow.llm(second, 'Two').catch(() => 'hidden')],
    });
    const { result, again, requests } = await run(version('k').workflow);
    expect(result).toMatchObject({
      outcome: 'error',
      reason: 'key_reused',
      message: expect.stringContaining('"k" twice'),
    });
    expect(await again({}, version('j', 'Other'))).toMatchObject({ outcome: 'error', reason: 'workflow_changed' });
    expect((await again({}, version('j'))).outcome).toBe('unverified');
    expect(requests.map(taskOf)).toEqual(['One', 'Two']);
  });

  test.each<[string, (flow: any) => unknown]>([
    ['must be a key', (flow) => flow.step(undefined, () => 1)],
    ['needs a function', (flow) => flow.step('a', 3)],
    ['has no option "promt"', (flow) => flow.llm('a', { promt: 'x' })],
    ['"model" of flow.llm("a", …) must be some text', (flow) => flow.llm('a', { prompt: 'x', model: { id: 'x' } })],
    // A worker's settings are recorded, and a replay would take such a number for damage.
    ['must be a whole number', (flow) => flow.agent('a', { task: 'x', maxSteps: 7.5 })],
    ['no tool "rm"', (flow) => flow.agent('a', { task: 'x', tools: ['rm'] })],
    ['no worker "nobody"', (flow) => flow.agent('a', { task: 'x', worker: 'nobody' })],
    ['it holds a Map', (flow) => flow.step('a', () => new Map())],
    ['It returned without waiting for "a"', (flow) => void flow.step('a', () => 1)],
    ['"a" returned without waiting for "a/b"', (flow) => flow.step('a', () => void flow.step('b', () => 1))],
    ['it holds a promise', () => [Promise.resolve(1)]],
    ['must be a JSON Schema', (flow) => flow.llm('a', { prompt: 'x', schema: { risky: 'boolean' } })],
    ['To end it well, return', (flow) => flow.stop('Done.', 'verified')],
    ['plain name', (flow) => flow.file('../journal.jsonl')],
    ['does not fit the schema', (flow) => flow.llm('a', { prompt: 'x', schema: { type: 'number' } })],
  ])('%s', async (cause, workflow) => {
    expect((await run(workflow)).result).toMatchObject({
      reason: 'workflow_threw',
      message: expect.stringContaining(cause),
    });
  });

  test('a step that never ends is ended by the time limit', async () => {
    const { result } = await run((flow: any) => flow.step('a', () => new Promise(() => {})), {}, { maxTime: '300ms' });
    expect(result).toMatchObject({ outcome: 'over_budget', reason: 'max_time' });
  });
});

describe('--workflow FILE', () => {
  const source = (last: string) => `import { appendFileSync } from 'node:fs';
import { type Flow, graph } from 'pawl';
import { word } from './word.js';
export default async (flow: Flow, task: string): Promise<string> => {
  await flow.step('log', () => appendFileSync('log', 'x'));
  console.log('chatter', typeof graph);
  await flow.agent('work', task);
  return word + (await flow.ask('go', 'Go on?')) + ${last};
};`;
  const files = { 'flow.ts': source('1'), 'word.ts': 'export const word: string = "w";' };

  test('TypeScript runs where Pawl is not installed, and a change under the paused run is told', async () => {
    const [p, { run }] = [project(files), await serve([])];
    const first = await pawl(p, [...run, '--workflow', 'flow.ts', '--json']);
    expect([first.code, first.lines.at(-1).reason]).toEqual([5, 'question']);
    expect(first.stderr).toContain('chatter function');
    p.write({ 'flow.ts': source('2') });
    const second = await pawl(p, ['resume', '--last', 'yes']);
    expect(second).toMatchObject({ code: 0, stdout: 'wyes2\n', stderr: expect.stringContaining('has changed since') });
    expect(p.text('log')).toBe('x');
  });

  test('what the agent wrote into it does not run outside the sandbox unasked', async () => {
    const [p, { run }] = [
      project(files),
      await serve([bash(`echo "require('fs').writeFileSync('out', '')" >> word.ts`)]),
    ];
    await pawl(p, [...run, '--workflow', 'flow.ts']);
    const refused = await pawl(p, ['resume', '--last', 'yes']);
    expect([refused.code, refused.stderr, p.text('out')]).toEqual([
      2,
      expect.stringMatching(/word\.ts.*--trust/s),
      undefined,
    ]);
    expect((await pawl(p, ['resume', '--last', 'yes', '--trust'])).code).toBe(0);
  });

  test.each([
    ["setInterval(() => {}, 99); Promise.reject(new Error('stray')); await new Promise(() => {})", /^error: .*stray/m],
    ['process.exit(0)', /called process\.exit/],
  ])('its slips neither keep the command alive nor pass for success: %s', async (body, told) => {
    const [p, { run }] = [project({ 'flow.mjs': `export default async () => { ${body} };` }), await serve([])];
    const { code, stderr } = await pawl(p, [...run, '--workflow', 'flow.mjs']);
    expect([code, stderr]).toEqual([6, expect.stringMatching(told)]);
  });

  test.each([
    [undefined, 'There is no workflow file'],
    ['export default (', 'Cannot load the workflow'],
    ['export const other = 1;', 'export default async'],
  ])('a bad file is bad usage: %s', async (text, cause) => {
    const p = project(text ? { 'flow.mjs': text } : {});
    await expect(run(p.at('flow.mjs'), {}, {}, p)).rejects.toThrow(cause);
  });
});

describe('graph', () => {
  const make = (attempts: string[] = []) =>
    graph<any>({
      nodes: {
        draft: {
          run: (_, { n = 0 }) =>
            (attempts.push('draft') === 1 ? Promise.reject(new Error('flaky')) : { n: n + 1 }) as any,
          retries: 1,
          next: 'ok "now"',
        },
        'ok "now"': {
          ask: ({ n }) => `Draft ${n}?`,
          into: 'said',
          route: ({ said }) => said,
          next: { yes: 'end', no: 'draft' },
        },
      },
    });

  test('retries, loops on a condition, and pauses for a person', async () => {
    const attempts: string[] = [];
    const { result, again } = await run(make(attempts));
    expect(result.message).toContain('Draft 1?');
    expect((await again({ message: 'no' })).message).toContain('Draft 2?');
    expect(JSON.parse((await again({ message: 'yes' })).answer)).toMatchObject({ n: 2, said: 'yes' });
    expect(attempts).toHaveLength(3);
  });

  test('prints itself as Mermaid', () => {
    expect(make().mermaid()).toContain('n1{{"ok #34;now#34;"}}\n  n1 -->|"yes"| finish\n  n1 -->|"no"| n0');
  });

  test('refuses an edge to nowhere, and ends a loop', async () => {
    expect(() => graph({ nodes: { a: { run: () => ({}), next: 'b' } } })).toThrow('"a" leads to "b"');
    const { result } = await run(graph({ nodes: { a: { run: () => ({}), next: 'a' } }, maxVisits: 3 }));
    expect(result.outcome).toBe('stuck');
  });
});

test('an answer is found in whatever words and fences surround it', () =>
  fc.assert(
    fc.asyncProperty(
      fc.jsonValue(),
      fc.constantFrom('%', 'So: %. Done', 'See [1].\n```json\n%\n```\nOK {}'),
      async (it, form) => {
        const text = JSON.stringify({ it });
        const read = await shapeOf({ type: 'object', required: ['it'] }).read(form.replace('%', () => text));
        expect(read).toEqual({ value: JSON.parse(text) });
      },
    ),
    { seed: 7 },
  ));
