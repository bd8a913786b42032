/**
 * An argument after unquoting, as far as it can be known without running anything. Two marks stand for the rest. They
 * are Unicode noncharacters, which are set aside for such private use.
 */
export type Word = string;

/** Stands for text that only running the command would show. */
export const UNKNOWN = '\uFDD0';
/** Comes before a `*`, `?` or `[` that the shell will match against file names. */
export const GLOB = '\uFDD1';

export const ANY_NAME = `${GLOB}*`;
/** As a step of a path: any number of folders, hidden ones included. */
export const ANY_DEPTH = ANY_NAME + ANY_NAME;

export const isKnown = (word: Word) => !word.includes(UNKNOWN);
export const isGlob = (word: Word) => word.includes(GLOB);
/** Whether the program will get exactly this text. */
export const isLiteral = (word: Word) => isKnown(word) && !isGlob(word);

export const markGlobs = (text: string): Word => text.replace(/\uFDD1*([*?]|\[(?=[^\]]{1,64}\]))/g, `${GLOB}$1`);
export const withoutGlobs = (word: Word) => word.replaceAll(GLOB, '');
/** For people to read. */
export const showWord = (word: Word) => withoutGlobs(word).replaceAll(UNKNOWN, '…');

/** `git` for `/usr/bin/git`. In lower case, since some file systems would find `GIT` too. */
export const programName = (word: Word = '') => word.slice(word.lastIndexOf('/') + 1).toLowerCase();

/** Does not fold `..` away, since a link may come before it. */
export const pathFrom = (folder: Word, path: Word): Word =>
  path.startsWith('/') || path.startsWith(UNKNOWN) ? path : `${folder}/${path}`;

/** Keeps a long list of names readable in a table. */
export const names = (text: string) => text.trim().split(/\s+/);

/** How many items come before the first that passes the test: all of them, if none does. */
export function countBefore<T>(items: readonly T[], test: (item: T) => boolean): number {
  const index = items.findIndex(test);
  return index < 0 ? items.length : index;
}
