import { readdirSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { planChanges } from '../../src/workspace/trial/changes.ts';
import { copyWithChanges, limitedCopier } from '../../src/workspace/trial/files.ts';
import { file, link } from '../supervisor/trial-support.ts';
import { project } from '../support/project.ts';

it('takes away what was compiled from a file that differs, and nothing else', () => {
  const gone = [
    'm/target/test-classes/a/NewTest.class',
    'm/target/test-classes/a/NewTest$1.class',
    'm/target/test-classes/data.json',
    'tests/__pycache__/test_a.cpython-311-pytest-8.0.0.pyc',
    'dist/new.test.js',
    'dist/new.test.js.map',
  ];
  const removed = ['m/src/test/java/a/NewTest.java', 'm/src/test/resources/data.json', 'src/new.test.ts'];
  const kept = [
    ...['m/target/test-classes/a/NewTestTwo.class', 'm/src/test/java/a/B.java', 'm/src/test/resources/other'],
    ...['tests/test_a.py', 'tests/__pycache__/test_ab.cpython-311.pyc', 'dist/new.js', 'src/new.ts'],
  ];
  const fresh = ['fresh/__init__.py', 'fresh/__pycache__/__init__.cpython-311.pyc'];
  const where = project(Object.fromEntries([...gone, ...removed, ...kept, ...fresh].map((path) => [path, ''])));
  const absent = [...removed, 'fresh/__init__.py'].map((path) => ({ path }));
  const { removals } = planChanges(where.dir, [...absent, file('tests/test_a.py', ''), file('src/new.ts', '')]);
  expect(removals.sort()).toEqual([...gone, ...removed, 'fresh'].sort());
});

it('refuses a copy that is too large, with the next step', async () => {
  const where = project({ a: 'a', b: 'bb' });
  const copy = limitedCopier({ signal: new AbortController().signal, limits: { entries: 10, bytes: 2 } });
  await expect(copy(where.dir, join(where.base, 'copy'))).rejects.toThrow(/work is too large to copy .* Remove build/);
});

it('gives any tree with any overrides, with no folder left empty and nothing written through a link', async () => {
  const clashes = (a: string, b: string) => `${a}/`.startsWith(`${b}/`) || `${b}/`.startsWith(`${a}/`);
  const apart = (all: string[]) => all.filter((path, at) => !all.slice(0, at).some((other) => clashes(path, other)));
  const path = fc.array(fc.constantFrom('a', 'b', 'c'), { minLength: 1, maxLength: 3 }).map((names) => names.join('/'));
  const paths = fc.array(path, { maxLength: 6 });
  const isLink = (at: string) => at.endsWith('c');
  const contentsOf = (top: string, folder = ''): string[] => {
    const entries = readdirSync(join(top, folder), { withFileTypes: true });
    if (folder && entries.length === 0) return [`${folder} empty`];
    return entries.flatMap((entry) => {
      const at = join(folder, entry.name);
      if (entry.isDirectory()) return contentsOf(top, at);
      return `${at} ${entry.isFile() ? readFileSync(join(top, at)) : 'link'}`;
    });
  };
  const property = fc.asyncProperty(paths.map(apart), paths.map(apart), paths, async (live, written, removed) => {
    const where = project(Object.fromEntries(live.map((at) => [at, 'live'])));
    for (const at of live.filter(isLink)) {
      rmSync(where.at(at));
      symlinkSync(where.home, where.at(at));
    }
    const overrides = [
      ...removed.map((at) => ({ path: at })),
      ...written.map((at) => (isLink(at) ? link(at, where.home) : file(at, 'new'))),
    ];
    const store = join(where.base, 'store');
    const signal = new AbortController().signal;
    await copyWithChanges(store, [where.dir], where.dir, planChanges(where.dir, overrides), { signal });
    const stays = (at: string) =>
      !written.some((other) => clashes(at, other)) && !removed.some((other) => `${at}/`.startsWith(`${other}/`));
    const rows = (all: string[], text: string) => all.map((at) => `${at} ${isLink(at) ? 'link' : text}`);
    expect(contentsOf(store + where.dir).sort()).toEqual(
      [...rows(live.filter(stays), 'live'), ...rows(written, 'new')].sort(),
    );
    expect([contentsOf(where.dir).sort(), readdirSync(where.home)]).toEqual([
      rows(live, 'live').sort(),
      ['.gitconfig'],
    ]);
  });
  await fc.assert(property, { seed: 4, numRuns: 200 });
});
