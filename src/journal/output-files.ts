import { closeSync, openSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { MIB } from '../core/format.ts';
import type { OutputFile } from '../core/store.ts';

const MAX_FILE_BYTES = 32 * MIB;
const MAX_RUN_BYTES = 512 * MIB;

/** Numbered files for long output. They are a convenience, so a full disk costs the file and not the call. */
export function createOutputFiles(folder: string): () => OutputFile | undefined {
  let opened = readdirSync(folder).reduce((most, name) => Math.max(most, Number.parseInt(name, 10) || 0), 0);
  let runRoom = MAX_RUN_BYTES;

  return () => {
    if (runRoom === 0) return undefined;
    const path = join(folder, `${++opened}.txt`);
    let fd: number | undefined;
    try {
      fd = openSync(path, 'wx', 0o600);
    } catch {
      return undefined;
    }
    let room = MAX_FILE_BYTES;

    function close(): void {
      if (fd !== undefined) closeSync(fd);
      fd = undefined;
    }

    function write(bytes: Uint8Array): boolean {
      if (fd === undefined) return false;
      const fitting = bytes.subarray(0, Math.min(room, runRoom));
      room -= fitting.length;
      runRoom -= fitting.length;
      try {
        writeFileSync(fd, fitting);
        if (fitting.length === bytes.length) return true;
      } catch {
        // Reported below, like any other lack of room.
      }
      close();
      return false;
    }

    return { path, write, close };
  };
}
