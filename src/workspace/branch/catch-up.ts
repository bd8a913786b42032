// Brings the main workspace's changes into a branch, so that the worker can resolve what conflicts.
import { PawlError } from '../../core/errors.ts';
import { mergedMode } from '../changes/revert.ts';
import { byPath, withoutSlash } from '../files/disk.ts';
import { idOf } from '../store/packs.ts';
import { asFile, type FileChange, type Found, isFile, isFileChange } from '../store/trees.ts';
import type { FileWrite } from '../undo/plan.ts';
import { holdWritten, readBranch } from './changes.ts';
import { dividersIn, withMarkers } from './conflict-markers.ts';
import type { Sides } from './sides.ts';
import { carry, changesTo, planMaking, settle } from './transfer.ts';

const MARKED = 'both sides changed the same lines, which are now between conflict markers';
const STILL_MARKED = 'it still holds conflict markers';
const UNHELD = 'it is too large or cannot be read, and as long as that is so, it is left out of the merge';
const STAYS = 'this version stays, and will replace theirs';

export async function catchUp(sides: Sides): Promise<{ path: string; why: string }[]> {
  const { main, state } = sides;
  holdWritten(sides, []);
  await settle(sides);
  const conflicts = await bringChanges(sides, (await readBranch(sides)).id);

  // Whatever else would stop the next merge, so that the worker hears of all of it at once.
  const { changes, marked, unheld } = await readBranch(sides);
  const plan = await planMaking(main, changes, (await main.take()).id);
  const others: [string, string][] = [
    ...plan.conflicts.map(({ path, why }): [string, string] => [withoutSlash(path), `in the main workspace, ${why}`]),
    ...marked.map((path): [string, string] => [path, STILL_MARKED]),
    ...unheld.map(([path]): [string, string] => [path, UNHELD]),
  ];
  if (unheld.length > 0) sides.save({ leftOut: [...new Map([...state.leftOut, ...unheld])] });
  return [...new Map([...state.overruled, ...others, ...conflicts])].map(([path, why]) => ({ path, why })).sort(byPath);
}

async function bringChanges(sides: Sides, now: string): Promise<Map<string, string>> {
  const { main, branch, state, trees } = sides;
  const changes = new Map(changesTo(sides, (await main.take()).id).map((change) => [change.path, change]));
  const plan = await planMaking(branch, [...changes.values()], now);
  const [conflicts, marked] = [new Map<string, string>(), new Map(state.marked)];
  for (const { path } of plan.conflicts) {
    const change = changes.get(path);
    const ours = trees.findOrUnheld(plan.now.id, path);
    // Logs and caches differ all the time, and are not merged.
    if (change?.isIgnored && !state.written.includes(path)) changes.delete(path);
    else if (change && isFileChange(change)) {
      const marking = markedVersion(sides, change, ours);
      conflicts.set(path, marking ? MARKED : reasonFor(change, ours));
      if (marking) plan.work.files.push(marking.write);
      if (marking && !marked.has(path)) marked.set(path, marking.dividers);
    } else conflicts.set(withoutSlash(path), `the main workspace has a folder here, and this copy a file; ${STAYS}`);
  }

  const more = { marked: [...marked] };
  const { nextBase, conflicts: failures } = await carry(sides, 'branch', [...changes.values()], plan, more);
  if (failures[0]) {
    const next = 'Check the space and the permissions, and try again.';
    throw new PawlError(
      'environment',
      `Cannot write ${failures[0].path} in ${branch.root}: ${failures[0].why}. ${next}`,
    );
  }
  const overruled = [...new Map([...state.overruled, ...conflicts])].filter(([, why]) => why !== MARKED);
  sides.save({ ...more, overruled, base: nextBase, pending: undefined });
  return conflicts;
}

function markedVersion({ objects }: Sides, { path, before, after }: FileChange, found: Found) {
  const from = asFile(found);
  if (from?.kind !== 'file' || after?.kind !== 'file' || from.id === after.id) return undefined;
  const [ours, theirs] = [objects.get(from.id), objects.get(after.id)];
  if (!ours || !theirs || ours.includes(0) || theirs.includes(0)) return undefined;
  const old = before?.kind === 'file' ? before : undefined;
  const base = (old && objects.get(old.id)) ?? Buffer.alloc(0);
  const merged = withMarkers(base, ours, theirs);
  const mode = old ? mergedMode(old.mode, from.mode, after.mode) : from.mode;
  const write: FileWrite = { path, action: 'merge', from, to: { kind: 'file', mode, id: idOf(merged), merged } };
  return { write, dividers: Math.max(0, dividersIn(ours) - dividersIn(base)) };
}

function reasonFor({ before, after }: FileChange, ours: Found): string {
  if (ours?.kind === 'unheld') return 'the main workspace changed it, and here it is too large or cannot be read';
  if (!after)
    return 'the main workspace deleted it, and it was changed here; this version stays, and will bring it back';
  if (!ours && before)
    return 'the main workspace changed it, and it was deleted here; it stays deleted, and will go there too';
  if (!isFile(ours)) return `one side has a file where the other has a folder; ${STAYS}`;
  if (ours.kind === 'link' || after.kind === 'link') return `both sides changed it, and it is a link; ${STAYS}`;
  return `both sides ${ours.id === after.id ? 'added it, with different modes' : 'changed this binary file'}; ${STAYS}`;
}
