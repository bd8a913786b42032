// The sandbox lets commands read most of the disk. This finds every place that holds hidden tests or solutions, so
// that deny rules can take those out.

import { dirname, isAbsolute, join, relative, resolve } from 'node:path';
import { isWithin } from '../../core/rules.ts';
import { entriesOf, resolved, statOf, textOf } from '../../environments/host-files.ts';
import { outermost } from '../../workspace/files/disk.ts';
import { git } from './tasks/git.ts';

/** `outputs` are folders of results. `needed` must stay readable, even inside one of the others. */
export async function placesToHide(secrets: string[], outputs: string[], needed: string[]): Promise<string[]> {
  const own = outermost(secrets.map(resolved).filter(statOf));
  const copies = [...outputs];
  for (const path of own) copies.push(...(await copiesInGit(path)));
  const kept = needed.map(resolved);
  return outermost([...own, ...copies.map(resolved).filter(statOf)]).flatMap((path) => around(path, kept));
}

/** What commands need in order to start, wherever it is installed: Pawl, Node, and the toolchains on the PATH. */
export function neededToRun(script: string, path = ''): string[] {
  const dist = dirname(resolved(script));
  const installed = /^.*?\/node_modules(?=\/)/.exec(dist)?.[0] ?? join(dirname(dist), 'node_modules');
  const programs = path.split(':').filter(isAbsolute);
  const toolchains = programs.filter((folder) => /\/(\.?venv\/bin|node_modules\/\.bin)$/.test(folder)).map(dirname);
  return [dist, installed, process.execPath, ...programs, ...toolchains];
}

/** The history that holds the path, its other checkouts, and the repositories on this disk that it was cloned from. */
async function copiesInGit(path: string, seen = new Set<string>()): Promise<string[]> {
  const folder = statOf(path)?.isDirectory() ? path : dirname(path);
  const ask = (...args: string[]) => git(folder, '-c', 'safe.directory=*', ...args).catch(() => '');
  const common = await ask('rev-parse', '--git-common-dir');
  const history = common && resolved(resolve(folder, common));
  if (!history || seen.has(history)) return [];
  seen.add(history);
  const top = (await ask('rev-parse', '--show-toplevel')) || folder;
  const inside = relative(top, path);
  const valuesOf = (text: string, pattern: RegExp) => [...text.matchAll(pattern)].map(([, value = '']) => value);
  const checkouts = valuesOf(await ask('worktree', 'list', '--porcelain'), /^worktree (.+)$/gm);
  const remotes = valuesOf(
    await ask('config', '--get-regexp', '^remote\\..*\\.url$'),
    /^\S+ (?:file:\/\/)?([/.].*)$/gm,
  );
  const borrowed = valuesOf(textOf(join(history, 'objects/info/alternates')), /^([^#\n].*)$/gm);
  const found = [history, ...checkouts.map((checkout) => join(checkout, inside))];
  for (const other of remotes.map((remote) => resolve(top, remote)).filter(statOf)) {
    found.push(join(other, inside), ...(await copiesInGit(other, seen)));
  }
  return [...found, ...borrowed.map((objects) => resolve(history, 'objects', objects))];
}

/** A deny rule has no exceptions, so a folder that holds something needed is hidden piece by piece. */
function around(path: string, needed: string[]): string[] {
  if (!needed.some((it) => it !== path && isWithin(path, it))) return [path];
  const entries = entriesOf(path).filter((entry) => !entry.isSymbolicLink());
  const paths = entries.map(({ name }) => join(path, name));
  return paths.filter((it) => !needed.includes(it)).flatMap((it) => around(it, needed));
}
