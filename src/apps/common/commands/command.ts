// What the built-in commands have in common.

import type { Chat } from '../../../agent/chat/chat.ts';
import { attempt, usageError } from '../../../core/errors.ts';
import { clip, oneLine } from '../../../core/format.ts';
import type { Said } from '../../../core/messages.ts';
import { didYouMean } from '../../../core/suggest.ts';
import type { MarkdownPlaces } from '../../../extensions/markdown-files.ts';
import type { SlashCommand, TerminalUi, Ui } from '../ui.ts';

export interface BuiltIn extends Omit<SlashCommand, 'run'> {
  aliases?: string[];
  // biome-ignore lint/suspicious/noConfusingVoidType: most commands stand for no message
  run(args: string, chat: Chat, ui: Ui): Said | void | Promise<Said | void>;
}

export const note = (ui: Ui, text: string) => ui.print({ type: 'note', text });
export const warn = (ui: Ui, text: string) => ui.print({ type: 'warning', text });

/** The start of a message, for a menu or a table. */
export const gist = (text: string, most = 60) => clip(oneLine(text.slice(0, 1000)), most);

export function terminalFor(what: string, { terminal }: Ui): TerminalUi {
  if (!terminal) throw usageError(`${what} works only in Pawl's terminal.`);
  return terminal;
}

export function requireIdle(what: string, chat: Chat): void {
  if (chat.status().isBusy) throw usageError(`${what} must wait for this turn to end. Interrupt it, or try later.`);
}

export function oneOf<Word extends string>(typed: string, known: readonly Word[], what: string): Word {
  const word = known.find((candidate) => candidate === typed.toLowerCase());
  if (word) return word;
  throw usageError(`There is no ${what} "${gist(typed)}".${didYouMean(typed, known)} Use one of: ${known.join(', ')}.`);
}

/** Gives a function that lists a conversation's files of one kind, with one finder, and so one cache, for each. */
export function findingFor<Found>(makeFinder: () => (places: MarkdownPlaces) => Found[]): (chat: Chat) => Found[] {
  const finders = new WeakMap<Chat, () => Found[]>();
  return (chat) => {
    // Broken settings are reported elsewhere, and must not take /help and /exit with them.
    const setup = finders.has(chat) ? undefined : attempt(() => chat.setup());
    if (setup) {
      const [find, { home, folders }] = [makeFinder(), setup];
      finders.set(chat, () => find({ workspace: chat.status().workspace, home, config: folders.config }));
    }
    return finders.get(chat)?.() ?? [];
  };
}
