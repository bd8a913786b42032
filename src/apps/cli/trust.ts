import { trustProject, wantingTrust } from '../../agent/settings/trust.ts';
import { type Setup, setUp } from '../../agent/setup.ts';
import { messageOf } from '../../core/errors.ts';
import { indented } from '../common/text.ts';
import { isYes, type Prompt } from './ask.ts';
import type { Flags } from './flags.ts';
import { stderr, warn } from './terminal.ts';

/** For a command that starts no run. With `--trust`, the project's settings are trusted from now on. */
export async function setUpFrom(flags: Flags): Promise<Setup> {
  const setup = setUp({ cwd: flags.value('C'), trust: flags.has('trust') });
  if (flags.has('trust')) await rememberTrust(setup);
  return setup;
}

export async function rememberTrust(setup: Setup, wanted = wantingTrust(setup)): Promise<void> {
  await trustProject(setup, wanted).catch((error) => warn(`your trust could not be remembered: ${messageOf(error)}`));
}

/** True where the project's settings wanted trust, and the user gave it. */
export async function askForTrust(setup: Setup, prompt: Prompt, signal: AbortSignal): Promise<boolean> {
  const wanted = wantingTrust(setup);
  if (wanted.length === 0) return false;
  for (const { path, asks } of wanted) {
    stderr.line(
      `${path} is new or has changed, and would run programs, or allow more than your own settings do:`,
      'yellow',
    );
    stderr.line(indented(asks.join('\n'), '  | '));
  }
  if (!isYes(await prompt('Trust it until it changes? [y/N]', signal))) return false;
  // As they were shown: a file may have changed while the question stood.
  await rememberTrust(setup, wanted);
  return true;
}
