// `pawl` with no subcommand: the interactive terminal.

import { isatty } from 'node:tty';
import { usageError } from '../../../core/errors.ts';
import { EXIT_CODES } from '../../../core/outcome.ts';
import { openStore } from '../../common/open-store.ts';
import { CHAT_FLAGS } from '../command-flags.ts';
import { refuseBoth } from '../flag-values.ts';
import { type Flags, parseFlags } from '../flags.ts';
import { optionsOf } from '../run-options.ts';
import { stdout } from '../terminal.ts';

/** Time for the last words to be written, after which nothing that lingers may keep the shell waiting. */
const LINGER_MS = 500;

export async function command(args: string[]): Promise<number> {
  const flags = parseFlags('', args, CHAT_FLAGS);
  const options = { ...optionsOf(flags), cwd: flags.value('C'), isPlanning: flags.has('plan') };
  refuseBoth(flags, 'continue', 'resume');
  if (flags.has('json') || !isatty(0)) {
    const cause = flags.has('json') ? 'A conversation has no --json' : 'A conversation needs a terminal for its input';
    throw usageError(`${cause}. To give Pawl a task without one, use: pawl run "TASK"\nSee: pawl --help`);
  }
  const runId = flags.has('continue') || flags.has('resume') ? await runIdIn(flags) : undefined;

  const { runTerminal } = await import('../../tui/app.ts');
  const { status, wasEnded } = await runTerminal({ options, runId, task: flags.positionals.join(' ').trim() });
  if (status?.isStored) stdout.line(`To come back: pawl --resume ${status.runId}`, 'dim');
  setTimeout(() => process.exit(), LINGER_MS).unref();
  return wasEnded ? EXIT_CODES.cancelled : 0;
}

async function runIdIn(flags: Flags): Promise<string> {
  const { findRun } = await import('../stored-runs.ts');
  return (await findRun(openStore(), { ...flags, positionals: flags.values('resume').slice(-1) })).id;
}
