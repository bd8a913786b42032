import { basename, dirname } from 'node:path';
import { usageError } from '../../core/errors.ts';
import { isWithin, patternsOf } from '../../core/rules.ts';
import { type Boundary, isVaried } from '../boundary.ts';
import { createIfMissing } from '../folders.ts';
import { identityOf, linkTarget, resolved, statOf } from '../host-files.ts';
import { sourceInCopy, zonesInVariant } from '../sandbox/variant.ts';
import { checkoutAround, linkedGitFolder } from '../walls/git-paths.ts';
import { type Layout, planLayout } from '../walls/layout.ts';
import type { Access } from '../walls/zones.ts';

/** Each is at the same path as on the host. */
export interface Mount {
  path: string;
  /** A trial's copy, which is shown in its place. */
  source?: string;
  type: 'writable' | 'read-only' | 'empty-folder' | 'empty-file';
}

export interface MountPlan {
  /** Outer ones first. */
  mounts: Mount[];
  /** Git's paths that no mount can hold, because they are links or must stay missing. */
  watched: string[];
  /** A protected or hidden path that was replaced on the host, as by `git config`. The kernel then drops its mount. */
  uncovered(): string | undefined;
  isMounted(path: string): boolean;
  accessTo(path: string): Access;
}

/** The image cannot run with the host's folder in the place of one of these. */
const IMAGE_OWN = /^\/((usr\/)?(s?bin|lib\w*)|usr|etc|(proc|sys|dev)(\/.*)?)?$/;

/** `programs` are the host's own that must run inside. */
export function planMounts(boundary: Boundary, programs: string[]): MountPlan {
  const layout = planLayout({ ...boundary, env: { ...boundary.env, PATH: '' } }, [], { private: [], needed: [] });
  const shown = shownPaths(boundary, layout);
  const isMounted = (path: string) => shown.some((top) => isWithin(top, path));
  const records = recordsAround(boundary);
  const isOthers = (path: string) =>
    records !== undefined && isWithin(records.all, path) && !isWithin(records.own, path);
  const accessAt = (path: string): Access => {
    const { access } = layout.zoneOf(path);
    return access === 'writable' && isOthers(path) ? 'protected' : access;
  };
  const isOpen = (path: string) =>
    isMounted(path) && accessAt(resolved(dirname(path))) === 'writable' && !isVaried(boundary, path);

  // A mount needs something to sit on, and a command could otherwise create these for itself.
  for (const folder of boundary.pawlFolders.map(resolved).filter(isMounted))
    createIfMissing(folder, 'directory', 0o700);
  for (const { path, kind } of layout.git.flatMap((git) => git.creatable))
    if (isOpen(path)) createIfMissing(path, kind);

  const mounts = new Map<string, Mount['type']>();
  const covered = new Map<string, string | undefined>();
  const recordIds = new Map<string, string | undefined>();
  /** A worktree that has been removed needs no protection, and a new one under its name has none, like any new one. */
  const isForgotten = (path: string) => recordIds.has(path) && recordIds.get(path) !== identityOf(dirname(path));
  const around = (path: string) => [...mounts].findLast(([outer]) => isWithin(outer, path));
  const varied = (boundary.variant?.folders ?? []).filter(isMounted);
  const places = [
    ...new Set([
      ...shown,
      ...zonesInVariant(layout.zones, boundary)
        .map((zone) => zone.path)
        .filter((path) => isMounted(path) && !(isOthers(path) && accessAt(path) === 'protected')),
      ...Object.values(records ?? {}).filter(isMounted),
      ...varied,
    ]),
  ];
  for (const path of places.filter(statOf).sort(outerFirst)) {
    const type = typeFor(path, accessAt(path));
    const [outer = '', outerType] = around(path) ?? [];
    if ((type === outerType && !varied.includes(path)) || (outerType === 'empty-folder' && type === 'empty-file'))
      continue;
    // A mount cannot be renamed, but a folder above it can, which would free its name. So those become mounts too.
    if (outerType === 'writable') for (const folder of foldersBetween(outer, path)) mounts.set(folder, 'writable');
    mounts.set(path, type);
    if ((type.startsWith('empty') || outerType === 'writable') && !isVaried(boundary, path))
      covered.set(path, identityOf(path));
    if (basename(dirname(dirname(path))) === 'worktrees' && layout.git.some((git) => git.protected.includes(path)))
      recordIds.set(path, identityOf(dirname(path)));
  }
  for (const program of programs) {
    if (!isMounted(program) || accessAt(program) === 'hidden') mounts.set(program, 'read-only');
  }

  return {
    mounts: [...mounts].map(([path, type]) => ({
      path,
      type,
      ...(boundary.variant && { source: sourceInCopy(boundary, path, type === 'writable') }),
    })),
    watched: layout.git.flatMap((git) => [...git.absent, ...git.protected.filter(linkTarget)]).filter(isOpen),
    uncovered: () => [...covered].find(([path, identity]) => identityOf(path) !== identity && !isForgotten(path))?.[0],
    isMounted,
    accessTo(path) {
      const access = accessAt(path);
      if (isMounted(path) || access === 'hidden') return access;
      return isWithin('/tmp', path) ? 'private' : 'read-only';
    },
  };
}

/**
 * For one of Pawl's worktrees: git's record of it, and the folder of all such records. That is mounted whole, since the
 * others come and go with their workers, and a mount of something that has gone keeps a container from starting.
 */
function recordsAround({ root, pawlFolders }: Boundary): { own: string; all: string } | undefined {
  const checkout = pawlFolders.some((folder) => isWithin(resolved(folder), root)) && checkoutAround(root);
  const own = checkout && linkedGitFolder(checkout);
  return own && basename(dirname(own)) === 'worktrees' ? { own, all: dirname(own) } : undefined;
}

function shownPaths({ root, access, pawlFolders }: Boundary, layout: Layout): string[] {
  const granted = [...patternsOf(access, 'read'), ...patternsOf(access, 'write')]
    .map(resolved)
    .filter((path) => path !== '/tmp' && layout.zoneOf(path).access !== 'hidden');
  // Pawl fills its folders as the run goes on, when it is too late to mount them.
  for (const path of granted) {
    if (pawlFolders.some((folder) => isWithin(resolved(folder), path))) createIfMissing(path, 'directory', 0o700);
  }
  const [git] = layout.git;
  // Git takes a file that it cannot see for deleted, and a linked worktree that it cannot see for one to prune.
  const checkout = checkoutAround(root);
  const worktreeLinks = (git?.protected ?? [])
    .map(resolved)
    .filter((path) => basename(path) === '.git' && statOf(path)?.isFile());
  const paths = [
    root,
    ...(checkout && checkout !== '/' ? [checkout] : []),
    ...(git?.writable ?? []),
    ...worktreeLinks,
    ...granted,
  ];
  const clash = paths.find((path) => IMAGE_OWN.test(path));
  if (clash) {
    throw usageError(`A container cannot mount ${clash}, since the image needs its own. Use a folder further down.`);
  }
  return paths.filter((path) => statOf(path) && layout.zoneOf(path).access !== 'hidden');
}

function typeFor(path: string, access: Access): Mount['type'] {
  if (access === 'hidden') return statOf(path)?.isDirectory() ? 'empty-folder' : 'empty-file';
  return access === 'writable' ? 'writable' : 'read-only';
}

const outerFirst = (a: string, b: string) => a.length - b.length;

/** Outer ones first, and neither end. */
const foldersBetween = (outer: string, path: string): string[] =>
  dirname(path).length <= outer.length ? [] : [...foldersBetween(outer, dirname(path)), dirname(path)];
