import { mkdirSync, mkdtempSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { shellQuote } from '../../../core/format.ts';
import type { BackEnd } from './find-back-end.ts';
import type { Mount } from './mounts.ts';

/** What a Linux back end needs to know to start one sandbox. */
export interface Launch {
  backEnd: BackEnd;
  mounts: Mount[];
  hostNetwork: boolean;
  /** A folder for the set-up's own files, with no odd characters in its path. */
  scratch: string;
  argv: string[];
}

export const shellLine = (...words: string[]) => words.map(shellQuote).join(' ');

export const userIds = () => ({ uid: String(process.getuid?.()), gid: String(process.getgid?.()) });

/** Makes the caller root of a user namespace, unless it may mount already. */
export const rightToMount = ({ privileged }: BackEnd) => (privileged ? [] : ['--user', '--map-root-user']);

/** Shell lines that mount each overlay aside, and the mounts with a bind from there in its place. */
export function stageOverlays({ mounts, scratch }: Launch): { lines: string[]; mounts: Mount[] } {
  const lines: string[] = [];
  const staged = mounts.map((mount): Mount => {
    if (mount.type !== 'overlay') return mount;
    const folder = mkdtempSync(join(scratch, 'overlay-'));
    // Through links, a comma or a colon in a path cannot be taken for part of the options.
    const link = (name: string, path: string) => {
      symlinkSync(path, join(folder, name));
      return join(folder, name);
    };
    const lower = [...(mount.between ? [link('between', mount.between)] : []), link('lower', mount.path)].join(':');
    const options = `lowerdir=${lower},upperdir=${link('upper', mount.upper)},workdir=${link('work', mount.work)}`;
    const source = join(folder, 'merged');
    mkdirSync(source);
    lines.push(shellLine('mount', '-n', '-t', 'overlay', '-o', `userxattr,${options}`, 'overlay', source));
    return { type: 'bind', path: mount.path, source, writable: true };
  });
  return { lines, mounts: staged };
}
