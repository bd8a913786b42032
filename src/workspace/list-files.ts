import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import type { Variables } from '../core/folders.ts';
import { MIB } from '../core/format.ts';

export const MAX_FILES = 200_000;

/** Where git cannot say what to ignore, these are passed over. */
const NOT_SOURCE = new Set([
  '.git',
  '.hg',
  '.svn',
  'node_modules',
  '.venv',
  '__pycache__',
  '.pytest_cache',
  '.mypy_cache',
  '.gradle',
]);

/** The root of the repository that holds `folder`, or the folder itself outside one. */
export function projectRoot(folder: string): string {
  for (let at = folder; ; at = dirname(at)) {
    if (existsSync(join(at, '.git'))) return at;
    if (at === dirname(at)) return folder;
  }
}

/** The folders from the project's root down to `folder`. */
export function foldersDownTo(folder: string): string[] {
  const root = projectRoot(folder);
  const folders = [folder];
  for (let at = folder; at !== root; at = dirname(at)) folders.unshift(dirname(at));
  return folders;
}

/** Relative paths of the files that git does not ignore; without git, of all files. Stops soon after MAX_FILES. */
export async function listFiles(folder: string, env: Variables): Promise<string[]> {
  const fromGit = existsSync(join(projectRoot(folder), '.git')) ? await gitFiles(folder, env) : [];
  // An empty answer may mean that an outer repository ignores this whole folder.
  return fromGit.length ? fromGit : walk(folder);
}

/** The same for the rest of the repository, as paths that start with `../`. Its tests may depend on them. */
export async function listFilesAround(folder: string, env: Variables): Promise<string[]> {
  const names = projectRoot(folder) === folder ? [] : await gitFiles(folder, env, ':/');
  return names.filter((name) => name.startsWith('../'));
}

async function gitFiles(cwd: string, env: Variables, pathspec = '.'): Promise<string[]> {
  // A repository's own settings could name a program as its file monitor.
  const args = ['-c', 'core.fsmonitor=false', 'ls-files', '-z', '--cached', '--others', '--exclude-standard', pathspec];
  try {
    const { stdout } = await promisify(execFile)('git', args, { cwd, env, maxBuffer: 64 * MIB, timeout: 30_000 });
    return stdout.split('\0').filter((name) => name !== '' && name !== './');
  } catch {
    return [];
  }
}

async function walk(root: string): Promise<string[]> {
  const files: string[] = [];
  const folders = [''];
  for (const folder of folders) {
    if (files.length + folders.length > 2 * MAX_FILES) return [...files, ...folders];
    for (const entry of await readdir(join(root, folder), { withFileTypes: true }).catch(() => [])) {
      if (!NOT_SOURCE.has(entry.name)) (entry.isDirectory() ? folders : files).push(join(folder, entry.name));
    }
  }
  return files;
}
