// One of a workflow's own files, which are kept with the run.
import { renameSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { decodeDocument } from '../core/encoding.ts';
import { attempt } from '../core/errors.ts';
import { MIB } from '../core/format.ts';
import { readPlainFile } from '../workspace/files/disk.ts';
import type { RunFile } from './flow.ts';

/** An agent can write in that folder, so a link there is never followed. */
export function fileIn(folder: string, name: string): RunFile {
  if (typeof name !== 'string' || !/^[\p{L}\p{N}_][\p{L}\p{N}_. -]*$/u.test(name)) {
    throw new TypeError(`flow.file needs a plain name, such as notes.md, but it got ${JSON.stringify(name)}.`);
  }
  const path = join(folder, name);
  return {
    path,
    read: () => decodeDocument(attempt(() => readPlainFile(path, 16 * MIB)) ?? new Uint8Array()) ?? '',
    write(text) {
      const draft = join(dirname(folder), 'notes.tmp');
      writeFileSync(draft, text, { mode: 0o600 });
      renameSync(draft, path);
    },
  };
}
