import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { removeBranch } from '../../src/workspace/branch/branch.ts';
import { withMarkers } from '../../src/workspace/branch/conflict-markers.ts';
import { pruneSnapshots } from '../../src/workspace/store/prune.ts';
import { createWorktree } from '../../src/workspace/worktree/worktree.ts';
import { latin1 } from '../support/project.ts';
import { branchOf, numbered } from './branch-support.ts';
import { treeOf, workspace } from './support.ts';

const COMMIT = 'git init -q; git add -A; git commit -qm Start';
const marked = (ours: string, theirs: string) =>
  `<<<<<<< this worker\n${ours}=======\n${theirs}>>>>>>> main workspace\n`;

describe('merge', () => {
  test.each([
    ['a repository', COMMIT, ''],
    ['a subfolder of one', COMMIT, 'app'],
    ['one with no commit', 'git init -q', ''],
    ['a plain folder', '', ''],
  ])('in %s brings every kind of change, and keeps what the user did meanwhile', async (_, setUp, subfolder) => {
    const w = workspace({
      '.gitignore': '*.log\nout/\n',
      'app/text': latin1('1\r\n2\r\n\xe9\r\n4'),
      'app/binary': latin1('\0\xff'),
      'app/gone/deep/a': '',
      'app/swap': '',
      'app/back/a': '',
      'app/script': '',
    });
    w.sh(`${setUp}\necho uncommitted > app/new`);
    const gitState = () => w.sh('cat .git/index .git/HEAD .git/refs/heads/* 2>/dev/null | cksum');
    const before = gitState();
    const b = await branchOf(w, 'one', w.open({ root: w.at(subfolder) }));
    const work = `sed -i s/1/one/ text; printf '\\0\\1' > binary; rm -r gone swap back; mkdir -m 700 swap empty
      echo x > swap/x; echo y > back; chmod +x script; ln -s text link; echo more >> new; echo z > $'\\xff'`;
    b.sh(`cd ${subfolder ? '.' : 'app'}; ${work}; mkdir out; echo built | tee out/a > a.log`);
    const users = 'sed -i s/4/four/ text; echo edited > script; echo mine > mine';
    w.sh(`cp -r app ../expected; cd app; ${users}; cd ../../expected; ${users}; ${work}`);

    const names = [
      'back',
      'back/a',
      'binary',
      'gone/deep/a',
      'link',
      'new',
      'script',
      'swap',
      'swap/x',
      'text',
      '\udcff',
    ];
    expect(await b.merge()).toEqual({ merged: names.map((name) => (subfolder ? name : `app/${name}`)) });
    expect(treeOf(w.at('app'))).toEqual(treeOf(join(w.base, 'expected')));
    expect(gitState()).toBe(before);
    expect(await b.merge()).toEqual({ merged: [] });
  });

  test('a later merge, from another process, brings only what is newer', async () => {
    const w = workspace({ a: numbered(5), b: '' }, { git: true });
    const first = await branchOf(w);
    first.sh('sed -i s/1/one/ a; echo x > b');
    await first.merge();
    w.sh('sed -i s/one/uno/ a; rm b');
    const again = await branchOf(w, 'one', w.open());
    again.sh('sed -i s/5/five/ a; git commit -qam Mine');
    expect([again.workspace, await again.merge()]).toEqual([first.workspace, { merged: ['a'] }]);
    expect(w.tree()).toEqual({ a: '644 uno\n2\n3\n4\nfive\n' });
  });

  test("a worker's worker merges into its parent, and that into the workspace", async () => {
    const w = workspace({ a: numbered(3) }, { git: true });
    const parent = await branchOf(w);
    parent.sh('sed -i s/1/one/ a');
    const child = await branchOf(w, 'two', w.open({ root: parent.workspace, folder: join(w.base, 'store') }));
    child.sh('sed -i s/3/three/ a');
    await child.merge();
    expect(w.text('a')).toBe(numbered(3));
    await parent.merge();
    expect(w.text('a')).toBe('one\n2\nthree\n');
    await Promise.all([parent.remove(), child.remove()]);
    expect(w.sh('git worktree list | wc -l').trim()).toBe('1');
  });

  test('ignored files are merged only if a file tool wrote them', async () => {
    const w = workspace({ '.gitignore': '.env*\nout\nnew\nnode_modules', '.env': '1', '.env2': '1' }, { git: true });
    w.write({ 'out/old': 'theirs\n', 'node_modules/p/a': numbered(3), 'node_modules/p/b': '' });
    const b = await branchOf(w);
    b.sh('mkdir out new; echo 2 | tee .env .env2 out/a out/b new/a new/b node_modules/p/b; sed -i 1d node_modules/p/a');
    const merged = ['.env', 'new/a', 'node_modules/p/a', 'out/a'];
    expect(await b.merge({ written: [...merged.map(b.at), w.at('.env2')] })).toEqual({ merged });
    expect([w.text('node_modules/p/a'), w.sh('ls out new')]).toEqual(['2\n3\n', 'new:\na\n\nout:\na\nold\n']);

    // The worker never saw this one.
    b.sh('echo ours > out/old');
    expect(await b.merge({ written: [b.at('out/old')] })).toEqual({ conflicts: ['out/old'] });
    await b.catchUp();
    expect(b.sh('cat out/old')).toBe(marked('ours\n', 'theirs\n'));
  });

  test('a change of the ignore rules hides no edit, and brings no dependency', async () => {
    const w = workspace({ '.gitignore': 'deps\nout', 'src/a': '1', 'deps/p': '1', 'out/old': '' });
    const b = await branchOf(w);
    b.sh('echo src > .gitignore; mkdir out; echo 2 | tee src/a deps/p out/new');
    expect(await b.merge()).toEqual({ merged: ['.gitignore', 'out/new', 'src/a'] });
  });

  test.each([COMMIT, 'git init -q'])('after %s, the rules above a subfolder hold as they are now', async (setUp) => {
    const w = workspace({ 'app/a': '1' });
    w.sh(`${setUp}; printf '/app/out/\\n*.log\\n/b\\n' > .gitignore; echo mine >> .git/info/exclude`);
    const b = await branchOf(w, 'one', w.open({ root: w.at('app') }));
    b.sh("mkdir out cache; touch out/a a.log mine b; echo '*' > cache/.gitignore");
    expect([await b.merge(), w.sh('ls app')]).toEqual([{ merged: ['b'] }, 'a\nb\n']);
  });

  test('a base that no run has recorded outlasts pruning', async () => {
    const w = workspace({ a: numbered(3), b: '' });
    const [b, first] = [await branchOf(w), await w.snapshots.take()];
    w.sh('sed -i s/1/one/ a');
    await b.catchUp();
    await w.snapshots.close();
    expect(await pruneSnapshots(w.folder, [first.id])).toBe(true);
    w.sh('sed -i s/one/uno/ a');
    b.sh('sed -i s/3/three/ a');
    expect([await b.merge(), w.text('a')]).toEqual([{ merged: ['a'] }, 'uno\n2\nthree\n']);
  });

  test('a file that is too large is a conflict until the worker has been told', async () => {
    const w = workspace({ '.gitignore': '*.log', a: '' });
    const b = await branchOf(w);
    b.sh('echo 1 > a; truncate -s 33M big big.log');
    expect(await b.merge()).toEqual({ conflicts: ['big'] });
    expect(await b.catchUp()).toEqual([{ path: 'big', why: expect.stringContaining('too large') }]);
    expect(await b.merge()).toEqual({ merged: ['a'] });
  });
});

