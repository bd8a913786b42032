import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { parseHTML } from 'linkedom';
import { expect, it, vi } from 'vitest';
import { withResolver } from '../../../src/core/timing.ts';
import { pawl, startPawl } from '../../support/command.ts';
import { isAlive, project, writeFiles } from '../../support/project.ts';
import { bash, evaluate, jsonLines, modelFor, solving, taskFiles, write } from './support.ts';

it('scores a matrix, names what is malformed, reports three ways, and repeats nothing', async () => {
  const where = project({
    ...taskFiles('a'),
    ...taskFiles('b', 'b-answer', {
      'task.json': '{"hiddenCheck": "cat answer.txt; cmp answer.txt tests/wanted.txt"}',
    }),
    ...taskFiles('typo', '', { 'task.json': '{\n"hidenCheck": "true"}' }),
    'tasks/<i>empty/notes.txt': '',
  });
  const { server, address } = await modelFor((asked) => {
    if (asked.model === 'good') return solving(asked);
    return asked.task === 'b' ? [write('answer.txt', '<script>wrong</script>')][asked.step] : undefined;
  });
  writeFiles(where.pawlHome, { 'config.json': '{"prices": {"openai-compatible/good": {"input": 1, "output": 1}}}' });
  const models = 'openai-compatible/good,openai-compatible/bad';
  const args = ['tasks', '--model', models, ...address, '--max-fixes', '0', '--output', 'out'];
  const { code, stderr, report } = await evaluate(where, args);

  expect(code, stderr).toBe(0);
  expect(stderr).toMatch(/Skipped typo: .*task.json:2:1: "hidenCheck" .* Did you mean hiddenCheck/);
  expect(stderr).toContain('The price of openai-compatible/bad is unknown');
  expect(report.skipped.map(({ task }: any) => task)).toEqual(['<i>empty', 'typo']);
  const [good, bad] = report.variants;
  expect(good).toMatchObject({ solved: 2, pass_rate: 1, steps_per_solved: 2, false_done: 0, failures: [] });
  expect(good.interval[0]).toBeCloseTo(0.342, 3);
  expect(good.cost_per_solved_usd).toBeCloseTo(good.tokens_per_solved / 1e6, 9);
  expect(report.spent_usd).toBeCloseTo(good.cost_usd, 9);
  expect(bad).toMatchObject({ solved: 0, cost_usd: null, steps_per_solved: null, false_done: 2, false_done_caught: 1 });
  expect(bad.failures).toEqual([
    { cause: 'checks_failed', blame: 'model', count: 1 },
    { cause: 'hidden_check_failed', blame: 'model', count: 1 },
  ]);
  expect(JSON.parse(where.text('out/report.json') ?? '')).toEqual(report);

  const { document } = parseHTML(where.text('out/report.html') ?? '');
  expect(document.querySelectorAll('script, td i')).toHaveLength(0);
  expect(where.text('out/report.html')).toContain('&#60;script&#62;wrong');
  expect(document.querySelectorAll('svg')).toHaveLength(3);
  const links = [...document.querySelectorAll('a')].map((link) => link.getAttribute('href'));
  expect(links.filter((link) => existsSync(where.at(`out/${link}`)))).toHaveLength(4);
  const [home = ''] = readdirSync(join(where.pawlHome, 'evals'));
  expect(readdirSync(join(where.pawlHome, 'evals', home, 'work'))).toEqual([]);

  const asked = server.requests.length;
  const again = await pawl(where, ['eval', ...args]);
  expect(server.requests).toHaveLength(asked);
  expect(again.stdout).toMatch(/^openai-compatible\/good +2 of 2 +100% \(34% to 100%\) +\$0\.\d+ +2\.0 /m);
  expect(again.stdout).toMatch(/^openai-compatible\/bad +0 of 2 +0% \(0% to 66%\) .* 2 \(1 caught\)$/m);

  // Only what is new is run: here, the second repeat.
  const more = [...args.with(2, 'openai-compatible/good'), '--task', 'a', '--repeats', '2'];
  expect((await evaluate(where, more)).report.variants[0]).toMatchObject({ attempts: 2, solved: 2 });
  expect(server.requests).toHaveLength(asked + 2);
});

