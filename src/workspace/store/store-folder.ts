// The store's folder: its format's version, and the leases that keep pruning and use apart.
import { createHash, randomBytes } from 'node:crypto';
import * as fs from 'node:fs';
import { hostname } from 'node:os';
import { dirname, join } from 'node:path';
import { codeOf, isDiskFull, messageOf, PawlError } from '../../core/errors.ts';
import { statOf, syncFolder } from '../files/disk.ts';

const FORMAT = 1;
/** A process on another machine, or in another container, cannot be asked whether it lives. */
const FOREIGN_LEASE_MS = { use: 7 * 24 * 3_600_000, prune: 3_600_000 };

type Purpose = keyof typeof FOREIGN_LEASE_MS;

export const statCacheIn = (folder: string) => join(folder, 'stat-cache');

export function prepareStore(folder: string): void {
  const formats = fs.existsSync(folder) ? fs.readdirSync(folder).map((name) => /^format-(\d+)$/.exec(name)?.[1]) : [];
  const newest = Math.max(0, ...formats.map((format) => Number(format ?? 0)));
  if (newest > FORMAT) {
    const message = `The snapshots in ${folder} have format ${newest}, and this Pawl reads format ${FORMAT}. Update Pawl.`;
    throw new PawlError('environment', message);
  }
  for (const name of ['packs', 'leases']) fs.mkdirSync(join(folder, name), { recursive: true, mode: 0o700 });
  if (newest === FORMAT) return;
  // The version is a name and not content, so that no crash can leave it half written.
  fs.writeFileSync(join(folder, `format-${FORMAT}`), '', { mode: 0o600 });
  for (const changed of [folder, dirname(folder)]) syncFolder(changed);
}

/** Each side takes its lease first and looks for the other's second, so they cannot both miss each other. */
export function takeLease(folder: string, purpose: Purpose): { name: string; release(): void } {
  const name = [purpose, processSpace(), process.pid, randomBytes(4).toString('hex')].join('-');
  const path = join(folder, 'leases', name);
  fs.writeFileSync(path, '', { mode: 0o600 });
  return { name, release: () => fs.rmSync(path, { force: true }) };
}

/** The names of live leases. Those of dead processes are removed on the way. */
export function liveLeases(folder: string, purpose: Purpose): string[] {
  return fs.readdirSync(join(folder, 'leases')).filter((name) => {
    const [kind, space, pid] = name.split('-');
    if (kind !== purpose) return false;
    const path = join(folder, 'leases', name);
    const age = Date.now() - (statOf(path)?.mtimeMs ?? 0);
    const isLive = space === processSpace() ? isRunning(Number(pid)) : age < FOREIGN_LEASE_MS[purpose];
    if (!isLive) fs.rmSync(path, { force: true });
    return isLive;
  });
}

/** Names the set of processes among which our process id means something. */
function processSpace(): string {
  const namespace = statOf('/proc/self/ns/pid') ? fs.readlinkSync('/proc/self/ns/pid') : '';
  return createHash('sha256').update(`${hostname()} ${namespace}`).digest('hex').slice(0, 12);
}

function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return codeOf(error) === 'EPERM';
  }
}

/** Explains a failure of the disk under the store. Any other error is returned as it is. */
export function storeError(folder: string, error: unknown): unknown {
  if (!(error instanceof Error && 'syscall' in error)) return error;
  const message = isDiskFull(error)
    ? `Cannot save a snapshot: the disk that holds ${folder} is full (${codeOf(error)}). Free some space, then try again.`
    : `Cannot use the snapshots in ${folder}: ${messageOf(error)}. Check that folder, or set PAWL_HOME to another.`;
  return new PawlError('environment', message, { cause: error });
}
