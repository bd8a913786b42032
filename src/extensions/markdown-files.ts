// What skills, commands and workers have in common: each is a Markdown file, the project's or the user's.
import { readFileSync, type Stats } from 'node:fs';
import { decodeDocument } from '../core/encoding.ts';
import { formatBytes, MIB } from '../core/format.ts';

export interface MarkdownPlaces {
  workspace: string;
  /** The user's config folder. */
  config: string;
  home: string;
}

/** Throws the reason where it cannot be read. */
export function readMarkdown(path: string, stats: Stats): string {
  if (!stats.isFile()) throw new Error('it is not an ordinary file');
  if (stats.size > MIB) throw new Error(`it is over ${formatBytes(MIB)}`);
  const text = decodeDocument(readFileSync(path));
  if (text === undefined) throw new Error('it is not a text file');
  return text;
}

/** It stands in for a description. */
export const firstLineOf = (body: string) => body.split('\n', 1)[0]?.replace(/^#+\s+/, '');

/** The first of a name wins, even if it is broken: another file's words must not be used in its place. Broken ones stay, to be named. */
export function firstOfEachName<File extends { name: string }>(files: File[]): File[] {
  const taken = new Set<string>();
  return files.filter((file) => {
    const isFirst = !taken.has(file.name);
    taken.add(file.name);
    return isFirst || 'problem' in file;
  });
}
