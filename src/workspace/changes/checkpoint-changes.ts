// What changed at one checkpoint: the difference of two trees, and what its `unheld` adds to that.
import type { Snapshot } from '../../core/snapshot.ts';
import { parentsOf } from '../files/disk.ts';
import { asFolder, type Change, type Found, type Trees } from '../store/trees.ts';

const isWhole = (found: Found) => found?.kind !== 'unheld' && !asFolder(found)?.isPartial;

export function* changesAt(
  trees: Trees,
  history: readonly Snapshot[],
  index: number,
  onDamage?: (path: string) => void,
): Generator<Change> {
  const [previous, current] = [history[index - 1], history[index]];
  if (!previous || !current) return;
  const movedIn = new Set<string>();
  const rescued = new Map<string, Change>();
  for (const path of (current.unheld ?? []).filter((named) => named !== '.')) {
    const [before, after] = [previous, current].map(({ id }) => trees.findOrUnheld(id, path));
    // What a snapshot holds whole, yet names as unheld, has come out of an ignored folder.
    if (!before && after && isWhole(after)) movedIn.add(path);
    if (after || isWhole(before)) continue;
    // It left view, and has now been deleted. The last that was seen of it is better than nothing.
    const seen = history.slice(0, index).findLast(({ id }) => isWhole(trees.findOrUnheld(id, path)));
    if (!seen) continue;
    for (const change of trees.compare(seen.id, current.id, { under: path, onDamage }))
      rescued.set(change.path, change);
  }

  for (const change of trees.compare(previous.id, current.id, { onDamage })) {
    if (asFolder(change.before)?.isPartial && rescued.has(change.path)) continue;
    rescued.delete(change.path);
    const isMovedIn = movedIn.size > 0 && [change.path, ...parentsOf(change.path)].some((path) => movedIn.has(path));
    yield isMovedIn ? { ...change, isMovedIn } : change;
  }
  yield* rescued.values();
}
