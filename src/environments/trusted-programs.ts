// The programs that put walls up run outside them, so none may be one that a command could have written.
import { accessSync, constants, realpathSync, statSync } from 'node:fs';
import { isWithin } from '../core/rules.ts';

/** Of those in a PATH. */
export function trustedFolders(path: string, workspace: string): string[] {
  return path.split(':').filter((folder) => /^\/(?!.*\/node_modules\/)/.test(folder) && isOutside(workspace, folder));
}

export function findProgram(name: string, folders: string[], workspace: string): string | undefined {
  return folders.map((folder) => `${folder}/${name}`).find((path) => isRunnable(path) && isOutside(workspace, path));
}

function isOutside(workspace: string, path: string): boolean {
  try {
    // With the whole disk as the workspace, there would be no program left.
    return workspace === '/' || ![path, realpathSync.native(path)].some((form) => isWithin(workspace, form));
  } catch {
    return false;
  }
}

function isRunnable(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}
