// What git must be able to write, and what it would later run outside the sandbox. Git itself is not asked: a
// command may have written what is read here, so no pointer is followed unless the other end points back.
import { basename, dirname, join, resolve } from 'node:path';
import type { Variables } from '../../core/folders.ts';
import { isWithin } from '../../core/rules.ts';
import { entriesOf, resolved, statOf, textOf } from '../host-files.ts';
import { folderFrom } from './key-files.ts';

export interface GitPaths {
  /** Git folders of the workspace's repository. They may lie outside it. */
  writable: string[];
  /** Hooks, settings and the files that point to them. Some may be links, or not exist. */
  protected: string[];
  /** Those of `protected` that may be created empty, to have something to mount: git neither minds nor lists them. */
  creatable: { path: string; kind: 'file' | 'directory' }[];
  /** Those of `protected` that must not come to exist, and cannot be created empty. */
  absent: string[];
}

/** How far down, and in how many folders, to look for repositories that are not submodules. */
const NESTED = { depth: 2, folders: 300 };
const MOST_INCLUDES = 50;

export function gitPaths(root: string, home: string, env: Variables): GitPaths {
  const paths: GitPaths = { writable: [], protected: [], creatable: [], absent: [] };
  const userConfigs = [
    folderFrom(env.GIT_CONFIG_SYSTEM, '/etc/gitconfig'),
    folderFrom(env.GIT_CONFIG_GLOBAL, join(home, '.gitconfig')),
    join(folderFrom(env.XDG_CONFIG_HOME, join(home, '.config')), 'git/config'),
  ];
  const expand = (base: string, path: string) => resolve(base, path.replace(/^~(?=\/)/, home));

  function protectEmpty(path: string, kind: 'file' | 'directory'): void {
    paths.protected.push(path);
    paths.creatable.push({ path, kind });
  }

  function protectHooks(folder: string): void {
    protectEmpty(folder, 'directory');
    for (const hook of entriesOf(folder)) if (hook.isSymbolicLink()) paths.protected.push(join(folder, hook.name));
    // Husky's hooks only call the scripts one folder up.
    if (folder.endsWith('/.husky/_')) paths.protected.push(dirname(folder));
  }

  /** Gives the text of these files and of all that they include. */
  function protectConfigs(files: string[]): string {
    const all = new Set(files);
    let text = '';
    for (const file of all) {
      const own = textOf(file);
      text += `${own}\n`;
      for (const path of valuesOf(own, 'path')) if (all.size < MOST_INCLUDES) all.add(expand(dirname(file), path));
    }
    paths.protected.push(...all);
    return text;
  }

  const userSettings = protectConfigs(userConfigs);
  const seen = new Set<string>();

  function protectRepository(common: string, checkout?: string): void {
    if (seen.has(`${common}\0${checkout}`)) return;
    seen.add(`${common}\0${checkout}`);
    const linked = foldersIn(join(common, 'worktrees'));
    const gitDirs = [common, ...linked];
    const settings = protectConfigs([join(common, 'config'), ...gitDirs.map((dir) => join(dir, 'config.worktree'))]);
    paths.creatable.push({ path: join(common, 'config'), kind: 'file' });
    protectHooks(join(common, 'hooks'));
    for (const dir of gitDirs) {
      paths.protected.push(join(dir, 'commondir'));
      if (valuesOf(settings, 'worktreeConfig').length > 0) protectEmpty(join(dir, 'config.worktree'), 'file');
      for (const module of modulesIn(join(dir, 'modules'))) protectRepository(module, checkoutOf(module));
    }
    if (!statOf(join(common, 'commondir'))) paths.absent.push(join(common, 'commondir'));
    for (const dir of linked)
      paths.protected.push(join(dir, 'gitdir'), resolve(dir, textOf(join(dir, 'gitdir')).trim() || 'gitdir'));
    if (!checkout) return;
    if (statOf(join(checkout, '.git'))?.isFile()) paths.protected.push(join(checkout, '.git'));
    for (const hooks of valuesOf(userSettings + settings, 'hooksPath')) {
      const folder = expand(checkout, hooks);
      if (!isWithin(folder, checkout) && !isWithin('/dev', folder)) protectHooks(folder);
    }
  }

  const top = checkoutAround(root);
  for (const checkout of [...(top ? [top] : []), ...nestedCheckouts(root)]) {
    const { common, pointsBack } = repositoryAt(checkout);
    if (!statOf(join(common, 'HEAD'))) continue;
    protectRepository(common, checkout);
    if (checkout === top && pointsBack) paths.writable.push(common);
  }
  return { ...paths, protected: [...new Set(paths.protected)] };
}

/** Where a checkout's `.git` points, if it is a file. */
export function linkedGitFolder(checkout: string): string | undefined {
  const pointer = /^gitdir: (.+)/.exec(textOf(join(checkout, '.git')))?.[1];
  return pointer && resolved(resolve(checkout, pointer.trim()));
}

/** `common` is the git folder that all of a repository's worktrees share. */
export function repositoryAt(checkout: string): { common: string; pointsBack: boolean } {
  const dotGit = join(checkout, '.git');
  const gitDir = linkedGitFolder(checkout);
  if (!gitDir) return { common: resolved(dotGit), pointsBack: resolved(dotGit) === dotGit };
  if (basename(dirname(gitDir)) !== 'worktrees') return { common: gitDir, pointsBack: checkoutOf(gitDir) === checkout };
  const back = resolved(resolve(gitDir, textOf(join(gitDir, 'gitdir')).trim()));
  return { common: dirname(dirname(gitDir)), pointsBack: back === dotGit };
}

function checkoutOf(gitDir: string): string | undefined {
  const [path] = valuesOf(textOf(join(gitDir, 'config')), 'worktree');
  return path && resolved(resolve(gitDir, path));
}

/** A key's values in any section. Reading too many protects a path too many, which is the safe side. */
function valuesOf(config: string, key: string): string[] {
  const lines = config.matchAll(
    new RegExp(`^(?:\\s*\\[.*\\])?[ \\t]*${key}[ \\t]*=[ \\t]*(?:"(.+)"|([^#;\\n]+))`, 'gim'),
  );
  return [...lines].map(([, quoted, bare = '']) => quoted ?? bare.trim());
}

export const checkoutAround = (path: string) => ancestorsOf(path).find((folder) => statOf(join(folder, '.git')));

const ancestorsOf = (path: string): string[] => (path === '/' ? [path] : [path, ...ancestorsOf(dirname(path))]);

const foldersIn = (folder: string) =>
  entriesOf(folder).flatMap((entry) => (entry.isDirectory() ? [join(folder, entry.name)] : []));

/** A submodule's name may hold slashes. */
const modulesIn = (folder: string): string[] =>
  foldersIn(folder).flatMap((inner) => (statOf(join(inner, 'HEAD')) ? [inner] : modulesIn(inner)));

function nestedCheckouts(root: string): string[] {
  const found: string[] = [];
  let level = [root];
  for (let depth = 0; depth < NESTED.depth; depth++) {
    level = level
      .flatMap(foldersIn)
      .filter((folder) => !/\/(\.git|node_modules)$/.test(folder))
      .slice(0, NESTED.folders);
    found.push(...level.filter((folder) => statOf(join(folder, '.git'))));
  }
  return found;
}
