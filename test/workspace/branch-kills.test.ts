// Merges in another process, which is killed before each of its writes in turn.
import { spawnSync } from 'node:child_process';
import { chmodSync, mkdtempSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { buildSync } from 'esbuild';
import { beforeAll, expect, test } from 'vitest';
import { REPOSITORY } from '../support/project.ts';
import { branchOf, numbered } from './branch-support.ts';
import { type Workspace, workspace } from './support.ts';

const PROGRAM = `
  import fs from 'node:fs';
  import { openBranch } from './branch/branch.ts';
  import { openSnapshots } from './snapshots.ts';
  const { root, store, folder, action, killAt, editAt } = JSON.parse(process.argv[2]);
  let writes = 0;
  for (const name of ['renameSync', 'unlinkSync', 'chmodSync']) {
    const real = fs[name];
    fs[name] = (...args) => {
      if (/stat-cache|leases/.test(args[0])) return real(...args);
      if (++writes === killAt) process.kill(process.pid, 'SIGKILL');
      if (writes === editAt) fs.appendFileSync(root + '/z', 'user\\n');
      return real(...args);
    };
  }
  process.getBuiltinModule('node:module').syncBuiltinESMExports();
  const main = openSnapshots({ root, folder: store, skip: [], env: process.env });
  const branch = await openBranch(main, folder, await main.take());
  console.log(JSON.stringify((await branch[action]().catch((error) => error.message)) ?? null));
  await main.close();`;

let program = '';
beforeAll(() => {
  program = join(mkdtempSync(join(tmpdir(), 'merger-')), 'merger.mjs');
  for (const folder of ['..', '../..']) chmodSync(join(program, folder), 0o755);
  const stdin = { contents: PROGRAM, resolveDir: join(REPOSITORY, 'src/workspace') };
  buildSync({ stdin, outfile: program, bundle: true, platform: 'node', format: 'esm' });
});

/** Undefined if it was killed. */
function elsewhere(w: Workspace, action: string, when: object = {}, user = {}) {
  const request = { root: w.dir, store: w.folder, folder: join(w.pawlHome, 'worktrees/one'), action, ...when };
  const options = { env: w.env, encoding: 'utf8', cwd: w.base, ...user } as const;
  const { signal, stdout, stderr } = spawnSync(process.execPath, [program, JSON.stringify(request)], options);
  expect(stderr).toBe('');
  return signal ? undefined : JSON.parse(stdout);
}

test('a second merge completes one that was killed, whatever was edited between them', async () => {
  for (let killAt = 1; ; killAt++) {
    const w = workspace({ a: 'end\n', gone: '' });
    const b = await branchOf(w);
    b.sh('sed -i 1iworker a; rm gone; mkdir -m 700 new; echo 1 > new/b');
    w.sh('echo user >> a');
    if (elsewhere(w, 'merge', { killAt })) return expect(killAt).toBeGreaterThan(5);
    // Merged again, the worker's line would conflict with one that was added after it.
    const reply = w.text('a')?.includes('worker') ? 'reply\n' : '';
    w.sh("sed -i '/worker/a reply' a; echo later >> a");
    b.sh('echo 2 >> new/b');
    const second = elsewhere(w, 'merge');
    expect([second, w.tree()]).toEqual([
      { merged: ['a', 'gone', 'new/b'] },
      { a: `644 worker\n${reply}end\nuser\nlater\n`, 'new/': '700', 'new/b': '644 1\n2\n' },
    ]);
  }
});

test('a second catch-up completes one that was killed, and names the same conflicts', async () => {
  for (let killAt = 1; ; killAt++) {
    const w = workspace({ a: '1\n', b: '\0', c: '1\n' });
    const b = await branchOf(w);
    b.sh('echo ours | tee a >> b');
    w.sh('echo theirs | tee a c >> b');
    const isDone = elsewhere(w, 'catchUp', { killAt });
    expect(elsewhere(w, 'catchUp')).toMatchObject([{ path: 'a' }, { path: 'b' }]);
    const a = '644 <<<<<<< this worker\nours\n=======\ntheirs\n>>>>>>> main workspace\n';
    expect(b.tree()).toEqual({ a, b: '644 \0ours\n', c: '644 theirs\n' });
    if (isDone) return expect(killAt).toBeGreaterThan(3);
  }
});

test('a file that the user saves during a merge is merged again, or all is taken back', async () => {
  for (const [edit, result, a, z] of [
    ['s/1/one/', { merged: ['a', 'z'] }, 'new\n', 'one\n2\n3\nuser\n'],
    ['$aworker', { conflicts: ['z'] }, 'old\n', '1\n2\n3\nuser\n'],
  ]) {
    const w = workspace({ a: 'old\n', z: numbered(3) });
    (await branchOf(w)).sh(`echo new > a; sed -i '${edit}' z`);
    expect([elsewhere(w, 'merge', { editAt: 2 }), w.text('a'), w.text('z')]).toEqual([result, a, z]);
  }
});

test('for a normal user, closed files and folders are conflicts, a refused write takes all back, and all can be removed', () => {
  const w = workspace({ a: '1', 'closed/a': '1', secret: '1', 'z/a': '1' });
  const user = process.getuid?.() === 0 ? { uid: 65534, gid: 65534 } : {};
  if (user.uid) w.sh(`chown -R 65534:65534 ${w.base}`);
  const as = (action: string) => elsewhere(w, action, {}, user);
  const tree = join(w.pawlHome, 'worktrees/one/files/work');
  expect(as('merge')).toEqual({ merged: [] });
  const before = w.tree();
  w.sh(`cd ${tree}; echo 2 | tee a z/a; chmod 0 closed secret`);
  expect(as('merge')).toEqual({ conflicts: ['closed', 'secret'] });
  w.sh(`chmod 555 z; cd ${tree}; chmod 755 closed; chmod 644 secret`);
  expect(as('merge')).toMatch(/^Cannot merge z\/a into .*EACCES.*The changes are still in/);
  w.sh('chmod 755 z');
  expect([w.tree(), as('merge')]).toEqual([before, { merged: ['a', 'z/a'] }]);
  w.sh(`chmod 0 ${tree}/closed ${tree}`);
  as('remove');
  expect(w.sh(`ls ${w.pawlHome}/worktrees`)).toBe('');
});
