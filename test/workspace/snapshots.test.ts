import { chmodSync, existsSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { netChanges } from '../../src/workspace/changes/history.ts';
import { writeFiles } from '../support/project.ts';
import { workspace } from './support.ts';

describe('a snapshot', () => {
  test('opens nothing until it is taken, and then writes only to its own private folder', async () => {
    const w = workspace({ a: '1', '.gitignore': '*.log', 'x.log': '' }, { git: true });
    const state = () => w.sh("find . -printf '%p %T@ %C@\\n'");
    const before = state();
    expect(existsSync(w.folder)).toBe(false);
    await w.snapshots.take();
    await w.snapshots.close();
    expect(state()).toBe(before);
    expect(w.sh(`find ${w.folder} -perm /077`)).toBe('');
  });

  test('has the same id for the same files', async () => {
    const [one, other] = [workspace({ a: '1', 'd/b': '2' }), workspace({ 'd/b': '2', a: '1' }, { git: true })];
    const { id } = await one.snapshots.take();
    expect((await other.snapshots.take()).id).toBe(id);
    expect((await one.agent('echo x > a')).after.id).not.toBe(id);
    expect((await one.agent('printf 1 > a')).after.id).toBe(id);
  });

  test('sees content, modes, links and swaps, and passes over fifos and drafts', async () => {
    const w = workspace({ a: '1', b: '2', c: '3', 'd/e': '4', same: '5' });
    const command =
      'echo x > a; chmod +x b; rm -r c d; mkdir c; echo > c/f; ln -s / d; touch same .pawl-1.tmp; mkfifo p';
    expect(await w.changedBy(command)).toEqual(['a', 'b', 'c', 'c/f', 'd', 'd/e']);
  });

  test('follows HEAD through loose, packed and detached refs, and in a linked worktree', async () => {
    const w = workspace({ a: '1' });
    expect((await w.agent('git init -q')).after).toEqual({ id: expect.any(String), unheld: ['.git'] });
    const commit = 'git commit -q --allow-empty -m x';
    for (const command of [commit, 'git pack-refs --all', `${commit}; git pack-refs --all`, 'git checkout -q HEAD~']) {
      expect((await w.agent(command)).after.head).toBe(w.sh('git rev-parse HEAD').trim());
    }
    const head = w.sh(`git worktree add -q -b side ../side; cd ../side; ${commit}; git rev-parse HEAD`).trim();
    expect((await w.open({ root: join(w.base, 'side') }).take()).head).toBe(head);
  });

  test('can be aborted, and the next one misses nothing', async () => {
    const w = workspace({ a: '1' });
    const changed = await w.changedBy(async () => {
      w.sh('head -c 8000000 /dev/urandom > big; echo 2 > z');
      const controller = new AbortController();
      const taking = w.snapshots.take({ signal: controller.signal });
      setImmediate(() => controller.abort(new Error('stop')));
      await expect(taking).rejects.toThrow('stop');
    });
    expect(changed).toEqual(['big', 'z']);
  });
});

describe('what is held', () => {
  test('agrees with git on nested rules, info/exclude, the global file and tracked files', async () => {
    const w = workspace({ 'build/kept.js': '', 'kept.log': '' }, { git: true });
    writeFiles(w.home, { ignores: '*.swp\n' });
    w.sh('git config --global core.excludesFile "~/ignores"; echo secret >> .git/info/exclude');
    w.write({
      '.gitignore': '*.log\nbuild/\n/top\n',
      's[u]b/.gitignore': '# note\r\n!keep.log\r\n!build/\r\n/here  \r\ndeep/x\r\nany/\r\n\\#hash\r\n',
    });
    const names = 'a.swp secret top a.log keep.log build/x here deep/here deep/x deep/deep/x deep/any/x any #hash ...';
    for (const name of names.split(' ')) w.write({ [name]: '', [`s[u]b/${name}`]: '' });
    const fromGit = w.sh('git ls-files -z -co --exclude-standard').split('\0').filter(Boolean).sort();
    const held = await w.held();
    expect(held.filter((path) => !path.startsWith('!'))).toEqual(fromGit);
    expect(held).toEqual(expect.arrayContaining(['!a.log', '!a.swp', '!secret', 'build/kept.js', 's[u]b/build/x']));
    expect(held).not.toContain('!build/x');
  });

  test('follows changes to the index and to info/exclude', async () => {
    const w = workspace({ '.gitignore': 'out/\n*.log', 'out/a': '', 'x.log': '', 'tmp/b': '' }, { git: true });
    expect(await w.held()).toEqual(['!x.log', '.gitignore', 'tmp/b']);
    expect(await w.changedBy('git add -f out/a x.log; git rm -q --cached tmp/b')).toEqual([]);
    expect(await w.held()).toEqual(['.gitignore', 'out/a', 'tmp/b', 'x.log']);
    w.sh('echo tmp >> .git/info/exclude');
    expect(await w.held()).toEqual(['.gitignore', 'out/a', 'x.log']);
  });

  test('without git, leaves out dependencies and what .gitignore names', async () => {
    const w = workspace({ '.gitignore': 'out\n.env', '.env': '', 'out/a': '', 'node_modules/a': '', 'src/a': '' });
    expect(await w.held()).toEqual(['!.env', '.gitignore', 'src/a']);
  });

  test("holds a nested repository's files by its own rules", async () => {
    const w = workspace({ '.gitignore': '*.txt' }, { git: true });
    w.sh('git init -q lib; cd lib; mkdir out; echo out > .gitignore; touch a.txt out/b');
    expect(await w.held()).toEqual(['.gitignore', 'lib/.gitignore', 'lib/a.txt']);
  });

  test("a subfolder takes its repository's rules, unless they ignore it", async () => {
    const files = {
      '.gitignore': 'out/\n*.log\n/play',
      'app/a': '',
      'app/out/b': '',
      'app/c.log': '',
      'play/out/d': '',
    };
    const w = workspace(files, { git: true });
    const [app, play] = [w.open({ root: w.at('app') }), w.open({ root: w.at('play') })];
    expect(await w.held(app)).toEqual(['!c.log', 'a']);
    expect(await w.held(play)).toEqual(['out/d']);
    expect([(await app.take()).head, (await play.take()).head]).toEqual([w.sh('git rev-parse HEAD').trim(), undefined]);
    w.write({ '.gitignore': '' });
    expect(await w.held(app)).toEqual(['a', 'c.log', 'out/b']);
  });

  test("never enters Pawl's own folders", async () => {
    const w = workspace({ a: '', 'pawl/runs/journal': '' });
    const inside = w.open({ folder: w.at('pawl/snapshots'), skip: [w.at('pawl')] });
    expect(await w.held(inside)).toEqual(['a']);
    expect(await inside.isHeld(w.at('pawl/runs'))).toBe(false);
  });

  test('an included file is held in an ignored folder, whether or not it exists yet', async () => {
    const w = workspace({ 'node_modules/p/a.js': '1', 'node_modules/p/b.js': '1' });
    await w.snapshots.take();
    for (const name of ['node_modules/p/a.js', 'node_modules/q/new.js']) w.snapshots.include(w.at(name));
    const { after } = await w.agent(() => w.write({ 'node_modules/p/a.js': '2', 'node_modules/q/new.js': '' }));
    expect(await netChanges(w.snapshots, w.history)).toEqual(['node_modules/p/a.js', 'node_modules/q/new.js']);
    expect(after.unheld).toBeUndefined();
  });

  test('names changes to what it does not hold, once', async () => {
    const w = workspace({ 'node_modules/a': '', big: 'x'.repeat(20), small: '' }, { limits: { fileBytes: 10 } });
    const unheldBy = async (command: string) => (await w.agent(command)).after.unheld;
    expect(await unheldBy('echo more >> node_modules/a; mkdir .venv')).toEqual(['.venv', 'node_modules']);
    expect(await unheldBy('echo > small')).toBeUndefined();
    expect(await unheldBy('echo >> big; seq 100 > small')).toEqual(['big', 'small']);
    w.sh('rm -r node_modules big');
    await w.snapshots.isHeld(w.dir);
    expect((await w.snapshots.take()).unheld).toEqual(['big', 'node_modules']);
  });

  test.each([{ paths: 5 }, { totalBytes: 3 }])('a workspace over the cap %o is held from the top', async (limits) => {
    const w = workspace({ top: '1', 'a/1': '1', 'a/2': '2', 'b/1': '3' }, { limits });
    expect((await w.snapshots.take()).unheld).toEqual([expect.stringMatching(/^b/)]);
    expect(w.snapshots.isPartial()).toBe(true);
    expect(await w.held()).toEqual(['a/1', 'a/2', 'top']);
    expect(await w.snapshots.isHeld(w.at('b'))).toBe(false);
    w.snapshots.include(w.at('b/1'));
    expect(await w.changedBy('printf 4 > b/1')).toEqual(['b/1']);
  });

  test('the cap holds in one flat folder too', async () => {
    const w = workspace({ a: '', b: '', c: '' }, { limits: { paths: 2 } });
    expect([await w.held(), w.snapshots.isPartial()]).toEqual([['a', 'b'], true]);
  });

  test.skipIf(process.getuid?.() === 0)('what cannot be read is unheld, and never taken as deleted', async () => {
    const w = workspace({ a: '1', 'd/b': '1' });
    expect((await w.agent('chmod 0 a d')).after.unheld).toEqual(['a', 'd']);
    expect(await w.changedBy('chmod 700 a d')).toEqual([]);
    expect(await w.changedBy('echo 2 > d/b')).toEqual(['d/b']);
    chmodSync(w.dir, 0);
    await expect(w.snapshots.take()).rejects.toThrow('Cannot list the workspace');
    chmodSync(w.dir, 0o755);
    expect(await w.held()).toEqual(['a', 'd/b']);
  });

  test('isHeld tells what can be deleted without loss', async () => {
    const files = { '.gitignore': 'data\nout\n__pycache__\n.env', '.env': '', 'src/a': '', 'src/__pycache__/a': '' };
    const w = workspace(
      { ...files, 'lib/data/x': '', 'media/big': 'x'.repeat(99) },
      { git: true, limits: { fileBytes: 50 } },
    );
    await w.agent('mkdir out; touch out/a; git init -q nested; ln -s lib/data link');
    const answers = async (names: string) =>
      (await Promise.all(names.split(' ').map(async (name) => [name, await w.snapshots.isHeld(w.at(name))]))).sort();
    const expectAll = async (names: string, answer: boolean) =>
      expect(await answers(names)).toEqual(
        names
          .split(' ')
          .sort()
          .map((name) => [name, answer])
          .sort(),
      );
    await expectAll('.env src src/a src/__pycache__/a out out/a missing link', true);
    await expectAll('. .. .git .git/HEAD nested lib lib/data lib/data/x link/x link/ media media/big ../home', false);
    await w.agent('mv lib/data out/');
    await expectAll('out', false);
  });
});

describe('netChanges', () => {
  test("counts the agent's work only, and only what it leaves different", async () => {
    const w = workspace({ '.gitignore': '*.log', a: '1', b: '1', c: '1', d: '1' });
    await w.agent('echo 2 | tee a b d temp x.log; mkdir empty');
    w.sh('echo 2 > c; printf 1 > d');
    await w.agent('printf 1 > b; rm temp; touch new');
    expect(await netChanges(w.snapshots, w.history)).toEqual(['a', 'new']);
  });

  test('with `only`, the rest of a checkpoint is from outside', async () => {
    const w = workspace({ a: '1', b: '1' });
    const { before, after } = await w.agent('echo 2 | tee a b');
    const history = [
      { ...before, by: 'outside', step: 0 } as const,
      { ...after, by: 'agent' as const, step: 1, only: ['b'] },
    ];
    expect(await netChanges(w.snapshots, history)).toEqual(['b']);
  });
});
