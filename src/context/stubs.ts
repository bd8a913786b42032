// Shorter words for one message, and the file that keeps what they leave out.
import type { Stub } from '../core/compaction.ts';
import { isObject, parseJson } from '../core/json.ts';
import { textOf } from '../core/messages.ts';
import { type Entry, hasImage, sizeOf, withStub } from './entries.ts';

/** Stores text, and says how to get it back. */
export type Shelve = (words: string) => string;

export interface Archive {
  shelve: Shelve;
  /** Gives words at least as long as `shelve` would, and stores nothing. */
  trial: Shelve;
  text(): string;
}

/** `path` is where the text will be, if there is room for it. */
export function createArchive(path: string | undefined): Archive {
  const pieces: string[] = [];
  let line = 1;
  const pointer = (offset: number, limit: number) =>
    path ? `read ${path} with offset ${offset}, limit ${limit}` : 'it could not be saved';
  return {
    trial: () => pointer(9_999_999, 999_999),
    shelve(words) {
      const [offset, lines] = [line, words.split('\n').length];
      pieces.push(words);
      line += lines;
      return pointer(offset, lines);
    },
    text: () => pieces.map((piece) => `${piece}\n`).join(''),
  };
}

/** Below this, a stub saves too little to be worth a second look. */
const LEAST_SAVING = 400;
const IMAGE_HIDDEN = '[Pawl hid an image to save room. Repeat the call to see it.]';

/** The first and last characters, `keep` in all, around `gap`. */
export function ends(words: string, keep: number, gap: string): string {
  const half = Math.floor(keep / 2);
  return [words.slice(0, half), gap, words.slice(words.length - half)].filter(Boolean).join('\n').toWellFormed();
}

function shorten(words: string, keep: number, shelve: Shelve): string {
  if (words.length <= keep + LEAST_SAVING) return words;
  return ends(words, keep, `[Pawl hid this to save room: ${shelve(words)}]`);
}

function shortenArguments(json: string, keep: number, shelve: Shelve): string {
  if (json.length <= keep + LEAST_SAVING) return json;
  const parsed = parseJson(json);
  // As it is sent in any case.
  if (!isObject(parsed)) return '{}';
  return JSON.stringify(parsed, (_, value) => (typeof value === 'string' ? shorten(value, keep, shelve) : value));
}

/** Keeps about `keep` characters of each long text, and no image. Undefined if that changes nothing. */
export function stubFor(entry: Entry, keep: number, shelve: Shelve, keepOfProse = keep): Stub | undefined {
  const { message, step, index } = entry;
  if (message.role === 'assistant') {
    const text = shorten(message.text, keepOfProse, shelve);
    const shorter = message.calls.map((call) => shortenArguments(call.arguments, keep, shelve));
    const isSame = text === message.text && message.calls.every((call, n) => call.arguments === shorter[n]);
    return isSame ? undefined : { step, index, text, arguments: shorter };
  }
  const words = textOf(message.content);
  const text = [shorten(words, keep, shelve), hasImage(entry) && IMAGE_HIDDEN].filter(Boolean).join('\n');
  return text === words ? undefined : { step, index, text };
}

/** The largest whole number up to `most` that fits, or else 0. */
export function largest(most: number, fits: (n: number) => boolean): number {
  let [low, high] = [0, Math.ceil(most)];
  while (low < high) {
    const middle = Math.ceil((low + high) / 2);
    if (fits(middle)) low = middle;
    else high = middle - 1;
  }
  return low;
}

/** Some entries, and how each is to be shortened. */
export interface Shortening {
  tokens: number;
  stubs(shelve: Shelve): Stub[];
}

export function shortening(
  entries: readonly Entry[],
  trial: Shelve,
  stubOf: (entry: Entry, shelve: Shelve) => Stub | undefined,
): Shortening {
  return {
    tokens: sizeOf(entries.map((entry) => withStub(entry, stubOf(entry, trial)))),
    stubs: (shelve) => entries.flatMap((entry) => stubOf(entry, shelve) ?? []),
  };
}

/** Takes from the longest entries first, until they fit in `tokens` or none can be any shorter. */
export function squeezed(entries: readonly Entry[], tokens: number, trial: Shelve): Shortening {
  const to = (share: number) =>
    shortening(entries, trial, (entry, shelve) =>
      entry.tokens > share ? stubFor(entry, share * 3, shelve) : undefined,
    );
  return to(sizeOf(entries) <= tokens ? Infinity : largest(tokens, (share) => to(share).tokens <= tokens));
}
