// The file policy: which zone each path falls in. Every back end enforces this one list.
import { usageError } from '../../core/errors.ts';
import { isWithin, patternsOf, type Rule } from '../../core/rules.ts';
import type { Boundary } from '../boundary.ts';
import { accountHome, linksOn, resolved, statOf } from '../host-files.ts';
import { RUN_FOLDER_PREFIX } from '../run-folder.ts';
import { applyDenials } from './denied-paths.ts';
import { type GitPaths, gitPaths } from './git-paths.ts';
import { keyFiles } from './key-files.ts';
import { isReplaced, type Zone, zoneAt } from './zones.ts';

/** What a run adds to its boundary. */
export interface Fittings {
  /** Temp folders and package caches. */
  private: Zone[];
  /** Must be readable even under a folder that is hidden or replaced. */
  needed: string[];
}

export interface Layout {
  zones: Zone[];
  git: GitPaths[];
  /** Links that lead to what is hidden or protected. Were one changed, the next sandbox would cover another place. */
  links: string[];
  /** Also knows of files that a denied glob did not match yet. */
  zoneOf(path: string): Zone;
}

/** Holds the sockets of engines, agents and desktops. Being read-only would not keep anyone from connecting. */
export const RUNTIME = '/run';

/** Each sandbox has its own of these, so no grant applies to them. */
export const isBeyondGrants = (path: string) =>
  /^\/(proc|dev|sys)(\/|$)|^\/tmp$/.test(path) || path.includes(RUN_FOLDER_PREFIX);

export function planLayout(boundary: Boundary, access: readonly Rule[], fittings: Fittings): Layout {
  const { root, env } = boundary;
  const home = resolved(boundary.home);
  const pawlFolders = boundary.pawlFolders.map(resolved);
  if (pawlFolders.includes(root)) {
    throw usageError(`The workspace, ${root}, is Pawl's own folder. Work in another, or set PAWL_HOME to another.`);
  }
  const rules = [...boundary.access, ...access];
  const own = gitPaths(root, home, env);
  const changeable = [root, ...own.writable, ...patternsOf(rules, 'write').map(resolved)];
  // Otherwise a command could point a granted path, or a folder on PATH, wherever it liked.
  const isSteady = (path: string) => !linksOn(path).some((link) => changeable.some((folder) => isWithin(folder, link)));
  const granted = (kind: 'read' | 'write') =>
    patternsOf(rules, kind)
      .filter(isSteady)
      .map(resolved)
      .filter((path) => !isBeyondGrants(path));
  const [reads, writes] = [granted('read'), granted('write')];
  const git = [own, ...writes.map((path) => gitPaths(path, home, env))];
  const gitProtected = git.flatMap((paths) => paths.protected);
  const keys = [...new Set([home, accountHome() ?? home].flatMap((folder) => keyFiles(folder, env)))];
  const programs = (env.PATH ?? '').split(':').filter((folder) => folder.startsWith('/'));
  const needed = [...fittings.needed, ...programs]
    .filter((path) => statOf(path) && isSteady(path))
    .flatMap((path) => [path, resolved(path)]);

  let zones: Zone[] = [];
  const add = (path: string, access: Zone['access'], final = false) => zones.push({ path, access, final });
  const at = (path: string) => zoneAt(zones, path);

  // What is there.
  if (process.platform === 'linux') add(RUNTIME, 'hidden');
  for (const folder of pawlFolders) add(folder, 'hidden', true);
  zones.push(...fittings.private.filter(({ upper }) => !upper));
  for (const path of [root, ...own.writable]) add(path, boundary.mode === 'workspace' ? 'writable' : 'read-only');
  for (const path of keys.map(resolvedIfThere)) {
    if (!reads.includes(path) && !isWithin(path, root) && !at(path).final) add(path, 'hidden');
  }
  zones.push(...fittings.private.filter(({ path, upper }) => upper && at(path).access !== 'hidden'));
  // What lies in the host's /tmp comes with its whole top-level entry, so that its neighbours are there as usual.
  for (const path of [home, ...needed, ...reads, ...writes, ...zones.map((zone) => zone.path)]) {
    const entry = /^\/tmp\/[^/]+/.exec(path)?.[0];
    if (entry && isReplaced(at(entry)) && statOf(entry)) add(entry, 'read-only');
  }

  // What is opened.
  for (const path of [...reads, ...needed]) {
    const zone = at(path);
    const opens = zone.path !== path || (path === RUNTIME && reads.includes(path));
    if (zone.access === 'hidden' && opens) add(path, 'read-only', zone.final);
  }
  for (const path of writes) {
    const zone = at(path);
    const isNotes = boundary.notes !== undefined && path === resolved(boundary.notes);
    if (isNotes || (!zone.final && (zone.access !== 'hidden' || zone.path === RUNTIME))) add(path, 'writable');
  }

  // What stays shut.
  for (const path of gitProtected.map(resolved)) {
    if (!['writable', 'read-only'].includes(at(path).access) || isWithin(path, root)) continue;
    zones = zones.filter((zone) => zone.access !== 'writable' || !isWithin(path, zone.path));
    add(path, 'protected', at(path).final);
  }
  const denied = [...patternsOf(boundary.deny, 'read'), ...patternsOf(boundary.deny, 'write')];
  const links = [...gitProtected, ...keys.filter(statOf), ...boundary.pawlFolders, ...denied].flatMap(linksOn);
  return { ...applyDenials(zones, boundary.deny), git, links };
}

/** Most key files are missing, and resolving a missing path is slow. */
const resolvedIfThere = (path: string) => (statOf(path) ? resolved(path) : path);
