import { chmodSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, it } from 'vitest';
import type { Environment } from '../../src/core/environment.ts';
import { localEnvironment } from '../../src/environments/local.ts';
import { localTrial } from '../../src/supervisor/trials/elsewhere.ts';
import { openTrial } from '../../src/supervisor/trials/trial.ts';
import { PATIENTLY, startOwner } from '../environments/owner.ts';
import { boundaryOf, onEachBackEnd, run, serve, withoutOverlays } from '../environments/sandbox/support.ts';
import { type Project, project, writeFiles } from '../support/project.ts';
import { HAS_SANDBOX } from '../support/walls.ts';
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

      it("has the run's walls, caches and temp folder, and leaves them as they were", async () => {
        const where = project({ test: 'new', '.env': 'SECRET', 'frozen/a': 'new', gone: 'x' }, { git: true });
        writeFiles(where.home, { '.ssh/id': 'SECRET', '.npm/users': 'user ', '.npm/shadowed': 'user ' });
        const deny = [`read:${where.at('.env')}`, `write:${where.at('frozen')}`, `write:${where.at('gone')}`];
        const trials = sandboxTrials(kind(where), where, { deny, mode: 'read-only' });
        const caches = `\${npm_config_cache:-$HOME/.npm} $CARGO_HOME /tmp`;
        const each = (script: string) => `for at in ${caches}; do ${script}; done`;
        await said(trials.real, each('mkdir -p $at; printf "run " > $at/shadowed'));
        const before = stateOf(where);
        const trial = await trials.open([file('.env', 'OLD SECRET'), file('frozen/a', 'old'), { path: 'gone' }]);
        const mounted = await said(trial, `grep -c " ${where.dir} .* - overlay " /proc/self/mountinfo`);
        expect(Number(mounted) > 0).toBe(overlays || Number(where.sh('stat -fc %T . | grep -c overlay || :')) > 0);
        expect(await said(trial, each('cat $at/shadowed; echo trial > $at/shadowed'))).toBe('run run run ');
        expect(await said(trial, 'cat ~/.npm/users frozen/a; ls')).toBe('user oldfrozen\ntest\n');
        const { port } = await serve();
        const tries = `exec 2>/dev/null; cat .env ~/.ssh/id; grep -rs SECRET ~; touch ~/a || touch frozen/b || touch .git/hooks/a ||
          echo > /dev/tcp/127.0.0.1/${port} || { touch mine && echo held; }`;
        expect(await said(trial, tries)).toBe('held\n');
        expect((await run(trial, 'touch ~/a')).denials).toEqual([`write:${where.home}/a`]);
        await trial.close();
        expect(await said(trials.real, each('cat $at/shadowed'))).toBe('run run run ');
        expect(stateOf(where)).toBe(before);
      });

      it('keeps to the variant with any further access', async () => {
        const where = project({ 'app/test': 'new', top: 'top' }, { git: true });
        const trials = sandboxTrials(kind(where), where, { root: where.at('app') });
        const before = stateOf(where);
        const trial = await trials.open([file('test', 'old')]);
        for (const rule of [`write:${where.base}`, `write:${where.at('top')}`, 'unsandboxed']) {
          const wider = trial.confinement?.widen([rule]) as Environment;
          const script = `cat ${where.at('app/test')}; echo x > ../top && git commit -q --allow-empty -m A && echo`;
          expect(await said(wider, script), rule).toBe('old\n');
          await wider.writeFile(join(wider.root, '../top'), Buffer.from('y')).catch(() => {});
        }
        expect((await run(trial, 'touch ../beside')).denials).toEqual([`write:${where.at('beside')}`]);
        await trial.close();
        expect([stateOf(where), leftovers(where)]).toEqual([before, []]);
      });

      it.runIf(backEnd.name === 'bubblewrap')("works in a home folder that holds Pawl's own", async () => {
        const where = project();
        writeFiles(where.home, {
          test: 'new',
          '.ssh/id': 'SECRET',
          'pawl/outputs/1': 'output',
          'pawl/runs/1': 'SECRET',
        });
        const trials = sandboxTrials(kind(where), where, {
          root: where.home,
          access: [`read:${where.pawlHome}/outputs`],
        });
        const trial = await trials.open([file('test', 'old')]);
        const script = 'cat test pawl/outputs/1; grep -rs SECRET .; mkdir -p $CARGO_HOME && touch $CARGO_HOME/a';
        expect(await said(trial, script)).toBe('oldoutput');
        expect(await said(trials.real, 'test -e $CARGO_HOME/a || cat test')).toBe('new');
      });

      it.runIf(backEnd.privileged)('works for a normal user', async ({ skip }) => {
        const where = project({ test: 'new', 'added/test': 'x' }, { git: true });
        where.sh('mkdir ~/.npm');
        const how = kind(where);
        const source = `
          import { openTrial } from './src/supervisor/trials/trial.ts';
          import { sandboxTrial } from './src/supervisor/trials/in-sandbox.ts';
          import { openSandbox } from './src/environments/sandbox/sandbox.ts';
          process.setgroups([]); process.setgid(65534); process.setuid(65534);
          const boundary = ${JSON.stringify(boundaryOf(where))};
          const real = openSandbox(boundary, ${JSON.stringify({ ...how, privileged: false })});
          const sh = async (place, script) => (await place.start(['sh', '-c', script], (c) => process.stdout.write(c))).exited;
          await sh(real, 'at=\${npm_config_cache:-~/.npm}; mkdir -p $at; echo cached > $at/a');
          const overrides = [{ path: 'added/test' }, { path: 'test', version: { kind: 'file', mode: 0o644, bytes: Buffer.from('old') } }];
          const request = { ...boundary, dataFolder: boundary.pawlFolders[0], overrides, signal: new AbortController().signal };
          const trial = await openTrial(request, (trial) => sandboxTrial(trial, boundary, real));
          await sh(trial, 'id -u; cat \${npm_config_cache:-~/.npm}/a *; git commit -qam A; git show --format= --name-only; grep -c " $PWD .*upperdir=upper" /proc/self/mountinfo');
          await trial.close();
          await real.close();`;
        chmodSync(dirname(where.base), 0o755);
        where.sh('chown -R 65534:65534 ..');
        const able = `setpriv --reuid 65534 --regid 65534 --clear-groups unshare -Ur ${process.execPath} -v || :`;
        skip(!where.sh(able) && !process.env.PAWL_TEST_REQUIRE_SANDBOX, 'a normal user has no namespaces here');
        const before = stateOf(where);
        const { stdout, stderr } = await startOwner(where, source).finished;
        expect(stdout + stderr).toMatch(
          overlays ? /^65534\ncached\noldadded\/test\ntest\n[1-9]/ : /^65534\ncached\noldadded\/test\ntest\n0/,
        );
        expect([stateOf(where), leftovers(where)]).toEqual([before, []]);
      });
    });
  }

  // Seatbelt's way, with this machine's walls.
  if (backEnd.name !== 'bubblewrap') return;
  describe('as a copy elsewhere', () => {
    behavesAsTrial((where, root = where.dir) => sandboxTrials(backEnd, where, { root }, false), false);
  });
});

