// Walls are built once, but the host goes on changing.
import { identityOf, resolved, statOf } from '../host-files.ts';
import { isReplaced, mayWrite, type Zone, zoneAt } from '../walls/zones.ts';
import { unixSockets } from './network/sockets.ts';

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
  return () =>
    known.every(({ path, identity }) => (identityOf(path) ?? identity) === identity) && openSockets(zones).length === 0;
}
