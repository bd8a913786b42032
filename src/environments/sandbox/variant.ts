// Shows a trial's variant of some folders in the place of the real ones. The walls are planned from the real files.

import { lstatSync, mkdirSync, mkdtempSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { attempt } from '../../core/errors.ts';
import { isWithin } from '../../core/rules.ts';
import { type Boundary, isVaried, type Variant } from '../boundary.ts';
import { childProcess } from '../child-process.ts';
import { statOf } from '../host-files.ts';
import { isReplaced, mayWrite, type Zone, zoneAt } from '../walls/zones.ts';
import type { BackEnd } from './back-ends/find-back-end.ts';
import { mountPoints } from './back-ends/kernel.ts';
import { rightToMount, shellLine } from './back-ends/launch.ts';
import type { Mount } from './back-ends/mounts.ts';

const PROBE_DEADLINE_MS = 10_000;

/** The zones that have something to sit on in the variant. */
export function zonesInVariant(zones: readonly Zone[], boundary: Boundary): Zone[] {
  const { variant, pawlFolders } = boundary;
  if (!variant) return [...zones];
  const isThere = (path: string) =>
    variant.overlay || pawlFolders.some((folder) => isWithin(folder, path)) || isCopied(variant, path);
  const fits = (path: string) => isThere(path) && !variant.reshaped.some((other) => isWithin(other, path));
  return zones.filter(({ path, source }) => source || !isVaried(boundary, path) || fits(path));
}

const isCopied = ({ store }: Variant, path: string) => Boolean(attempt(() => lstatSync(store + path)));

/** Where a mount of `path` takes its files from. What the copy lacks may be shown as it is, but never written. */
export function sourceInCopy(boundary: Boundary, path: string, writable: boolean): string {
  const { variant } = boundary;
  return variant && isVaried(boundary, path) && (writable || isCopied(variant, path)) ? variant.store + path : path;
}

export function mountsInVariant(mounts: Mount[], zones: readonly Zone[], boundary: Boundary): Mount[] {
  const { variant } = boundary;
  if (!variant) return mounts;
  // A folder with the same rights as the one around it has had no mount of its own so far.
  const added = variant.folders.flatMap((path): Mount[] => {
    const zone = zoneAt(zones, path);
    const isCovered = zone.access === 'hidden' || isReplaced(zone) || mounts.some((mount) => mount.path === path);
    return isCovered ? [] : [{ type: 'bind', path, source: path, writable: mayWrite(zone) }];
  });
  return [...mounts, ...added]
    .sort((a, b) => a.path.length - b.path.length)
    .map((mount) =>
      !variant.overlay && mount.type === 'bind' && mount.source === mount.path
        ? { ...mount, source: sourceInCopy(boundary, mount.path, mount.writable) }
        : mount,
    );
}

/** Runs `command` in a namespace where the overlays lie over the real folders, so that every bind takes the variant. */
export function underOverlays(variant: Variant | undefined, backEnd: BackEnd, command: string[]): string[] {
  if (!variant?.overlay) return command;
  const lines = variant.folders.map((path) => {
    const folder = mkdtempSync(join(variant.store, '../overlay-'));
    mkdirSync(join(folder, 'work'));
    // Through links, a comma or a colon in a path cannot be taken for part of the options.
    symlinkSync(path, join(folder, 'lower'));
    symlinkSync(variant.store + path, join(folder, 'upper'));
    // Without `volatile`, the end of the trial would wait for the whole disk to be written out.
    const options = `${variant.overlay},index=off,volatile,lowerdir=lower,upperdir=upper,workdir=work`;
    return `${shellLine('cd', folder)}; ${shellLine('mount', '-n', '-t', 'overlay', '-o', options, 'overlay', path)}`;
  });
  const script = [...lines, 'cd /', 'exec "$@"'].join('\n');
  return ['unshare', ...rightToMount(backEnd), '--mount', '/bin/sh', '-ec', script, 'sh', ...command];
}

/** The options with which overlays work for this variant, if any do. */
export async function overlayOptions(variant: Variant, backEnd: BackEnd): Promise<string | undefined> {
  // An overlay does not show a disk that is mounted inside its folder.
  const holdsMount = (folder: string) => mountPoints(/^r/).some((path) => path !== folder && isWithin(folder, path));
  // In a user namespace, it cannot change a file of any other user or group.
  const isOwn = (path: string) => statOf(path)?.uid === process.getuid?.() && statOf(path)?.gid === process.getgid?.();
  if (variant.folders.some((folder) => holdsMount(folder) || !(backEnd.privileged || isOwn(folder)))) return undefined;
  // Only root's kind can rename a folder that was there before.
  for (const overlay of [...(backEnd.privileged ? ['redirect_dir=on'] : []), 'userxattr']) {
    const probe = ['/bin/sh', '-ec', 'for folder; do test -w "$folder"; done', 'sh', ...variant.folders];
    const [program = '', ...args] = underOverlays({ ...variant, overlay }, backEnd, probe);
    const options = { env: { PATH: backEnd.path }, timeout: PROBE_DEADLINE_MS };
    if (!(await new Promise((done) => childProcess().execFile(program, args, options, done)))) return overlay;
  }
  return undefined;
}
