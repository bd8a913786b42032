// What the model knows of each file, so that it never overwrites what it has not seen.

import { resolve } from 'node:path';
import { decodeDocument } from '../../core/encoding.ts';
import type { Environment } from '../../core/environment.ts';
import { listed, shortPath } from '../../core/format.ts';
import { CONTINUE, type Guard } from '../../core/guard.ts';
import type { ToolResult } from '../../core/tool.ts';
import { sha256 } from '../../journal/blobs.ts';
import { type LoadedFile, MAX_READ_BYTES } from './load-file.ts';

/** Looked at before every request. An older one is still compared before it is overwritten. */
const WATCHED_FILES = 50;
/** A shorter file may be in the user's message by chance. */
const LEAST_PASTED_CHARS = 40;

interface Seen {
  /** Of the content that the model knows. */
  hash: string;
  /** Of the file when it was last compared with that. */
  version: string;
  isReported: boolean;
}

export interface SeenFiles {
  /** Gives what a result should carry, so that a resumed run knows it too. */
  remember(file: LoadedFile): ToolResult['saw'];
  statusOf(file: LoadedFile): 'unread' | 'current' | 'changed';
  /** Tells the model, once, about each file that has changed since it was read. */
  guardFor(environment: Environment): Guard;
}

/** `earlier` is what the model knew before a resume. */
export function createSeenFiles(root: string, earlier: Iterable<[string, Omit<Seen, 'version'>]> = []): SeenFiles {
  const files = new Map<string, Seen>();
  for (const [name, seen] of earlier) files.set(resolve(root, name), { ...seen, version: '' });
  let asked: readonly string[] = [];

  function wasPasted(bytes: Uint8Array): boolean {
    const text = decodeDocument(bytes)?.trim() ?? '';
    return text.length >= LEAST_PASTED_CHARS && asked.some((message) => message.includes(text));
  }

  async function hasChanged(environment: Environment, path: string, seen: Seen): Promise<boolean> {
    const info = await environment.stat(path);
    if (info?.kind !== 'file' || info.size > MAX_READ_BYTES) return true;
    if (info.version === seen.version) return false;
    seen.version = info.version;
    return sha256(await environment.readFile(path)) !== seen.hash;
  }

  async function beforeRequest(environment: Environment) {
    const names: string[] = [];
    for (const [path, seen] of [...files].slice(-WATCHED_FILES)) {
      if (seen.isReported || !(await hasChanged(environment, path, seen).catch(() => true))) continue;
      seen.isReported = true;
      names.push(shortPath(path, root));
    }
    if (!names.length) return CONTINUE;
    const text = `Changed or removed since you read it: ${listed(names)}. Read it again before you rely on it.`;
    return { type: 'nudge', text, staleFiles: names } as const;
  }

  return {
    remember({ path, bytes, version }) {
      const hash = sha256(bytes);
      files.delete(path);
      files.set(path, { hash, version, isReported: false });
      return { path: shortPath(path, root), sha256: hash };
    },
    statusOf({ path, bytes }) {
      const seen = files.get(path);
      if (!seen) return wasPasted(bytes) ? 'current' : 'unread';
      return seen.hash === sha256(bytes) ? 'current' : 'changed';
    },
    guardFor: (environment) => ({
      beforeRequest(state) {
        asked = state.asked;
        return beforeRequest(environment);
      },
    }),
  };
}
