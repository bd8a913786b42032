// What users have stored must open in every later release. The fixture is never made again: a new format gets a new one.
import { cpSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { workspaceFolder } from '../../src/agent/places.ts';
import { pawl, serve } from '../support/command.ts';
import { logOf } from '../support/crash.ts';
import { project, REPOSITORY } from '../support/project.ts';

/** The stored run, in a home and a workspace of the test's own. */
function restored(name: string) {
  const fixture = join(REPOSITORY, 'test', 'fixtures', name);
  const p = project({ 'add.txt': 'a + b\n', 'made.txt': 'made\n' });
  cpSync(join(fixture, 'runs'), join(p.pawlHome, 'runs'), { recursive: true });
  const folder = workspaceFolder({ config: p.pawlHome, data: p.pawlHome }, p.dir);
  mkdirSync(folder, { recursive: true });
  cpSync(join(fixture, 'snapshots'), join(folder, 'snapshots'), { recursive: true });
  const moved = readFileSync(logOf(p), 'utf8').replace(/"workspace":"[^"]+"/, `"workspace":${JSON.stringify(p.dir)}`);
  writeFileSync(logOf(p), moved);
  return p;
}

test('a run of format 1 is listed, shown, undone and resumed', async () => {
  const p = restored('format-1');
  const [id] = readdirSync(join(p.pawlHome, 'runs'));
  expect((await pawl(p, ['runs', '--json'])).lines).toMatchObject([{ run_id: id, outcome: 'verified', steps: 5 }]);
  const shown = await pawl(p, ['show', id, '--full']);
  expect(shown.stderr).toBe('');
  expect(shown.stdout).toMatch(/Edited add\.txt.*unanswered.*Resumed.*allowed.*verified/s);
  expect((await pawl(p, ['show', id, '--request', '6'])).stdout).toContain('data:image/png;base64,iVBOR');
  expect((await pawl(p, ['diff', id])).stdout).toContain('-a - b\n+a + b\n');

  const { model, server } = await serve([]);
  expect((await pawl(p, ['resume', id, 'Once more.', ...model])).code).toBe(0);
  expect(server.requests[0].toolResults).toHaveLength(4);
  await pawl(p, ['undo', id]);
  expect(['add.txt', 'made.txt'].map(p.text)).toEqual(['a - b\n', undefined]);
});
