// What the model knows of each file, so that it never overwrites what it has not seen.

import type { Environment } from '../../core/environment.ts';
import { shortPath } from '../../core/format.ts';
import { CONTINUE, type Guard } from '../../core/guard.ts';
import { sha256 } from '../../journal/blobs.ts';
import { type LoadedFile, MAX_READ_BYTES } from './load-file.ts';

interface Seen {
  /** Of the content that the model knows. */
  hash: string;
  /** Of the file when it was last compared with that. */
  version: string;
  isReported: boolean;
}

export interface SeenFiles {
  remember(file: LoadedFile): void;
  statusOf(file: LoadedFile): 'unread' | 'current' | 'changed';
  /** Tells the model, once, about each file that has changed since it was read. */
  guard: Guard;
}

export function createSeenFiles(environment: Environment): SeenFiles {
  const files = new Map<string, Seen>();

  async function hasChanged(path: string, seen: Seen): Promise<boolean> {
    const info = await environment.stat(path);
    if (info?.kind !== 'file' || info.size > MAX_READ_BYTES) return true;
    if (info.version === seen.version) return false;
    seen.version = info.version;
    return sha256(await environment.readFile(path)) !== seen.hash;
  }

  async function beforeRequest() {
    const names: string[] = [];
    for (const [path, seen] of files) {
      if (seen.isReported || !(await hasChanged(path, seen).catch(() => true))) continue;
      seen.isReported = true;
      names.push(shortPath(path, environment.root));
    }
    if (!names.length) return CONTINUE;
    const listed = names.length > 20 ? [...names.slice(0, 20), `${names.length - 20} more`] : names;
    const text = `Changed or removed since you read it: ${listed.join(', ')}. Read it again before you rely on it.`;
    return { type: 'nudge', text } as const;
  }

  return {
    remember: ({ path, bytes, version }) => files.set(path, { hash: sha256(bytes), version, isReported: false }),
    statusOf({ path, bytes }) {
      const seen = files.get(path);
      if (!seen) return 'unread';
      return seen.hash === sha256(bytes) ? 'current' : 'changed';
    },
    guard: { beforeRequest },
  };
}
