import type { Resumption } from '../../../agent/options.ts';
import { resumeRun } from '../../../agent/resume-run.ts';
import { holding, requireTopRun } from '../../../agent/runs/stored-run.ts';
import { setUpAgain } from '../../../agent/set-up-again.ts';
import { DURATION, toMilliseconds } from '../../../agent/settings/settings.ts';
import { usageError } from '../../../core/errors.ts';
import type { Answer } from '../../../core/guard.ts';
import type { Store } from '../../../core/store.ts';
import { openStore } from '../../common/open-store.ts';
import { FLAGS } from '../command-flags.ts';
import { refuseBoth } from '../flag-values.ts';
import { type Flags, parseFlags } from '../flags.ts';
import { runHeadless } from '../headless.ts';
import { optionsOf } from '../run-options.ts';
import { findRunAndWords } from '../stored-runs.ts';

export async function command(args: string[]): Promise<number> {
  const flags = parseFlags('resume', args, FLAGS.resume);
  const answer = answerIn(flags);
  const store = openStore();
  const [named, message] = await findRunAndWords(store, flags);
  const { id } = await requireTopRun(store, named);
  return resume(store, id, flags, { message, answer });
}

export function resume(store: Store, id: string, flags: Flags, resumption: Resumption): Promise<number> {
  return holding(store, id, (stored, journal) => {
    const again = () => setUpAgain(optionsOf(flags), stored);
    return runHeadless({
      flags,
      setup: again(),
      setUpAgain: again,
      isStdinSpent: false,
      waiting: stored.state.waiting,
      work: (setup, signal) => resumeRun(setup, stored, journal, { ...resumption, signal }),
    });
  });
}

function answerIn(flags: Flags): Answer | undefined {
  const span = flags.value('for');
  refuseBoth(flags, 'allow', 'deny');
  if (span !== undefined && !flags.has('allow')) throw usageError('--for says how long --allow lasts. Give both.');
  if (span === undefined) return flags.has('deny') ? false : flags.has('allow') || undefined;
  if (span === 'run' || span === 'project') return { for: span };
  if (DURATION.test(span)) return { minutes: toMilliseconds(span) / 60_000 };
  throw usageError(`--for must be run, project, or a time such as 15m, but it is "${span}".`);
}
