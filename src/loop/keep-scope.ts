// A command cannot be refused by the paths it will change, so those outside the scope are put back afterwards.
import { listed } from '../core/format.ts';
import { describeScope, type Scope } from '../core/scope.ts';
import { applyPlan } from '../workspace/apply-plan.ts';
import { changesAt } from '../workspace/checkpoint-changes.ts';
import { parentsOf } from '../workspace/disk.ts';
import { pathsMeantBy } from '../workspace/history.ts';
import { type Plan, planReverting } from '../workspace/plan.ts';
import type { Snapshots } from '../workspace/snapshots.ts';
import { type Change, isFileChange } from '../workspace/trees.ts';
import { checkpointOf } from './history.ts';
import type { Run } from './run.ts';

const MAX_COPIES = 10;

interface Trespass {
  snapshots: Snapshots;
  scope: Scope;
  earlier: { id: string };
  only?: readonly string[];
}

/** The last checkpoint holds the changes, and stays in the run's history. Gives what the model should be told. */
export async function revertOutside(run: Run, { snapshots, scope, earlier, only }: Trespass) {
  const now = run.state.checkpoints.at(-1);
  if (!now) return undefined;
  const isMeant = pathsMeantBy(only);
  const changes = [...changesAt((await snapshots.store()).trees, [earlier, now], 1)].filter(({ path }) =>
    isMeant(path),
  );
  const outside = outsideOf(scope, changes);
  if (outside.length === 0) return undefined;

  const plan = await planReverting(snapshots, new Map(outside.map((change) => [change.path, [change]])), now, []);
  const copies = await keepCopies(run, snapshots, plan);
  const { actions, conflicts, only: written } = await applyPlan(snapshots, plan);
  const step = run.state.steps;
  await run.record(checkpointOf(run.state, { ...(await snapshots.take()), by: 'agent', only: written, step }));

  const sentences = [
    actions.length > 0 && `Reverted, as outside the scope: ${listed(actions.map(({ path }) => path))}.`,
    conflicts.length > 0 &&
      `Changed outside the scope, and could not be reverted: ${listed(conflicts.map(({ path, why }) => `${path} (${why})`))}.`,
  ].filter(Boolean);
  if (sentences.length === 0) return undefined;
  const kept = [`Snapshot ${now.id.slice(0, 12)} holds what step ${step} made of them.`, ...copies];
  await run.record({ type: 'warning', message: `${sentences.join(' ')} ${kept.join('\n')}` });
  return `[${sentences.join(' ')} ${describeScope(scope)} If the task needs more, call stop and say so.]`;
}

/** What git ignores is left alone: it is what builds, tests and the user's own servers write. */
function outsideOf(scope: Scope, changes: Change[]): Change[] {
  const isInside = ({ path }: Change) => scope.has(path.replace(/\/$/, ''));
  const isLeft = (change: Change) =>
    isInside(change) ||
    change.isIgnored ||
    [change.before, change.after].some((side) => side?.kind === 'folder' && side.isPartial);
  const leadingThere = new Set(changes.filter(isLeft).flatMap(({ path }) => parentsOf(path.replace(/\/$/, ''))));
  return changes.filter(
    (change) => !isLeft(change) && (isFileChange(change) || !leadingThere.has(change.path.slice(0, -1))),
  );
}

async function keepCopies(run: Run, snapshots: Snapshots, { work }: Plan): Promise<string[]> {
  const { objects } = await snapshots.store();
  const lines: string[] = [];
  for (const { path, from } of work.files.filter((write) => write.from).slice(0, MAX_COPIES)) {
    const bytes = from && objects.get(from.id);
    if (bytes) lines.push(`  ${path} was as ${await run.journal.files.keep(bytes)} is.`);
  }
  return lines;
}
