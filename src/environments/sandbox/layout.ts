// The file policy: which zone each path falls in. Every back end enforces this one list.
import { dirname, join } from 'node:path';
import { usageError } from '../../core/errors.ts';
import { isWithin, patternsOf, type Rule } from '../../core/rules.ts';
import type { Boundary } from '../boundary.ts';
import { deniedPath } from './denied-paths.ts';
import { type GitPaths, gitPaths } from './git-paths.ts';
import { resolved, statOf } from './host-files.ts';
import { keyFiles } from './key-files.ts';
import { RUN_FOLDER_PREFIX } from './run-folder.ts';
import { type Zone, zoneAt } from './zones.ts';

/** What a run adds to its boundary. */
export interface Fittings {
  /** Temp folders and package caches. */
  private: Zone[];
  /** Must be readable even under a folder that is replaced, as /tmp is. */
  needed: string[];
}

export interface Layout {
  zones: Zone[];
  git: GitPaths[];
  /** Also knows of files that a denied glob did not match yet. */
  zoneOf(path: string): Zone;
}

/** Holds the sockets of engines, agents and desktops. Being read-only would not keep anyone from connecting. */
const RUNTIME = '/run';
/** Each sandbox has its own, so no rule applies to them. */
export const KERNEL = /^\/(proc|dev|sys)(\/|$)/;

export function planLayout(boundary: Boundary, access: readonly Rule[], fittings: Fittings): Layout {
  const { root, env } = boundary;
  const home = resolved(boundary.home);
  const pawlFolders = boundary.pawlFolders.map(resolved);
  if (pawlFolders.includes(root)) {
    throw usageError(`The workspace, ${root}, is Pawl's own folder. Work in another, or set PAWL_HOME to another.`);
  }
  const granted = (kind: 'read' | 'write') =>
    patternsOf([...boundary.access, ...access], kind)
      .map(resolved)
      .filter((path) => !KERNEL.test(path) && path !== '/tmp' && !path.includes(RUN_FOLDER_PREFIX));
  const [reads, writes] = [granted('read'), granted('write')];
  const own = gitPaths(root, home, env);
  const git = [own, ...writes.map((path) => gitPaths(path, home, env))];
  const inWorkspace = boundary.mode === 'workspace' ? 'writable' : 'read-only';
  let zones: Zone[] = [];
  const add = (path: string, access: Zone['access'], final = false) => zones.push({ path, access, final });
  const at = (path: string) => zoneAt(zones, path);

  if (process.platform === 'linux') add(RUNTIME, 'hidden');
  for (const folder of pawlFolders) add(folder, 'hidden', true);
  zones.push(...fittings.private.filter(({ path, upper }) => !upper || !writes.includes(path)));
  for (const path of [root, ...own.writable]) add(path, inWorkspace);
  for (const path of keyFiles(home, env).map(resolvedIfThere)) {
    if (!reads.includes(path) && !isWithin(path, root) && !at(path).final) add(path, 'hidden');
  }
  for (const path of reads) {
    const zone = at(path);
    if (isReplaced(zone) || (zone.access === 'hidden' && !pawlFolders.includes(path)))
      add(path, 'read-only', zone.final);
  }
  for (const path of writes) {
    const zone = at(path);
    if (!zone.final && (zone.access !== 'hidden' || zone.path === RUNTIME)) add(path, 'writable');
  }
  for (const path of git.flatMap((paths) => paths.protected).map(resolved)) {
    if (!['writable', 'read-only'].includes(at(path).access) || isWithin(path, root)) continue;
    zones = zones.filter((zone) => zone.access !== 'writable' || !isWithin(path, zone.path));
    add(path, 'protected', at(path).final);
  }

  const programs = (env.PATH ?? '').split(':').filter((folder) => folder.startsWith('/'));
  for (const path of [...fittings.needed, ...programs].flatMap((path) => [path, resolved(path)])) {
    const zone = at(path);
    if (zone.access === 'hidden' && statOf(path) && path !== zone.path) add(path, 'read-only', zone.final);
  }
  // Whatever lies in the host's /tmp comes with its whole top-level entry, so that its neighbours are there as usual.
  const wanted = [home, ...fittings.needed, ...programs].flatMap((path) => [path, resolved(path)]);
  for (const path of [...wanted, ...zones.map((zone) => zone.path)]) {
    const entry = /^\/tmp\/[^/]+/.exec(path)?.[0];
    if (entry && isReplaced(at(entry)) && statOf(entry)) add(entry, 'read-only');
  }

  const unwritable = patternsOf(boundary.deny, 'write').map(deniedPath);
  const unreadable = patternsOf(boundary.deny, 'read').map(deniedPath);
  const frozen = (zone: Zone): Zone =>
    zone.access === 'hidden' || zone.access === 'private' ? zone : { ...zone, access: 'protected', final: true };
  for (const path of unwritable.flatMap((denied) => denied.expand())) {
    if (at(path).access !== 'hidden' && !isReplaced(at(path))) add(path, 'protected', true);
    zones = zones.map((zone) => (isWithin(path, zone.path) ? frozen(zone) : zone));
  }
  for (const path of unreadable.flatMap((denied) => denied.expand())) {
    zones = zones.filter((zone) => !isWithin(path, zone.path));
    add(path, 'hidden', true);
  }

  function zoneOf(path: string): Zone {
    if (unreadable.some((denied) => denied.covers(path))) return { path, access: 'hidden', final: true };
    return unwritable.some((denied) => denied.covers(path)) ? { ...frozen(at(path)), final: true } : at(path);
  }
  return { zones, git, zoneOf };
}

/** Most key files are missing, and resolving a missing path is slow. */
const resolvedIfThere = (path: string) => (statOf(path) ? resolved(path) : path);

/** The host's /tmp, of which the sandbox sees nothing unless it is shown. */
export const isReplaced = (zone: Zone) => zone.path === '/tmp' && zone.source !== undefined;

/** The path with the links in its folders resolved, but not a link that it ends in. */
export const inRealFolder = (path: string) => join(resolved(dirname(path)), path.slice(dirname(path).length));
