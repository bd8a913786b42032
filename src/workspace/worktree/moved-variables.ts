// The variables that keep the tools in a copy, a trial or a worktree, on that copy's own files.
import { dirname, join } from 'node:path';
import { attempt } from '../../core/errors.ts';
import type { Variables } from '../../core/folders.ts';
import { namesIn, parentsOf, resolveLinks, within } from '../files/disk.ts';
import { textIn } from '../git/repository.ts';
import type { Mover } from './relocate.ts';

/** Build output that is kept outside the project goes by times, so a later real run would take the trial's for its own. */
export function ownBuildFolders(env: Variables, root: string, folders: string[], temp: string): Variables {
  const isOutside = (path?: string) =>
    path?.startsWith('/') && folders.every((folder) => within(folder, resolveLinks(path)) === undefined);
  const cargoHome = env.CARGO_HOME ?? join(env.HOME ?? '/', '.cargo');
  const settings = [cargoHome, ...parentsOf(`${root}/.`).map((folder) => `${folder}/.cargo`)]
    .flatMap((folder) => ['config.toml', 'config'].map((name) => textIn(join(folder, name))))
    .join('\n');
  const configured = /target-dir\s*=\s*["'](.+?)["']/.exec(settings)?.[1];
  const cargoTarget = env.CARGO_TARGET_DIR ?? env.CARGO_BUILD_TARGET_DIR ?? configured ?? join(root, 'target');
  return {
    ...(isOutside(cargoTarget) && { CARGO_TARGET_DIR: join(temp, 'trial-cargo-target') }),
    ...(env.PYTHONPYCACHEPREFIX && { PYTHONPYCACHEPREFIX: join(temp, 'trial-pycache') }),
  };
}

/** Those of `env` that must differ for a copy in another place. */
export function relocatedVariables(env: Variables, moved: Mover): Variables {
  const changed: Variables = {};
  for (const [name, value] of Object.entries(env)) {
    if (value && moved.text(value) !== value) changed[name] = moved.text(value);
  }
  const editable = editableFolders(env, moved).map(moved.text);
  if (editable.length === 0) return changed;
  return { ...changed, PYTHONPATH: [moved.text(env.PYTHONPATH ?? ''), ...editable].filter(Boolean).join(':') };
}

/** The project's folders from which a Python outside it imports. No Python is asked, since it would run their code. */
function editableFolders(env: Variables, { isCopied }: Mover): string[] {
  const inside = (folder: string, name = /./) =>
    (attempt(() => namesIn(folder)) ?? []).filter((entry) => name.test(entry)).map((entry) => join(folder, entry));
  const home = env.HOME ?? '/';
  const prefixes = [
    ...(env.PATH ?? '').split(':').map(dirname),
    join(home, '.local'),
    ...inside(join(env.PYENV_ROOT ?? join(home, '.pyenv'), 'versions')),
    ...['.cache/pypoetry/virtualenvs', 'Library/Caches/pypoetry/virtualenvs', '.local/share/virtualenvs'].flatMap(
      (folder) => inside(join(home, folder)),
    ),
  ];
  const files = [...new Set(prefixes)]
    .filter((prefix) => prefix.startsWith('/') && !isCopied(prefix))
    .flatMap((prefix) => inside(join(prefix, 'lib'), /^python/))
    .flatMap((python) => inside(python, /^(site|dist)-packages$/))
    .flatMap((packages) => inside(packages, /\.pth$|^__editable__.*\.py$/));
  const folders = files.flatMap((file) => {
    if (file.endsWith('.pth')) return textIn(file).split(/\r?\n/);
    const mapping = /^MAPPING\b.*/m.exec(textIn(file))?.[0] ?? '';
    return [...mapping.matchAll(/'\w+': '(.+?)'/g)].map(([, path = '']) => dirname(path));
  });
  return [...new Set(folders.filter(isCopied))];
}
