import { appendFileSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, it, onTestFinished } from 'vitest';
import { acceptTask } from '../../../src/apps/common/service/tasks.ts';
import { fileRegistry } from '../../../src/apps/server/local/file-registry.ts';
import { registryConformance, taskFor } from './registry-conformance.ts';

function newFolder() {
  const folder = mkdtempSync(join(tmpdir(), 'pawl-registry-'));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return { folder, log: join(folder, 'registry.jsonl') };
}

registryConformance(async () => {
  const { folder } = newFolder();
  return [fileRegistry(folder), fileRegistry(folder)];
});

it('drops a line that a crash tore, and refuses one that is damaged', async () => {
  const { folder, log } = newFolder();
  appendFileSync(log, '[["spend","a",1]]\n[["spend","b",');
  await fileRegistry(folder).transaction((rows) => rows.put('spend', 'c', 3));
  expect(Object.fromEntries(await fileRegistry(folder).list('spend'))).toEqual({ a: 1, c: 3 });
  appendFileSync(log, 'rubbish\n');
  await expect(fileRegistry(folder).get('spend', 'a')).rejects.toThrow(/Line 3 of .* is damaged/);
});

it('rewrites a log that is mostly history, without another handle losing its place', async () => {
  const { folder, log } = newFolder();
  appendFileSync(log, Array.from({ length: 3000 }, (_, index) => `[["spend","a",${index}]]\n`).join(''));
  const reader = fileRegistry(folder);
  expect(await reader.get('spend', 'a')).toBe(2999);
  await fileRegistry(folder).transaction((rows) => rows.put('spend', 'b', 1));
  expect(readFileSync(log, 'utf8').split('\n')).toHaveLength(4);
  expect(Object.fromEntries(await reader.list('spend'))).toEqual({ a: 2999, b: 1 });
});

it('two tasks that drew the same id are both kept', async () => {
  const registry = fileRegistry(newFolder().folder);
  for (const text of ['One.', 'Two.']) await acceptTask(registry, taskFor('20300101-000000-00aaaa', { text }));
  expect((await registry.list('tasks')).map(([, { text }]) => text).sort()).toEqual(['One.', 'Two.']);
});
