// A workflow's own files. What they held at each step is recorded, so that a fork starts with them as they were then.
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { attempt } from '../core/errors.ts';
import type { Store } from '../core/store.ts';
import { breather } from '../workspace/files/breathe.ts';
import { copyFolder } from '../workspace/files/copy-folder.ts';
import { namesIn, readPlainFile, statOf } from '../workspace/files/disk.ts';

const MOST_RECORDED_BYTES = 64 * 1024;

export type Notes = Record<string, string | null>;

export const notesFolder = (store: Store, id: string) => join(dirname(store.outputFolder(id)), 'notes');

/** Undefined for what is not recorded: anything but a small file of UTF-8 text. */
const textAt = (path: string) =>
  attempt(() => {
    const bytes = readPlainFile(path, MOST_RECORDED_BYTES);
    return bytes && new TextDecoder('utf-8', { fatal: true, ignoreBOM: true }).decode(bytes);
  });

/** Each call of the result gives what has changed since the one before, or undefined for nothing. */
export function watchNotes(folder: string, redact: (text: string) => string): () => Notes | undefined {
  const known = new Map<string, string | undefined>();
  return () => {
    const changes = [...new Set([...known.keys(), ...(attempt(() => namesIn(folder)) ?? [])])].flatMap((name) => {
      const text = textAt(join(folder, name));
      if (known.has(name) && known.get(name) === text) return [];
      known.set(name, text);
      return [[name, text === undefined ? null : redact(text)]];
    });
    return changes.length > 0 ? Object.fromEntries(changes) : undefined;
  };
}

/** Without `then`, as they are now. So are those that were never recorded. */
export async function copyNotes(from: string, to: string, then: Notes | undefined): Promise<void> {
  if (!statOf(from)) return;
  mkdirSync(to, { recursive: true, mode: 0o700 });
  for (const [name, text] of Object.entries(then ?? {})) {
    if (text !== null && dirname(join(to, name)) === to) writeFileSync(join(to, name), text, { mode: 0o600 });
  }
  const takes = (path: string) => !then || dirname(path) !== from || textAt(path) === undefined;
  await copyFolder(from, to, { breathe: breather(), takes });
}
