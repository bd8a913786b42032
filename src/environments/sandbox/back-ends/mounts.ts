// Turns zones into the mounts that both Linux back ends make.
import { lstatSync, mkdirSync, mkdtempSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { moveAside, statOf, textOf } from '../../host-files.ts';
import { holdsSettings, withoutCredentials } from '../../walls/key-files.ts';
import { inOrder, isReplaced, mayWrite, movableAbove, type Zone, zoneAt } from '../../walls/zones.ts';

export type Mount =
  | { type: 'bind'; path: string; source: string; writable: boolean }
  /** A folder with nothing in it but further mounts. */
  | { type: 'empty'; path: string }
  | { type: 'overlay'; path: string; between?: string; upper: string; work: string };

/** What root keeps: enough to work on any user's files and to start servers, and nothing that reaches the mounts. */
export const KEPT_CAPABILITIES = ['chown', 'dac_override', 'fowner', 'setuid', 'setgid', 'kill', 'net_bind_service'];

/** The first process: it collects orphans, and when the helper ends it ends too, which kills all that is left. */
export const INIT = ['/bin/sh', '-c', '"$@"; exit $?', 'init'];

/** Outer mounts come first. `scratch` takes the files that stand in for hidden ones. */
export function planMounts(zones: readonly Zone[], scratch: string): Mount[] {
  const present = inOrder(zones).filter((zone) => statOf(zone.source ?? zone.path));
  const mounts = new Map<string, Mount>();
  for (const zone of present) {
    const around = zoneAt(present, dirname(zone.path));
    const mount = mountFor(zone, around, scratch);
    if (!mount) continue;
    if (isReplaced(around)) makeMountPoint(join(around.source ?? '', zone.path.slice(around.path.length)), zone.path);
    // A mount cannot be renamed.
    for (const path of movableAbove(present, zone))
      mounts.set(path, { type: 'bind', path, source: path, writable: true });
    mounts.set(zone.path, mount);
  }
  return [...mounts.values()].sort((a, b) => a.path.length - b.path.length);
}

function mountFor(zone: Zone, around: Zone, scratch: string): Mount | undefined {
  const { path, source = path, between, upper } = zone;
  if (upper) return { type: 'overlay', path, between, upper, work: mkdtempSync(join(dirname(upper), 'work/')) };
  if (zone.access !== 'hidden') {
    const asOnHost = !zone.source && !around.source && !around.upper && around.access !== 'hidden';
    const same = path !== '/' && asOnHost && mayWrite(zone) === mayWrite(around);
    return same ? undefined : { type: 'bind', path, source, writable: mayWrite(zone) };
  }
  if (around.access === 'hidden') return undefined;
  if (statOf(path)?.isDirectory()) return { type: 'empty', path };
  // These mounts allow no devices, so opening this one fails with "Permission denied", even for root.
  if (zone.final || !holdsSettings(path)) return { type: 'bind', path, source: '/dev/null', writable: false };
  const copy = join(mkdtempSync(join(scratch, 'copy-')), 'file');
  writeFileSync(copy, withoutCredentials(path, textOf(path)));
  return { type: 'bind', path, source: copy, writable: false };
}

/** In the private temp folder, where a command may have left a link under that name. */
function makeMountPoint(point: string, like: string): void {
  const [found, wantsFolder] = [lstatSync(point, { throwIfNoEntry: false }), statOf(like)?.isDirectory()];
  if (wantsFolder ? found?.isDirectory() : found?.isFile()) return;
  if (found) moveAside(point);
  if (wantsFolder) mkdirSync(point);
  else writeFileSync(point, '', { flag: 'wx' });
}
