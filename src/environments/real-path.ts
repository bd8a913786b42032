import * as fs from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { codeOf } from '../core/errors.ts';

/** Resolves links as far as the path exists. A link to a missing file leads to where that file would be. */
export function realPathOf(path: string): string {
  try {
    return fs.realpathSync.native(path);
  } catch (error) {
    if (codeOf(error) !== 'ENOENT') throw error;
  }
  const folder = realPathOf(dirname(path));
  const here = join(folder, basename(path));
  const isLink = fs.lstatSync(here, { throwIfNoEntry: false })?.isSymbolicLink();
  return isLink ? realPathOf(resolve(folder, fs.readlinkSync(here))) : here;
}
