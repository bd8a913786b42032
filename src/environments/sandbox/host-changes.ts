// Walls are built once, but the host goes on changing.

import { readdirSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import { attempt } from '../../core/errors.ts';
import { identityOf, resolved, statOf } from '../host-files.ts';
import { isReplaced, mayWrite, type Zone, zoneAt } from '../walls/zones.ts';
import { unixSockets } from './network/sockets.ts';

const WORTH_A_LISTING = 8;

/** Zones to hide the host's sockets that these zones leave in sight. One that may be written may be used. */
export function openSockets(zones: readonly Zone[]): Zone[] {
  const inSight = (path: string) => {
    const zone = zoneAt(zones, path);
    return zone.access !== 'hidden' && !mayWrite(zone) && !isReplaced(zone) && !zone.source;
  };
  return unixSockets()
    .filter((path) => !path.startsWith('/proc/') && inSight(path) && statOf(path)?.isSocket())
    .map(resolved)
    .filter(inSight)
    .map((path) => ({ path, access: 'hidden' }));
}

/**
 * Gives a test of whether walls built now from these zones still fit. They do not once a zone's file has appeared, or
 * has been replaced, as `git config` replaces its file: a mount stays with the old one.
 */
export function rememberHost(zones: readonly Zone[]): () => boolean {
  const known = zones.filter(({ source }) => !source).map(({ path }) => ({ path, identity: identityOf(path) }));
  const present = known.filter(({ identity }) => identity);
  const hasAnyAppeared = watchMissing(known.filter(({ identity }) => !identity).map(({ path }) => path));
  return () =>
    present.every(({ path, identity }) => (identityOf(path) ?? identity) === identity) &&
    !hasAnyAppeared() &&
    openSockets(zones).length === 0;
}

/** Most hidden paths are in the home folder and missing. One listing of it says so faster than a look at each. */
function watchMissing(paths: readonly string[]): () => boolean {
  const byFolder = new Map<string, { path: string; name: string }[]>();
  for (const path of paths) {
    let outermost = path;
    while (!statOf(dirname(outermost))) outermost = dirname(outermost);
    const folder = dirname(outermost);
    byFolder.set(folder, [...(byFolder.get(folder) ?? []), { path, name: folded(basename(outermost)) }]);
  }
  return () =>
    [...byFolder].some(([folder, missing]) => {
      const names = missing.length >= WORTH_A_LISTING ? attempt(() => readdirSync(folder).map(folded)) : undefined;
      const listed = names && new Set(names);
      return missing.some(({ path, name }) => listed?.has(name) !== false && statOf(path));
    });
}

/** Some file systems ignore case, and how an accent is written. */
const folded = (name: string) => name.normalize().toLowerCase();
