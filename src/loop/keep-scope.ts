// A command cannot be refused by the paths it will change, so those outside the scope are put back afterwards.

import { listed } from '../core/format.ts';
import { looksLikeReport } from '../core/outcome.ts';
import { describeScope, type Scope } from '../core/scope.ts';
import { wayOut } from '../core/way-out.ts';
import { changesAt } from '../workspace/changes/checkpoint-changes.ts';
import { pathsMeantBy } from '../workspace/changes/history.ts';
import { parentsOf } from '../workspace/files/disk.ts';
import type { Snapshots } from '../workspace/snapshots.ts';
import { type Change, isFileChange } from '../workspace/store/trees.ts';
import { applyPlan } from '../workspace/undo/apply-plan.ts';
import { type Plan, planReverting } from '../workspace/undo/plan.ts';
import { checkpointOf } from './history.ts';
import type { Run } from './run.ts';

const NAMED_COPIES = 5;
const MAX_COPIES = 1000;

interface Trespass {
  snapshots: Snapshots;
  scope: Scope;
  earlier: { id: string };
  only?: readonly string[];
}

/** The last checkpoint holds the changes, and stays in the run's history. Gives what the model should be told. */
export async function revertOutside(run: Run, trespass: Trespass): Promise<string | undefined> {
  const { snapshots, scope } = trespass;
  const held = run.state.checkpoints.at(-1)?.id;
  const { outside, lostIgnored } = await findOutside(run, trespass);
  const first = await putBack(run, snapshots, outside);
  // With the ignore rules back as they were, what they hid comes into view.
  const hasHidden = first.reverted.some((path) => /(^|\/)\.gitignore$/.test(path));
  const hidden = hasHidden ? (await findOutside(run, trespass)).outside : [];
  const second = await putBack(
    run,
    snapshots,
    hidden.map(({ isMovedIn: _, ...change }) => change),
  );

  const [reverted, stuck] = [[...first.reverted, ...second.reverted], [...new Set([...first.stuck, ...second.stuck])]];
  const report = [
    reverted.length > 0 && `Reverted, as outside the scope: ${listed(reverted)}.`,
    stuck.length > 0 && `Changed outside the scope, and could not be reverted: ${listed(stuck)}.`,
    lostIgnored.length > 0 && `Deleted outside the scope, and left so since git ignores them: ${listed(lostIgnored)}.`,
  ]
    .filter(Boolean)
    .join(' ');
  if (!report) return undefined;
  const kept = reverted.length ? ` Snapshot ${held?.slice(0, 12)} holds the changes.` : '';
  const copies = describeCopies(run, [...first.copies, ...second.copies]);
  await run.record({ type: 'warning', message: [report + kept, ...copies].join('\n') });
  return `[${report} ${describeScope(scope)} If the task needs more, ${wayOut(run.state.activity)}.]`;
}

async function findOutside({ state }: Run, { snapshots, scope, earlier, only }: Trespass) {
  const [{ trees }, isMeant] = [await snapshots.store(), pathsMeantBy(only)];
  const changes = [...changesAt(trees, [earlier, ...state.checkpoints.slice(-1)], 1)].filter(({ path }) =>
    isMeant(path),
  );
  const nameOf = ({ path }: Change) => path.replace(/\/$/, '');
  // What git ignores is what builds, tests and the user's own servers write. None of them writes a .env.
  const isLeft = (change: Change) =>
    scope.has(nameOf(change)) ||
    (change.isIgnored && !/(^|\/)\.env[^/]*$/.test(change.path)) ||
    (state.proof.isChecking && looksLikeReport(change.path)) ||
    [change.before, change.after].some((side) => side?.kind === 'folder' && side.isPartial);
  const left = changes.filter(isLeft);
  const leadingThere = new Set(left.flatMap((change) => parentsOf(nameOf(change))));
  return {
    outside: changes.filter((change) => !isLeft(change) && (isFileChange(change) || !leadingThere.has(nameOf(change)))),
    lostIgnored: left.filter(({ path, after, isIgnored }) => isIgnored && !after && !scope.has(path)).map(nameOf),
  };
}

async function putBack(run: Run, snapshots: Snapshots, changes: Change[]) {
  const now = run.state.checkpoints.at(-1);
  if (!now || changes.length === 0) return { reverted: [], stuck: [], copies: [] };
  const plan = await planReverting(snapshots, new Map(changes.map((change) => [change.path, [change]])), now, []);
  const copies = await keepCopies(run, snapshots, plan);
  const { actions, conflicts, only } = await applyPlan(snapshots, plan);
  await run.record(checkpointOf(run.state, { ...(await snapshots.take()), by: 'agent', only, step: run.state.steps }));
  const stuck = conflicts.map(({ path, why }) => `${path} (${why})`);
  return { reverted: actions.map(({ path }) => path), stuck, copies };
}

async function keepCopies(run: Run, snapshots: Snapshots, { work }: Plan): Promise<string[]> {
  const { objects } = await snapshots.store();
  const lines: string[] = [];
  for (const { path, from } of work.files.filter((write) => write.from).slice(0, MAX_COPIES)) {
    const bytes = from && objects.get(from.id);
    if (bytes) lines.push(`  The changed ${path} is kept at ${await run.journal.files.keep(bytes)}`);
  }
  return lines;
}

function describeCopies(run: Run, copies: string[]): string[] {
  const index = copies.length > NAMED_COPIES ? run.journal.files.openOutput() : undefined;
  if (!index) return copies.slice(0, NAMED_COPIES);
  index.write(Buffer.from(`${copies.join('\n')}\n`));
  index.close();
  return [`  ${index.path} says where each changed file is kept.`];
}
