// Which folders below the workspace a call works in, and which of them are the project's own.
import { readdirSync, realpathSync } from 'node:fs';
import { dirname, join, relative, resolve } from 'node:path';
import { attempt } from '../core/errors.ts';
import type { Variables } from '../core/folders.ts';
import { isWithin } from '../core/rules.ts';
import type { Effect } from '../core/tool.ts';
import { statOf } from '../environments/host-files.ts';
import { DEPENDENCIES, ignoreRules, isIgnoredIn } from '../workspace/git/ignore-rules.ts';

/** Other people's code, even where it is checked in, and the folders of agents, whose skills may bring an AGENTS.md. */
const FOREIGN = new Set([
  ...DEPENDENCIES,
  ...['vendor', 'vendored', '_vendor', 'third_party', 'third-party', 'thirdparty', 'site-packages', 'Pods'],
  ...['.git', '.agents', '.claude', '.pawl'],
]);
const MOST_WORDS = 40;
const MOST_COMMAND_CHARS = 2000;
const WORD = /"([^"\n]*)"|'([^'\n]*)'|[^\s"'`;&|<>()=]+/g;

/** Outermost first, without the workspace itself. */
export function foldersWorkedIn(effect: Effect, workspace: string): string[] {
  const paths = effect.type === 'command' ? pathsIn(effect.command, workspace) : ['path' in effect && effect.path];
  const folders = new Set<string>();
  for (const path of paths) {
    if (!path || path === workspace || !isWithin(workspace, path)) continue;
    let folder = workspace;
    for (const name of relative(workspace, statOf(path)?.isDirectory() ? path : dirname(path)).split('/')) {
      if (!name || FOREIGN.has(name)) break;
      folder = join(folder, name);
      folders.add(folder);
    }
  }
  return [...folders];
}

/** A guess, from the words that are paths or folders. In `npm test`, `test` is neither, whatever folders there are. */
function pathsIn(command: string, workspace: string): string[] {
  const matches = [...command.slice(0, MOST_COMMAND_CHARS).matchAll(WORD)].slice(0, MOST_WORDS);
  const words = matches.map(([word, double, single]) => double ?? single ?? word);
  let cwd = workspace;
  return words.flatMap((word, at) => {
    const before = words[at - 1] ?? '';
    if (!word.includes('/') && !/^(cd|pushd|ls|find|-C|--prefix|--cwd|--directory)$/.test(before)) return [];
    const written = resolve(cwd, word.replace(/[^/]*[*?[{$].*/, ''));
    const there = isWithin(workspace, written) && [written, dirname(written)].find(statOf);
    const path = there && attempt(() => realpathSync.native(there));
    if (before === 'cd' || before === 'pushd') cwd = written;
    return path ? [path] : [];
  });
}

/** Whether git ignores `folder`, or one on the way down to it. */
export async function isIgnored(folder: string, workspace: string, env: Variables): Promise<boolean> {
  const rules = ignoreRules(workspace, env);
  let [at, scope] = [workspace, await rules.aboveRoot()];
  for (const name of relative(workspace, folder).split('/')) {
    scope = await rules.inside(at, attempt(() => readdirSync(at)) ?? [], scope);
    at = join(at, name);
    if (isIgnoredIn(scope, at, true)) return true;
  }
  return false;
}
