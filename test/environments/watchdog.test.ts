import { spawn } from 'node:child_process';
import { mkdtempSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { isAlive, project } from '../support/project.ts';
import { PATIENTLY, sleepers, startOwner, uniqueSeconds } from './owner.ts';

function owner(body: string, options = {}) {
  const where = project();
  const temp = mkdtempSync(join(where.base, "odd * 'temp\n"));
  const source = `
    import { localEnvironment } from './src/environments/local.ts';
    import { createWatchdog } from './src/environments/watchdog.ts';
    const environment = localEnvironment(${JSON.stringify(options)});
    const run = (command) => environment.start(['bash', '-c', command], (chunk) => process.stdout.write(chunk));
    const die = () => process.kill(process.pid, 'SIGKILL');
    ${body}`;
  return { ...startOwner(where, source, { TMPDIR: temp }), leftovers: () => readdirSync(temp), temp };
}

describe.runIf(process.platform === 'linux')('the watchdog', () => {
  test.each([
    ['alone', 1],
    ['with its process group', -1],
  ])('ends every command, and removes the pipes, when the owner is killed %s', async (_, sign) => {
    const seconds = uniqueSeconds();
    const { child, leftovers } = owner(`
      await (await run('sleep ${seconds} &')).exited;
      await run('trap "" TERM HUP; timeout 99 sleep ${seconds} & env -i sleep ${seconds}');`);
    await expect.poll(() => sleepers(seconds), PATIENTLY).toHaveLength(3);
    expect(leftovers()).toHaveLength(1);
    process.kill(sign * Number(child.pid), 'SIGKILL');
    await expect.poll(() => [...sleepers(seconds), ...leftovers()], PATIENTLY).toEqual([]);
  });

  test('finds a command whose owner died before it could pass on the id', async () => {
    const { finished } = owner(`
      import { spawn } from 'node:child_process';
      const env = { ...process.env, ...createWatchdog(process.env.TMPDIR + '/none').expect() };
      console.log(spawn('sleep', ['90'], { env, detached: true, stdio: 'ignore' }).pid);
      die();`);
    const { stdout } = await finished;
    await expect.poll(() => isAlive(stdout), PATIENTLY).toBe(false);
  });

  test.each(['forget', 'leaderExited'])('spares a stranger that has the number after %s', async (event) => {
    const stranger = spawn('sleep', ['90'], { detached: true, stdio: 'ignore' });
    onTestFinished(() => void stranger.kill());
    const { finished, leftovers } = owner(`
      import { mkdirSync } from 'node:fs';
      mkdirSync(process.env.TMPDIR + '/left');
      const watchdog = createWatchdog(process.env.TMPDIR + '/left');
      watchdog.wake();
      watchdog.watch(${stranger.pid});
      watchdog.${event}(${stranger.pid});
      die();`);
    expect((await finished).stderr).toBe('');
    await expect.poll(leftovers, PATIENTLY).toEqual([]);
    expect(isAlive(stranger.pid)).toBe(true);
  });

  test('does not keep its owner alive', async () => {
    const { finished } = owner(`await (await run('echo done')).ended;`);
    expect(await finished.then(({ code, stdout }) => [code, stdout])).toEqual([0, 'done\n']);
  });

  test.each([true, false])('runs only if it is wanted: %s', async (watchdog) => {
    const { finished } = owner(`await run('ps -o args= --ppid $PPID | grep -c "^/bin/sh"');`, { watchdog });
    expect((await finished).stdout).toBe(watchdog ? '1\n' : '0\n');
  });
});
