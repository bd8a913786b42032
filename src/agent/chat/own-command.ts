// A command that the user types into the conversation. It is theirs, so it runs with their rights.
import { observationLimit } from '../../context/capture.ts';
import { usageError } from '../../core/errors.ts';
import { waitFor } from '../../core/timing.ts';
import { localEnvironment } from '../../environments/local.ts';
import { START_IT_YOURSELF } from '../../tools/shell/jobs.ts';
import { startShell } from '../../tools/shell/shell-command.ts';
import { openRedaction } from '../parts/redaction.ts';
import { workspaceAt } from '../setup.ts';
import type { Sitting } from './sitting.ts';

/** Of the commands since the last message, the model hears of the latest. */
const MOST_TOLD = 5;
const NO_FILES = { openOutput: () => undefined, keep: () => Promise.reject(new Error('A command keeps no files.')) };

export async function runOwnCommand({ thread, hear }: Sitting, command: string, signal: AbortSignal): Promise<void> {
  if (!command.trim()) throw usageError('Put a command after the !, as in: !git status');
  const { setup } = thread;
  const root = workspaceAt(setup.workspace);
  const redactor = openRedaction(setup);
  const environment = localEnvironment({ root, env: setup.env });
  try {
    const onOutput = (text: string) => hear({ type: 'shell_output', text });
    const maxChars = observationLimit(thread.context?.limit);
    hear({ type: 'shell_started', command });
    const shell = await startShell(command, { environment, redactor, maxChars, files: NO_FILES, onOutput }).catch(
      (error) => {
        hear({ type: 'shell_finished', exit_code: null, output: '' });
        throw error;
      },
    );
    const waited = await waitFor(shell.exited, Infinity, signal);
    const hasLeftSome = waited.type === 'done' && shell.isRunning();
    await shell.stop();
    const [exitCode, output] = [waited.type === 'done' ? waited.value : null, redactor.text(shell.takeOutput())];
    hear({ type: 'shell_finished', exit_code: exitCode, output });
    if (hasLeftSome) hear({ type: 'warning', message: `What that left running was stopped. ${START_IT_YOURSELF}` });
    const ending = exitCode === null ? 'and interrupted it' : `which exited with code ${exitCode}`;
    thread.news = [...thread.news, `The user ran \`${command}\`, ${ending}:\n${output || '[No output.]'}`].slice(
      -MOST_TOLD,
    );
  } finally {
    await environment.close();
  }
}
