import type { Checkpoint } from '../../core/snapshot.ts';
import { breather } from '../files/breathe.ts';
import type { Snapshots } from '../snapshots.ts';
import { isSame } from '../store/trees.ts';
import { netFileChanges } from './history.ts';
import { type ForBinary, joinPatches, type Patch, patchOf } from './patch.ts';
import { revert } from './revert.ts';

export interface FileDiff extends Patch {
  path: string;
  status: 'added' | 'deleted' | 'modified';
}

/** What the agent changed, without what anyone else did to the same files between its steps. */
export async function agentDiff(
  snapshots: Snapshots,
  history: readonly Checkpoint[],
  forBinary?: ForBinary,
): Promise<FileDiff[]> {
  const diffs: FileDiff[] = [];
  const breathe = breather();
  for (const [path, changes] of await netFileChanges(snapshots, history)) {
    await breathe();
    const { objects } = await snapshots.store();
    const after = changes.at(-1)?.after;
    const without = revert(objects, after, changes);
    if ('version' in without && isSame(without.version, after)) continue;
    // Where the others' edits cannot be lifted out, the file gets a patch for each stretch of the agent's work.
    const spans = 'version' in without ? [{ before: without.version, after }] : changes;
    const status = !after ? 'deleted' : spans[0]?.before ? 'modified' : 'added';
    diffs.push({
      path,
      status,
      ...joinPatches(spans.map((span) => patchOf(objects, path, span.before, span.after, forBinary))),
    });
  }
  return diffs;
}