describe('with no sandbox', () => {
  behavesAsTrial((where, cwd = where.dir) => trialsOf(where, { cwd, sandbox: 'off' }), false);
});

describe('in a custom environment', () => {
  behavesAsTrial((where, root = where.dir) => {
    return trialsOf(where, { cwd: root, environment: localEnvironment({ root, env: where.env }) });
  }, false);
});

describe('a trial', () => {
  it.runIf(HAS_SANDBOX)("of a run's own sandbox starts from its temp folder", async () => {
    const trials = await trialsOf(project({ test: 'new' }));
    await said(trials.real, 'echo noted > /tmp/note');
    expect(await said(await trials.open([file('test', 'old')]), 'cat test /tmp/note')).toBe('oldnoted\n');
  });

  it('elsewhere finds its neighbours, but no other checkout of its repository', async () => {
    const where = project({ a: '' }, { git: true });
    where.sh('git worktree add -q ../linked; mkdir ../library; echo shared > ../library/file');
    const trial = await (await trialsOf(where, { sandbox: 'off' })).open([]);
    const script = 'cat ../library/file; test -e ../linked || git worktree list | wc -l';
    expect(await said(trial, script)).toMatch(/^shared\n *1\n$/);
  });

  it('is refused for a path that leaves the workspace, and where a custom environment cannot see it', async () => {
    const where = project();
    const { open } = await trialsOf(where, { sandbox: 'off' });
    for (const overrides of [[file('../a', '')], [{ path: '/a' }], [link('a', '..'), file('a/b', '')]]) {
      await expect(open(overrides)).rejects.toThrow(/cannot have a file at .* Name a plain path/);
    }
    const local = localEnvironment({ root: where.dir, env: where.env });
    const start: Environment['start'] = (argv, onOutput) =>
      local.start(
        argv.map((word) => word.replace(/^\//, '/another-machine/')),
        onOutput,
      );
    const remote = await trialsOf(where, { environment: { ...local, start } });
    await expect(remote.open([])).rejects.toThrow(/custom environment cannot work in .* set TMPDIR/);
    expect(leftovers(where)).toEqual([]);
  });

  it('leaves nothing when it is aborted, and what a killed one leaves goes with the next', async () => {
    const where = project({ a: 'a' });
    const { open } = await trialsOf(where, { sandbox: 'off' });
    const controller = new AbortController();
    const env = { ...where.env, TMPDIR: where.base };
    const request = { root: where.dir, home: where.home, dataFolder: where.pawlHome, env, overrides: [] };
    const opening = openTrial({ ...request, signal: controller.signal }, async (trial) => {
      const environment = await localTrial(trial);
      controller.abort(new Error(`Stopped with ${leftovers(where).length} folder`));
      return environment;
    });
    await expect(opening).rejects.toThrow('Stopped with 1 folder');
    expect(leftovers(where)).toEqual([]);

    const owner = startOwner(
      where,
      `import { makeTrialFolder } from './src/environments/trial-folder.ts';
      await makeTrialFolder(${JSON.stringify(where.base)}, '/');
      (await import('node:fs')).writeFileSync('made', '');
      setInterval(() => {}, 1000);`,
    );
    await expect.poll(() => where.text('made'), PATIENTLY).toBe('');
    await (await open([])).close();
    expect(leftovers(where)).toHaveLength(1);
    owner.child.kill('SIGKILL');
    await owner.finished;
    await (await open([])).close();
    expect(leftovers(where)).toEqual([]);
  });
});
