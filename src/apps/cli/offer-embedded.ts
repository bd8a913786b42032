import { NO_MODEL } from '../../agent/parts/open-model.ts';
import { readState, saveState } from '../../agent/settings/machine-state.ts';
import { messageOf, usageError } from '../../core/errors.ts';
import { describeEmbedded } from '../../models/local/status.ts';
import { describeDownload, EMBEDDED } from '../common/first-run/embedded.ts';
import { isYes, type Prompt } from './ask.ts';
import { stderr, warn } from './terminal.ts';

/** For a user with no model and no key. Nothing is downloaded without a yes, which is asked for once. */
export async function offerEmbedded(
  dataFolder: string,
  prompt: Prompt | undefined,
  signal: AbortSignal,
): Promise<string> {
  const status = await describeEmbedded(dataFolder);
  if (status.downloadBytes === 0 || readState(dataFolder).acceptedEmbeddedModel === true) return EMBEDDED;

  const download = describeDownload(status);
  if (prompt) {
    stderr.line(
      `No model is set, and no provider's key was found. Pawl can run an open model on this machine.\n${download}`,
    );
    const answer = await prompt('Download it? [y/N]', signal);
    // An interrupt is left for the run to report.
    if (signal.aborted) return EMBEDDED;
    if (isYes(answer)) {
      await saveState(dataFolder, () => ({ acceptedEmbeddedModel: true })).catch((error) => {
        warn(`your answer could not be remembered: ${messageOf(error)}`);
      });
      return EMBEDDED;
    }
  }
  throw usageError(`${NO_MODEL}\n    ${download}`);
}
