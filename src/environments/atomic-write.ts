import * as fs from 'node:fs';
import { dirname, join } from 'node:path';
import { randomName } from './random-name.ts';
import { realPathOf } from './real-path.ts';

/** Writes beside the file and renames over it, so that a crash leaves the file wholly old or wholly new. */
export function writeAtomically(path: string, bytes: Uint8Array): void {
  const target = realPathOf(path);
  const old = fs.statSync(target, { throwIfNoEntry: false });
  // A rename needs only the folder's permission, and would get past a read-only file.
  if (old) fs.accessSync(target, fs.constants.W_OK);
  else fs.mkdirSync(dirname(target), { recursive: true });

  const draft = join(dirname(target), `.pawl-${process.pid}-${randomName()}.tmp`);
  const fd = fs.openSync(draft, 'wx', old ? 0o600 : 0o666);
  try {
    fs.writeFileSync(fd, bytes);
    if (old) {
      keepOwner(fd, old);
      fs.fchmodSync(fd, old.mode & 0o7777);
    }
    fs.fsyncSync(fd);
    fs.renameSync(draft, target);
  } catch (error) {
    fs.rmSync(draft, { force: true });
    throw error;
  } finally {
    fs.closeSync(fd);
  }
}

function keepOwner(fd: number, { uid, gid }: fs.Stats): void {
  try {
    fs.fchownSync(fd, uid, gid);
  } catch {
    // Only root may give a file away; for anyone else the file becomes theirs, as it does in an editor.
  }
}
