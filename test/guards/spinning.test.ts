import { expect, test } from 'vitest';
import { pawl, serve } from '../support/command.ts';
import { bash, call, edit, lastText, play, read, write } from '../support/play.ts';
import { project } from '../support/project.ts';

const times = (length: number, make: (index: number) => any) => Array.from({ length }, (_, i) => make(i)).flat();
/** The numbers of the steps after which the model was told. */
const nudgesIn = (requests: readonly any[]) =>
  requests.flatMap((request, step) => (lastText(request).includes('going round.') ? [step] : []));

test('the same read with other prose and argument order is warned, and then stopped', async () => {
  const replies = times(30, (i) => ({
    ...call('read', i % 2 ? '{"limit":5,"path":"a"}' : '{ "path": "a", "limit": 5 }'),
    text: `Let me look, for reason ${i}.`,
  }));
  const { result, requests, warnings } = await play(project({ a: 'one\n' }), replies);
  expect(nudgesIn(requests)).toEqual([4]);
  expect(lastText(requests[4])).toMatch(/- read .* -> 1 one \(4 times\)\n.*different approach.*call stop/);
  expect(warnings).toContain('gave the same result 4 times');
  expect(result).toMatchObject({ outcome: 'stuck', reason: 'repeating', steps: 7 });
});

test('two calls that alternate are a cycle', async () => {
  const { result, requests } = await play(
    project(),
    times(15, () => [bash('ls missing'), bash('cat absent')]),
  );
  expect(nudgesIn(requests)).toEqual([5]);
  expect(result).toMatchObject({ outcome: 'stuck', reason: 'cycling', steps: 9 });
  expect(result.message).toMatch(/ls missing.*cat absent|cat absent.*ls missing/);
});

test.each([
  ['timings and timestamps', bash('date -u +%FT%T.%N; echo "took 0.$RANDOM s"; false'), {}],
  ['the path of a saved output', bash('seq 20000'), {}],
  ['invalid calls', call('read', '{"path":'), {}],
  ['denied calls', bash('touch a'), { approve: 'ask', onApproval: () => false }],
  ['sleeping with no job to wait for', bash('sleep 0; ls missing'), {}],
])('a loop is seen through %s', async (_, reply, options) => {
  const { result } = await play(project(), Array(20).fill(reply), options);
  expect(result).toMatchObject({ outcome: 'stuck', reason: 'repeating', steps: 7 });
});

test('an edit and its reversal, over and over, are a cycle', async () => {
  const replies = times(10, () => [edit('a', 'one', 'two'), edit('a', 'two', 'one')]);
  expect((await play(project({ a: 'one\n' }), replies)).result).toMatchObject({ outcome: 'stuck', reason: 'cycling' });
});

test('a model that changes course after the warning goes on', async () => {
  const { result, requests } = await play(project(), [...times(6, () => bash('ls missing')), bash('touch missing')]);
  expect(nudgesIn(requests)).toEqual([4]);
  expect(result.outcome).toBe('unverified');
});

test.each([
  ['failed in the same way on 4', (i: number) => [bash(`echo ${i} > a`), bash('echo "a.py:$(cat a): wrong"; false')]],
  ['printed the same on 4', (i: number) => [i ? bash(`echo ${i} > a`) : write('try.sh', 'echo 41'), bash('sh try.sh')]],
  ['very same state 3 times', (i: number) => [bash(`echo ${i} > a`), bash(`rm a # ${i}`)]],
  ['no new result', (i: number) => times(3, (j) => bash(`grep -r word${i}${j} .`))],
])('different actions are warned of and never stopped: %s', async (words, round) => {
  const { result, warnings } = await play(project(), times(7, round));
  expect(warnings).toContain(words);
  expect(result.outcome).toBe('unverified');
});

test.each([
  ['tests that pass after each change', (i: number) => [bash(`echo ${i} > a`), bash('echo all is well')]],
  [
    'its own test, passing',
    (i: number) => [i ? bash(`echo ${i} > a`) : write('t.sh', 'echo 3 passed'), bash('sh t.sh')],
  ],
  ['one command that keeps changing the files', () => [bash('echo x >> log')]],
  [
    'search, move and fix over ten files',
    (i: number) => [call('search', { pattern: 'old' }), bash(`mv ${i}.js ${i}.mjs`), edit(`${i}.mjs`, 'old', 'new')],
  ],
])('progress is left alone: %s', async (_, round) => {
  const files = Object.fromEntries(Array.from({ length: 10 }, (_, i) => [`${i}.js`, 'import old\n']));
  const { result, requests, statuses } = await play(project(files), times(10, round));
  expect(new Set(statuses)).toEqual(new Set(['ok']));
  expect(nudgesIn(requests)).toEqual([]);
  expect(result.outcome).toBe('unverified');
});

const POLLS = [
  ['the job tool', [call('job', { id: 1 })]],
  ['a blocking wait', [call('job', { id: 1, action: 'wait', timeout_seconds: 0.001 })]],
  ['sleep', [bash('sleep 0; ls ready')]],
  ['sleep and a look', [bash('sleep 0'), read('ready')]],
] as const;

test.each(POLLS)('polling with %s is no loop until the job has ended', async (_, poll) => {
  const waiting = [bash('true\nsleep 600', { background: true }), ...times(8, () => poll)];
  const afterwards = [call('job', { id: 1, action: 'stop' }), ...times(10, () => poll)];
  const { result, requests } = await play(project(), [...waiting, ...afterwards]);
  expect(nudgesIn(requests)[0]).toBeGreaterThan(waiting.length + 3);
  expect(result.outcome).toBe('stuck');
});

test('a headless run that is stopped exits with 3 and a reason, and a resume starts afresh', async () => {
  const { run } = await serve([...Array(10).fill(bash('ls missing')), { text: 'It is not there.' }]);
  const p = project();
  const stopped = await pawl(p, [...run, '--json']);
  expect(stopped.code).toBe(3);
  expect(stopped.lines.at(-1)).toMatchObject({ outcome: 'stuck', reason: 'repeating', steps: 7 });
  const resumed = await pawl(p, ['resume', '--last', '--json']);
  expect(resumed.lines.at(-1)).toMatchObject({ outcome: 'unverified', steps: 11 });
  expect((await pawl(p, ['replay', '--last'])).stdout).toContain('11 requests came out the same');
});