it('counts a crash, a hang and an outage as failures with their causes, and tries only the outage again', async () => {
  const where = project({
    ...Object.assign({}, ...['crash', 'spin', 'outage', 'fine'].map((name) => taskFiles(name))),
    ...taskFiles('slow-check', '', { 'task.json': '{"hiddenCheck": "sleep 600", "timeout": "200ms"}' }),
    'flow.mjs': `export default async (flow, task) => {
      if (task.includes('crash')) process.kill(process.pid, 'SIGKILL');
      if (task.includes('spin')) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0);
      await flow.agent('work', task);
    }`,
  });
  let isDown = true;
  const { flags } = await modelFor((asked) => (asked.task === 'outage' && isDown ? { status: 401 } : solving(asked)));
  const args = ['tasks', ...flags, '--workflow', 'flow.mjs'];
  const hanging = evaluate(where, [...args, '--task', 'spin', '--max-time', '3s', '--output', 'hang']);
  const rest = [...args, '--task', '!spin'];
  const first = await evaluate(where, rest);
  expect(first.causes).toEqual({
    crash: 'crashed',
    fine: null,
    outage: 'not_authorized',
    'slow-check': 'hidden_check_hung',
  });
  expect(first.code).toBe(0);
  isDown = false;
  const second = await evaluate(where, rest);
  expect(second.causes).toEqual({ ...first.causes, outage: null });
  expect(second.stderr).toContain('3 of 4 attempts are kept');
  // On a loaded machine the run may reach its own limit before the workflow begins.
  expect((await hanging).causes.spin).toMatch(/^(hung|max_time)$/);
});

it.each([
  ['SIGINT', 130],
  ['SIGKILL', null],
] as const)('keeps its results after %s, and takes up the run that was under way', async (signal, code) => {
  const where = project({ ...taskFiles('a'), ...taskFiles('b') });
  const [reached, never] = [withResolver(), withResolver()];
  let isFirstStart = true;
  const { server, flags } = await modelFor(({ task, step }) => {
    if (task !== 'b' || step === 0 || !isFirstStart) return [bash(`printf ${task}-answer >> answer.txt`)][step];
    reached.resolve();
    return never.promise;
  });
  const args = ['tasks', ...flags, '--concurrency', '1'];
  const first = startPawl(where, ['eval', ...args]);
  await reached.promise;
  if (code) expect((await evaluate(where, args)).stderr).toContain(`Process ${first.child.pid} is evaluating`);
  first.child.kill(signal);
  const ended = await first.finished;
  expect(ended.code).toBe(code);
  if (code) expect(ended.stdout).toContain('Unfinished: 1 of 2 attempts');

  isFirstStart = false;
  const asked = server.requests.length;
  const { causes, stderr } = await evaluate(where, args);
  expect(causes, stderr).toEqual({ a: null, b: null });
  expect(server.requests).toHaveLength(asked + 1);
  never.resolve();
});

it('gives no further tries to a run that ended just before a kill', async () => {
  const where = project(taskFiles('a'));
  const { server, flags } = await modelFor(() => {
    first.child.kill('SIGSTOP');
    return { calls: [{ name: 'stop', arguments: { reason: 'Too hard.' } }] };
  });
  const args = ['tasks', ...flags];
  const first = startPawl(where, ['eval', ...args]);
  const runs = join(where.pawlHome, 'runs');
  const lastEvent = () => jsonLines(join(runs, readdirSync(runs)[0] ?? '', 'journal.jsonl')).at(-1);
  await vi.waitFor(() => expect(lastEvent().type).toBe('run_finished'), { timeout: 40_000 });
  first.child.kill('SIGKILL');
  await first.finished;

  const asked = server.requests.length;
  expect((await evaluate(where, args)).report.results).toMatchObject([{ cause: 'gave_up', steps: asked }]);
  expect(server.requests).toHaveLength(asked);
});

it('takes a run that spins with it when it is killed', async () => {
  const where = project(taskFiles('a'));
  where.write({
    'flow.mjs': `import { writeFileSync } from 'node:fs';
      writeFileSync(${JSON.stringify(where.at('pid'))}, String(process.pid));
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 120_000);`,
  });
  const { flags } = await modelFor(solving);
  const { child } = startPawl(where, ['eval', 'tasks', ...flags, '--workflow', 'flow.mjs']);
  await vi.waitFor(() => expect(where.text('pid')).toBeTruthy(), { timeout: 40_000 });
  child.kill('SIGKILL');
  await vi.waitFor(() => expect(isAlive(where.text('pid'))).toBe(false), { timeout: 15_000 });
});

