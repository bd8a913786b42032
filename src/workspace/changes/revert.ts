// Takes changes back out of one file, keeping whatever else has happened to it.

import type { Objects } from '../store/objects.ts';
import { idOf } from '../store/packs.ts';
import { type Entry, type FileChange, isSame } from '../store/trees.ts';
import { joinChanges } from './history.ts';
import { mergeLines } from './merge-lines.ts';

/** A merged file is in no snapshot, so it carries its bytes. */
export type Version = Entry & { merged?: Buffer };
export type Reverted = { version: Version | undefined } | { why: string };

export const DAMAGED = 'its copy in the snapshots is damaged or missing';
const MERGE_FAILURES = {
  overlap: 'someone else changed the same lines',
  too_different: 'someone else changed it too, and the versions differ too much to merge',
};

export const bytesOf = (objects: Pick<Objects, 'get'>, version: Version) => version.merged ?? objects.get(version.id);

/** Their bits where they differ from the base, and ours elsewhere. */
export const mergedMode = (base: number, ours: number, theirs: number) =>
  (ours & ~(base ^ theirs)) | (theirs & (base ^ theirs));

export function revert(objects: Objects, current: Entry | undefined, changes: readonly FileChange[]): Reverted {
  const joined = joinChanges(changes);
  const atOnce = revertEach(objects, current, joined);
  if ('version' in atOnce || joined.length === changes.length) return atOnce;
  // Someone may have taken back some of the steps by hand.
  const stepwise = revertEach(objects, current, changes);
  return 'version' in stepwise ? stepwise : atOnce;
}

function revertEach(objects: Objects, current: Entry | undefined, changes: readonly FileChange[]): Reverted {
  let result: Reverted = { version: current };
  for (const change of changes.toReversed()) {
    if ('version' in result) result = revertOne(objects, result.version, change);
  }
  return result;
}

function revertOne(objects: Objects, current: Version | undefined, { before, after }: FileChange): Reverted {
  if (isSame(current, after)) return { version: before };
  if (isSame(current, before)) return { version: current };
  if (!current) return { why: 'someone else deleted it' };
  if (!after) return { why: 'someone else has put another file there' };
  if (!before) return { why: 'it is a new file, and someone else has changed it' };
  if ([before, after, current].some(({ kind }) => kind === 'link')) return { why: 'someone else changed the link' };

  const mode = mergedMode(after.mode, current.mode, before.mode);
  if (current.id === after.id) return { version: { ...before, mode } };
  if (before.id === after.id || before.id === current.id) return { version: { ...current, mode } };

  const [base, ours, theirs] = [after, current, before].map((version) => bytesOf(objects, version));
  if (!base || !ours || !theirs) return { why: DAMAGED };
  if ([base, ours, theirs].some((bytes) => bytes.includes(0))) return { why: 'someone else changed this binary file' };
  const merged = mergeLines(base, ours, theirs);
  if ('failure' in merged) return { why: MERGE_FAILURES[merged.failure] };
  return { version: { kind: 'file', mode, id: idOf(merged.bytes), merged: merged.bytes } };
}
