import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { PawlError } from '../../core/errors.ts';
import type { BackEnd } from './find-back-end.ts';
import { resolved } from './host-files.ts';
import type { Fittings } from './layout.ts';
import type { RunFolder } from './run-folder.ts';
import type { Zone } from './zones.ts';

const HELPER = 'sandbox-helper.js';

export function helperScript(): string {
  // In the command's bundle this is a path already.
  const here = dirname(import.meta.url.startsWith('file:') ? fileURLToPath(import.meta.url) : import.meta.url);
  const found = ['.', '..', '../../../dist'].map((folder) => join(here, folder, HELPER)).find(existsSync);
  if (found) return found;
  throw new PawlError('environment', `${HELPER} is missing from Pawl's dist folder. Install or build Pawl again.`);
}

/** Where the parts of the run's folder are, as seen from inside. Only Linux can show them in another place. */
export function seenInside(backEnd: BackEnd, folder: RunFolder): Omit<RunFolder, 'path'> {
  if (backEnd.name === 'seatbelt') return folder;
  return { temp: '/tmp', sharedMemory: '/dev/shm', helperTemp: '/dev/.helper', gateway: '/dev/.gate/socket' };
}

export function fittingsFor(backEnd: BackEnd, folder: RunFolder, caches: Zone[]): Fittings {
  const inside = seenInside(backEnd, folder);
  const script = helperScript();
  // As a dependency, Pawl has its own dependencies beside it.
  const install = /^.*?\/node_modules(?=\/)/.exec(script)?.[0] ?? dirname(dirname(script));
  return {
    private: [
      ...(['temp', 'sharedMemory', 'helperTemp'] as const).map(
        (part): Zone => ({ path: inside[part], access: 'private', source: folder[part] }),
      ),
      { path: dirname(inside.gateway), access: 'read-only', source: dirname(folder.gateway), final: true },
      ...(folder.path.startsWith('/tmp/') ? [] : [{ path: folder.path, access: 'hidden', final: true } as const]),
      ...caches,
    ],
    needed: [process.execPath, install, join(install, 'node_modules'), backEnd.program, resolved('/etc/resolv.conf')],
  };
}