it('holds parallel runs to one budget, over all its starts', async () => {
  const where = project({ ...taskFiles('a'), ...taskFiles('b'), ...taskFiles('c') });
  const usage = { input: 1000, output: 0 };
  const { server, flags } = await modelFor((asked) => ({ text: 'Done.', ...solving(asked), usage }));
  writeFiles(where.pawlHome, {
    'config.json': '{"prices": {"openai-compatible/scripted": {"input": 1000, "output": 0}}}',
  });
  const within = (usd: string) => evaluate(where, ['tasks', ...flags, '--concurrency', '3', '--max-cost', usd]);

  for (const { code, report } of [await within('2'), await within('2')]) {
    expect([code, report.spent_usd, server.requests.length]).toEqual([4, 2, 2]);
    // Running out of money is no failure of the model's.
    expect(report.variants[0].failures).toEqual([]);
  }
  const { code, report } = await within('6');
  expect([code, report.spent_usd, report.variants[0].solved]).toEqual([0, 6, 3]);
});

it('blames a missing program on the task, unless the solution brings it', async () => {
  const where = project({
    ...taskFiles('piped', '', { 'task.json': '{"hiddenCheck": "no-such-tool | grep passed"}' }),
    ...taskFiles('script', '', { 'task.json': '{"hiddenCheck": "bash made.sh"}', 'solution/made.sh': 'true' }),
    ...taskFiles('tool', '', { 'task.json': '{"hiddenCheck": "no-such-tool"}' }),
  });
  const { flags } = await modelFor(() => undefined);
  expect((await evaluate(where, ['tasks', ...flags])).report.results).toMatchObject([
    { cause: 'hidden_check_cannot_run', blame: 'task', false_done: null },
    { cause: 'hidden_check_failed', blame: 'model', false_done: 'missed' },
    { cause: 'hidden_check_cannot_run', blame: 'task', false_done: null },
  ]);
});

it('validates tasks', async () => {
  const where = project({
    ...taskFiles('good'),
    ...taskFiles('trivial', 'x', { 'files/answer.txt': 'x' }),
    ...taskFiles('unsolved', 'x', { 'solution/answer.txt': 'y' }),
  });
  const { flags } = await modelFor(solving);
  const { code, stdout } = await pawl(where, ['eval', 'tasks', '--validate', ...flags]);
  expect(code).toBe(1);
  expect(stdout.trim().split('\n').sort()).toEqual([
    '1 of 3 tasks fail at the start and pass with their solution.',
    'good: ok',
    'trivial: Its hidden check passes before anything is changed.',
    expect.stringMatching(/^unsolved: Its hidden check fails with the solution: .*differ/),
  ]);
});

it('names the cause of a failed --setup, however much is printed after it', async () => {
  const { flags } = await modelFor(solving);
  const setup = 'echo "error: |-"; echo "Error: no lock file"; seq 5000; false';
  const { stdout } = await pawl(project(taskFiles('a')), ['eval', 'tasks', '--validate', '--setup', setup, ...flags]);
  expect(stdout).toContain('a: The --setup command exited with 1: Error: no lock file\n');
});

it('refuses bad usage before any run', async () => {
  const where = project({ ...taskFiles('a'), 'mine/notes.txt': 'mine', 'data.parquet': 'PAR1\0' });
  const { server, flags } = await modelFor(solving);
  const cases = {
    nowhere: 'There is no',
    mine: 'There is no task in',
    'mine/notes.txt/more': 'There is no',
    'tasks --save-tasks mine/notes.txt': 'is no empty folder',
    'data.parquet': 'is Parquet',
    'tasks --output mine': 'holds other files',
    'tasks --sample 2': 'there are only 1 task',
    'tasks --strategy react,plam': '--strategy must be one of',
    'tasks --strategy plan --approve ask': 'each plan would wait for a person',
    'tasks --workflow none.mjs': 'There is no workflow file',
    'tasks --model anthropic/claude-opus-5-5': "several providers' keys",
    '--from-git': 'needs a git repository',
  };
  for (const [args, message] of Object.entries(cases)) {
    const { code, stderr } = await evaluate(where, [...flags, ...args.split(' ')]);
    expect([code, stderr], args).toEqual([2, expect.stringContaining(message)]);
  }
  expect(server.requests).toEqual([]);
});
