import { symlinkSync } from 'node:fs';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { fitOutline } from '../../src/tools/files/file-outline.ts';
import { pawl, serve, start } from '../support/command.ts';
import { call, edit, play, read, write } from '../support/play.ts';
import { project, REPOSITORY } from '../support/project.ts';
import { HAS_SANDBOX } from '../support/walls.ts';

const GOOD = 'def f(x):\n    return x\n';
const BREAK = edit('a.py', 'def f(x):', 'def f(x:');
/** Results hold 8,000 characters. */
const SMALL = { modelOptions: { contextWindow: 16_000 }, contextWindow: 16_000 };
const outlineOf = (more = {}) => call('list', { outline: true, ...more });
const functions = (n: number) =>
  Array.from({ length: n }, (_, i) => `def step_${i}(first, second):\n${'    first += second\n'.repeat(9)}`).join('');

test('a change that breaks a file is refused, with the place', async () => {
  const p = project({ 'a.py': GOOD });
  const { outputs, statuses } = await play(p, [read('a.py'), BREAK, write('a.py', 'def f(x):\nreturn x\n')]);
  expect(statuses).toEqual(['ok', 'error', 'error']);
  expect(outputs[1]).toMatch(/syntax error at line 1, column \d+.*\n1\tdef f\(x:\n.*very same call/s);
  expect(outputs[2]).toContain('syntax error at line 2, column 1: expected an indented block');
  expect(p.text('a.py')).toBe(GOOD);
});

test('only the very same change gets through, and a broken file is then never refused', async () => {
  const p = project({ 'a.py': GOOD });
  const other = edit('a.py', 'return x', 'return x)');
  const { outputs, statuses } = await play(p, [
    other,
    BREAK,
    read('a.py'),
    BREAK,
    edit('a.py', 'return', 'return return'),
  ]);
  expect(statuses).toEqual(['error', 'error', 'ok', 'ok', 'ok']);
  expect(outputs[3]).toContain('despite a syntax error');
  expect(p.text('a.py')).toBe('def f(x:\n    return return x\n');
});

test('the built command and the built library find their grammars', async () => {
  const p = project({ 'a.py': GOOD });
  const { server, run } = await serve([BREAK]);
  await pawl(p, run);
  expect(server.requests[1].toolResults[0].text).toContain('syntax error');
  const program = `import { createAgent } from 'pawl';
    import { scriptedModel } from 'pawl/testing';
    const model = scriptedModel(${JSON.stringify([BREAK, { text: 'Done.' }])});
    await createAgent({ model, cwd: process.argv[1], approve: 'auto', sandbox: 'off' }).run('Do the task.');
    console.log(JSON.stringify(model.requests[1]));`;
  const argv = [process.execPath, '--input-type=module', '-e', program, p.dir];
  expect((await start(p, argv, { cwd: REPOSITORY }).finished).stdout).toContain('syntax error');
});

test('a new file that does not parse is written, with a note', async () => {
  const p = project();
  const { outputs } = await play(p, [write('b.json', '{"a" 1}')]);
  expect(outputs[0]).toMatch(/^Created b.json.*syntax error at line 1, column 6: colon expected/);
  expect(p.text('b.json')).toBe('{"a" 1}');
});

test('an excerpt or a signature that is cut short shows no part of a secret', async () => {
  const secret = 'made-up-9f8e7d6c5b4a3210';
  const p = project({ '.env': `API_TOKEN=${secret}\n`, 'a.py': `KEY = "${'x'.repeat(137)}${secret}"\n${GOOD}` });
  const { outputs } = await play(p, [BREAK, read('a.py', { outline: true }), outlineOf()]);
  for (const output of outputs) expect(output).toContain('xxx[redacted');
  expect(outputs.join()).not.toContain('made-up');
});

test('an outline does not count as reading the file', async () => {
  const p = project({ 'a.py': GOOD, 'b.json': JSON.stringify(Array(9000).fill('abc')), 'c.txt': 'plain\n' });
  const outlines = ['a.py', 'b.json', 'c.txt'].map((path) => read(path, { outline: true }));
  const { outputs } = await play(p, [...outlines, outlineOf(), write('a.py', 'pass\n'), write('b.json', '[]')]);
  expect(outputs[0]).toBe('1-2 def f(x)');
  expect(outputs[2]).toMatch(/no outline.*\n1\tplain$/);
  for (const output of outputs.slice(4)) expect(output).toContain('you have not read it');
});

test('a long file starts with its outline, unless a range is asked for', async () => {
  const replies = [read('a.py'), read('a.py', { offset: 1 }), read('a.py', { outline: true, offset: 15, limit: 10 })];
  const { outputs } = await play(project({ 'a.py': functions(100) }), replies, SMALL);
  expect(outputs[0]).toMatch(
    /\n991-1000 def step_99\(first, second\)\n.*\n1\tdef step_0[\s\S]*Go on with offset \d+\.\]$/,
  );
  expect(outputs[0].length).toBeLessThanOrEqual(8000);
  expect(outputs[1]).toMatch(/^1\tdef step_0/);
  expect(outputs[2]).toBe('11-20 def step_1(first, second)\n21-30 def step_2(first, second)');
});

