// What git would ignore, worked out without it.
import { dirname, join, resolve } from 'node:path';
import ignore, { type Ignore } from 'ignore';
import type { Variables } from '../../core/folders.ts';
import { childOf, parentsOf, resolveLinks, stampOf, statOf, within } from '../files/disk.ts';
import { runGit, textOf } from './git.ts';
import { type Repository, repositoryAround, repositoryAt, textIn } from './repository.ts';
import { type Tracked, trackedIn } from './tracked.ts';

/** Their tools make these again unasked, so nothing is lost with them. */
const CACHES = ['__pycache__', '.pytest_cache', '.mypy_cache', '.ruff_cache', '.parcel-cache', '.turbo'];
export const DEPENDENCIES = ['node_modules', '.venv', 'venv', '.tox', '.nox', 'bower_components', '.bundle'];
const IGNORED_ALWAYS = ['.hg', '.svn', '.jj'];
const IGNORED_WITHOUT_GIT = [...IGNORED_ALWAYS, ...CACHES, ...DEPENDENCIES, '.gradle', '.next', '.cache'];

export const isInCache = (path: string) => path.split('/').some((name) => CACHES.includes(name));

/** The rules in force in a folder. Its patterns are relative to `top`. */
export interface Scope {
  top: string;
  patterns: Ignore;
  repository?: Repository;
  tracked?: Tracked;
}

export const isIgnoredIn = ({ top, patterns }: Scope, path: string, isFolder: boolean) =>
  patterns.ignores(`${within(top, path)}${isFolder ? '/' : ''}`);

const noPatterns = () => ignore({ ignorecase: false, allowRelativePaths: true });
const asFolders = (names: string[]) => names.map((name) => `${name}/`);

export type IgnoreRules = ReturnType<typeof ignoreRules>;

export function ignoreRules(root: string, env: Variables) {
  /** What the rules came from that no watcher covers, each with a test of whether it is still as it was. */
  const sources = new Map<string, () => boolean>();
  const repositories = new Map<string, Scope>();
  const folders = new Map<string, { outer: Scope; text: string; scope: Scope }>();
  let globalFile: string | undefined;
  let outermost: Scope | undefined;

  function readSource(path: string): string {
    const real = resolveLinks(path);
    const stamp = stampOf(statOf(real));
    sources.set(path, () => stampOf(statOf(real)) === stamp);
    return textIn(real);
  }

  async function scopeOf(repository: Repository): Promise<Scope> {
    const { top, gitFolder, commonFolder } = repository;
    const known = repositories.get(top);
    if (known?.repository?.gitFolder === gitFolder) return known;
    globalFile ??= await findGlobalFile(top.isWellFormed() ? top : '/', env);
    const patterns = noPatterns().add(asFolders(IGNORED_ALWAYS));
    patterns.add(readSource(globalFile)).add(readSource(join(commonFolder, 'info/exclude')));
    const scope = { top, patterns, repository, tracked: trackedIn(repository, env) };
    repositories.set(top, scope);
    return scope;
  }

  /** The rules that reach the root from above. A root that they ignore is no part of that repository. */
  async function aboveRoot(): Promise<Scope> {
    const plain = { top: root, patterns: noPatterns().add(asFolders(IGNORED_WITHOUT_GIT)) };
    const repository = root === '/' || repositoryAt(root) ? undefined : repositoryAround(dirname(root));
    const hasOwn = Boolean(statOf(childOf(root, '.git')));
    sources.set(root, () => Boolean(statOf(childOf(root, '.git'))) === hasOwn);
    if (!repository) return plain;
    sources.set(repository.top, () => Boolean(statOf(childOf(repository.top, '.git'))));
    let scope = await scopeOf(repository);
    for (const parent of ['', ...parentsOf(within(repository.top, root) ?? '')]) {
      const folder = join(repository.top, parent);
      scope = withPatterns(scope, folder, readSource(join(folder, '.gitignore')));
    }
    return isIgnoredIn(scope, root, true) ? plain : scope;
  }

  return {
    aboveRoot: async () => (outermost ??= await aboveRoot()),
    /** The rules inside a folder with these names, given those around it. A nested repository starts afresh. */
    async inside(folder: string, names: string[], around: Scope): Promise<Scope> {
      const repository = names.includes('.git') ? repositoryAt(folder) : undefined;
      const outer = repository ? await scopeOf(repository) : around;
      if (!names.includes('.gitignore')) return outer;
      const text = textIn(childOf(folder, '.gitignore'), { followsLink: false });
      const known = folders.get(folder);
      if (known?.outer === outer && known.text === text) return known.scope;
      const scope = withPatterns(outer, folder, text);
      folders.set(folder, { outer, text, scope });
      return scope;
    },
    /** The paths to look at again because something that decides what is ignored has changed. */
    async changes(): Promise<string[]> {
      if ([...sources.values()].every((isAsItWas) => isAsItWas())) {
        const changed: string[][] = [];
        for (const { tracked } of repositories.values()) changed.push((await tracked?.changes()) ?? []);
        return changed.flat();
      }
      for (const known of [sources, repositories, folders]) known.clear();
      outermost = undefined;
      return [root];
    },
  };
}

/** One list in which the last match wins gives git's precedence, once each pattern is rewritten to start at the top. */
function withPatterns(outer: Scope, folder: string, text: string): Scope {
  const base = within(outer.top, folder)?.replace(/[\\*?[\]]/g, '\\$&');
  const lines = text.replace(/^\ufeff/, '').split(/\r?\n/);
  const rebased = lines.flatMap((line) => {
    const [, not, pattern] = /^(!?)(.*)$/s.exec(line.replace(/(?<![\\ ]) +$|^ +$/, '')) ?? [];
    if (!pattern || pattern === '/' || line.startsWith('#')) return [];
    if (!base) return [line];
    const isAnchored = pattern.slice(0, -1).includes('/');
    return [`${not}/${base}/${isAnchored ? pattern.replace(/^\//, '') : `**/${pattern}`}`];
  });
  return { ...outer, patterns: noPatterns().add(outer.patterns).add(rebased) };
}

async function findGlobalFile(cwd: string, env: Variables): Promise<string> {
  const configured = textOf(await runGit(cwd, env, ['config', '--path', 'core.excludesFile']));
  return resolve(cwd, configured || join(env.XDG_CONFIG_HOME || `${env.HOME ?? ''}/.config`, 'git/ignore'));
}
