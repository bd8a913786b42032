// Reads a file of the workspace without the trip to the helper, where that is sure to give what the helper would.
import { closeSync, constants, fstatSync, openSync, readFileSync, readlinkSync, statSync } from 'node:fs';
import { attempt } from '../../core/errors.ts';
import { MIB } from '../../core/format.ts';

/** Linux's flag for a handle that only names a file, and so wakes no device or pipe. */
const O_PATH = 0o10000000;
const MOST_BYTES = MIB;

/**
 * The caller has judged `path`, but a command may swap a link into it at any moment. So the file is pinned first,
 * and read only if the kernel says that what was pinned has that very path. Undefined in any other case.
 */
export function readInPlace(root: string, path: string): Buffer | undefined {
  if (process.platform !== 'linux') return undefined;
  return attempt(() => {
    const fd = openSync(path, O_PATH | constants.O_NOFOLLOW);
    try {
      const [pinned, stats] = [`/proc/self/fd/${fd}`, fstatSync(fd)];
      // Another device may be /proc, which looks different from inside.
      const isOrdinary = stats.isFile() && stats.size <= MOST_BYTES && stats.dev === statSync(root).dev;
      // Root may have more right to another's file than it keeps inside.
      const isOwn = stats.uid === process.geteuid?.();
      return isOrdinary && isOwn && stats.nlink > 0 && readlinkSync(pinned) === path ? readFileSync(pinned) : undefined;
    } finally {
      closeSync(fd);
    }
  });
}
