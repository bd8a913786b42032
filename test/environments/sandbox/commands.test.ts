import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import {
  chmodSync,
  chownSync,
  copyFileSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  statSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { build } from 'esbuild';
import { expect, it, onTestFinished } from 'vitest';
import type { BackEnd } from '../../../src/environments/sandbox/back-ends/find-back-end.ts';
import { type Project, project, REPOSITORY } from '../../support/project.ts';
import { boundaryOf, onEachBackEnd, sandboxed } from './support.ts';

const isRoot = process.getuid?.() === 0;

function processesWith(mark: string): string[] {
  return readdirSync('/proc').filter((pid) => {
    try {
      return readFileSync(`/proc/${pid}/cmdline`, 'utf8').startsWith(mark);
    } catch {
      return false;
    }
  });
}

const OWNER = `
  import { findBackEnd } from './src/environments/sandbox/back-ends/find-back-end.ts';
  import { openSandbox } from './src/environments/sandbox/sandbox.ts';
  const [name, boundary, script] = JSON.parse(process.argv[2]);
  const backEnd = await findBackEnd(boundary.env, name);
  if (backEnd.problem) throw new Error(backEnd.problem);
  const sandbox = openSandbox(boundary, backEnd);
  await (await sandbox.start(['bash', '-c', script], (chunk) => process.stdout.write(chunk))).exited;
  await sandbox.close();`;

/** The arguments of a program that runs one script in a sandbox, copied to where any user can read it. */
async function owner(backEnd: BackEnd, place: Project, script: string): Promise<string[]> {
  const dist = join(place.base, 'install/dist');
  const launcher = `@deepseek-ai/node-addon-landlock-run-linux-${process.arch}`;
  const files = [
    'dist/sandbox-helper.js',
    `node_modules/${launcher}/package.json`,
    `node_modules/${launcher}/bin/landlock-run`,
  ];
  for (const file of files.filter((file) => existsSync(join(REPOSITORY, file)))) {
    mkdirSync(dirname(join(dist, '..', file)), { recursive: true });
    copyFileSync(join(REPOSITORY, file), join(dist, '..', file));
  }
  const outfile = join(dist, 'owner.mjs');
  await build({
    stdin: { contents: OWNER, resolveDir: REPOSITORY },
    bundle: true,
    platform: 'node',
    format: 'esm',
    outfile,
  });
  return [process.execPath, outfile, JSON.stringify([backEnd.name, boundaryOf(place), script])];
}

onEachBackEnd((backEnd) => {
  it('runs commands as they run outside', async () => {
    const place = project();
    const { sh, environment } = sandboxed(backEnd, place);
    const plain = await sh('pwd; echo a > /dev/stderr; cat; echo b; id -u; exit 3');
    expect(plain).toMatchObject({ code: 3, output: `${place.dir}\na\nb\n${process.getuid?.()}\n` });
    expect(plain.command.isRunning()).toBe(false);
    expect((await sh('kill -TERM $$')).code).toBe(143);
    await expect(environment.start(['no-such-program'], () => {})).rejects.toThrow(/Could not start no-such-program/);

    const { command } = await sh('sleep 600 & echo $! > pid');
    expect(command.isRunning()).toBe(true);
    await command.stop();
    expect(command.isRunning()).toBe(false);
    expect((await sh('test -e /proc/$(cat pid)')).code).toBe(1);

    await environment.close();
    await expect(sh('true')).rejects.toThrow(/closed/);
  });

  it('keeps a daemon when the walls are rebuilt', async () => {
    const place = project({}, { git: true });
    const { sh } = sandboxed(backEnd, place);
    await sh(`mkfifo /tmp/in /tmp/out; setsid bash -c 'touch ready; read word < /tmp/in; echo $word > /tmp/out' &>/dev/null &
      until [ -e ready ]; do sleep 0.01; done`).then(({ command }) => command.ended);
    place.sh('git config user.name Other');
    expect((await sh('timeout 20 bash -c "echo alive > /tmp/in; cat /tmp/out"')).output).toBe('alive\n');
  });

  it('passes a flood on whole, without holding it in the helper', async () => {
    const { sh, environment } = sandboxed(backEnd, project());
    let received = 0;
    const flood = await environment.start(['head', '-c', '600000000', '/dev/zero'], (chunk) => {
      received += chunk.length;
    });
    expect([await flood.exited, received]).toEqual([0, 600_000_000]);
    const peakKilobytes = Number((await sh("awk '/VmHWM/ { print $2 }' /proc/$PPID/status")).output);
    expect(peakKilobytes).toBeLessThan(250_000);
  });

  it('shows no other process, and outlives a command that kills all it can see', async () => {
    const { sh } = sandboxed(backEnd, project());
    const inside = (await sh('readlink /proc/self/ns/pid')).output.trim();
    expect(inside).toMatch(/^pid:/);
    expect(inside).not.toBe(readlinkSync('/proc/self/ns/pid'));
    const guarded = (script: string) => sh(`[ "$(readlink /proc/self/ns/pid)" = "$1" ] && ${script}`, inside);
    expect((await sh('cat /proc/[0-9]*/environ')).output).not.toContain('VITEST');

    const job = await sh('echo kept > /tmp/kept; sleep 600 &');
    expect((await guarded('{ pkill node; echo alive; }')).output).toContain('alive');
    expect(job.command.isRunning()).toBe(true);
    const killer = await guarded('kill -9 -1; sleep 600').catch(() => undefined);
    expect(killer?.code ?? 137).toBe(137);
    await job.command.ended;
    expect(await sh('cat /tmp/kept')).toMatchObject({ code: 0, output: 'kept\n' });
  });

  it('leaves no right to mount, to set the kernel or to reach a disk', async () => {
    const { sh } = sandboxed(backEnd, project());
    const bits = (await sh('grep -E "CapEff|NoNewPrivs" /proc/self/status | cut -f2')).output;
    expect(bits).toMatch(/^0+(4eb)?\n1\n$/);
    expect(
      (await sh('find /dev -type b; find /proc/sys/kernel/core_pattern /proc/sys/vm /sys/kernel -maxdepth 1 -writable'))
        .output,
    ).toBe('');
    expect((await sh('mount -o remount,rw,bind ~ || umount -l ~/pawl || mknod null c 1 3')).code).not.toBe(0);
  });

  it.runIf(isRoot && backEnd.privileged)("lets root work in another user's workspace", async () => {
    const place = project({ a: 'a' });
    for (const path of [place.dir, place.at('a')]) chownSync(path, 1234, 1234);
    chmodSync(place.dir, 0o700);
    const { sh, environment } = sandboxed(backEnd, place);
    expect((await sh('touch b')).code).toBe(0);
    await environment.writeFile(place.at('a'), Buffer.from('new'));
    expect(statSync(place.at('a')).uid).toBe(1234);
  });

  it.runIf(isRoot && backEnd.privileged)(
    'holds for a normal user too, in a network with nothing in it',
    async ({ skip }) => {
      const place = project({}, { git: true });
      place.sh('mkdir ~/.ssh ~/.npm; echo SECRET > ~/.ssh/id; echo cached > ~/.npm/old');
      const script = `exec 2>/dev/null; id -u; grep CapEff /proc/self/status; cat ~/.ssh/id ~/.npm/old
      touch a ~/.npm/new && git add a && git commit -qm A && echo worked
      touch ~/a || touch .git/hooks/a || umount ~/.ssh || unshare -Urm umount ~/.ssh || echo held`;
      const argv = await owner(backEnd, place, script);
      chmodSync(dirname(place.base), 0o755);
      place.sh('chown -R 65534:65534 ..');
      const asNobody = ['-n', 'setpriv', '--reuid', '65534', '--regid', '65534', '--clear-groups'];
      const start = (...rest: string[]) =>
        promisify(execFile)('unshare', [...asNobody, ...rest], { cwd: place.dir, env: place.env });
      const able = await start('unshare', '-Ur', process.execPath, '-v').catch(() => undefined);
      skip(
        !able && !process.env.PAWL_TEST_REQUIRE_SANDBOX,
        'a normal user has no namespaces here, or cannot run this Node',
      );
      expect((await start(...argv)).stdout).toBe('65534\nCapEff:\t0000000000000000\ncached\nworked\nheld\n');
      expect(existsSync(join(place.home, '.npm/new'))).toBe(false);
    },
  );

  it('dies whole with a killed owner, whose folder a later run removes', async () => {
    const place = project();
    const mark = `daemon-${crypto.randomUUID()}`;
    const [node = '', ...args] = await owner(
      backEnd,
      place,
      `setsid bash -c 'trap "" TERM HUP; exec -a ${mark} sleep 600' & sleep 600`,
    );
    const child = spawn(node, args, { cwd: place.dir, env: place.env, stdio: 'ignore' });
    onTestFinished(() => void child.kill('SIGKILL'));
    await expect.poll(() => processesWith(mark), { timeout: 20_000 }).toHaveLength(1);
    const folder = readlinkSync(join(place.pawlHome, 'caches/0.lock'));
    expect(existsSync(folder)).toBe(true);

    child.kill('SIGKILL');
    await once(child, 'exit');
    await expect.poll(() => processesWith(mark), { timeout: 20_000 }).toEqual([]);
    const later = sandboxed(backEnd, place);
    await later.sh('true');
    await expect.poll(() => existsSync(folder), { timeout: 20_000 }).toBe(false);
    const own = readlinkSync(join(place.pawlHome, 'caches/0.lock'));
    await later.environment.close();
    expect(existsSync(own)).toBe(false);
  });
});
