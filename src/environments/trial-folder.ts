// Where a trial keeps its files. A link in it leads to a socket that shows whether its process still lives.
import { execFile } from 'node:child_process';
import { mkdirSync, mkdtempSync, symlinkSync } from 'node:fs';
import { createServer } from 'node:net';
import { dirname, join } from 'node:path';
import { removeFolder } from './folders.ts';
import { linkTarget } from './host-files.ts';
import {
  isLive,
  listenAsLive,
  makeRunFolder,
  ownTempFolders,
  removeRunFolder,
  removeStaleFolders,
} from './run-folder.ts';

const PREFIX = 'pawl-trial-';

export interface TrialFolder {
  path: string;
  remove(): Promise<void>;
}

export async function makeTrialFolder(parent: string, workspace: string): Promise<TrialFolder> {
  const beacon = makeRunFolder(workspace);
  const server = createServer((socket) => socket.destroy()).unref();
  let path: string | undefined;
  async function remove(): Promise<void> {
    if (path) await removeLarge(path);
    server.close();
    removeRunFolder(beacon.path);
  }
  try {
    await listenAsLive(server, beacon.gateway);
    mkdirSync(parent, { recursive: true, mode: 0o700 });
    path = mkdtempSync(join(parent, PREFIX));
    symlinkSync(beacon.path, join(path, 'owner'));
    await removeStaleFolders(dirname(beacon.path));
    return { path, remove };
  } catch (error) {
    await remove();
    throw error;
  }
}

/** Removes the trials that this user's killed runs left in `parent`. */
export async function sweepTrials(parent: string): Promise<void> {
  for (const path of ownTempFolders(parent, PREFIX)) {
    // With no link yet, it counts as live while it is young.
    if (!(await isLive(linkTarget(join(path, 'owner')) ?? path))) await removeLarge(path);
  }
}

/** In another process, so that this one is not held up for seconds. */
async function removeLarge(path: string): Promise<void> {
  await new Promise((done) => execFile('rm', ['-rf', '--', path], { env: { PATH: '/usr/bin:/bin' } }, done));
  removeFolder(path);
}
