// The project's files that a definition runs directly. The agent can edit them, so trust is in their content too.
import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { attempt } from '../../core/errors.ts';
import type { JsonObject } from '../../core/json.ts';
import { isWithin } from '../../core/rules.ts';
import { statFile } from '../../environments/local.ts';
import { realPathOf } from '../../environments/real-path.ts';
import { sha256 } from '../../journal/blobs.ts';
import { filesRunBy } from './files-run.ts';

export interface NamedFile {
  path: string;
  /** Empty where there is no such file: one that appears later is a change too. */
  sha256: string;
}

/** `hookFolder` is where hooks start, and `folder` where servers and the paths of modules do. */
export function namedFiles(defines: JsonObject, folder: string, hookFolder: string, root: string): NamedFile[] {
  const modules = [defines.toolModules].flat().filter((path) => typeof path === 'string');
  const paths = [
    ...filesRunBy(defines.hooks, hookFolder),
    ...filesRunBy(defines.mcpServers, folder),
    ...modules.map((path) => resolve(folder, path)),
  ];
  const isProjects = (path: string) => isWithin(root, path) || isWithin(root, attempt(() => realPathOf(path)) ?? path);
  return [...new Set(paths)].filter(isProjects).map((path) => ({ path, sha256: hashOf(path) }));
}

/** Those that are no longer as they were read. Ask this before each start of a program. */
export const changedAmong = (named: readonly NamedFile[]) =>
  named.filter(({ path, sha256 }) => hashOf(path) !== sha256).map(({ path }) => path);

/** The files that one hook runs, of those that its settings file names. */
export function namedBy(hook: { command: string; args?: string[] }, folder: string, named: readonly NamedFile[]) {
  const paths = filesRunBy(hook, folder);
  return named.filter(({ path }) => paths.includes(path));
}

const hashes = new Map<string, { version: string; hash: string }>();

function hashOf(path: string): string {
  const info = attempt(() => statFile(path));
  if (info?.kind !== 'file') return '';
  const known = hashes.get(path);
  if (known?.version === info.version) return known.hash;
  const hash = attempt(() => sha256(readFileSync(path))) ?? info.version;
  hashes.set(path, { version: info.version, hash });
  return hash;
}
