import { dirname } from 'node:path';
import type { Confinement } from '../../core/environment.ts';
import { isWithin } from '../../core/rules.ts';

export type Access = ReturnType<Confinement['accessTo']>;

/** A path and all below it, up to the next zone. */
export interface Zone {
  path: string;
  access: Access;
  /** What is shown there in place of the user's own file or folder. */
  source?: string;
  /** The user's folder shows through, and changes go to this one. */
  upper?: string;
  /** Earlier changes, which lie between the two. */
  between?: string;
  /** No grant opens it. */
  final?: boolean;
}

const EVERYTHING: Zone = { path: '/', access: 'read-only' };

/** Asked thousands of times at each start, and the first test spares nearly all of the second. */
const holds = (zone: Zone, path: string) => path.startsWith(zone.path) && isWithin(zone.path, path);

/** The innermost zone around a path. Of two at one place, the later counts. */
export function zoneAt(zones: readonly Zone[], path: string): Zone {
  return zones.reduce(
    (best, zone) => (zone.path.length >= best.path.length && holds(zone, path) ? zone : best),
    EVERYTHING,
  );
}

export const mayWrite = ({ access }: Zone) => access === 'writable' || access === 'private';

/** One zone for each path, outer ones first. */
export function inOrder(zones: readonly Zone[]): Zone[] {
  return [...new Map(zones.map((zone) => [zone.path, zone])).values()].sort((a, b) => a.path.length - b.path.length);
}

/** The host's /tmp, of which the sandbox sees nothing unless it is shown. */
export const isReplaced = (zone: Zone) => zone.path === '/tmp' && zone.source !== undefined;

/** The folders above a zone that a command could rename, and so free the zone's name or carry its files away. */
export function movableAbove(zones: readonly Zone[], zone: Zone): string[] {
  const isUsers = (path: string) => zoneAt(zones, path).access === 'writable';
  const folders: string[] = [];
  if (zone.access === 'writable') return folders;
  for (let path = dirname(zone.path); path !== '/' && isUsers(path); path = dirname(path)) folders.push(path);
  return folders;
}