describe('conflicts', () => {
  test('leave the workspace untouched, and go back to the worker', async () => {
    const files = { text: numbered(7), binary: '\0', ours: '1', theirs: '1', clean: '1', behind: '1' };
    const w = workspace({ ...files, '.gitignore': '*.log' }, { git: true });
    const b = await branchOf(w);
    const both = (who: string) => `sed -i s/4/${who}/ text; echo ${who} | tee -a binary added a.log; ln -s ${who} link`;
    b.sh(`${both('worker')}; sed -i s/1/one/ text; rm ours; echo 2 | tee theirs clean place`);
    w.sh(`${both('user')}; sed -i s/7/seven/ text; rm theirs; mkdir place; echo 3 | tee ours behind place/a`);
    const [before, own] = [w.tree(), b.tree()];
    const conflicts = ['added', 'binary', 'link', 'ours', 'place', 'text', 'theirs'];
    expect(await b.merge()).toEqual({ conflicts });

    const told = await b.catchUp();
    expect(told.map(({ path }) => path)).toEqual(conflicts.toSpliced(5, 0, 'place/a'));
    expect(b.tree()).toEqual({
      ...own,
      text: `644 one\n2\n3\n${marked('worker\n', 'user\n')}5\n6\nseven\n`,
      added: `644 ${marked('worker\n', 'user\n')}`,
      behind: '644 3\n',
    });
    expect(await b.merge()).toEqual({ conflicts: ['added', 'text'] });
    b.sh("mv added moved; sed -i '/^[<>]/d' text");
    expect(await b.merge()).toEqual({ conflicts: ['moved', 'text'] });
    expect((await b.catchUp()).map(({ path }) => path)).toEqual(['moved', 'text']);
    expect(w.tree()).toEqual(before);

    b.sh("sed -i '/^[<=>]/d' text moved");
    expect(await b.merge()).toHaveProperty('merged');
    expect(w.tree()).toEqual({ ...b.tree(), 'a.log': '644 user\n' });
  });

  test.each([
    ['a\r\nb\r\n', 'a\r\nx\r\n', 'a\r\ny\r\n', `a\n${marked('x\n', 'y\n')}`.replaceAll('\n', '\r\n')],
    ['a\nb', 'a\nx', 'a\ny', `a\n${marked('x\n', 'y\n')}`],
    ['a\nb\nc\n', 'a\n', 'a\nb\nx\nc\n', `a\n${marked('', 'b\nx\nc\n')}`],
    ['', 'a\nx\nb\n', 'a\ny\nb\n', `a\n${marked('x\n', 'y\n')}b\n`],
    ['a\nb\nc\n', 'A\nb\nx\n', 'A\nb\ny\n', `A\nb\n${marked('x\n', 'y\n')}`],
    ['a\n', 'a\nb\n', 'x', marked('a\nb\n', 'x\n')],
  ])('markers for %j, %j and %j', (base, ours, theirs, expected) => {
    expect(withMarkers(latin1(base), latin1(ours), latin1(theirs)).toString()).toBe(expected);
  });
});

