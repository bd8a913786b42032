import { chmodSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test, vi } from 'vitest';
import { start } from '../support/command.ts';
import { project, REPOSITORY } from '../support/project.ts';

const SIZE = 4_000_000;
const writer = (times: number) => [
  process.execPath,
  '--input-type=module',
  '-e',
  `const { localEnvironment } = await import(${JSON.stringify(join(REPOSITORY, 'dist/lib/index.js'))});
   const { root, writeFile } = localEnvironment();
   console.log('writing');
   for (let i = 0; i < ${times}; i++) await writeFile(root + '/run.sh', Buffer.alloc(${SIZE}, 'ba'[i % 2]));`,
];

test.each([0, 3, 11, 29])('killed %i ms into a series of writes, the file is whole and keeps its mode', async (ms) => {
  const p = project({ 'run.sh': 'a'.repeat(SIZE) });
  chmodSync(p.at('run.sh'), 0o755);
  const { child, seen, finished } = start(p, writer(5000));
  await vi.waitUntil(() => seen.stdout, { timeout: 30_000, interval: 5 });
  await sleep(ms);
  child.kill('SIGKILL');
  expect((await finished).code).toBeNull();
  expect(['a'.repeat(SIZE), 'b'.repeat(SIZE)].includes(p.text('run.sh'))).toBe(true);
  expect(statSync(p.at('run.sh')).mode & 0o777).toBe(0o755);
});

test('a write that runs out of room leaves the old file and no draft', async () => {
  const p = project({ 'run.sh': 'old' });
  const { stderr } = await start(p, ['bash', '-c', 'ulimit -f 100; exec "$@"', 'bash', ...writer(1)]).finished;
  expect(stderr).toContain('EFBIG');
  expect([p.sh('ls -A'), p.text('run.sh')]).toEqual(['run.sh\n', 'old']);
});
