import fc from 'fast-check';
import { expect, test } from 'vitest';
import { withResolver } from '../../src/core/timing.ts';
import { localEnvironment } from '../../src/environments/local.ts';
import { ripgrep } from '../../src/tools/files/ripgrep.ts';
import { createSearchReader } from '../../src/tools/files/search-lines.ts';
import { call, play } from '../support/play.ts';
import { project } from '../support/project.ts';

const FILES = {
  '.gitignore': 'built/\n',
  '.hidden/note.md': 'needle\n',
  'built/out.js': 'needle\n',
  'src/a.js': 'one\r\nneedle é\r\nthree\r\n',
  'src/b.py': '--flag needle\n',
};
const search = (pattern: string, more = {}) => call('search', { pattern, ...more });

test('search covers hidden files, and skips ignored ones and .git', async () => {
  const { outputs } = await play(project(FILES, { git: true }), [search('needle|refs/heads')]);
  expect(outputs).toEqual(['.hidden/note.md:1:needle\nsrc/a.js:2:needle é\nsrc/b.py:1:--flag needle']);
});

test('search takes a path, a glob and context, and a pattern is never a flag', async () => {
  const calls = [search('é$', { glob: '*.js', context: 1 }), search('--flag', { path: 'src/b.py' }), search('absent')];
  const { outputs } = await play(project(FILES), calls);
  expect(outputs).toEqual([
    'src/a.js-1-one\nsrc/a.js:2:needle é\nsrc/a.js-3-three',
    'src/b.py:1:--flag needle',
    'No matches.',
  ]);
});

test('a bad pattern or path is an error that says why', async () => {
  const { outputs, statuses } = await play(project(FILES), [search('('), search('x', { path: 'nowhere' })]);
  expect(statuses).toEqual(['error', 'error']);
  expect(outputs).toEqual([expect.stringContaining('unclosed group'), 'nowhere does not exist.']);
});

test('a hit in a 1 MB line shows a window around it', async () => {
  const p = project({ 'min.js': `${'a'.repeat(600_000)}NEEDLE${'b'.repeat(400_000)}` });
  const { outputs } = await play(p, [search('NEEDLE')]);
  expect(outputs[0]).toMatch(/^min\.js:1:…a{120}NEEDLEb{274}… \[line cut: it has 976.6 KiB\]$/);
});

test('a flood of matches stops at a cap, with a notice', async () => {
  const { outputs } = await play(project({ log: 'hit\n'.repeat(500_000) }), [search('hit')]);
  expect(outputs[0].split('\n')).toHaveLength(201);
  expect(outputs[0]).toMatch(/Truncated after 200 matches/);
});

test('the window is the same however the output is chunked', () => {
  fc.assert(
    fc.property(fc.nat(12_000), fc.nat(12_000), fc.integer({ min: 1, max: 9000 }), (before, after, size) => {
      const output = Buffer.from(
        `f\u00007:${before + 1}:${'a'.repeat(before)}HIT${'b'.repeat(after)}\nf\u00008-next\n`,
      );
      const read = createSearchReader();
      const lines = [];
      for (let at = 0; at < output.length; at += size) lines.push(...read(output.subarray(at, at + size)));
      expect(lines).toEqual(createSearchReader()(output));
      expect(lines.map(({ text }) => text)).toEqual([expect.stringMatching(/^…?a{0,397}HITb{0,397}(?!b)/), 'next']);
    }),
  );
});

test('list shows every file of a small tree', async () => {
  const { outputs } = await play(project(FILES, { git: true }), [
    call('list'),
    call('list', { path: 'src', glob: '*.py' }),
  ]);
  expect(outputs).toEqual(['.gitignore\n.hidden/note.md\nsrc/a.js\nsrc/b.py', 'src/b.py']);
});

test('list folds a large tree into folders', async () => {
  const many = Object.fromEntries(Array.from({ length: 400 }, (_, i) => [`pkg/${i % 2 ? 'a' : 'b'}/${i}.txt`, '']));
  const { outputs } = await play(project({ ...many, 'top.txt': '' }), [call('list'), call('list', { glob: '*.none' })]);
  expect(outputs[0]).toMatch(/^pkg\/a\/ \(200 files\)\npkg\/b\/ \(200 files\)\ntop.txt\n\[401 files in all/);
  expect(outputs[1]).toBe('No files.');
});

test('a glob narrows, and never brings back what is ignored', async () => {
  const p = project(
    { ...FILES, '.gitignore': 'built/\n*.gen.js\n', 'a.gen.js': 'needle', 'z.js': 'needle' },
    { git: true },
  );
  const globs = ['*.js', './src/*.js', 'src/', '**/*.{py,md}', '!*.js'];
  const calls = [...globs.map((glob) => call('list', { glob })), search('needle', { glob: 'src/a.*', context: 1 })];
  expect((await play(p, [...calls, search('needle', { glob: '*' })])).outputs).toEqual([
    'src/a.js\nz.js',
    'src/a.js',
    'src/a.js\nsrc/b.py',
    '.hidden/note.md\nsrc/b.py',
    '.gitignore\n.hidden/note.md\nsrc/b.py',
    'src/a.js-1-one\nsrc/a.js:2:needle é\nsrc/a.js-3-three',
    '.hidden/note.md:1:needle\nsrc/a.js:2:needle é\nsrc/b.py:1:--flag needle\nz.js:1:needle',
  ]);
});

test.each([true, false])('a .gitignore above the project hides nothing (git: %s)', async (git) => {
  const p = project({ '.gitignore': '*.out\n', 'src/a': '', 'src/b.out': '', '../.gitignore': '*\n' }, { git });
  const { outputs } = await play(p, [call('list'), call('list', { path: 'src' })]);
  expect(outputs).toEqual(['.gitignore\nsrc/a', 'src/a']);
});

test('a search that is interrupted while ripgrep starts stops it', async () => {
  const interrupt = new AbortController();
  const exit = withResolver<number>();
  const start = async () => {
    interrupt.abort(new Error('interrupted'));
    return { exited: exit.promise, stop: async () => exit.resolve(143) };
  };
  const environment = { ...localEnvironment({ root: project().dir }), start };
  const context: any = { environment, signal: interrupt.signal };
  await expect(ripgrep(['--files'], {}, context, () => true)).rejects.toThrow('interrupted');
}, 20_000);
