import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { decodeText, type TextFile } from '../../core/encoding.ts';
import type { Environment } from '../../core/environment.ts';
import { formatBytes, MIB } from '../../core/format.ts';
import type { Effect } from '../../core/tool.ts';

export const MAX_READ_BYTES = 64 * MIB;
const MAX_CHANGE_BYTES = 8 * MIB;

export interface LoadedFile {
  /** Absolute, links resolved. */
  path: string;
  bytes: Uint8Array;
  version: string;
}

export function absolutePath(path: string, environment: Environment): string {
  return /^~(\/|$)/.test(path) ? join(homedir(), path.slice(1)) : resolve(environment.root, path);
}

export const locate = (path: string, environment: Environment) => environment.realPath(absolutePath(path, environment));

export async function readsPath({ path = '.' }: { path?: string }, environment: Environment): Promise<Effect> {
  // A path that cannot be followed is for the call itself to report.
  return { type: 'read', path: await locate(path, environment).catch(() => absolutePath(path, environment)) };
}

/** Undefined where the file does not exist. What is thrown here becomes the call's observation. */
export async function loadFile(name: string, environment: Environment, maxBytes = MAX_READ_BYTES) {
  const path = await locate(name, environment);
  const info = await environment.stat(path);
  if (!info) return undefined;
  if (info.kind === 'directory') throw new Error(`${name} is a folder. Use list to see what it holds.`);
  if (info.kind === 'other') throw new Error(`${name} is a device, pipe or socket, not a file.`);
  if (info.size > maxBytes) {
    const sizes = `${formatBytes(info.size)}, and this tool's limit is ${formatBytes(maxBytes)}`;
    throw new Error(`${name} is ${sizes}. Use search, or a command such as head, tail or sed.`);
  }
  return { path, bytes: await environment.readFile(path), version: info.version } satisfies LoadedFile;
}

export async function loadForChange(
  name: string,
  environment: Environment,
): Promise<(LoadedFile & TextFile) | undefined> {
  const file = await loadFile(name, environment, MAX_CHANGE_BYTES);
  if (!file) return undefined;
  const decoded = decodeText(file.bytes);
  if (!decoded) throw new Error(`${name} is a binary file, and this tool changes only text.`);
  return { ...file, ...decoded };
}
