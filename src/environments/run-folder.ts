// Each run has a folder on the host for its private temp files and its gateway. That socket also shows that it lives.

import { once } from 'node:events';
import { chmodSync, lstatSync, mkdirSync, mkdtempSync, realpathSync, renameSync } from 'node:fs';
import { connect, type Server } from 'node:net';
import { dirname, join } from 'node:path';
import { attempt, codeOf } from '../core/errors.ts';
import { removeFolder } from './folders.ts';
import { entriesOf } from './host-files.ts';

export const RUN_FOLDER_PREFIX = 'pawl-sandbox-';
/** A folder this young may just not have its socket yet. */
const YOUNG_MS = 60_000;

/** This process's own, which are known to live. Among many runs, to ask each would take a connection for every pair. */
const own = new Set<string>();

export interface RunFolder {
  path: string;
  temp: string;
  sharedMemory: string;
  /** The helper's own temp folder, out of the way of `rm -rf /tmp/*`. */
  helperTemp: string;
  gateway: string;
}

export const partsOf = (path: string): RunFolder => ({
  path,
  temp: join(path, 'tmp'),
  sharedMemory: join(path, 'shm'),
  helperTemp: join(path, 'helper'),
  gateway: join(path, 'gate/socket'),
});

/** Under /tmp whatever TMPDIR says: other sandboxes cannot see into it, and a socket's path must be short. */
export function makeRunFolder(workspace: string): RunFolder {
  const parent = realpathSync(workspace === '/tmp' ? '/var/tmp' : '/tmp');
  const folder = partsOf(mkdtempSync(join(parent, RUN_FOLDER_PREFIX)));
  for (const part of [folder.temp, folder.sharedMemory, folder.helperTemp, dirname(folder.gateway)]) mkdirSync(part);
  for (const part of [folder.temp, folder.sharedMemory]) chmodSync(part, 0o1777);
  own.add(folder.path);
  return folder;
}

/** A process id would not do: it is used again, and means another process in another namespace. */
export function isLive(runFolder: string): Promise<boolean> {
  if (own.has(runFolder)) return Promise.resolve(true);
  return new Promise((resolve) => {
    const socket = connect(partsOf(runFolder).gateway, () => {
      socket.destroy();
      resolve(true);
    });
    socket.on('error', (error) => {
      const made = attempt(() => lstatSync(runFolder).mtimeMs) ?? 0;
      resolve(codeOf(error) === 'ENOENT' ? Date.now() - made < YOUNG_MS : codeOf(error) !== 'ECONNREFUSED');
    });
  });
}

/** A socket refuses between being made and being listened on, and another run would sweep its folder away as dead. */
export async function listenAsLive(server: Server, gateway: string): Promise<void> {
  await once(server.listen(`${gateway}.new`), 'listening');
  renameSync(`${gateway}.new`, gateway);
}

export function removeRunFolder(path: string): void {
  own.delete(path);
  removeFolder(path);
}

/** The folders that `mkdtemp` made in `parent` for this user, with this prefix. */
export function ownTempFolders(parent: string, prefix: string): string[] {
  const pattern = new RegExp(`^${prefix}\\w{6}$`);
  return entriesOf(parent)
    .filter((entry) => entry.isDirectory() && pattern.test(entry.name))
    .map(({ name }) => join(parent, name))
    .filter((path) => attempt(() => lstatSync(path).uid) === process.getuid?.());
}

/** Removes what this user's killed runs left in `parent`. */
export async function removeStaleFolders(parent: string): Promise<void> {
  for (const path of ownTempFolders(parent, RUN_FOLDER_PREFIX)) if (!(await isLive(path))) removeFolder(path);
}
