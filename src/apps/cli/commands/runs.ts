import { type Listed, summarize } from '../../../agent/runs/find-runs.ts';
import { statsOf } from '../../../agent/runs/run-stats.ts';
import { usageError } from '../../../core/errors.ts';
import { clip, formatCost, oneLine } from '../../../core/format.ts';
import type { Store } from '../../../core/store.ts';
import { asTyped } from '../../../extensions/skills/heading.ts';
import { openStore } from '../../common/open-store.ts';
import { FLAGS } from '../command-flags.ts';
import { styleOf } from '../describe.ts';
import { type Flags, parseFlags } from '../flags.ts';
import { printStats } from '../stats.ts';
import { projectIn, runsIn } from '../stored-runs.ts';
import { printJson, stderr, stdout, warn } from '../terminal.ts';

const NEWEST = 50;

export async function command(args: string[]): Promise<number> {
  const flags = parseFlags('runs', args, FLAGS.runs);
  if (flags.positionals.length) throw usageError('pawl runs takes no arguments. To see one run, use: pawl show ID');
  const isAny = await (flags.has('stats') ? sumUp : list)(openStore(), flags);
  if (!isAny)
    stderr.line(flags.has('all') ? 'No runs yet.' : 'This project has no runs yet. For all projects, add --all.');
  return 0;
}

async function sumUp(store: Store, flags: Flags): Promise<boolean> {
  const stats = await statsOf(store, flags.has('all') ? undefined : projectIn(flags), warn);
  if (stats.day.size || flags.has('json')) printStats(stats, flags.has('json'));
  return stats.day.size > 0;
}

async function list(store: Store, flags: Flags): Promise<boolean> {
  let listed = 0;
  for await (const header of runsIn(store, flags)) {
    if (listed++ === NEWEST && !flags.has('all')) {
      stderr.line('There are older runs. List them with --all.');
      break;
    }
    const run = await summarize(store, header);
    if (flags.has('json')) printJson(published(run));
    else printRow(run, listed === 1);
  }
  return listed > 0;
}

const published = ({ runId, startedAt, costUsd, origin: _, ...rest }: Listed) => ({
  type: 'run' as const,
  run_id: runId,
  started_at: startedAt,
  ...rest,
  cost_usd: costUsd,
});

function printRow(run: Listed, isFirst: boolean): void {
  if (isFirst) stdout.line(`${'ID (UTC)'.padEnd(24)}${'OUTCOME'.padEnd(11)} STEPS     COST  TASK`, 'bold');
  const cost = run.costUsd === null ? 'unknown' : formatCost(run.costUsd);
  const from = run.origin ? `(from ${run.origin.split('-').at(-1)}) ` : '';
  stdout.write(run.runId.padEnd(24));
  stdout.write(run.outcome.padEnd(11), styleOf(run.outcome));
  stdout.write(`${String(run.steps).padStart(6)}${cost.padStart(9)}  ${clip(from + oneLine(asTyped(run.task)), 60)}\n`);
}
