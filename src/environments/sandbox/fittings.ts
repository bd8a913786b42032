import { dirname, join } from 'node:path';
import { resolved } from '../host-files.ts';
import type { RunFolder } from '../run-folder.ts';
import { shippedFile } from '../shipped-file.ts';
import type { Fittings } from '../walls/layout.ts';
import type { Zone } from '../walls/zones.ts';
import type { BackEnd } from './back-ends/find-back-end.ts';

export const helperScript = () => shippedFile('sandbox-helper.js');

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
