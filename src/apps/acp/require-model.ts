import type { Chat } from '../../agent/chat/chat.ts';
import { tryModel } from '../../agent/parts/open-model.ts';
import { messageOf, usageError } from '../../core/errors.ts';

const ADVICE =
  'Run `pawl` once in a terminal to set up a model, then start a new conversation here. ' +
  "An editor may not see your shell's variables: a key can also go in the `env` of its settings for Pawl.";

/** An editor has no first-run guide, so its user is sent to the terminal's. Nothing goes to any server. */
export async function requireModel(chat: Chat): Promise<void> {
  const setup = chat.setup();
  if (setup.model === undefined) throw usageError(`No model is set, and no provider's key was found. ${ADVICE}`);
  try {
    await tryModel(setup);
  } catch (error) {
    throw usageError(`${messageOf(error)} ${ADVICE}`);
  }
}
