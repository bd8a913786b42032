// Package caches. An overlay lets a tool read the user's cache in its usual place and keeps what it adds private.
// Where there is no overlay, or no cache yet, a variable sends the tool to a private folder.
import { mkdirSync, readlinkSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { attempt, codeOf, PawlError } from '../../core/errors.ts';
import type { Variables } from '../../core/folders.ts';
import { isWithin } from '../../core/rules.ts';
import type { Boundary } from '../boundary.ts';
import { removeFolder } from '../folders.ts';
import { resolved, statOf } from '../host-files.ts';
import { isLive } from '../run-folder.ts';
import type { Zone } from '../walls/zones.ts';
import { knownCaches } from './known-caches.ts';

const MOST_SLOTS = 4096;

export interface Seed {
  tool: RegExp;
  from: string;
  to: string;
  entries: string[];
}

export interface CachePlan {
  zones: Zone[];
  env: Variables;
  seeds: Seed[];
}

/** `slot` is from `claimSlot`. Nothing is created. */
export function planCaches(boundary: Boundary, slot: string, overlays: boolean): CachePlan {
  const runSlot = boundary.variant?.cacheSlot;
  const own = join(runSlot ?? slot, 'own');
  const { root, home, mode } = boundary;
  const isProjects = (path: string) => mode === 'workspace' && isWithin(root, path) && !isWithin(root, resolved(home));
  const plan: CachePlan = { zones: [{ path: own, access: 'private' }], env: {}, seeds: [] };
  for (const { name, path, redirect, seed } of knownCaches(boundary)) {
    if (isProjects(path)) continue;
    const exists = statOf(path)?.isDirectory();
    // The kernel refuses an overlay whose changes would lie inside it.
    if (overlays && exists && !isWithin(path, slot)) {
      const between = runSlot && statOf(join(runSlot, name)) ? join(runSlot, name) : undefined;
      plan.zones.push({ path, access: 'private', upper: join(slot, name), ...(between && { between }) });
      continue;
    }
    Object.assign(plan.env, redirect(join(own, name)));
    if (exists && seed) plan.seeds.push({ ...seed, from: path, to: join(own, name) });
  }
  return plan;
}

/** Two overlays must not share their changes, so runs that overlap each take a slot. The first free one is warmest. */
export async function claimSlot(cacheFolder: string, runFolder: string): Promise<string> {
  mkdirSync(cacheFolder, { recursive: true, mode: 0o700 });
  for (let number = 0; number < MOST_SLOTS; number++) {
    const slot = join(resolved(cacheFolder), String(number));
    const lock = `${slot}.lock`;
    const holder = attempt(() => readlinkSync(lock));
    if (holder && (await isLive(holder))) continue;
    if (holder && attempt(() => readlinkSync(lock)) === holder) rmSync(lock, { force: true });
    try {
      symlinkSync(runFolder, lock);
    } catch (error) {
      if (codeOf(error) === 'EEXIST') continue;
      throw error;
    }
    removeFolder(join(slot, 'work'));
    for (const name of ['work', 'own']) mkdirSync(join(slot, name), { recursive: true });
    return slot;
  }
  throw new PawlError('environment', `${MOST_SLOTS} runs are using the caches in ${cacheFolder}. Wait for one to end.`);
}

/** Runs inside the sandbox, since commands can plant links where it writes. A cache over 2 GB is not copied. */
export function seedCommand({ from, to, entries }: Seed): string[] {
  const copy = process.platform === 'darwin' ? 'cp -Rpc' : 'cp -Rp --reflink=auto';
  const script = `from=$1 to=$2; shift 2; mkdir -p "$to" && cd "$to" && [ ! -e .seeded ] || exit
    for entry; do [ "$(du -sk "$from/$entry" | cut -f1)" -lt 2000000 ] && ${copy} "$from/$entry" .; done; : >.seeded`;
  return ['/bin/sh', '-c', script, 'seed', from, to, ...entries];
}
