// The outer loop from the built command: what it prints, and that it forks and replays.
import { expect, test } from 'vitest';
import { pawl, serve } from '../support/command.ts';
import { bash, call, DONE, edit, read, write } from '../support/play.ts';
import { nodeTest, project, TESTED } from '../support/project.ts';

const CHECK = ['--check', 'node --test'];
const FIX = edit('add.js', 'a - b', 'a + b');
const WEAKEN = bash("sed -i 's/, 5)/, -1)/' add.test.js");

test('a run ends with a receipt, which show gives as Markdown in which text stays text', async () => {
  const p = project(TESTED);
  const replies = [
    call('todo', { items: ['Ping @all <b>`now`</b>'] }),
    FIX,
    write('sum.test.js', nodeTest('sums', "require('./add')(1, 1), 2")),
    DONE,
    DONE,
    { text: '```\n# Not a heading' },
  ];
  const run = await pawl(p, [...(await serve(replies)).run, ...CHECK, '--review']);
  expect(run.stderr).toMatch(
    /\nverified: .*\nChecks: node --test: passed.*\nNew tests: sum.test.js \(sums\): failed before, passes now\n/,
  );
  expect(run.stderr).toMatch(/\nChanged: add.js, sum.test.js\n6 steps, .*cost unknown\n$/);

  const { stdout } = await pawl(p, ['show', '--receipt']);
  expect(stdout).toMatch(/^## Pawl: verified\n/);
  expect(stdout).toContain('- `sum.test.js` (`sums`): failed before, passes now');
  expect(stdout).toContain('- `` Ping @all <b>`now`</b> ``');
  expect(stdout).toContain('````text\n```\n# Not a heading\n````');

  const { review } = (await pawl(p, ['show', '--receipt', '--json'])).lines[0];
  expect((await pawl(p, ['show', review.run_id, '--request', '1'])).stdout).toContain('You review a change');
  expect((await pawl(p, ['resume', review.run_id])).code).toBe(2);
  expect((await pawl(p, ['runs', '--json'])).lines).toHaveLength(1);
  expect((await pawl(p, ['replay'])).stdout).toContain('6 requests came out the same');
});

test('a fork answers for the tests that its parent changed, and a refusal replays', async () => {
  const p = project(TESTED, { git: true });
  expect((await pawl(p, [...(await serve([WEAKEN])).run, ...CHECK])).code).toBe(5);
  const fork = await pawl(p, ['fork', '--last', '--at', '1', '--json']);
  expect(fork.lines.at(-1)).toMatchObject({ outcome: 'needs_user', changed_tests: [{ path: 'add.test.js' }] });
  expect(fork.lines.at(-1).changed_files).toEqual(['add.test.js']);
  expect((await pawl(p, ['resume', '--last', '--deny', '--json'])).lines.at(-1).outcome).toBe('failed');
  const replay = await pawl(p, ['replay']);
  expect(replay.code, replay.stdout).toBe(0);
});

test('a run with a scope, findings, old failures and a stronger model replays', async () => {
  const p = project(TESTED);
  const { run, server } = await serve([
    bash('echo TODO > notes.md; touch outside'),
    DONE,
    ...Array(20).fill((request: any) => (request.body.model === 'strong' ? DONE : read('missing'))),
  ]);
  const flags = ['--scope', '*.md', '--after-edit', '! grep TODO *.md', '--stronger-model', 'openai-compatible/strong'];
  const { lines } = await pawl(p, [...run, ...CHECK, ...flags, '--json']);
  expect(lines.at(-1)).toMatchObject({ reason: 'already_failing', changed_files: ['notes.md'] });
  expect(server.requests.at(-1)?.body.model).toBe('strong');
  const replay = await pawl(p, ['replay']);
  expect(replay.code, replay.stdout).toBe(0);
});

test('files in cache folders are counted, and only the JSON names them', async () => {
  const p = project({}, { git: true });
  const { run } = await serve([bash('mkdir __pycache__; touch a.py __pycache__/{a,b}.pyc')]);
  expect((await pawl(p, run)).stderr).toContain('\nChanged: a.py; 2 files in cache folders\n');
  expect((await pawl(p, ['resume', '--last', '--json'])).lines.at(-1).changed_files).toContain('__pycache__/a.pyc');
});

test('the list of runs tells a fork from the run that it came from', async () => {
  const p = project();
  const { run_id: id } = (await pawl(p, [...(await serve([])).run, '--json'])).lines.at(-1);
  await pawl(p, ['fork', '--last']);
  expect((await pawl(p, ['runs'])).stdout.match(/\(from \w+\)/g)).toEqual([`(from ${id.slice(-6)})`]);
});
