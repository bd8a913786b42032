// A folder as detection sees it: whatever cannot be read is simply not there.
import { accessSync, constants, readdirSync, readFileSync, statSync } from 'node:fs';
import { join, relative } from 'node:path';
import { decodeDocument } from '../core/encoding.ts';
import { attempt } from '../core/errors.ts';
import { MIB } from '../core/format.ts';

export interface Folder {
  path: string;
  names: string[];
  subfolders: string[];
  has(name: string): boolean;
  /** Empty where the file is missing or unreadable. */
  text(name: string): string;
}

/** A folder, and then each above it as far as the repository's root. */
export type Ancestry = [Folder, ...Folder[]];

export function openFolder(path: string): Folder {
  const entries = attempt(() => readdirSync(path, { withFileTypes: true })) ?? [];
  const names = entries.map(({ name }) => name);
  const has = (name: string) => names.includes(name);
  const read = (file: string) => {
    const stats = statSync(file);
    return stats.isFile() && stats.size <= MIB ? decodeDocument(readFileSync(file)) : undefined;
  };
  return {
    path,
    names,
    subfolders: entries.filter((entry) => entry.isDirectory()).map(({ name }) => name),
    has,
    text: (name) => (has(name) && attempt(() => read(join(path, name)))) || '',
  };
}

/** The nearest file of that name, as a path from the first folder. */
export function findUp(ancestry: Ancestry, name: string): string | undefined {
  const holder = ancestry.find((folder) => folder.has(name));
  return holder && relative(ancestry[0].path, join(holder.path, name));
}

export const isExecutable = ({ path }: Folder, name: string) =>
  attempt(() => accessSync(join(path, name), constants.X_OK) ?? true) === true;
