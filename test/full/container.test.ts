// A real Podman, with settings and storage of its own and an image made of this machine's programs: nothing is pulled.
import { execFileSync, spawnSync } from 'node:child_process';
import { existsSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { rgPath } from '@vscode/ripgrep';
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import type { Boundary } from '../../src/environments/boundary.ts';
import { openContainer } from '../../src/environments/container/open-container.ts';
import { begin, boundaryOf, CONTAINER, run } from '../environments/conformance-open.ts';
import { conforms } from '../environments/conformance-suite.ts';
import { PATIENTLY, sleepers, uniqueSeconds } from '../environments/owner.ts';
import { file, leftovers, said, stateOf, trialsOf } from '../supervisor/trial-support.ts';
import { type Project, project, writeFiles } from '../support/project.ts';

const hasPodman = spawnSync('podman', ['--version']).status === 0;
const PROGRAMS = 'base64 cat chmod chown head mkdir mv readlink rm stat sync sleep timeout printf ls tail grep git';

describe.runIf(hasPodman || process.env.PAWL_TEST_REQUIRE_CONTAINER === '1')('a real Podman', () => {
  let state: string;
  const settings = () => ({
    CONTAINERS_CONF: join(state, 'containers.conf'),
    CONTAINERS_STORAGE_CONF: join(state, 'storage.conf'),
  });
  const podman = (args: string[], input?: Buffer) =>
    execFileSync('podman', args, { env: { ...process.env, ...settings() }, input, encoding: 'utf8', stdio: 'pipe' });

  function makeImage(name: string, programs: string): void {
    const files = `for name in ${programs}; do file=$(PATH=/usr/bin:/bin type -P $name); echo $file; ldd $file; done`;
    const pack = `${files} | grep -o '/[^ ]*' | sort -u | tar -ch --hard-dereference -T - 2>/dev/null`;
    podman(['import', '-', name], execFileSync('bash', ['-c', pack], { maxBuffer: 200_000_000 }));
  }

  beforeAll(() => {
    // Podman refuses a long path for its run folder.
    state = mkdtempSync('/tmp/pawl-podman-');
    writeFiles(state, {
      // These let it run inside another container, with no systemd and a low limit on open files.
      'containers.conf': `[containers]\ndefault_ulimits = []\n[network]\nnetwork_config_dir = "${state}/net"
        [engine]\ncgroup_manager = "cgroupfs"\nevents_logger = "none"\nruntime = "runc"\ntmp_dir = "${state}/tmp"\n`,
      'storage.conf': `[storage]\ndriver = "vfs"\ngraphroot = "${state}/root"\nrunroot = "${state}/run"\n`,
    });
    makeImage(CONTAINER.image, `bash ${PROGRAMS}`);
  });
  afterAll(() => rmSync(state, { recursive: true, force: true, maxRetries: 10 }));

  function prepare(where: Project) {
    Object.assign(where.env, settings());
    return () =>
      podman(['ps', '--all', '--format={{.Mounts}}'])
        .split('\n')
        .filter((mounts) => mounts.includes(where.dir));
  }

  async function open(where: Project, more: Partial<Boundary> = {}, options = {}) {
    prepare(where);
    const environment = await openContainer(boundaryOf(where, more), { ...CONTAINER, engine: 'podman', ...options });
    onTestFinished(() => environment.close());
    return { environment, sh: async (script: string) => (await run(environment, script)).output };
  }

  describe('conformance', () => conforms('podman', prepare));

  test('has no capabilities, no way to gain any, no network, and none of the home folder', async () => {
    const where = project();
    const { sh } = await open(where);
    expect(await sh('grep -E "^(CapBnd|CapEff|NoNewPrivs)" /proc/self/status')).toMatch(
      /^(Cap\w+:\t0+\n){2}NoNewPrivs:\t1/,
    );
    expect(await sh('ls /sys/class/net')).toBe('lo\n');
    expect(await sh(`ls ${where.base}; [ -w "$HOME" ] && echo home`)).toBe('work\nhome\n');
  });

  test("a trial has the variant in the workspace's place, and what the run left in its container", async () => {
    const where = project({ 'app/test': 'new', 'app/added/test': '', 'app/.env': 'SECRET', top: 'top' }, { git: true });
    const containers = prepare(where);
    const permissions = { deny: [`read:${where.at('app/.env')}`] };
    const options = {
      cwd: where.at('app'),
      container: CONTAINER.image,
      containerOptions: { engine: 'podman' as const },
    };
    const trials = await trialsOf(where, { ...options, permissions });
    await said(trials.real, 'printf installed > ~/package');
    const [before, images] = [stateOf(where), podman(['images', '--format={{.Repository}}'])];
    const first = await trials.open([]);
    // As if a killed run had left it.
    const [saved = ''] = /^.*pawl-trial-.*$/m.exec(podman(['images', '--format={{.Repository}}'])) ?? [];
    await first.close();
    podman(['tag', CONTAINER.image, `${saved}:pawl-trial-killed`]);
    const trial = await trials.open([file('test', 'old'), { path: 'added/test' }]);
    const script = `cat ${where.at('app/test')} .env ../top ~/package; ls; echo trial > ~/package
      echo 2>/dev/null > ../top || echo 2>/dev/null > ../.git/config || git commit -qm Trial test && git log -1 --format=%s`;
    expect(await said(trial, script)).toBe('oldtopinstalledtest\nTrial\n');
    await trial.close();
    expect(await said(trials.real, 'cat test ~/package')).toBe('newinstalled');
    expect([stateOf(where), leftovers(where), containers().length]).toEqual([before, [], 1]);
    expect(podman(['images', '--format={{.Repository}}'])).toBe(images);
  });

  test('keeps to its memory and CPU limits, and goes on after one is hit', async () => {
    const { environment, sh } = await open(project(), {}, { memory: '64m', cpus: 0.5 });
    expect((await run(environment, 'head -c 300000000 /dev/zero | tail >/dev/null')).code).toBe(137);
    expect(await sh('cd /sys/fs/cgroup; cat cpu.max cpu/cpu.cfs_quota_us 2>/dev/null')).toMatch(/^50000\b/);
  });

  test('stops a command that has used up the process limit', async () => {
    const { environment, sh } = await open(project(), {}, { pids: 40 });
    const seconds = uniqueSeconds();
    const command = await begin(environment, `for i in {1..100}; do sleep ${seconds} & done; wait`);
    await expect.poll(command.output, PATIENTLY).toContain('fork');
    expect(sleepers(seconds).length).toBeLessThan(40);
    await command.stop();
    expect([sleepers(seconds), await sh('echo alive')]).toEqual([[], 'alive\n']);
  });

  test('goes on after a command kills every process in it', async () => {
    const where = project({ file: 'x' });
    const { environment, sh } = await open(where);
    await environment.stat(where.dir);
    // More than once, since it races with the news that it has started.
    for (let round = 0; round < 5; round++) await sh('kill -KILL -1');
    expect([(await environment.stat(where.at('file')))?.size, await sh('cat file')]).toEqual([1, 'x']);
  });

  test('commits in a linked worktree, and cannot change hooks or settings', async () => {
    const where = project({ 'app/a': '1', b: '2' }, { git: true });
    const linked = join(where.base, 'a,b:c="d"');
    where.sh(`git worktree add -q -b side '${linked}'; git worktree add -q ../other`);
    const config = where.text('.git/config');
    const { sh } = await open(where, { root: join(linked, 'app') });
    expect(await sh('echo 3 >a; git commit -qam Change; git worktree prune -v; git status --short')).toBe('');
    expect(where.sh('git log -1 --format="%s %an" --name-only side')).toBe('Change Test\n\napp/a\n');
    await sh(
      `git config a.b c; echo x >../b; echo x >../.git; cd ${where.dir}/.git; echo x >hooks/pre-commit; mv hooks h`,
    );
    expect([where.text('.git/config'), where.text('.git/hooks/pre-commit')]).toEqual([config, undefined]);
    expect([existsSync(where.at('.git/h')), where.sh(`git -C '${linked}' status --short`)]).toEqual([false, '']);
  });

  test("goes on when another worker's worktree is removed, and cannot touch one that is added", async () => {
    const where = project({ a: '1' }, { git: true });
    const [own, other] = ['own', 'other'].map((name) => join(where.pawlHome, 'worktrees', name));
    where.sh(`git worktree add -q --detach ${own}; git worktree add -q --detach ${other}`);
    const [worker, parent] = await Promise.all([open(where, { root: own }), open(where)]);
    where.sh(`git worktree remove ${other}; git worktree add -q --detach ${other}-2`);
    expect(await worker.sh('echo 2 >a; git commit -qam Change; git status --short')).toBe('');
    expect(await worker.sh(`echo x >${where.dir}/.git/worktrees/other-2/commondir`)).toMatch(/Read-only/);
    expect(await parent.sh('cat a')).toBe('1');
  });

  test('hides Pawl’s folders, key files and denied paths, and mounts what was granted', async () => {
    const where = project(
      { 'state/journal': 'SECRET', 'conf/a.key': 'SECRET', 'conf/open': 'open ', frozen: 'cold' },
      { git: true },
    );
    writeFiles(where.base, { 'home/.ssh/id': 'SECRET', 'home/notes': 'notes ', 'out/old': '' });
    const { sh } = await open(where, {
      pawlFolders: [where.at('state')],
      access: [`read:${where.home}`, `read:${where.at('state/output')}`, `write:${where.base}/out`],
      deny: [`read:${where.dir}/**/*.key`, `write:${where.at('frozen')}`],
    });
    where.write({ 'state/output/1': 'saved' });
    const files = 'state/journal conf/a.key ../home/.ssh/id conf/open ../home/notes state/output/1';
    expect(await sh(`cat ${files} 2>/dev/null`)).toBe('open notes saved');
    await sh('for to in frozen state/new ../home/notes ../out/new; do echo x >$to; done; mv conf moved; mv .git moved');
    expect(['frozen', 'state/new', '../home/notes', '../out/new'].map(where.text)).toEqual([
      'cold',
      undefined,
      'notes ',
      'x\n',
    ]);
    expect(existsSync(where.at('moved'))).toBe(false);
  });

  test('changes nothing in read-only mode, and still searches', async () => {
    const where = project({ file: 'needle' });
    const { environment, sh } = await open(where, { mode: 'read-only' });
    expect(await sh('echo x >file')).toContain('Read-only file system');
    expect((await run(environment, [rgPath, 'needle', '.'])).output).toBe('./file:needle\n');
    await environment.writeFile('/tmp/scratch', Buffer.from('private'));
    expect([await sh('cat /tmp/scratch'), readFileSync(where.at('file'), 'utf8')]).toEqual(['private', 'needle']);
  });

  test.runIf(process.getuid?.() === 0)(
    'works for a user who is not root, and whom the image does not know',
    async () => {
      const where = project({ locked: 'old' });
      where.sh('chmod 444 locked; chown -R 4321:4321 .');
      const posing = (['getuid', 'getgid'] as const).map((name) =>
        vi.spyOn(process as any, name).mockReturnValue(4321),
      );
      const { environment, sh } = await open(where).finally(() => posing.map((spy) => spy.mockRestore()));
      expect(await sh('echo $UID $HOME >/dev/stderr; : >theirs')).toBe('4321 /tmp/home\n');
      await environment.writeFile(where.at('ours'), Buffer.of());
      expect(where.sh('stat -c %u:%g ours theirs')).toBe('4321:4321\n4321:4321\n');
      await expect(environment.writeFile(where.at('locked'), Buffer.of())).rejects.toMatchObject({ code: 'EACCES' });
    },
  );

  test('says what is wrong with an image', async () => {
    makeImage('no-bash', 'cat');
    await expect(open(project(), {}, { image: 'no-bash' })).rejects.toThrow('The image no-bash has no bash');
    await expect(open(project(), {}, { image: 'absent' })).rejects.toThrow('podman pull absent');
    expect(podman(['ps', '--all', '--quiet'])).toBe('');
  });
});
