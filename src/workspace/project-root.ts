import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';

/** The root of the repository that holds `folder`, or the folder itself outside one. */
export function projectRoot(folder: string): string {
  for (let at = folder; ; at = dirname(at)) {
    if (existsSync(join(at, '.git'))) return at;
    if (at === dirname(at)) return folder;
  }
}

/** The folders from the project's root down to `folder`. */
export function foldersDownTo(folder: string): string[] {
  const root = projectRoot(folder);
  const folders = [folder];
  for (let at = folder; at !== root; at = dirname(at)) folders.unshift(dirname(at));
  return folders;
}
