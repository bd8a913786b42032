import { dirname, join } from 'node:path';
import { clip } from '../../core/format.ts';
import { isWithin } from '../../core/rules.ts';
import type { ToolContext } from '../../core/tool.ts';
import { globFilter, type Target } from './ripgrep.ts';

export interface Area {
  /** Where ripgrep starts. */
  target: Target;
  has(file: string): boolean;
  /** For the end of the result. Empty unless the scope narrowed the area. */
  note: string;
}

export async function givenArea(target: Target, { environment }: ToolContext): Promise<Area> {
  return { target, has: await globFilter(target, environment), note: '' };
}

/** With no path, the run's scope. */
export async function scopedArea(target: Target, context: ToolContext): Promise<Area> {
  const { scope, environment } = context;
  const given = await givenArea(target, context);
  if (!scope || target.path) return given;
  const folder = folderAround(scope.globs);
  const absolute = join(environment.root, folder);
  // The call was allowed for the workspace, which a link could lead out of.
  const isPlain = (await environment.stat(absolute)) && (await environment.realPath(absolute)) === absolute;
  return {
    target: { ...target, path: isPlain ? folder : '.' },
    has: (file) => scope.has(file) && given.has(file),
    note: `\n[Only in the scope: ${clip(scope.globs.join(', '), 100)}. Give a path, such as ".", to look beyond it.]`,
  };
}

/** The deepest path that holds all that the globs match, which spares a walk of the rest. */
function folderAround(globs: readonly string[]): string {
  const [first = '.', ...others] = globs.filter((glob) => !glob.startsWith('!'));
  let folder = first;
  while (folder !== '.' && (/[*?[{(\\|]/.test(folder) || !others.every((glob) => isWithin(folder, glob)))) {
    folder = dirname(folder);
  }
  return folder;
}
