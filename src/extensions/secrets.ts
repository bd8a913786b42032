// Where a run's secrets come from: the variables Pawl was started with, and the project's `.env` files.
import { readFileSync, type Stats } from 'node:fs';
import { basename, join, relative } from 'node:path';
import { attempt } from '../core/errors.ts';
import type { Variables } from '../core/folders.ts';
import { MIB } from '../core/format.ts';
import type { Secret } from '../core/secret.ts';
import { entriesOf, statOf } from '../environments/host-files.ts';
import { repositoryAt } from '../workspace/git/repository.ts';
import { foldersDownTo, projectRoot } from '../workspace/project-root.ts';
import { dotenvSecrets } from './secrets-dotenv.ts';
import { namesCredential, secretsIn } from './secrets-recognise.ts';

/** Git refuses to run when one of its numbered settings is missing, so those get a harmless stand-in. */
const GIT_SETTING = /^GIT_CONFIG_(KEY|VALUE)_\d+$/;

/** The variables that commands may see. Those named in `keep` stay, and are still secrets to redact. */
export function withoutSecrets(all: Variables, keep: readonly string[]): { env: Variables; secrets: Secret[] } {
  const env: Variables = {};
  const secrets: Secret[] = [];
  for (const [name, value] of Object.entries(all)) {
    if (value === undefined) continue;
    const found = secretsIn(name, value);
    secrets.push(...found);
    if (keep.includes(name) || (found.length === 0 && !namesCredential(name))) env[name] = value;
    else if (GIT_SETTING.test(name)) env[name] = name.includes('KEY') ? 'pawl.withheld' : '';
  }
  return { env, secrets };
}

const ENV_FILE = /^\.env(rc)?(\..+)?$|\.env$/;
const NOT_REAL = /(^|[._-])(example|sample|template|tmpl|tpl|dist|schema)s?([._-]|$)|\.([cm]?[jt]s|py|md|json)$/i;
const SKIPPED_FOLDER =
  /^(node_modules|bower_components|vendor|target|dist|build|venv|site-packages|__pycache__|examples?|templates?|\.(git|hg|svn|venv|tox|cache|next|gradle|yarn|terraform))$/;
const MAX_DEPTH = 4;
const MAX_FOLDERS = 500;
const MAX_FILES = 100;
const MAX_FILE_BYTES = MIB;
/** File times are coarse: what changed this recently can change again and keep its time. */
const SETTLE_MS = 20;

export const isEnvFile = (name: string) => ENV_FILE.test(name) && !NOT_REAL.test(name);

export interface ProjectSecrets {
  /** The secrets now in the project's files. `paths` are files just read or changed, which may be new to it. */
  refresh(paths?: readonly string[]): Secret[];
}

export function projectSecrets(workspace: string): ProjectSecrets {
  const files = new Map<string, Secret[]>();
  const versions = new Map<string, string>();
  let top: string[] | undefined;

  function hasChanged(path: string, stats: Stats | undefined): boolean {
    const version = `${stats?.ino}:${stats?.size}:${stats?.ctimeMs}`;
    if (versions.get(path) === version) return false;
    if (!stats || Math.abs(Date.now() - stats.ctimeMs) > SETTLE_MS) versions.set(path, version);
    return true;
  }

  function follow(path: string): void {
    if (isEnvFile(basename(path)) && !files.has(path)) files.set(path, []);
  }

  function refresh(paths: readonly string[] = []): Secret[] {
    if (!top) {
      top = foldersAround(workspace);
      envFilesBelow(workspace).forEach(follow);
    }
    for (const folder of top) {
      if (hasChanged(folder, statOf(folder))) for (const { name } of entriesOf(folder)) follow(join(folder, name));
    }
    paths.forEach(follow);
    for (const path of files.keys()) {
      const stats = statOf(path);
      if (hasChanged(path, stats)) files.set(path, secretsOfFile(path, stats));
    }
    return [...files.values()].flat();
  }

  return { refresh };
}

/** A linked worktree has no `.env` at first, so the one in the main checkout is where a model would look. */
function foldersAround(workspace: string): string[] {
  const [root, folders] = [projectRoot(workspace), foldersDownTo(workspace)];
  const { gitFolder, commonFolder = '' } = repositoryAt(root) ?? {};
  if (commonFolder === gitFolder || basename(commonFolder) !== '.git') return folders;
  return [...folders, ...folders.map((folder) => join(commonFolder, '..', relative(root, folder)))];
}

/** Breadth first, so that the limits cut off the deepest folders. */
function envFilesBelow(workspace: string): string[] {
  const found: string[] = [];
  const queue = [{ folder: workspace, depth: 0 }];
  for (const { folder, depth } of queue) {
    for (const entry of entriesOf(folder)) {
      if (!entry.isDirectory()) {
        if (isEnvFile(entry.name)) found.push(join(folder, entry.name));
      } else if (depth < MAX_DEPTH && queue.length < MAX_FOLDERS && !SKIPPED_FOLDER.test(entry.name)) {
        queue.push({ folder: join(folder, entry.name), depth: depth + 1 });
      }
    }
  }
  return found.slice(0, MAX_FILES);
}

function secretsOfFile(path: string, stats: Stats | undefined): Secret[] {
  // Password managers serve `.env` through a named pipe, where a read would wait for ever.
  if (!stats?.isFile() || stats.size > MAX_FILE_BYTES) return [];
  return attempt(() => dotenvSecrets(readFileSync(path))) ?? [];
}
