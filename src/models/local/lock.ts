import { randomUUID } from 'node:crypto';
import { mkdir, readdir, rm, stat, utimes, writeFile } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { codeOf } from '../../core/errors.ts';

const HEARTBEAT_MS = 5_000;
/** A claim this old is dead even if its process id is in use, as it may be after a reboot. */
const STALE_MS = 60_000;

export interface LockOptions {
  signal?: AbortSignal;
  /** Called once, if another process has to be waited for. */
  onWait(): void;
}

/**
 * Runs `work` while no other process is working on `path`.
 * Each contender writes a claim of its own and goes ahead only if it then sees no other live one.
 * Nobody takes over a shared lock file, so a killed holder causes no race.
 */
export async function withLock<T>(path: string, options: LockOptions, work: () => Promise<T>): Promise<T> {
  const prefix = `${basename(path)}.lock-`;
  const claim = join(dirname(path), `${prefix}${process.pid}-${randomUUID()}`);
  await mkdir(dirname(path), { recursive: true, mode: 0o700 });
  for (let attempt = 0; ; attempt++) {
    options.signal?.throwIfAborted();
    await writeFile(claim, '');
    if (!(await hasRival(claim, prefix))) break;
    await rm(claim, { force: true });
    if (attempt === 0) options.onWait();
    // At random, so that two who collided do not collide again.
    await sleep(50 + Math.random() * 200);
  }
  const heartbeat = setInterval(() => utimes(claim, new Date(), new Date()).catch(() => {}), HEARTBEAT_MS);
  try {
    return await work();
  } finally {
    clearInterval(heartbeat);
    await rm(claim, { force: true });
  }
}

async function hasRival(claim: string, prefix: string): Promise<boolean> {
  for (const name of await readdir(dirname(claim))) {
    if (!name.startsWith(prefix) || name === basename(claim)) continue;
    const rival = join(dirname(claim), name);
    const touched = await stat(rival).catch(() => undefined);
    if (touched === undefined) continue;
    if (Date.now() - touched.mtimeMs < STALE_MS && isRunning(Number.parseInt(name.slice(prefix.length), 10))) {
      return true;
    }
    await rm(rival, { force: true });
  }
  return false;
}

function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return codeOf(error) === 'EPERM';
  }
}
