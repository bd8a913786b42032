import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { pawl, serve, startPawl } from '../support/command.ts';
import { bash, call, edit, play } from '../support/play.ts';
import { BUGGY, project } from '../support/project.ts';
import { HAS_SANDBOX } from '../support/walls.ts';

const usage = { input: 12_000, output: 500, cacheRead: 8000 };
const modelOptions = { prices: { input: 1, output: 10 } };

test('show gives the tokens, cost and tool outcomes of each step', async () => {
  const p = project(BUGGY);
  const replies = [{ ...edit('add.js', 'a - b', 'a + b'), reasoning: 'Wrong sign.', usage }, call('nonsense')];
  const { result, events } = await play(p, replies, { modelOptions, checks: ['node check.js'] });
  const { stdout } = await pawl(p, ['show', result.run_id.slice(-6)]);
  expect(stdout).toContain('Step 1 (request 1): 12,000 tokens in (8,000 cached), 500 out, $0.0170');
  expect(stdout).toMatch(/Thinking: Wrong sign.*> edit add.js \(ok.*> nonsense \(invalid.*verified/s);
  expect((await pawl(p, ['show', '--last', '--json'])).lines).toEqual(
    events.filter(({ type }) => !type.endsWith('_delta')),
  );
});

test("runs and --last mean this project's runs, newest first", async () => {
  const [p, other] = [project({ 'sub/x': '' }, { git: true }), project()];
  await play(p, [], { task: 'first' });
  await play(p, [], { task: 'second', cwd: p.at('sub'), checks: ['true'] });
  await play(other, [], { task: 'elsewhere', env: p.env });
  const tasks = async (...flags: string[]) =>
    (await pawl(p, ['runs', '--json', ...flags])).lines.map(({ task }) => task);
  expect(await tasks()).toEqual(['second', 'first']);
  expect(await tasks('--all')).toEqual(['elsewhere', 'second', 'first']);
  expect((await pawl(p, ['runs'])).stdout).toMatch(/OUTCOME.*\n\S+ +verified +1 +unknown +second\n/);
  expect((await pawl(p, ['show', '--last'])).stdout).toContain('second');
});

test('a live run is told from one that was killed', async () => {
  const p = project();
  const { run, server } = await serve([{ stall: true }]);
  const { child, finished } = startPawl(p, run);
  await vi.waitUntil(() => server.requests.length, { timeout: 30_000 });
  expect((await pawl(p, ['runs'])).stdout).toContain('running');
  child.kill('SIGKILL');
  await finished;
  expect((await pawl(p, ['runs'])).stdout).toContain('unfinished');
  expect((await pawl(p, ['show', '--last', '--request', '1'])).stdout).toBe(server.requests[0].text);
});

test('a request that was never sent, or cannot be rebuilt exactly, is not shown', async () => {
  const p = project();
  const { result } = await play(p, [bash('true')]);
  expect(await pawl(p, ['show', '--last', '--request', '3'])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('only 2 requests'),
  });
  const log = join(p.pawlHome, 'runs', result.run_id, 'journal.jsonl');
  writeFileSync(log, readFileSync(log, 'utf8').replaceAll('Do the task', 'Do the test'));
  expect(await pawl(p, ['show', '--last', '--request', '2'])).toMatchObject({ code: 6, stdout: '' });
});

test('doctor reports what a run would use, and fails on what would stop one', async () => {
  const p = project({ ...BUGGY, 'AGENTS.md': 'Be brief.' });
  const healthy = await pawl(p, ['doctor']);
  expect(healthy.code).toBe(0);
  expect(healthy.stdout).toMatch(
    /ok +ripgrep.*note +model +None is set.*run: pawl.*npm test \(detected\).*AGENTS\.md/s,
  );
  const { code, lines } = await pawl(p, ['doctor', '--model', 'openai/gpt-6.2-sol', '--json'], {
    env: { PAWL_HOME: p.at('add.js/x') },
  });
  expect(code).toBe(1);
  expect(lines.filter(({ status }) => status === 'problem').map(({ name }) => name)).toEqual([
    'data folder',
    ...(HAS_SANDBOX ? ['sandbox'] : []),
    'model',
  ]);
});

test.each([[['--help']], [['run', '-h']], [['help', 'show']]])('pawl %j gives help with examples', async (args) => {
  expect(await pawl(project(), args)).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/Usage:.*Examples:\n {2}pawl/s),
  });
});
