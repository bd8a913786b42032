import { usageError } from '../../../core/errors.ts';
import { abortOnSignals } from '../../common/signals.ts';
import { FLAGS } from '../command-flags.ts';
import { countIn, durationIn } from '../flag-values.ts';
import { parseFlags } from '../flags.ts';
import { fleetOf } from '../fleet-flags.ts';

export async function command(args: string[]): Promise<number> {
  const flags = parseFlags('worker', args, FLAGS.worker);
  if (flags.positionals.length || flags.has('C'))
    throw usageError('pawl worker takes no task and no folder: pawl serve sends both. See: pawl worker --help');
  const concurrency = countIn(flags, 'concurrency') ?? 4;
  const graceMs = durationIn(flags, 'grace', '25s', '1s');
  const fleet = fleetOf(flags, process.env);

  // A second signal is a crash like any other: the watchdog ends the commands, and Temporal hands the runs on.
  const signal = abortOnSignals();
  const { work } = await import('../../fleet/worker.ts');
  await work({ ...fleet, concurrency, graceMs, signal }).finally(() => {
    // Temporal's SDK leaves a thread behind when a worker cannot start.
    setTimeout(() => process.exit(), 1000).unref();
  });
  return 0;
}
