import { join } from 'node:path';
import { expect, test } from 'vitest';
import { findDiscarded } from '../../src/workspace/changes/discarded.ts';
import { createWorktree } from '../../src/workspace/worktree/worktree.ts';
import { treeOf, workspace } from './support.ts';

test("in git: the snapshot's commit and files, with today's dependencies", async () => {
  const w = workspace({ '.gitignore': 'node_modules\nout\n.env', a: '1', gone: '1', same: '1' }, { git: true });
  w.write({ a: '2', new: '', '.env': 'k', 'node_modules/p/x': 'then', 'out/x': '' });
  w.sh('rm gone; mkdir -m 700 empty; ln -s p/x node_modules/bin');
  const [snapshot, status] = [await w.snapshots.take(), w.sh('git status --short')];
  const { 'out/': _, 'out/x': __, ...expected } = w.tree();
  w.sh('echo 3 > a; git commit -qam later; printf now > node_modules/p/x');

  const { workspace: fork, notes } = await createWorktree(w.snapshots, snapshot, join(w.base, 'forks/one'));
  expect(treeOf(fork)).toEqual({ ...expected, 'node_modules/p/x': '644 now' });
  expect(w.sh(`cd ${fork}; git rev-parse HEAD; git status --short`)).toBe(`${snapshot.head}\n${status}`);
  expect(notes).toEqual([
    expect.stringMatching(/^Copied.*: node_modules\.$/),
    expect.stringMatching(/^Not held.*: out\.$/),
  ]);
});

test('a subfolder gets the rest of its repository, and what is too large comes from the commit', async () => {
  const w = workspace({
    '.gitignore': 'node_modules',
    'app/a': '1',
    'app/big': 'x'.repeat(99),
    'lib/b': '1',
    'node_modules/p': '',
  });
  w.sh('chmod +x lib/b; ln -s b lib/link; git init -q; git add -A; git commit -qm x; echo 2 > app/a');
  const app = w.open({ root: w.at('app'), limits: { fileBytes: 50 } });
  const target = join(w.base, 'fork');
  expect((await createWorktree(app, await app.take(), target)).workspace).toBe(join(target, 'app'));
  expect(treeOf(target)).toEqual(w.tree());
});

test.each(['rm -rf .git', 'rm -rf .git; git init -q'])('after %s it is a plain folder', async (command) => {
  const w = workspace({ a: '1' }, { git: true });
  const { before } = await w.agent(command);
  const { workspace: fork, notes } = await createWorktree(w.snapshots, before, join(w.base, 'fork'));
  expect([w.sh(`ls -A ${fork}`), notes]).toEqual(['a\n', [expect.stringContaining('plain folder')]]);
});

test('refuses a target that is not empty, and takes one that is', async () => {
  const w = workspace({ a: '1' });
  const snapshot = await w.snapshots.take();
  for (const target of [w.home, w.at('a')]) {
    await expect(createWorktree(w.snapshots, snapshot, target)).rejects.toThrow('not an empty folder');
  }
  w.sh('mkdir ../empty');
  const { workspace: fork, notes } = await createWorktree(w.snapshots, snapshot, join(w.base, 'empty'));
  expect([treeOf(fork), notes]).toEqual([w.tree(), []]);
});

test("runs none of the repository's hooks, filters or monitors, nor a git of the project's", async () => {
  const w = workspace(
    { '.gitattributes': '* filter=mark', '.gitignore': '*.log', 'app/a': '1', 'app/x.log': '', b: '1' },
    { git: true },
  );
  w.write({ 'bin/git': `#!/bin/sh\necho "$0" >> ${w.base}/ran\n`, 'app/a': '2' });
  w.sh(`chmod +x bin/git; for h in post-checkout post-index-change reference-transaction; do cp bin/git .git/hooks/$h; done
    for key in core.fsmonitor core.pager filter.mark.smudge filter.mark.clean; do git config $key $PWD/bin/git; done`);
  const app = w.open({ root: w.at('app'), env: { ...w.env, PATH: `${w.at('bin')}:${w.env.PATH}` } });
  const before = await app.take();
  w.write({ 'app/a': '1' });
  expect(await findDiscarded(app, before, await app.take(), new Set())).toEqual(['a']);
  await createWorktree(app, before, join(w.base, 'fork'));
  expect([w.text('../fork/b'), w.text('../ran')]).toEqual(['1', undefined]);
});
