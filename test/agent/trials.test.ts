import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { localEnvironment } from '../../src/environments/local.ts';
import { onEachBackEnd, withoutOverlays } from '../environments/sandbox/support.ts';
import { type Project, project } from '../support/project.ts';
import { file, leftovers, link, said, sandboxTrials, stateOf, type Trials, trialsOf } from './trial-support.ts';

type Start = (where: Project, root?: string) => Trials | Promise<Trials>;

const LIST = `find . -name .git -prune -o -type f -exec grep -H '' {} + -o -type l -printf '%p -> %l\\n' -o -empty -print | sort`;

function behavesAsTrial(start: Start, isInPlace: boolean): void {
  it('shows the variant, and keeps all that is done there from the workspace and its repository', async () => {
    const files = { '.gitignore': 'node_modules', 'node_modules/a': 'dep', test: 'new', 'was/file': 'x', flat: 'x' };
    const where = project({ ...files, 'added/deep/test': 'x', 'real/kept': 'kept' }, { git: true });
    where.sh('ln -s real folder-link; ln -s real/kept file-link; ln -s real through');
    const trials = await start(where);
    await said(trials.real, 'true');
    const before = stateOf(where);
    const trial = await trials.open([
      file('test', 'old', 0o755),
      { path: 'added/deep/test' },
      { path: 'through/kept' },
      file('was', 'file now'),
      file('flat/inner', 'folder now'),
      file('folder-link/kept', 'own'),
      file('file-link', 'own'),
      link('fresh', 'test'),
    ]);
    expect((await said(trial, LIST)).trim().split('\n')).toEqual([
      './.gitignore:node_modules',
      './file-link:own',
      './flat/inner:folder now',
      './folder-link/kept:own',
      './fresh -> test',
      './node_modules/a:dep',
      './real/kept:kept',
      './test:old',
      './through -> real',
      './was:file now',
    ]);
    expect([trial.root === where.dir, await said(trial, 'pwd; test -x test && echo runs')]).toEqual([
      isInPlace,
      `${trial.root}\nruns\n`,
    ]);
    expect(await trial.stat(join(trial.root, 'added'))).toBeUndefined();
    await trial.writeFile(join(trial.root, 'written'), Buffer.from('x'));
    const havoc = `git add -A && git commit -qm Trial && git tag t && git gc -q && rm -r ${where.dir}/* && git log -1 --format=%s`;
    expect(await said(trial, havoc)).toBe('Trial\n');
    expect(await said(trials.real, 'cat test')).toBe('new');
    await trial.close();
    expect([stateOf(where), leftovers(where)]).toEqual([before, []]);
  });

  it('works in a subfolder of a linked worktree', async () => {
    const where = project({ 'app/test': 'new', check: 'cat app/test by-link' }, { git: true });
    where.sh('git worktree add -q ../linked; ln -s "$(realpath ../linked)/app/test" ../linked/by-link');
    const trials = await start(where, join(where.base, 'linked/app'));
    await said(trials.real, 'true');
    const before = stateOf(where, '. ../linked');
    const trial = await trials.open([file('test', 'old')]);
    const script = 'cd .. && sh check && git commit -qam Trial && git show --format= --name-only';
    expect(await said(trial, script)).toBe('oldoldapp/test\n');
    await trial.close();
    expect(stateOf(where, '. ../linked')).toBe(before);
  });
}

onEachBackEnd((backEnd) => {
  for (const overlays of [true, false]) {
    describe(overlays ? 'as an overlay' : 'as a copy in the same place', () => {
      const kind = (where: Project) => (overlays ? backEnd : withoutOverlays(backEnd, where));
      behavesAsTrial((where, root = where.dir) => sandboxTrials(kind(where), where, { root }), true);
    });
  }
});

describe('with no sandbox', () => {
  behavesAsTrial((where, cwd = where.dir) => trialsOf(where, { cwd, sandbox: 'off' }), false);
});

describe('in a custom environment', () => {
  behavesAsTrial((where, root = where.dir) => {
    return trialsOf(where, { cwd: root, environment: localEnvironment({ root, env: where.env }) });
  }, false);
});
