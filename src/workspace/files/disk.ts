// Paths are strings here, though a file's name may be any bytes. A byte that is not UTF-8 becomes a lone surrogate
// (U+DC80 to U+DCFF, as in Python), which survives JSON and turns back into that byte.
import { isUtf8 } from 'node:buffer';
import * as fs from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { attempt, codeOf } from '../../core/errors.ts';

const ESCAPE = 0xdc00;

export function nameFromBytes(bytes: Buffer): string {
  if (isUtf8(bytes)) return bytes.toString();
  let name = '';
  for (let at = 0; at < bytes.length; ) {
    const length = [1, 2, 3, 4].find((n) => isUtf8(bytes.subarray(at, at + n)));
    name += length ? bytes.toString('utf8', at, at + length) : String.fromCharCode(ESCAPE + bytes.readUInt8(at));
    at += length ?? 1;
  }
  return name;
}

export function nameToBytes(name: string): Buffer {
  if (name.isWellFormed()) return Buffer.from(name);
  return Buffer.concat([...name].map((c) => (c.isWellFormed() ? Buffer.from(c) : Buffer.of(c.charCodeAt(0) - ESCAPE))));
}

/** The form of a path that `node:fs` takes. */
export const onDisk = (path: string) => (path.isWellFormed() ? path : nameToBytes(path));

/** Like `join`, for a plain name, at a fraction of the cost. */
export const childOf = (folder: string, name: string) =>
  folder === '' || folder === '/' ? folder + name : `${folder}/${name}`;

/** `path` relative to `folder`: empty for the folder itself, undefined outside it. */
export function within(folder: string, path: string): string | undefined {
  if (path === folder) return '';
  const prefix = folder === '/' ? folder : `${folder}/`;
  return path.startsWith(prefix) ? path.slice(prefix.length) : undefined;
}

/** The folders above a relative path, outermost first. */
export const parentsOf = (path: string) => [...path.matchAll(/\/(?=.)/gs)].map(({ index }) => path.slice(0, index));

/** Those of the paths that lie in no other. They are all absolute, or all relative. */
export function outermost(paths: string[]): string[] {
  const all = new Set(paths);
  return [...all].filter((path) => !parentsOf(path).some((parent) => all.has(parent || '/')));
}

/** A change names a folder with a slash at its end. */
export const withoutSlash = (path: string) => path.replace(/\/$/, '');

export const byPath = (a: { path: string }, b: { path: string }) => (a.path < b.path ? -1 : 1);

export const isDraft = (name: string) => name.startsWith('.pawl-') && name.endsWith('.tmp');

/** Does not follow a link. Undefined for what is missing or out of reach. */
export function statOf(path: string): fs.Stats | undefined {
  try {
    return fs.lstatSync(onDisk(path), { throwIfNoEntry: false });
  } catch {
    return undefined;
  }
}

/** Survives a move. The inode's number alone would not do, since it is reused at once. */
export const identityOf = (stats: fs.Stats) => `${stats.ino}@${stats.birthtimeMs}`;

export const stampOf = (stats: fs.Stats | undefined) =>
  stats ? `${identityOf(stats)}:${stats.size}:${stats.mode}:${stats.mtimeMs}:${stats.ctimeMs}` : '';

/** File times are coarse: a file written this recently could be written again without its stamp moving. */
export const isRecent = ({ ctimeMs }: fs.Stats) => Date.now() - ctimeMs < (ctimeMs % 1000 === 0 ? 2500 : 25);

export const identityIn = (stamp: string) => stamp.slice(0, stamp.indexOf(':'));

export function namesIn(folder: string): string[] {
  const names = fs.readdirSync(onDisk(folder));
  if (!names.some((name) => name.includes('\ufffd'))) return names;
  return fs.readdirSync(onDisk(folder), 'buffer').map(nameFromBytes);
}

/** Undefined for anything but a plain file within the limit. Never waits on a fifo. */
export function readPlainFile(path: string, maxBytes: number, { followsLink = false } = {}): Buffer | undefined {
  const { O_RDONLY, O_NONBLOCK, O_NOFOLLOW } = fs.constants;
  const fd = fs.openSync(onDisk(path), O_RDONLY | O_NONBLOCK | (followsLink ? 0 : O_NOFOLLOW));
  try {
    const stats = fs.fstatSync(fd);
    return stats.isFile() && stats.size <= maxBytes ? fs.readFileSync(fd) : undefined;
  } finally {
    fs.closeSync(fd);
  }
}

/** Resolves links as far as the path exists. */
export function resolveLinks(path: string): string {
  try {
    return nameFromBytes(fs.realpathSync.native(onDisk(path), 'buffer'));
  } catch {
    return path === dirname(path) ? path : join(resolveLinks(dirname(path)), basename(path));
  }
}

/** Resolves the links above a path, and leaves one at its end. */
export const inRealFolder = (path: string) => join(resolveLinks(dirname(path)), basename(path));

/** Both a link and where it leads: a deletion affects the one, a write the other. */
export function realPathsOf(path: string): string[] {
  const real = resolveLinks(path);
  return real === path ? [path] : [inRealFolder(path), real];
}

const [UID, GID] = [process.getuid?.(), process.getgid?.()];

/** Root must not take a user's file for itself. Nobody else may give one away, so it becomes theirs, as in an editor. */
export function keepOwner(path: string, model: fs.Stats | undefined): void {
  if (model && (model.uid !== UID || model.gid !== GID))
    attempt(() => fs.lchownSync(onDisk(path), model.uid, model.gid));
}

/** Makes new names in a folder survive a power cut. */
export function syncFolder(folder: string): void {
  const fd = fs.openSync(onDisk(folder), 'r');
  try {
    fs.fsyncSync(fd);
  } catch (error) {
    // Some file systems cannot sync a folder.
    if (codeOf(error) !== 'EINVAL') throw error;
  } finally {
    fs.closeSync(fd);
  }
}
