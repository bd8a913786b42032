// Where each tool keeps its downloads, and how to send it elsewhere.
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { Variables } from '../../core/folders.ts';
import type { Boundary } from '../boundary.ts';
import { accountHome, resolved, statOf, textOf } from '../host-files.ts';
import { folderFrom } from '../walls/key-files.ts';

/** pyenv is written in bash, which takes this for a function that does nothing. */
const NO_REHASH = { 'BASH_FUNC_pyenv-rehash%%': '() { :; }' };

interface Cache {
  name: string;
  /** The user's. */
  path: string;
  redirect(folder: string): Variables;
  /** Without an overlay, these entries are copied before the first command that mentions the tool. */
  seed?: { tool: RegExp; entries: string[] };
}

export function knownCaches({ home, env }: Boundary): Cache[] {
  const at = (value: string | undefined, usual: string) => resolved(folderFrom(value, join(home, usual)));
  const goSettings = textOf(join(at(env.XDG_CONFIG_HOME, '.config'), 'go/env'));
  const go = (name: string) => env[name] || new RegExp(`^${name}=(.+)`, 'm').exec(goSettings)?.[1];
  const goPackages = resolved(join(at(go('GOPATH')?.split(':')[0], 'go'), 'pkg'));
  const goModules = folderFrom(go('GOMODCACHE'), join(goPackages, 'mod'));
  const goProxy = go('GOPROXY') ?? 'https://proxy.golang.org,direct';
  const shims = join(at(env.PYENV_ROOT, '.pyenv'), 'shims');
  const account = accountHome() ?? home;
  const javaHome = /-Duser\.home=(\S+)/.exec(env.MAVEN_OPTS ?? '')?.[1] ?? account;
  const moved = (variable: string): Cache[] =>
    env[variable]?.startsWith('/')
      ? [
          {
            name: variable.toLowerCase(),
            path: resolved(env[variable]),
            redirect: (folder) => ({ [variable]: folder }),
          },
        ]
      : [];
  return [
    {
      name: 'npm',
      path: at(env.npm_config_cache ?? env.NPM_CONFIG_CACHE, '.npm'),
      redirect: (folder) => ({ npm_config_cache: folder, NPM_CONFIG_CACHE: undefined }),
      seed: { tool: /\bnp[mx]\b/, entries: ['_cacache'] },
    },
    {
      name: 'xdg',
      path: at(env.XDG_CACHE_HOME, process.platform === 'darwin' ? 'Library/Caches' : '.cache'),
      redirect: (folder) => ({
        XDG_CACHE_HOME: folder,
        ...(process.platform === 'darwin' && { PIP_CACHE_DIR: join(folder, 'pip'), GOCACHE: join(folder, 'go-build') }),
      }),
      seed: { tool: /\bpip3?\b/, entries: ['pip'] },
    },
    {
      name: 'cargo',
      path: at(env.CARGO_HOME, '.cargo'),
      redirect: (folder) => ({ CARGO_HOME: folder }),
      seed: { tool: /\bcargo\b/, entries: ['config.toml', 'config', 'registry', 'git'] },
    },
    {
      name: 'go',
      path: goPackages,
      // The user's module cache is laid out as a proxy, so it serves as the first one.
      redirect: (folder) => ({
        GOPATH: folder,
        GOMODCACHE: join(folder, 'pkg/mod'),
        ...(statOf(goModules) && { GOPROXY: `${pathToFileURL(join(goModules, 'cache/download'))},${goProxy}` }),
      }),
    },
    {
      name: 'maven',
      path: resolved(join(javaHome, '.m2')),
      redirect: (folder) => ({ MAVEN_OPTS: `${env.MAVEN_OPTS ?? ''} -Dmaven.repo.local=${folder}/repository`.trim() }),
      seed: { tool: /\bmvnw?\b/, entries: ['repository'] },
    },
    ...(resolved(javaHome) === resolved(home)
      ? []
      : [{ name: 'maven-home', path: at(undefined, '.m2'), redirect: () => ({}) }]),
    // Through pyenv, `pip install` fails at the end if it cannot rewrite these.
    { name: 'pyenv-shims', path: shims, redirect: () => (statOf(shims) ? NO_REHASH : {}) },
    { name: 'gradle', path: at(env.GRADLE_USER_HOME, '.gradle'), redirect: (folder) => ({ GRADLE_USER_HOME: folder }) },
    ...['GOMODCACHE', 'GOCACHE', 'PIP_CACHE_DIR', 'UV_CACHE_DIR'].flatMap(moved),
  ];
}
