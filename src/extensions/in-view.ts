// What the model has before it, for the guards that say again what a compaction took away.
import type { Conversation } from '../context/conversation.ts';
import type { Entry } from '../context/entries.ts';
import { textOf } from '../core/messages.ts';

export interface Viewed {
  /** It grows as the run goes on. */
  conversation: Conversation;
}

export function viewOf({ conversation }: Viewed) {
  /** The conversation keeps one list of entries until a compaction makes another. */
  let checked: readonly Entry[] | undefined;

  return {
    /** The conversation, the first time and then only after a compaction. */
    ifChanged(): Conversation | undefined {
      if (checked === conversation.entries()) return undefined;
      checked = conversation.entries();
      return conversation;
    },
  };
}

export const wordsOf = ({ message }: Entry) => (message.role === 'assistant' ? '' : textOf(message.content));
