import { NO_MODEL } from '../../agent/open-model.ts';
import { readState, saveState } from '../../agent/settings/machine-state.ts';
import { messageOf, usageError } from '../../core/errors.ts';
import { formatBytes } from '../../core/format.ts';
import { describeEmbedded } from '../../models/local/status.ts';
import type { Prompt } from './ask.ts';
import { stderr } from './terminal.ts';

const EMBEDDED = 'local/default';

/** For a user with no model and no key. Nothing is downloaded without a yes, which is asked for once. */
export async function offerEmbedded(
  dataFolder: string,
  prompt: Prompt | undefined,
  signal: AbortSignal,
): Promise<string> {
  const { model, downloadBytes } = await describeEmbedded(dataFolder);
  if (downloadBytes === 0 || readState(dataFolder).acceptedEmbeddedModel === true) return EMBEDDED;

  const download = `First use downloads ${model} from huggingface.co and its runtime from npm: about ${formatBytes(downloadBytes)}.`;
  if (prompt) {
    stderr.line(
      `No model is set, and no provider's key was found. Pawl can run an open model on this machine.\n${download}`,
    );
    const answer = await prompt('Download it? [y/N]', signal);
    // An interrupt is left for the run to report.
    if (signal.aborted) return EMBEDDED;
    if (answer === 'y' || answer === 'yes') {
      await saveState(dataFolder, () => ({ acceptedEmbeddedModel: true })).catch((error) => {
        stderr.line(`Warning: your answer could not be remembered: ${messageOf(error)}`, 'yellow');
      });
      return EMBEDDED;
    }
  }
  throw usageError(`${NO_MODEL}\n    ${download}`);
}
