// A task's files, in memory: read from a folder, and laid over one.
import { lstatSync, mkdirSync, readdirSync, readFileSync, readlinkSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { decodeDocument } from '../../../core/encoding.ts';
import { MIB } from '../../../core/format.ts';
import type { FileVersion } from '../../../core/versions.ts';
import { removeFolder } from '../../../environments/folders.ts';
import { statOf } from '../../../environments/host-files.ts';
import { sha256 } from '../../../journal/blobs.ts';
import { parentsOf, readPlainFile } from '../../../workspace/files/disk.ts';

/** By relative path. Undefined removes the file. */
export type Files = Map<string, FileVersion | undefined>;

/** A history may hold the solution, and the others come and go by themselves. */
const LEFT_OUT = new Set(['.git', '.DS_Store', '__pycache__']);

export const textFile = (text: string): FileVersion => ({ kind: 'file', mode: 0o644, bytes: Buffer.from(text) });

export const textFiles = (texts: Record<string, string>): Files =>
  new Map(Object.entries(texts).map(([path, text]) => [path, textFile(text)]));

export const pick = (files: Files, wanted: (path: string) => boolean): Files =>
  new Map([...files].filter(([path]) => wanted(path)));

/** Empty where there is no such folder. */
export function readFiles(root: string, below = '', files: Files = new Map()): Files {
  const top = statOf(root);
  if (!top) return files;
  if (!top.isDirectory()) throw new Error(`${root} must be a folder. Move that file into one.`);
  for (const name of readdirSync(join(root, below)).sort()) {
    if (LEFT_OUT.has(name)) continue;
    const [path, full] = [join(below, name), join(root, below, name)];
    const stats = lstatSync(full);
    const mode = stats.mode & 0o100 ? 0o755 : 0o644;
    if (stats.isDirectory()) readFiles(root, path, files);
    else if (stats.isSymbolicLink()) files.set(path, { kind: 'link', mode, bytes: readlinkSync(full, 'buffer') });
    else if (stats.isFile()) files.set(path, { kind: 'file', mode, bytes: readFileSync(full) });
  }
  return files;
}

/** Undefined where there is none. */
export function readDocument(path: string): string | undefined {
  if (!statOf(path)) return undefined;
  const bytes = readPlainFile(path, MIB, { followsLink: true });
  const text = bytes && decodeDocument(bytes);
  if (text === undefined) throw new Error(`${path} must be a text file of at most 1 MiB.`);
  return text.trim();
}

/** The agent may have put a link where a file or a folder is expected. It is replaced, and never followed. */
export function layOver(root: string, files: Files): void {
  const ready = new Set<string>();
  mkdirSync(root, { recursive: true });
  const removalsFirst = [...files].sort(([, a], [, b]) => Number(Boolean(a)) - Number(Boolean(b)));
  for (const [path, version] of removalsFirst) {
    if (path.split('/').some((name) => /^(\.\.?|\.git|)$/i.test(name))) throw new Error(`"${path}" is no safe path.`);
    for (const parent of parentsOf(path).filter((it) => !ready.has(it))) {
      const folder = join(root, parent);
      if (!lstatSync(folder, { throwIfNoEntry: false })?.isDirectory()) {
        removeFolder(folder);
        mkdirSync(folder);
      }
      ready.add(parent);
    }
    const target = join(root, path);
    removeFolder(target);
    ready.delete(path);
    if (version?.kind === 'link') symlinkSync(Buffer.from(version.bytes), target);
    else if (version) writeFileSync(target, version.bytes, { mode: version.mode, flag: 'wx' });
  }
}

export const idOfFiles = (...sets: Files[]) =>
  sha256(JSON.stringify(sets.map((files) => [...files].map(([path, it]) => [path, it?.mode, it && sha256(it.bytes)]))));
