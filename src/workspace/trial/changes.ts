// What a list of overrides comes to, given what the workspace holds now.
import { basename, join } from 'node:path';
import { attempt, usageError } from '../../core/errors.ts';
import type { FileVersion, Override } from '../../core/versions.ts';
import { childOf, namesIn, parentsOf, statOf } from '../files/disk.ts';
import { compiledFrom } from './compiled-from.ts';

/** Paths are relative to the workspace, and none lies inside another. */
export interface TrialChanges {
  writes: Map<string, FileVersion>;
  /** Each is there now, and is reached through no link. */
  removals: string[];
}

export function planChanges(root: string, overrides: readonly Override[]): TrialChanges {
  const wanted = new Map(overrides.map(({ path, version }) => [path, version]));
  const writes = new Map([...wanted].flatMap(([path, version]) => (version ? [[path, version] as const] : [])));
  const isUnder = (paths: { has(path: string): boolean }, path: string) => parentsOf(path).some((at) => paths.has(at));
  for (const path of wanted.keys()) {
    if (/(^|\/)\.{0,2}(\/|$)|\0/.test(path) || (writes.has(path) && isUnder(writes, path))) {
      throw usageError(`A trial cannot have a file at ${JSON.stringify(path)}. Name a plain path in the workspace.`);
    }
  }

  const isFolder = (path: string) => statOf(join(root, path))?.isDirectory();
  const childrenOf = (path: string) => (attempt(() => namesIn(join(root, path))) ?? []).map((at) => childOf(path, at));
  const needed = new Set([...writes.keys()].flatMap(parentsOf));
  const removals = new Set<string>();

  function remove(path: string): void {
    const isThere = statOf(join(root, path)) && parentsOf(path).every(isFolder);
    if (!isThere || writes.has(path) || isUnder(writes, path)) return;
    if (!needed.has(path)) removals.add(path);
    else if (isFolder(path)) childrenOf(path).forEach(remove);
  }

  for (const [path, version] of wanted) {
    if (!version) remove(path);
    for (const { folder, name } of compiledFrom(path, !version)) {
      for (const child of childrenOf(folder)) if (name.test(basename(child))) remove(child);
    }
  }
  const innermostFirst = [...new Set([...removals].flatMap(parentsOf))].sort((a, b) => b.length - a.length);
  for (const folder of innermostFirst) {
    if (!needed.has(folder) && childrenOf(folder).every((child) => removals.has(child))) removals.add(folder);
  }
  return { writes, removals: [...removals].filter((path) => !isUnder(removals, path)) };
}

/** The places, as full paths, that hold nothing, or another kind of thing than they do in the workspace. */
export function reshapedBy(root: string, { writes, removals }: TrialChanges): string[] {
  const isReshaped = ([path, { kind }]: [string, FileVersion]) =>
    kind === 'link' || !statOf(join(root, path))?.isFile();
  const parents = [...writes.keys()].flatMap(parentsOf).filter((path) => !statOf(join(root, path))?.isDirectory());
  return [...removals, ...parents, ...[...writes].filter(isReshaped).map(([path]) => path)].map((at) => join(root, at));
}
