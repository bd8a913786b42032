// The kernel knows paths, not globs, so a glob stands for what it matches when a sandbox starts.
import { join } from 'node:path';
import type Picomatch from 'picomatch';
import { usageError } from '../../core/errors.ts';
import { isWithin, patternsOf, type Rule } from '../../core/rules.ts';
import { entriesOf, resolved } from '../host-files.ts';
import { isReplaced, type Zone, zoneAt } from './zones.ts';

const MOST_ENTRIES = 500_000;
const GLOB = /[*?[{]/;

interface DeniedPath {
  covers(path: string): boolean;
  /** The outermost paths that it covers now. */
  expand(): string[];
}

function deniedPath(pattern: string): DeniedPath {
  const text = pattern.replace(/(?<=.)\/(\*\*)?$/, '');
  // A name such as `[id]` is meant literally as often as not, so it counts both ways.
  const literal = resolved(text);
  if (!GLOB.test(text)) return { covers: (path) => isWithin(literal, path), expand: () => [literal] };

  const picomatch: typeof Picomatch = process.getBuiltinModule('node:module').createRequire(import.meta.url)(
    'picomatch',
  );
  const parts = text.split('/');
  const fixed = parts.findIndex((part) => GLOB.test(part));
  const base = resolved(parts.slice(0, fixed).join('/') || '/');
  const glob = parts.slice(fixed).join('/');
  const matches = picomatch([glob, `${glob}/**`], { dot: true });
  const covers = (path: string) =>
    isWithin(literal, path) || (path !== base && isWithin(base, path) && matches(path.slice(join(base, '/').length)));

  function expand(): string[] {
    const found = /[*?]/.test(text) ? [] : [literal];
    let seen = 0;
    const walk = (folder: string, depth: number) => {
      for (const entry of entriesOf(folder)) {
        if (++seen > MOST_ENTRIES) {
          throw usageError(`The deny rule for ${pattern} has too many files to search. Start it at a deeper folder.`);
        }
        const path = join(folder, entry.name);
        if (covers(path)) found.push(resolved(path));
        else if (depth > 1 && entry.isDirectory() && !/^\/(proc|sys|dev)$/.test(path)) walk(path, depth - 1);
      }
    };
    walk(base, glob.includes('**') ? Number.POSITIVE_INFINITY : parts.length - fixed);
    return found;
  }

  return { covers, expand };
}

/** Comes last, so that a deny rule wins over everything. */
export function applyDenials(open: readonly Zone[], deny: readonly Rule[]) {
  const unwritable = patternsOf(deny, 'write').map(deniedPath);
  const unreadable = patternsOf(deny, 'read').map(deniedPath);
  const frozen = (zone: Zone): Zone =>
    zone.access === 'hidden' || zone.access === 'private' ? zone : { ...zone, access: 'protected', final: true };
  let zones = [...open];
  for (const path of unwritable.flatMap((denied) => denied.expand())) {
    const around = zoneAt(open, path);
    if (around.access !== 'hidden' && !isReplaced(around)) zones.push({ path, access: 'protected', final: true });
    zones = zones.map((zone) => (isWithin(path, zone.path) ? frozen(zone) : zone));
  }
  for (const path of unreadable.flatMap((denied) => denied.expand())) {
    if (isReplaced(zoneAt(open, path))) continue;
    zones = [...zones.filter((zone) => !isWithin(path, zone.path)), { path, access: 'hidden', final: true }];
  }

  function zoneOf(path: string): Zone {
    if (unreadable.some((denied) => denied.covers(path))) return { path, access: 'hidden', final: true };
    const zone = zoneAt(zones, path);
    return unwritable.some((denied) => denied.covers(path)) ? { ...frozen(zone), final: true } : zone;
  }
  return { zones, zoneOf };
}
