// One writer for each run. A contender writes a claim of its own, and goes ahead only if it then sees no other live one.
// Nobody takes over a shared file, so a killed holder causes no race.
import { readdirSync, readFileSync, readlinkSync, rmSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { attempt, codeOf } from '../core/errors.ts';

/** A process that cannot be looked up from here counts as live for this long after its last heartbeat. */
export const UNSEEN_GRACE_MS = 10_000;
const OWN_HEARTBEAT_MS = 1000;
const CLAIM = /^lock-(\d+)-(\d*)-\d+@(.*)$/;

let claims = 0;

/**
 * Gives the function that lets go, or the id of the process that holds the run.
 * `log` carries the heartbeat. Without one, the claim itself does.
 */
export function claimRun(folder: string, log?: string): { release(): void } | { holder: number; isUnseen: boolean } {
  // All is in the name, so that a claim is whole at once and needs no room on a full disk.
  const own = `lock-${process.pid}-${startOf(process.pid) ?? ''}-${claims++}@${place()}`;
  const release = () => rmSync(join(folder, own), { force: true });
  writeFileSync(join(folder, own), '', { mode: 0o600 });
  for (const name of claimsIn(folder)) {
    if (name === own) continue;
    if (isLive(name, log ?? join(folder, name))) {
      release();
      const [, pid, , where] = CLAIM.exec(name) ?? [];
      return { holder: Number(pid), isUnseen: where !== place() };
    }
    rmSync(join(folder, name), { force: true });
  }
  if (log) return { release };
  const touch = () => attempt(() => utimesSync(join(folder, own), new Date(), new Date()));
  const heartbeat = setInterval(touch, OWN_HEARTBEAT_MS).unref();
  return {
    release() {
      clearInterval(heartbeat);
      release();
    },
  };
}

export const isClaimed = (folder: string, log: string) => claimsIn(folder).some((name) => isLive(name, log));

const claimsIn = (folder: string) => readdirSync(folder).filter((name) => CLAIM.test(name));

function isLive(claim: string, log: string): boolean {
  const [, pid, start, where] = CLAIM.exec(claim) ?? [];
  if (where !== place()) return Date.now() - (statSync(log, { throwIfNoEntry: false })?.mtimeMs ?? 0) < UNSEEN_GRACE_MS;
  // The start time tells the holder from a stranger who was given its id later.
  if (start) return startOf(Number(pid)) === start;
  try {
    return process.kill(Number(pid), 0);
  } catch (error) {
    return codeOf(error) === 'EPERM';
  }
}

/** Undefined for a process that has ended, and on systems without /proc. */
function startOf(pid: number): string | undefined {
  try {
    const stat = readFileSync(`/proc/${pid}/stat`, 'latin1');
    const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
    return fields[0] === 'Z' ? undefined : fields[19];
  } catch {
    return undefined;
  }
}

/** Where process ids mean what they mean here: this boot of this machine, and this container. */
function place(): string {
  try {
    const boot = readFileSync('/proc/sys/kernel/random/boot_id', 'latin1').slice(0, 8);
    return `${boot}.${readlinkSync('/proc/self/ns/pid').replace(/\D/g, '')}`;
  } catch {
    return encodeURIComponent(hostname());
  }
}
