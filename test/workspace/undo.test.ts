import { describe, expect, test } from 'vitest';
import { netChanges } from '../../src/workspace/changes/history.ts';
import { mergeLines } from '../../src/workspace/changes/merge-lines.ts';
import { applyPlan, planUndo } from '../../src/workspace/undo/undo.ts';
import { latin1 } from '../support/project.ts';
import { workspace } from './support.ts';

const LINES = 'one\ntwo\nthree\nfour\nfive\n';

describe('undo', () => {
  test('restores exact bytes, modes, links, odd names and swaps, and redo returns the exact tree', async () => {
    const w = workspace({ bin: Buffer.of(0, 255, 13, 10), file: '1', 'folder/deep/x': '2', run: '3', 'a\nb "c"': '4' });
    w.sh(String.raw`mkdir -m 700 empty $'d\xff'; echo é > $'d\xff/é\xe9'; ln -s $'to\xfe' link; chmod 750 run folder`);
    const start = w.tree();
    await w.agent(String.raw`echo x | tee -a bin a*b* $'d\xff/é\xe9'; chmod 600 run; rmdir empty; ln -sfn run link`);
    await w.agent('rm -r file folder; mkdir -p file/in new/empty; echo > file/in/y; echo > folder');
    const end = w.tree();
    expect((await w.undo()).conflicts).toEqual([]);
    expect(w.tree()).toEqual(start);
    expect(await netChanges(w.snapshots, w.history)).toEqual([]);
    expect((await w.redo()).conflicts).toEqual([]);
    expect(w.tree()).toEqual(end);
    expect(await netChanges(w.snapshots, w.history)).toContain('d\udcff/é\udce9');
  });

  test('brings back uncommitted work after a hard reset, and even after .git is gone', async () => {
    const w = workspace({ a: 'old', '.gitignore': '.env' }, { git: true });
    w.write({ a: 'edited', untracked: 'mine', '.env': 'KEY=1' });
    const start = w.tree();
    await w.agent('git reset -q --hard; git clean -qfdx');
    await w.agent('rm -rf .git');
    const { did, uncovered } = await w.undo();
    expect(did).toEqual(['recreate .env', 'restore a', 'recreate untracked']);
    expect(w.tree()).toEqual(start);
    expect(uncovered[0]).toContain('.git');
  });

  test('writes into a folder that the agent made read-only', async () => {
    const w = workspace({ 'd/a': '1' });
    const start = w.tree();
    await w.agent('echo 2 | tee d/a d/b; chmod -R a-w d');
    expect((await w.undo()).conflicts).toEqual([]);
    expect(w.tree()).toEqual(start);
  });

  test('brings back a workspace that was deleted whole', async () => {
    const w = workspace({ 'd/a': '1' });
    await w.agent('rm -r "$PWD"');
    await w.undo();
    expect(w.text('d/a')).toBe('1');
  });

  test("keeps others' files, and a folder of the agent's that holds one", async () => {
    const w = workspace({ a: '1', b: '1' });
    await w.agent('echo 2 > a; mkdir -p out gone/deep; touch out/agent gone/deep/x');
    w.write({ b: 'mine', 'out/mine': '' });
    expect((await w.undo()).did).toEqual(['restore a', 'delete gone/deep/x', 'delete out/agent']);
    expect(Object.keys(w.tree())).toEqual(['a', 'b', 'out/', 'out/mine']);
    expect(w.text('b')).toBe('mine');
  });

  test('merges around edits made between steps and after the run, byte for byte', async () => {
    const w = workspace({ f: latin1('one\r\ntw\xf6\r\nthree\r\nfour\r\nfive') });
    await w.agent('sed -i s/one/ONE/ f; chmod +x f');
    w.sh('sed -i s/three/mine/ f; chmod o-r f');
    await w.agent('sed -i s/five/FIVE/ f');
    w.sh('sed -i s/four/later/ f');
    expect((await w.undo()).did).toEqual(['merge f']);
    expect(w.tree()).toEqual({ f: '640 one\r\ntw\xf6\r\nmine\r\nlater\r\nfive' });
  });

  test('an overlap leaves the file untouched, shows the patch, and can be tried again', async () => {
    const w = workspace({ f: LINES, g: '1' });
    await w.agent('sed -i s/two/agent/ f; echo 2 > g');
    await w.agent('sed -i s/five/agent5/ f');
    w.sh('sed -i s/agent$/mine/ f');
    const { did, conflicts } = await w.undo();
    expect(did).toEqual(['restore g']);
    expect(conflicts).toEqual([
      { path: 'f', why: expect.stringContaining('same lines'), patch: expect.stringContaining('-agent\n+two\n') },
    ]);
    expect(w.text('f')).toBe('one\nmine\nthree\nfour\nagent5\n');
    expect(await netChanges(w.snapshots, w.history)).toEqual(['f']);
    w.sh('sed -i s/mine/two/ f');
    expect((await w.undo()).did).toEqual(['merge f']);
    expect(w.text('f')).toBe(LINES);
  });

  test.each([
    ['echo 1 > new', 'echo 2 >> new', 'new'],
    ['echo 2 > d/f', 'rm d/f', 'd/f'],
    ['rm d/f', 'echo 2 > d/f', 'd/f'],
    ['rm d/f', 'mkdir d/f', 'd/f'],
    ['rm d/f', 'rmdir d; ln -s ../home d', 'd/f'],
    [String.raw`printf 'a\0\nb\nc\n' > d/f`, 'echo d >> d/f', 'd/f'],
  ])('the agent runs %s, someone else %s: a conflict', async (agents, others, path) => {
    const w = workspace({ 'd/f': '1' });
    await w.agent(agents);
    w.sh(others);
    const before = w.tree();
    expect((await w.undo()).conflicts.map((conflict) => conflict.path)).toEqual([path]);
    expect(w.tree()).toEqual(before);
    expect(w.text('../home/f')).toBeUndefined();
  });

  test('checks again when it writes: a changed file stays, and no link is followed', async () => {
    const w = workspace({ a: '1', 'd/b': '1', c: '1' });
    await w.agent('echo 2 | tee a d/b c new');
    const plan = await planUndo(w.snapshots, w.history, await w.snapshots.take(), 0);
    w.sh('echo 3 | tee a new; mv d ../elsewhere; ln -s ../elsewhere d');
    const { conflicts, only } = await applyPlan(w.snapshots, plan);
    expect(conflicts.map(({ path }) => path)).toEqual(['a', 'd/b', 'new']);
    expect(only).toEqual(['c']);
    expect([w.text('a'), w.text('../elsewhere/b'), w.sh('ls -A')]).toEqual(['3\n', '2\n', 'a\nc\nd\nnew\n']);
  });

  test('goes back step by step, takes nothing back twice, and redoes in order', async () => {
    const w = workspace({ f: '' });
    for (const n of [1, 2, 3]) await w.agent(`echo ${n} >> f`);
    const after = async (work: Promise<unknown>) => work.then(() => w.text('f'));
    expect(await after(w.undo(2))).toBe('1\n2\n');
    expect(await after(w.undo(1))).toBe('1\n');
    expect(await after(w.redo())).toBe('1\n2\n');
    await w.agent('echo 4 >> f');
    expect(await after(w.undo(3))).toBe('1\n2\n');
    expect(await after(w.undo())).toBe('');
    w.write({ f: '1\n2\n' });
    expect((await w.undo()).did).toEqual([]);
  });

  test('with two runs in one tree, takes back only its own', async () => {
    const w = workspace({ a: '1', b: '1' });
    const other = w.open();
    await w.agent('echo 2 > a');
    await other.take();
    w.sh('echo 2 > b');
    await other.take();
    await w.agent('echo 2 > c');
    expect((await w.undo()).did).toEqual(['restore a', 'delete c']);
  });

  test('names unheld changes and a moved HEAD, and moves no ref', async () => {
    const w = workspace({ '.gitignore': 'node_modules\n__pycache__', a: '1' }, { git: true });
    const start = w.sh('git rev-parse --short=12 HEAD').trim();
    await w.agent('mkdir node_modules __pycache__; touch node_modules/p __pycache__/c; echo 2 > a; git commit -qam x');
    const { did, uncovered } = await w.undo();
    expect(did).toEqual(['restore a']);
    expect(uncovered).toEqual([
      expect.stringMatching(/: node_modules\.$/),
      expect.stringContaining(`git reset ${start}`),
    ]);
    expect(w.sh('git rev-list --count HEAD')).toBe('2\n');
  });
});

