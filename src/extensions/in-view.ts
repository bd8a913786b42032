// What the model has before it, for the guards that say again what a compaction took away.
import { type Conversation, createConversation } from '../context/conversation.ts';
import type { Entry } from '../context/entries.ts';
import type { RunEvent } from '../core/events.ts';
import { textOf } from '../core/messages.ts';

export interface Viewed {
  /** It grows as the run goes on. */
  conversation: Conversation;
  /** Reads the run's journal from its start. */
  events(): AsyncIterable<RunEvent>;
}

export function viewOf({ conversation, events }: Viewed) {
  /** The conversation keeps one list of entries until a compaction makes another. */
  let checked: readonly Entry[] | undefined;

  return {
    /** The conversation as it would be had nothing been compacted. */
    async whole(): Promise<Conversation> {
      if (!conversation.entries().some(showsCompaction)) return conversation;
      const whole = createConversation();
      for await (const event of events()) {
        if (event.type !== 'compaction') whole.apply(event);
      }
      return whole;
    },
    /** The conversation, the first time and then only after a compaction. */
    ifChanged(): Conversation | undefined {
      if (checked === conversation.entries()) return undefined;
      checked = conversation.entries();
      return conversation;
    },
  };
}

export const wordsOf = ({ message }: Entry) => (message.role === 'assistant' ? '' : textOf(message.content));

const showsCompaction = (entry: Entry) => entry.kind === 'note' || wordsOf(entry).includes('[Pawl hid ');
