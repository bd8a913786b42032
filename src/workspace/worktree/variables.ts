// The variables that keep a worktree's commands on its own files.
import { join } from 'node:path';
import type { Variables } from '../../core/folders.ts';
import { within } from '../files/disk.ts';
import { repositoryAround } from '../git/repository.ts';
import { ownBuildFolders, relocatedVariables } from './moved-variables.ts';
import { mover } from './relocate.ts';

/** These name the user's folders, which may lie in the project but do not move with it. */
const STAYS = /^(HOME|TMPDIR|PAWL_\w+|XDG_\w+)$/;
/** Snapshots pass over such a name, so nothing in it is merged. */
const BUILD_FOLDER = '.pawl-build.tmp';

/** `env` as it must be in `workspace`, a copy of `original`: an activated Python environment is then the copy's. */
export function worktreeVariables(original: string, workspace: string, env: Variables): Variables {
  const subfolder = within(repositoryAround(workspace)?.top ?? workspace, workspace);
  const depth = subfolder && original.endsWith(`/${subfolder}`) ? subfolder.length + 1 : 0;
  const [from = original, to = workspace] = [original, workspace].map((path) => path.slice(0, path.length - depth));
  const moved = relocatedVariables(
    env,
    mover([from], (path) => to + path.slice(from.length)),
  );
  return {
    ...env,
    ...Object.fromEntries(Object.entries(moved).filter(([name]) => !STAYS.test(name))),
    ...ownBuildFolders(env, original, [from], join(workspace, BUILD_FOLDER)),
  };
}