describe('a hostile tree', () => {
  test('links lead no read, write or removal outside it', async () => {
    const w = workspace({ 'src/a': '1', b: '1' }, { git: true });
    w.sh('mkdir ../outside; echo secret > ../outside/a');
    const outside = join(w.base, 'outside');
    const b = await branchOf(w);
    b.sh(`rm -r src b .git; ln -s ${outside} src; ln -s ${outside}/a b; ln -s ${outside} .git; mkfifo fifo`);
    w.sh('echo 2 | tee src/a src/new b fifo');
    expect((await b.catchUp()).map(({ path }) => path)).toEqual(['b', 'fifo', 'src/a', 'src/new']);
    await b.merge({ written: [b.at('src/a')] });
    expect(w.tree()).toEqual({ b: `-> ${outside}/a`, src: `-> ${outside}` });
    b.sh('echo gitdir: /nowhere > .git; mkdir -p closed/in; chmod 0 closed/in closed');
    await b.remove();
    expect([treeOf(outside), existsSync(b.folder)]).toEqual([{ a: '644 secret\n' }, false]);
    expect(w.sh('git worktree list | wc -l').trim()).toBe('1');
  });

  test("nothing is merged into Pawl's own folders", async () => {
    const w = workspace({ 'own/state': '' });
    const b = await branchOf(w, 'one', w.open({ skip: [w.at('own')] }));
    b.sh('mkdir own; echo {} > own/config.json');
    expect(await b.merge()).toEqual({ conflicts: ['own', 'own/config.json'] });
  });

  test('a workspace that was swapped for a link is not merged', async () => {
    const w = workspace({ a: '1' });
    const b = await branchOf(w);
    b.sh(`rm -r $PWD; ln -s ${w.home} $PWD`);
    await expect(b.merge()).rejects.toThrow('removed or replaced');
    expect(w.tree()).toEqual({ a: '644 1' });
  });
});

describe('making and removing', () => {
  test('many at once, and a half-made one anew', async () => {
    const w = workspace({ a: '1' }, { git: true });
    const all = await Promise.all([...'abcdef'].map((name) => branchOf(w, name)));
    for (const b of all) expect([b.notes, b.sh('git status --short; cat a')]).toEqual([[], '1']);
    w.sh(`rm ${all[0]?.folder}/branch.json ${all[0]?.at('a')}`);
    const [again] = await Promise.all([branchOf(w, 'a'), ...all.slice(1).map((b) => b.remove())]);
    expect([again.workspace, again.tree()]).toEqual([all[0]?.workspace, w.tree()]);
    expect(w.sh('git worktree list | wc -l').trim()).toBe('2');
  });

  test("removal needs no workspace, and leaves a fork's worktree alone", async () => {
    const w = workspace({ a: '1' }, { git: true });
    const [{ folder }, fork] = [await branchOf(w), join(w.pawlHome, 'worktrees/fork')];
    await createWorktree(w.snapshots, await w.snapshots.take(), fork);
    w.sh('rm -rf $PWD');
    for (const one of [folder, folder, fork]) await removeBranch(one);
    expect([existsSync(folder), treeOf(fork)]).toEqual([false, { a: '644 1' }]);
  });
});
