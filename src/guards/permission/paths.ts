import { lstatSync, readlinkSync, realpathSync, type Stats, statSync } from 'node:fs';
import { basename, dirname, isAbsolute, join } from 'node:path';
import picomatch from 'picomatch';
import { isWithin } from '../../core/rules.ts';
import type { Query } from './rulebook.ts';

const MAX_LINKS = 40;
const MAX_PATH_CHARS = 4096;

/** A path that cannot be looked at is one that a command could not touch either. */
export function orNothing<T>(look: () => T): T | undefined {
  try {
    return look();
  } catch {
    return undefined;
  }
}

export const entryAt = (path: string): Stats | undefined => orNothing(() => lstatSync(path, { throwIfNoEntry: false }));
export const isFolder = (path: string) =>
  orNothing(() => statSync(path, { throwIfNoEntry: false }))?.isDirectory() === true;

/** Where an absolute path leads, whether or not anything is there yet. */
export function realPath(path: string, linksLeft = MAX_LINKS): string {
  const real = orNothing(() => realpathSync.native(path));
  if (real !== undefined || dirname(path) === path || path.length > MAX_PATH_CHARS) return real ?? path;
  const folder = realPath(dirname(path), linksLeft);
  const here = join(folder, basename(path));
  const target = linksLeft > 0 && entryAt(here)?.isSymbolicLink() && orNothing(() => readlinkSync(here));
  return target ? realPath(isAbsolute(target) ? target : `${folder}/${target}`, linksLeft - 1) : here;
}

/** Whether a rule's pattern names this path or a folder above it. */
export function coversPath(pattern: string, path: string): boolean {
  if (isWithin(pattern, path)) return true;
  return /[*?[{]/.test(pattern) && picomatch([pattern, `${pattern}/**`], { dot: true })(path);
}

export function pathQuery(kind: 'read' | 'write', path: string): Query {
  return {
    kind,
    what: `${kind === 'read' ? 'reading' : 'writing'} ${path}`,
    // A link in an allow rule is not followed: the run may have made it.
    isDeniedBy: (pattern) => coversPath(pattern, path) || coversPath(realPath(pattern), path),
    isAllowedBy: (pattern) => coversPath(pattern, path),
    // As a rule, such a name would be a glob.
    offer: /[*?{]/.test(path) ? undefined : [`${kind}:${path}`],
  };
}
