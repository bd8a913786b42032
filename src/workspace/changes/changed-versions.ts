// The agent's net changes with the content of both sides, for trying the checks without some of them.
import { PawlError } from '../../core/errors.ts';
import type { Checkpoint } from '../../core/snapshot.ts';
import type { ChangedFile, FileVersion } from '../../core/versions.ts';
import { byPath } from '../files/disk.ts';
import type { Snapshots } from '../snapshots.ts';
import type { Objects } from '../store/objects.ts';
import { idOf } from '../store/packs.ts';
import { asFile, type Change, isFileChange, isSame } from '../store/trees.ts';
import { joinChanges, readLedger } from './history.ts';
import { patchOf } from './patch.ts';
import { bytesOf, DAMAGED, revert, type Version } from './revert.ts';

/** Ignored files are among them. `before` keeps what others did to the file meanwhile, where that can be told apart. */
export async function changedVersions(snapshots: Snapshots, history: readonly Checkpoint[]): Promise<ChangedFile[]> {
  const files: ChangedFile[] = [];
  const blamed = history.map((point): Checkpoint => (point.isSuspect ? { ...point, by: 'agent' } : point));
  for (const [path, all] of (await readLedger(snapshots, blamed)).standing) {
    const changes = joinChanges<Change>(all).filter(isFileChange);
    if (changes.length === 0) continue;
    const { objects, trees } = await snapshots.store();
    const found = trees.find(history.at(-1)?.id ?? '', path);
    const now = found?.kind === 'unheld' ? changes.at(-1)?.after : asFile(found);
    const without = revert(objects, now, changes);
    const before = 'version' in without ? without.version : changes[0]?.before;
    if (isSame(before, now)) continue;
    const isIgnored = changes.every((change) => change.isIgnored);
    files.push({ path, before: withBytes(objects, path, before), after: withBytes(objects, path, now), isIgnored });
  }
  return files.sort(byPath);
}

export function withBytes(objects: Objects, path: string, version: Version | undefined): FileVersion | undefined {
  if (!version) return undefined;
  const bytes = bytesOf(objects, version);
  if (!bytes) throw new PawlError('environment', `Cannot tell how ${path} changed: ${DAMAGED}.`);
  return { kind: version.kind, mode: version.mode, bytes };
}

export function patchBetween(path: string, before: FileVersion | undefined, after: FileVersion | undefined): string {
  const [old, now] = [before, after].map((version): Version | undefined => {
    const merged = version && Buffer.from(version.bytes);
    return version && merged && { kind: version.kind, mode: version.mode, id: idOf(merged), merged };
  });
  return patchOf({ get: () => undefined }, path, old, now).patch;
}
