import { statfs } from 'node:fs/promises';
import { dirname } from 'node:path';
import { codeOf, messageOf, PawlError } from '../../core/errors.ts';
import { formatBytes } from '../../core/format.ts';

/** Never fill a disk to the last byte: the run itself needs some. */
const SPARE_BYTES = 100e6;

/** Why `bytes` more will not fit in `folder`, or undefined if they will. The folder need not exist yet. */
export async function lackOfRoom(folder: string, bytes: number): Promise<string | undefined> {
  const free = await freeBytes(folder);
  if (free === undefined || free >= bytes + SPARE_BYTES) return undefined;
  return `it needs ${formatBytes(bytes + SPARE_BYTES)} of disk space in ${folder}, and ${formatBytes(free)} is free`;
}

async function freeBytes(folder: string): Promise<number | undefined> {
  try {
    const { bavail, bsize, blocks } = await statfs(folder);
    // Some network file systems report no sizes at all.
    return blocks > 0 ? bavail * bsize : undefined;
  } catch (error) {
    return codeOf(error) === 'ENOENT' && dirname(folder) !== folder ? freeBytes(dirname(folder)) : undefined;
  }
}

/** The explanation for a failed write to `folder`, or undefined if the disk is not to blame. */
export function diskError(error: unknown, folder: string): PawlError | undefined {
  const explain = (cause: string, fix: string) =>
    new PawlError('environment', `${cause} ${fix}, or set PAWL_HOME to another folder.`, { cause: error });
  switch (codeOf(error)) {
    case 'ENOSPC':
    case 'EDQUOT':
      return explain(`The disk that holds ${folder} is full.`, 'Free some space and try again');
    case 'EACCES':
    case 'EPERM':
    case 'EROFS':
    case 'ENOTDIR':
    case 'EEXIST':
      return explain(`Cannot write to ${folder} (${messageOf(error)}).`, 'Make it a writable folder');
    default:
      return undefined;
  }
}
