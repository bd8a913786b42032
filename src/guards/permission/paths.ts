import { lstatSync, readlinkSync, realpathSync, type Stats, statSync } from 'node:fs';
import picomatch from 'picomatch';
import { attempt } from '../../core/errors.ts';
import { isWithin } from '../../core/rules.ts';
import type { Query } from './rulebook.ts';

const MAX_LINKS = 40;

export const entryAt = (path: string): Stats | undefined => attempt(() => lstatSync(path, { throwIfNoEntry: false }));
export const isFolder = (path: string) =>
  attempt(() => statSync(path, { throwIfNoEntry: false }))?.isDirectory() === true;

/** Where an absolute path leads, whether or not anything is there yet. */
export function realPath(path: string): string {
  const real = attempt(() => realpathSync.native(path));
  if (real !== undefined) return real;
  const ahead = path.split('/').reverse();
  const passed: string[] = [];
  let linksLeft = MAX_LINKS;
  /** How many of the passed steps exist. Below one that does not, there is nothing to look at. */
  let existing = 0;
  for (let step = ahead.pop(); step !== undefined; step = ahead.pop()) {
    if (step === '..') passed.pop();
    if (['', '.', '..'].includes(step)) continue;
    const here = existing >= passed.length ? `/${[...passed, step].join('/')}` : undefined;
    const entry = here === undefined ? undefined : entryAt(here);
    const target = here && entry?.isSymbolicLink() && linksLeft-- > 0 && attempt(() => readlinkSync(here));
    if (target) {
      if (target.startsWith('/')) passed.length = 0;
      ahead.push(...target.split('/').reverse());
    } else {
      existing = entry ? passed.length + 1 : Math.min(existing, passed.length);
      passed.push(step);
    }
  }
  return `/${passed.join('/')}`;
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
