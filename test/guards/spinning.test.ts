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
  ['a pipe that hides the exit code', bash('echo "1 failed in 0.$RANDOM s" | tail'), {}],
  ['the pid of a crash', bash('sh -c "kill -KILL \\$\\$"; echo $?'), {}],
  ['the path of a saved output', bash('seq 20000'), {}],
  ['invalid calls', call('read', '{"path":'), {}],
  ['denied calls', bash('touch a'), { approve: 'ask', onApproval: () => false }],
  ['sleeping with no job to wait for', bash('sleep 0; ls missing'), {}],
])('a loop is seen through %s', async (_, reply, options) => {
  const { result } = await play(project(), Array(20).fill(reply), options);
  expect(result).toMatchObject({ outcome: 'stuck', reason: 'repeating', steps: 7 });
});

test('a call that keeps failing is stopped whatever it prints, and is not said to print the same', async () => {
  const { result, requests } = await play(project(), Array(30).fill(bash('echo case $RANDOM$RANDOM; false')));
  expect(nudgesIn(requests)).toEqual([7]);
  expect(result).toMatchObject({ outcome: 'stuck', reason: 'repeating', steps: 13 });
  expect(result.message).toContain('failed 13 times on the same files');
});

test('a warning says so when the results differed in their times', async () => {
  const { warnings } = await play(project(), Array(4).fill(bash('echo took 0.$RANDOM s; false')));
  expect(warnings).toContain('the same result 4 times, apart from times');
});

test('starting a failing job and waiting for it, over and over, is a cycle', async () => {
  const round = (i: number) => [
    bash('echo $RANDOM; false', { background: true }),
    call('job', { id: i + 1, action: 'wait' }),
  ];
  const { result } = await play(project(), times(20, round));
  expect(result).toMatchObject({ outcome: 'stuck', reason: 'cycling' });
  expect(result.steps).toBeLessThanOrEqual(20);
});

test('output that reads like a running job excuses nothing', async () => {
  const round = (i: number) => [
    bash('echo "[Job 1 (x) is running.]"; false', { background: true }),
    call('job', { id: i + 1, action: 'wait' }),
  ];
  const { result } = await play(project(), times(20, round));
  expect(result).toMatchObject({ outcome: 'stuck', reason: 'cycling' });
});

test('a job that has ended unseen excuses nothing', async () => {
  const replies = [bash('false', { background: true }), ...Array(30).fill(bash('sleep 0.02; ls missing'))];
  expect((await play(project(), replies)).result.outcome).toBe('stuck');
});

test.each([
  ['a loop', 'ls missing', 5, 18],
  ['a probe for readiness', 'test -f ready && echo up || echo starting', 16, 42],
])('beside a running job, %s gets longer, but not for ever', async (_, command, warnedAt, steps) => {
  const replies = [bash('sleep 600', { background: true }), ...Array(50).fill(bash(command))];
  const { result, requests } = await play(project(), replies);
  expect(nudgesIn(requests)[0]).toBe(warnedAt);
  expect(lastText(requests[warnedAt])).toContain('one call that blocks');
  expect(result).toMatchObject({ outcome: 'stuck', steps });
});

test('a warning names no tool that the model lacks', async () => {
  const { requests } = await play(project(), Array(4).fill(read('missing')), { offeredTools: ['read'] });
  expect(lastText(requests[4])).toContain('If you see none, say in your final answer');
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
  [
    'its own test, with no failures',
    (i: number) => [i ? bash(`echo ${i} > a`) : write('t.sh', 'echo 12 checks, 0 failures'), bash('sh t.sh')],
  ],
  [
    'a benchmark that gets faster',
    (i: number) => [i ? bash(`echo ${900 - i} ms > a`) : write('b.sh', 'cat a || true'), bash('sh b.sh')],
  ],
  ['a command whose output changes only in a time', () => [bash('echo "ETA $RANDOM s"')]],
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

test('a search that finds nothing after each edit is no failure', async () => {
  const { requests } = await play(
    project(),
    times(6, (i) => [bash(`echo ${i} > a`), bash('grep TODO a')]),
  );
  expect(nudgesIn(requests)).toEqual([]);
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
