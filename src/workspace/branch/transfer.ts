// Carries changes from one side of a branch to the other, so that a kill at any moment loses and doubles nothing.
import { unlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { attempt } from '../../core/errors.ts';
import { liesBetween } from '../changes/merge-lines.ts';
import type { Version } from '../changes/revert.ts';
import { isDraft, namesIn, onDisk, parentsOf, resolveLinks, statOf, withoutSlash } from '../files/disk.ts';
import { asFile, asFolder, type Change, type Entry, type Found, isFile, isSame } from '../store/trees.ts';
import { type Applied, applyPlan } from '../undo/apply-plan.ts';
import { type Plan, planReverting, type Target } from '../undo/plan.ts';
import type { BaseEdit } from './base.ts';
import type { Sides } from './sides.ts';
import type { BranchState, Pending } from './state.ts';

/** What differs from the base. An ignored folder counts only by the files in it that are held. */
export function changesTo({ trees, state }: Sides, snapshot: string): Change[] {
  const relocated = new Set(state.relocated);
  return [...trees.compare(state.base, snapshot)].filter(
    ({ path, before, after }) =>
      !(after && relocated.has(path)) && !asFolder(before)?.isPartial && !asFolder(after)?.isPartial,
  );
}

/** Making a change is taking back its reverse. */
export async function planMaking(target: Target, changes: Change[], now: string): Promise<Plan> {
  const reversed = new Map(changes.map((one) => [one.path, [{ ...one, before: one.after, after: one.before }]]));
  const plan = await planReverting(target, reversed, { id: now }, []);
  const { trees } = await target.store();
  const { files, folders } = plan.work;
  // A name that only changes its case is found under both, on some disks.
  const leaving = new Set([...files, ...folders].filter(({ action }) => action === 'delete').map(folded));
  // Snapshots do not list `.git`, Pawl's own folders, fifos or sockets. Nothing may be written there.
  const isUnlisted = (path: string) =>
    !trees.findOrUnheld(plan.now.id, path) && statOf(join(target.root, path)) && !leaving.has(folded({ path }));
  const isUnderFile = (path: string) => parentsOf(path).some((at) => isFile(trees.findOrUnheld(plan.now.id, at)));
  const isFree = ({ path, action }: { path: string; action: string }) => {
    const places = action === 'recreate' ? [...parentsOf(path), withoutSlash(path)] : [];
    const obstacle = places.find((at) => !isUnderFile(at) && isUnlisted(at));
    if (obstacle) plan.conflicts.push({ path, why: `${obstacle} is in the way`, patch: '' });
    return !obstacle;
  };
  return { ...plan, work: { ...plan.work, files: files.filter(isFree), folders: folders.filter(isFree) } };
}

const folded = ({ path }: { path: string }) => withoutSlash(path).toLowerCase();

/** Records the writes, then makes them. The caller ends with `pending.nextBase` as the base, or with `settle`. */
export async function carry(
  sides: Sides,
  into: Pending['into'],
  changes: Change[],
  plan: Plan,
  more: Partial<BranchState> = {},
): Promise<Applied & { nextBase: string }> {
  const { files, folders } = plan.work;
  for (const { from, to } of files) {
    const old = from && to && !sides.own.has(from.id) && sides.objects.get(from.id);
    for (const bytes of [old, to?.merged]) if (bytes) await sides.own.put(bytes);
  }
  const nextBase = await sides.baseWith(changes.map(({ path, after }) => [path, after]));
  const pending: Pending = {
    into,
    nextBase,
    files: files.map(({ path, from, to }) => ({ path, from, to: entryOf(to) })),
    folders: folders.filter(({ action }) => action !== 'delete').map(({ path }) => path),
  };
  if (files.length + folders.length > 0) sides.save({ ...more, pending });
  return { ...(await applyPlan(sides[into], { ...plan, conflicts: [] })), nextBase };
}

const entryOf = (version: Version | undefined) => version && { kind: version.kind, mode: version.mode, id: version.id };

/** Finds out which of the recorded writes were made, and moves the base past those. The rest are still changes. */
export async function settle(sides: Sides): Promise<void> {
  const { trees, state } = sides;
  if (!state.pending) return;
  const { into, nextBase, files, folders } = state.pending;
  const target = sides[into];
  for (const folder of new Set(files.map(({ path }) => dirname(path)))) removeDrafts(join(target.root, folder));
  const hidden = await target.take({ thorough: true });
  for (const { path } of files) {
    if (trees.findOrUnheld(hidden.id, path)?.kind === 'unheld') target.include(join(target.root, path));
  }
  const now = await target.take();
  const made = files.filter(({ path, from, to }) => wasMade(sides, from, to, trees.findOrUnheld(now.id, path)));
  const edits = made.map(({ path }): BaseEdit => [path, asFile(trees.find(nextBase, path))]);
  // A folder gets its mode last. With the mode that it has now as the base's, the difference is still to be made.
  for (const path of folders) {
    const folder = asFolder(trees.findOrUnheld(now.id, path));
    if (folder) edits.push([path, folder]);
  }
  const unreported = [...state.unreported, ...(into === 'main' ? made.map(({ path }) => path) : [])];
  sides.save({ base: await sides.baseWith(edits), pending: undefined, unreported });
}

/** Those that a write left when it was cut off. Any that this process made is in use. */
function removeDrafts(folder: string): void {
  if (resolveLinks(folder) !== folder) return;
  for (const name of (attempt(() => namesIn(folder)) ?? []).filter(isDraft)) {
    const draft = join(folder, name);
    if ((statOf(draft)?.ctimeMs ?? 0) < performance.timeOrigin) attempt(() => unlinkSync(onDisk(draft)));
  }
}

/** The file may have been edited again since. In doubt it was not made: merging twice conflicts, and loses nothing. */
function wasMade({ objects }: Sides, from: Entry | undefined, to: Entry | undefined, found: Found): boolean {
  const now = asFile(found);
  if (found?.kind === 'unheld' || isSame(now, from)) return false;
  if (isSame(now, to)) return true;
  if (!from || !to || !now || from.id === to.id) return false;
  const [old, written, current] = [from, to, now].map(({ id }) => objects.get(id));
  return Boolean(old && written && current && liesBetween(old, written, current));
}
