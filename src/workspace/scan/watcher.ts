// Tells which paths may have changed, from inotify. Wherever that cannot be trusted, the answer is "all of them".
import { type FSWatcher, readFileSync, type Stats, statfsSync, watch } from 'node:fs';
import { basename } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { codeOf, isMissing } from '../../core/errors.ts';
import { childOf, nameFromBytes, onDisk, statOf } from '../files/disk.ts';

/** Those on which every write passes through this kernel: ext4, XFS, Btrfs, tmpfs, overlayfs, ZFS, F2FS, bcachefs. */
const LOCAL_FILE_SYSTEMS = [0xef53, 0x58465342, 0x9123683e, 0x1021994, 0x794c7630, 0x2fc12fc1, 0xf2f52010, 0xca451a4e];

/**
 * All watchers of a process share one kernel queue, and libuv drops the notice that it overflowed. But the events
 * that filled it are still delivered, so an overflow shows as a high count.
 */
let eventsInProcess = 0;

export type Watcher = ReturnType<typeof watcherFor>;

export function watcherFor(root: string) {
  const watches = new Map<string, FSWatcher>();
  const localDevices = new Set<number>();
  // Half of each limit: the rest is a margin for events that we do not see, and the user's other programs' share.
  const [maxEvents, maxWatches] = [inotifyLimit('max_queued_events') / 2, inotifyLimit('max_user_watches') / 2];
  let isWorking = maxEvents > 0 && maxWatches > 0;
  let changed = new Set<string>();
  let eventsBefore = eventsInProcess;
  let rootInode: number | undefined;

  const hasFlooded = () => eventsInProcess - eventsBefore >= maxEvents;

  function onEvent(folder: string, bytes: Buffer | null) {
    eventsInProcess++;
    if (hasFlooded()) return;
    const name = bytes && nameFromBytes(bytes);
    // An event on a folder itself comes under its own name. Its parent hears of it too, but the root has no parent.
    changed.add(!name || (folder === root && name === basename(root)) ? folder : childOf(folder, name));
  }

  function forget(folder: string) {
    // Removing a watch queues an event, which is never delivered.
    if (watches.has(folder)) eventsInProcess++;
    watches.get(folder)?.close();
    watches.delete(folder);
  }

  function stop() {
    isWorking = false;
    for (const folder of watches.keys()) forget(folder);
  }

  return {
    /** Call before listing the folder, so that no change falls between the two. */
    watch(folder: string, stats: Stats): void {
      if (!isWorking) return;
      try {
        if (!localDevices.has(stats.dev) && LOCAL_FILE_SYSTEMS.includes(statfsSync(onDisk(folder)).type >>> 0)) {
          localDevices.add(stats.dev);
        }
        if (!localDevices.has(stats.dev) || watches.size >= maxWatches) return void stop();
        // Always anew: a folder that was deleted and made again often gets its old inode number, but not its watch.
        const options = { persistent: false, encoding: 'buffer' } as const;
        const fresh = watch(onDisk(folder), options, (_, name) => onEvent(folder, name)).on('error', stop);
        forget(folder);
        watches.set(folder, fresh);
        if (folder === root) rootInode = stats.ino;
      } catch (error) {
        // The parent's watch tells when a missing or closed folder is back.
        if (folder === root || !(isMissing(error) || codeOf(error) === 'EACCES')) stop();
      }
    },
    forget,
    /** The paths that may have changed since the last call. A folder stands for everything in it. */
    async changes(): Promise<Iterable<string>> {
      if (!isWorking) return [root];
      // The kernel queues an event before the write returns, and libuv empties the queue whenever it polls.
      // It polls between any two rounds of immediates, so after these all earlier writes have been heard.
      await setImmediate();
      await setImmediate();
      const isTrusted = isWorking && !hasFlooded() && rootInode !== undefined && rootInode === statOf(root)?.ino;
      const paths = isTrusted ? changed : new Set([root]);
      [changed, eventsBefore] = [new Set(), eventsInProcess];
      // Until the root is watched again, which it cannot be while it is missing.
      if (!isTrusted || paths.has(root)) rootInode = undefined;
      return paths;
    },
    stop,
  };
}

/** Zero where there is no inotify. */
function inotifyLimit(name: string): number {
  try {
    return Number(readFileSync(`/proc/sys/fs/inotify/${name}`, 'utf8'));
  } catch {
    return 0;
  }
}