test("a file's outline fits, and names its last outermost definition or says how to go on", () => {
  const shapes = fc.array(fc.tuple(fc.nat(3), fc.nat(160)), { minLength: 1, maxLength: 300, size: 'max' });
  fc.assert(
    fc.property(shapes, fc.integer({ min: 500, max: 9000 }), (list, room) => {
      const definitions = list.map(([depth, width], i) => {
        return { name: `n${i}.`, signature: `n${i}.${'x'.repeat(width)}`, first: i + 1, last: i + 1, depth };
      });
      const top = Math.min(...list.map(([depth]) => depth));
      const outermost = definitions.filter(({ depth }) => depth === top);
      const text = fitOutline(definitions, room);
      expect(text.length).toBeLessThanOrEqual(room);
      const missing = outermost.find(({ name }) => !text.includes(name));
      expect(/offset (\d+)/.exec(text)?.[1]).toBe(missing?.first.toString());
    }),
    { seed: 4 },
  );
});

test("a folder's outline loses detail as the folder grows", async () => {
  const files = { '.gitignore': 'few/built.py', 'few/a.py': GOOD, 'few/built.py': GOOD, 'few/data.csv': '' };
  for (let i = 0; i < 40; i++) files[`some/m${i}.py`] = functions(30);
  for (let i = 0; i < 1001; i++) files[`many/p${i % 5}/m${i}.py`] = GOOD;
  const replies = ['few', 'some', 'many'].map((path) => outlineOf({ path }));
  const { outputs } = await play(project(files), replies, SMALL);
  expect(outputs[0]).toBe('few/a.py\n  1-2 def f(x)\n[Not shown: 1 file of other kinds.]');
  expect(outputs[1]).toMatch(/^some\/\n {2}m0.py: step_0, step_1, .* \+18\n.*m9.py: .*Give a path/s);
  expect(outputs[2]).toMatch(/^many\/p0\/ \(201 files\).*Too many files to outline/s);
});

test.runIf(HAS_SANDBOX)('an outline shows nothing of a file that may not be read', async () => {
  const p = project({ 'a.py': GOOD, 'private/b.py': 'def hidden(): pass\n' });
  const { outputs } = await play(p, [outlineOf()], { permissions: { deny: ['read:private'] } });
  expect(outputs[0]).toContain('def f(x)');
  expect(outputs[0]).not.toContain('hidden');
});

test('search and outlines keep to the scope until given a path, and what is outside uses up no limit', async () => {
  const p = project({
    'a/flood.py': 'def hit(): pass\n'.repeat(500),
    'b/x.py': 'def hit(): pass\n',
    'c/y.py': 'hit\n',
  });
  const search = (more = {}) => call('search', { pattern: 'hit', ...more });
  const replies = [search(), outlineOf(), search({ path: '.' }), search({ glob: 'y.py', context: 1 })];
  const { outputs } = await play(p, replies, { scope: ['b', 'c/*.py'] });
  const note = '\n[Only in the scope: b, c/*.py. Give a path, such as ".", to look beyond it.]';
  expect(outputs[0]).toBe(`b/x.py:1:def hit(): pass\nc/y.py:1:hit${note}`);
  expect(outputs[1]).toBe(`b/x.py\n  1 def hit()\nc/y.py${note}`);
  expect(outputs[2]).toMatch(/^a\/flood.py:1:.*Truncated[^\n]*$/s);
  expect(outputs[3]).toBe(`c/y.py:1:hit${note}`);
});

test.each([
  ['src/[id]', 'src/[id]/a.py:1:hit'],
  ['src/**/*.py', 'src/[id]/a.py:1:hit\nsrc/b.py:1:hit'],
  ['src/b.py', 'src/b.py:1:hit'],
  ['!src', 'top.py:1:hit'],
  ['not/yet', 'No matches.'],
  ['link', 'No matches.'],
])('search in the scope %s', async (glob, found) => {
  const p = project({ 'src/[id]/a.py': 'hit\n', 'src/b.py': 'hit\n', 'top.py': 'hit\n' });
  symlinkSync('src', p.at('link'));
  const { outputs } = await play(p, [call('search', { pattern: 'hit' })], { scope: [glob] });
  expect(outputs[0].split('\n[Only')[0]).toBe(found);
});
