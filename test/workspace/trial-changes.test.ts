import { join } from 'node:path';
import { expect, it } from 'vitest';
import { planChanges } from '../../src/workspace/trial-changes.ts';
import { limitedCopier } from '../../src/workspace/trial-files.ts';
import { file } from '../agent/trial-support.ts';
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
