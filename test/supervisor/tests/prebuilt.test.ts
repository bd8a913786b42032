import { expect, it } from 'vitest';
import { surveyed, type Tree } from './surveyed.ts';

const SOURCE = { 'src/a.ts': 'b' };

it.each<[string | undefined, object, Tree, Tree?]>([
  ['dist', { test: 'node --test dist/' }, SOURCE],
  ['dist', { test: 'tsc --noEmit && mocha "dist/**/*.test.js"' }, SOURCE],
  ['app/build', { test: 'cd app && ./build/tests' }, SOURCE],
  [undefined, { test: 'node --test dist/' }, { 'README.md': 'b' }],
  [undefined, { test: 'tsc && node --test dist/' }, SOURCE],
  [undefined, { pretest: 'npm run build', build: 'anything', test: 'node --test dist/' }, SOURCE],
  [undefined, { test: 'node --test test/build/' }, SOURCE],
  [undefined, { test: 'pytest --junitxml build/report.xml' }, SOURCE],
  [undefined, { test: 'node --test dist/' }, { ...SOURCE, 'dist/a.js': 'committed' }],
  [undefined, { test: 'node build/all.js' }, SOURCE, { 'build/all.js': 'committed' }],
])('finds %s run unbuilt by %j', async (folder, scripts, changed, others) => {
  const start = { 'package.json': JSON.stringify({ scripts }), 'src/a.ts': 'a', ...others };
  expect((await surveyed(start, changed)).prebuilt).toBe(folder);
});
