// Which changes an undo or a redo takes back, and what it must admit to leaving.

import { listed } from '../../core/format.ts';
import type { Checkpoint, Snapshot } from '../../core/snapshot.ts';
import { type Changes, readLedger } from '../changes/history.ts';
import { nameFromBytes } from '../files/disk.ts';
import { runGit } from '../git/git.ts';
import { isInCache } from '../git/ignore-rules.ts';
import type { Snapshots } from '../snapshots.ts';
import { isFileChange } from '../store/trees.ts';
import { type Plan, planReverting } from './plan.ts';

export { type Applied, applyPlan } from './apply-plan.ts';
export type { Action, Conflict, Plan } from './plan.ts';

/** Takes back the agent's standing changes from the steps after `toStep`. */
export async function planUndo(
  snapshots: Snapshots,
  history: readonly Checkpoint[],
  now: Snapshot,
  toStep: number,
): Promise<Plan> {
  const damaged = new Set<string>();
  const { standing } = await readLedger(snapshots, history, (path) => damaged.add(path));
  const changes: Changes = new Map();
  const guessed: string[] = [];
  for (const [path, all] of standing) {
    const later = all.filter(({ step }) => step > toStep);
    if (later.length) changes.set(path, later);
    if (later.some((change) => change.isGuess && isFileChange(change)) && !isInCache(path)) guessed.push(path);
  }

  const steps = history.flatMap((after, index) => {
    const before = history[index - 1];
    return before && after.by === 'agent' && after.step > toStep ? [{ before, after }] : [];
  });
  const unheld = new Set(steps.flatMap(({ after }) => after.unheld ?? []).filter((path) => !isInCache(path)));
  const move = steps.find(({ before, after }) => before.head !== after.head);
  const staged = now.head && changes.size ? (await stagedPaths(snapshots)).filter((path) => changes.has(path)) : [];
  const uncovered = [
    unheld.size > 0 &&
      `Snapshots do not hold all of these, so the agent's changes there stay: ${listed([...unheld].sort(), 10)}.`,
    snapshots.isPartial() && 'The workspace is too large to hold whole. Changes in the rest of it stay.',
    move && move.before.head !== now.head && movedHead(move.before.head),
    staged.length > 0 &&
      `Git's index keeps what is staged of ${listed(staged, 10)}. \`git restore --staged\` takes that back.`,
    guessed.length > 0 &&
      `These changed while only a background job ran, and are taken for its work: ${listed(guessed.sort(), 10)}. If a change was yours, a redo brings it back.`,
    damaged.size > 0 && lostListings(damaged),
  ];
  return planReverting(
    snapshots,
    changes,
    now,
    uncovered.filter((sentence) => typeof sentence === 'string'),
  );
}

/** Takes back the latest undo that has not been redone. With none, the plan is empty. */
export async function planRedo(snapshots: Snapshots, history: readonly Checkpoint[], now: Snapshot): Promise<Plan> {
  const damaged = new Set<string>();
  const undo = (await readLedger(snapshots, history, (path) => damaged.add(path))).undos.at(-1);
  // The paths that the undo found already done have nothing to redo, but count as standing again.
  const changes: Changes = new Map([...(undo?.taken.keys() ?? [])].map((path) => [path, []]));
  for (const change of undo?.made ?? []) changes.set(change.path, [change]);
  return planReverting(snapshots, changes, now, damaged.size ? [lostListings(damaged)] : []);
}

async function stagedPaths({ root, env }: Snapshots): Promise<string[]> {
  const result = await runGit(root, env, ['diff-index', '--cached', '--name-only', '--relative', '-z', 'HEAD']);
  return result.isOk ? nameFromBytes(result.output).split('\0') : [];
}

function movedHead(from: string | undefined): string {
  if (!from) return "The agent made git's first commit. Undo changes files only, so the commit stays.";
  const commit = from.slice(0, 12);
  const how = `\`git reset ${commit}\` takes back commits, and \`git reflog\` shows a change of branch`;
  return `The agent moved git's HEAD from ${commit}. Undo changes files only: ${how}.`;
}

const lostListings = (paths: Set<string>) =>
  `The snapshots of these folders are damaged or missing, so some changes there stay: ${listed([...paths].sort(), 10)}.`;
