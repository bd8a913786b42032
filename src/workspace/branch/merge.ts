// Brings a branch's changes into the main workspace: all of them, or none.
import { PawlError } from '../../core/errors.ts';
import { withoutSlash } from '../files/disk.ts';
import { asFolder, type Change } from '../store/trees.ts';
import { type Applied, applyPlan, CHANGED_JUST_NOW } from '../undo/apply-plan.ts';
import type { Plan } from '../undo/plan.ts';
import { holdWritten, readBranch } from './changes.ts';
import type { Sides } from './sides.ts';
import { carry, planMaking, settle } from './transfer.ts';

const MOST_TRIES = 3;

export interface Merging {
  written?: string[];
  beforeWriting?(paths: string[]): Promise<void>;
}

export async function merge(
  sides: Sides,
  { written = [], beforeWriting }: Merging,
): Promise<{ merged: string[] } | { conflicts: string[] }> {
  const { main, state } = sides;
  holdWritten(sides, written);
  await settle(sides);
  if (state.overruled.length > 0) sides.save({ overruled: [] });
  for (let tries = 1; ; tries++) {
    const { changes, marked, unheld } = await readBranch(sides);
    const plan = await planMaking(main, changes, (await main.take()).id);
    const conflicts = [...marked, ...unheld.map(([path]) => path), ...plan.conflicts.map(({ path }) => path)];
    if (conflicts.length > 0) return { conflicts: sortedSet(conflicts.map(withoutSlash)) };

    const paths = [...plan.work.files, ...plan.work.folders].map(({ path }) => path);
    if (paths.length > 0) await beforeWriting?.(paths);
    const applied = await carry(sides, 'main', changes, plan);
    if (applied.conflicts.length === 0) {
      const merged = sortedSet([...state.unreported, ...plan.work.files.map(({ path }) => path)]);
      sides.save({ base: applied.nextBase, pending: undefined, marked: [], unreported: [] });
      return { merged };
    }
    await takeBack(sides, plan, applied);
    await settle(sides);
    // Someone saved a file between the plan and the write. The next plan starts from their version.
    const failure = applied.conflicts.find(({ why }) => why !== CHANGED_JUST_NOW);
    if (failure) {
      const next = `Check the space and the permissions, and try again. The changes are still in ${state.workspace}.`;
      throw new PawlError('environment', `Cannot merge ${failure.path} into ${main.root}: ${failure.why}. ${next}`);
    }
    if (tries === MOST_TRIES) return { conflicts: sortedSet(applied.conflicts.map(({ path }) => path)) };
  }
}

const sortedSet = (paths: string[]) => [...new Set(paths)].sort();

/** Undoes the writes that were made, since another could not be. */
async function takeBack({ main, trees }: Sides, { work, now }: Plan, { only }: Applied): Promise<void> {
  const made = new Set(only);
  const { id } = await main.take({ thorough: true });
  const back: Change[] = [
    ...work.files.map(({ path, from, to }) => ({ path, before: to, after: from, isIgnored: false })),
    ...work.folders.map(({ path }) => {
      const [before, after] = [id, now.id].map((snapshot) => asFolder(trees.findOrUnheld(snapshot, path)));
      return { path, before, after, isIgnored: false };
    }),
  ].filter(({ path }) => made.has(path));
  await applyPlan(main, await planMaking(main, back, id));
}
