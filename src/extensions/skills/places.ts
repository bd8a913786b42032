// Where skills are kept, and which folders commands must see to use them.
import { type Dirent, readdirSync, realpathSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { attempt, isMissing, messageOf } from '../../core/errors.ts';
import { isWithin } from '../../core/rules.ts';
import { statOf } from '../../environments/host-files.ts';
import { foldersDownTo } from '../../workspace/project-root.ts';
import type { MarkdownPlaces } from '../markdown-files.ts';

/** `path` is a SKILL.md, or what could not be looked into. Links are not resolved. */
export type Candidate = { path: string; isLinked: boolean; problem?: string };

const IN_PROJECT = ['.pawl/skills', '.agents/skills', '.claude/skills'];
/** Collections sort their skills into folders. */
const MAX_DEPTH = 4;
const MAX_FOLDERS = 2000;

const isFolder = (path: string) => statOf(path)?.isDirectory() ?? false;

const usersShelves = ({ config, home }: MarkdownPlaces) =>
  [join(config, 'skills'), join(home, '.agents/skills'), join(home, '.claude/skills')].filter(isFolder);

/** The folders of skills that exist, the one that wins first. */
export function shelvesOf(places: MarkdownPlaces): { path: string; isProjects: boolean }[] {
  const users = usersShelves(places);
  const projects = foldersDownTo(places.workspace)
    .toReversed()
    .flatMap((folder) => IN_PROJECT.map((name) => join(folder, name)))
    .filter((path) => !users.includes(path) && isFolder(path));
  return [...projects, ...users].map((path) => ({ path, isProjects: !users.includes(path) }));
}

export function candidatesOn(shelf: string): Candidate[] {
  const found: Candidate[] = [];
  const queue = [{ folder: shelf, depth: 0, isLinked: false }];
  for (const { folder, depth, isLinked } of queue) {
    let entries: Dirent[];
    try {
      entries = readdirSync(folder, { withFileTypes: true }).sort((a, b) => (a.name < b.name ? -1 : 1));
    } catch (error) {
      const problem = isMissing(error) ? 'it is a link to nothing' : messageOf(error);
      if (!statOf(folder)?.isFile()) found.push({ path: folder, isLinked, problem });
      continue;
    }
    const file = depth > 0 && entries.find(({ name }) => name.toLowerCase() === 'skill.md');
    if (file) found.push({ path: join(folder, file.name), isLinked: isLinked || file.isSymbolicLink() });
    if (file || depth === MAX_DEPTH) continue;
    for (const entry of entries) {
      const isLink = entry.isSymbolicLink();
      if (/^\.|^node_modules$/.test(entry.name) || !(isLink || entry.isDirectory())) continue;
      if (queue.length < MAX_FOLDERS)
        queue.push({ folder: join(folder, entry.name), depth: depth + 1, isLinked: isLinked || isLink });
    }
  }
  return found;
}

/** The user's skills may lie in a folder that the sandbox hides, and a container sees none of them unless it is told. */
export function foldersToShow(places: MarkdownPlaces): string[] {
  const folders = usersShelves(places).flatMap((shelf) => {
    // A link to a folder of another name could open much more than skills.
    const isWhole = basename(realOf(shelf)) === 'skills';
    const apart = candidatesOn(shelf).filter(({ isLinked, problem }) => !problem && (isLinked || !isWhole));
    return [...(isWhole ? [shelf] : []), ...apart.flatMap(({ path }) => foldersOf(path))];
  });
  return [...new Set(folders)].filter((folder) => !isWithin(realOf(folder), places.home));
}

const realOf = (path: string) => attempt(() => realpathSync.native(path)) ?? '/';

/** Some dotfile managers link each file, and not the folder. */
function foldersOf(skillFile: string): string[] {
  const real = realOf(skillFile);
  return basename(real) === basename(skillFile) ? [dirname(skillFile), dirname(real)] : [];
}
