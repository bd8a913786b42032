import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { PawlError } from '../core/errors.ts';

/** Where a file that the build made is, whether this runs in the command, in the library or from the source. */
export function shippedFile(name: string): string {
  // In the command's bundle this is a path already.
  const here = dirname(import.meta.url.startsWith('file:') ? fileURLToPath(import.meta.url) : import.meta.url);
  const found = ['.', '..', '../../dist'].map((folder) => join(here, folder, name)).find(existsSync);
  if (found) return found;
  throw new PawlError('environment', `${name} is missing from Pawl's dist folder. Install or build Pawl again.`);
}