describe('undo and ignore rules', () => {
  test('what came into view is not deleted, and later edits to it are undone and redone', async () => {
    const w = workspace({ '.gitignore': 'data/\n.env\n', 'data/a': '1', 'data/b': '1', '.env': '1' }, { git: true });
    const start = w.tree();
    await w.agent('rm .gitignore');
    await w.agent('echo 2 > data/a');
    const end = w.tree();
    expect((await w.undo()).did).toEqual(['recreate .gitignore', 'restore data/a']);
    expect(w.tree()).toEqual(start);
    await w.redo();
    expect(w.tree()).toEqual(end);
  });

  test("what left view keeps others' edits, and loses the agent's", async () => {
    const w = workspace({ 'src/a': '1', 'src/b': '1' }, { git: false });
    await w.agent('echo 2 > src/a');
    await w.agent('echo src > .gitignore');
    w.write({ 'src/b': 'mine' });
    expect((await w.undo()).did).toEqual(['delete .gitignore', 'restore src/a']);
    expect([w.text('src/a'), w.text('src/b')]).toEqual(['1', 'mine']);
  });

  test('what left view and was then deleted comes back as it was last seen', async () => {
    const w = workspace({ 'src/a': '1', 'src/deep/b': '1' });
    const start = w.tree();
    await w.agent('echo 2 > src/a');
    await w.agent('echo src > .gitignore');
    await w.agent('rm -r src');
    expect((await w.undo()).conflicts).toEqual([]);
    expect(w.tree()).toEqual(start);
  });

  test('included files are undone by another instance', async () => {
    const w = workspace({ 'node_modules/p/a': '1', 'node_modules/p/b': '1' });
    const start = w.tree();
    for (const name of ['node_modules/p/a', 'node_modules/q/new']) w.snapshots.include(w.at(name));
    await w.agent(() => w.write({ 'node_modules/p/a': '2', 'node_modules/q/new': '' }));
    const end = w.tree();
    expect((await w.undo()).uncovered).toEqual([]);
    expect(w.tree()).toEqual(start);
    await w.redo();
    expect(w.tree()).toEqual(end);
  });

  test('what was moved out of an ignored folder is not deleted', async () => {
    const w = workspace({ '.gitignore': 'data\nlogs\nout', 'data/deep/a': '1', 'logs/b': '1', 'out/c': '1' });
    await w.agent('rm -r out; echo 1 > made; mkdir old; mv data old/moved; mv logs/b .');
    const { did, conflicts } = await w.undo();
    expect(did).toEqual(['delete made']);
    expect(conflicts.map(({ path }) => path)).toEqual(['b', 'old/moved/deep/a']);
  });
});

test.each([
  ['a\nb\n', 'a\nb\nc\n', 'a\n', 'a\nc\n'],
  ['a\nb\n', 'A\nb\n', 'a\nB\n', 'A\nB\n'],
  ['a\nb\nc\n', 'a\nB\nc\nd\n', 'a\nB\nc\n', 'a\nB\nc\nd\n'],
  ['a\nb\n', 'a\nx\nb\n', 'a\ny\nb\n', 'overlap'],
  ['a\nb\nc\n', 'a\nb\nx\nc\n', 'a\n', 'overlap'],
  ['a\nb\n', 'a\nb\nc\n', 'a', 'overlap'],
])('mergeLines(%j, %j, %j) is %j', (base, one, other, expected) => {
  const merged = mergeLines(latin1(base), latin1(one), latin1(other));
  expect('bytes' in merged ? merged.bytes.toString() : merged.failure).toBe(expected);
});
