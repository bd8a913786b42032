import { damageWarnings, holding, loadRun, requireTopRun, type StoredRun } from '../../../agent/runs/stored-run.ts';
import { type Undone, undoRun } from '../../../agent/runs/undo-run.ts';
import { count } from '../../../core/format.ts';
import type { Journal } from '../../../core/store.ts';
import { describeUndone } from '../../common/commands/undo.ts';
import { openStore } from '../../common/open-store.ts';
import { indented } from '../../common/text.ts';
import { FLAGS } from '../command-flags.ts';
import { refuseBoth, stepIn } from '../flag-values.ts';
import { parseFlags } from '../flags.ts';
import { findRun, snapshotsFor } from '../stored-runs.ts';
import { printJson, stdout, warn } from '../terminal.ts';

export async function command(args: string[]): Promise<number> {
  const flags = parseFlags('undo', args, FLAGS.undo);
  refuseBoth(flags, 'to', 'redo');
  const to = flags.has('redo') ? 'redo' : (stepIn(flags, 'to') ?? 0);
  const isDryRun = flags.has('dry-run');
  const store = openStore();
  const { id, workspace } = await requireTopRun(store, await findRun(store, flags));
  let wasUndone = false;

  function work(stored: StoredRun, journal?: Journal): Promise<Undone> {
    warn(...damageWarnings(stored.trail));
    wasUndone = stored.state.checkpoints.findLast(({ by }) => by !== 'outside')?.by === 'undo';
    const snapshots = snapshotsFor(stored);
    return undoRun(stored, snapshots, { store, to, journal }).finally(() => snapshots.close());
  }
  const plan = isDryRun ? await work(await loadRun(store, id)) : await holding(store, id, work);

  if (flags.has('json')) {
    const actions = plan.actions.map(({ path, action }) => ({ path, action }));
    const conflicts = plan.conflicts.map(({ path, why, patch }) => ({ path, why, patch }));
    printJson({ type: 'undo', run_id: id, dry_run: isDryRun, actions, conflicts, not_covered: plan.uncovered });
  } else {
    stdout.line(`Run ${id} in ${workspace}`, 'bold');
    printPlan(plan);
    const redo = `pawl undo ${id} --redo`;
    const { actions, conflicts } = plan;
    const isNothing = actions.length === 0 && conflicts.length === 0 && to !== 'redo';
    const hint = isNothing && wasUndone ? ` To take back the last undo: ${redo}` : '';
    if (isDryRun && actions.length)
      stdout.line(`That would change ${count(actions.length, 'file')}. Nothing was done.`);
    else stdout.line(describeUndone(plan, to === 'redo' ? to : 'undo', redo) + hint);
  }
  return plan.conflicts.length ? 1 : 0;
}

function printPlan({ actions, conflicts, uncovered }: Undone): void {
  for (const { action, path } of actions) stdout.line(`${action.padEnd(10)}${path}`);
  for (const { path, why, patch } of conflicts) {
    stdout.line(`${'conflict'.padEnd(10)}${path}: ${why}`, 'red');
    if (patch.length) stdout.line(indented(patch.trimEnd(), '    '), 'dim');
  }
  if (uncovered.length) stdout.line('Not covered:', 'yellow');
  for (const sentence of uncovered) stdout.line(indented(sentence, '  '), 'yellow');
}
