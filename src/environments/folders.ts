// Changes to the host for the sake of the walls. One that fails is no fault.
import { chmodSync, cpSync, existsSync, lstatSync, mkdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { attempt } from '../core/errors.ts';
import { entriesOf } from './host-files.ts';

export function createIfMissing(path: string, kind: 'file' | 'directory', mode?: number): void {
  attempt(() =>
    kind === 'file' ? writeFileSync(path, '', { flag: 'wx' }) : mkdirSync(path, { recursive: true, mode }),
  );
}

/** Onto a folder that is missing or empty, across disks too. What cannot be moved is only temporary, and is lost. */
export function moveFolder(from: string, to: string): void {
  if (!existsSync(from)) return;
  attempt(() => renameSync(from, to));
  if (!existsSync(from)) return;
  const filter = (path: string) => !lstatSync(path).isSocket() && !lstatSync(path).isFIFO();
  attempt(() => cpSync(from, to, { recursive: true, verbatimSymlinks: true, preserveTimestamps: true, filter }));
  removeFolder(from);
}

/** Go and overlays both leave folders that their owner may not enter or change. */
export function removeFolder(path: string): void {
  const remove = () => {
    rmSync(path, { recursive: true, force: true });
    return true;
  };
  const open = (folder: string) => {
    attempt(() => chmodSync(folder, 0o700));
    for (const entry of entriesOf(folder)) if (entry.isDirectory()) open(join(folder, entry.name));
  };
  if (attempt(remove)) return;
  open(path);
  attempt(remove);
}
