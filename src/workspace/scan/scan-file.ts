import { readlinkSync, type Stats } from 'node:fs';
import { isMissing } from '../../core/errors.ts';
import { isRecent, onDisk, readPlainFile, stampOf } from '../files/disk.ts';
import type { Objects } from '../store/objects.ts';
import type { Entry } from '../store/trees.ts';
import type { Limits } from './limits.ts';
import type { Node } from './nodes.ts';
import type { Remembered } from './stat-cache.ts';

export interface FileScan {
  objects: Objects;
  limits: Limits;
  /** Counted up as the scan goes. */
  used: { paths: number; bytes: number; filesRead: number; bytesRead: number };
}

interface Sighting {
  path: string;
  stats: Stats;
  isIgnored: boolean;
  isIncluded: boolean;
  /** What an earlier run saw there. */
  remembered: Remembered | undefined;
}

/** Reads the file, or the link, only if its stamp is new. An included file is held even past the workspace's cap. */
export async function scanFile(
  { objects, limits, used }: FileScan,
  { path, stats, isIgnored, isIncluded, remembered }: Sighting,
  old: Node | undefined,
): Promise<Node | undefined> {
  const stamp = stampOf(stats);
  const held = old?.type === 'file' ? old : undefined;
  const isAsHeld = held?.isSettled && held.stamp === stamp;
  const known = isAsHeld ? held.entry.id : remembered?.[1] === stamp ? remembered[2] : undefined;
  let id = known && objects.has(known) ? known : undefined;
  if (isAsHeld && id && isIgnored === Boolean(held.entry.isIgnored)) return held;

  const growth = stats.size - (held?.bytes ?? 0);
  if (stats.size > limits.fileBytes) return { type: 'unheld', why: 'large', stamp };
  const isFull = used.bytes + growth > limits.totalBytes || used.paths >= limits.paths;
  if (isFull && !held && !isIncluded) return { type: 'unheld', why: 'capped', stamp };
  used.bytes += growth;

  const isLink = stats.isSymbolicLink();
  const isSettled = id !== undefined || !isRecent(stats);
  if (!id) {
    let bytes: Buffer | undefined;
    try {
      bytes = isLink ? readlinkSync(onDisk(path), 'buffer') : readPlainFile(path, limits.fileBytes);
    } catch (error) {
      if (isMissing(error)) return undefined;
    }
    if (!bytes) return { type: 'unheld', why: 'unreadable', stamp };
    used.filesRead++;
    used.bytesRead += bytes.length;
    id = await objects.put(bytes);
  }
  const entry: Entry = { kind: isLink ? 'link' : 'file', mode: isLink ? 0o777 : stats.mode & 0o7777, id };
  if (isIgnored) entry.isIgnored = true;
  return { type: 'file', entry, bytes: stats.size, stamp, isSettled };
}
