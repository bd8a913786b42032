import type { Word } from './words.ts';

/** One program that a command line would start, however deeply it is nested or wrapped. */
export interface Part {
  /** `NAME=value`, written before it or before what wraps it. */
  assignments: Word[];
  /** The program and its arguments. Empty where there are only assignments or redirections. */
  words: Word[];
  /** Where it may run: more than one folder if a `cd` may have failed or been skipped. */
  folders: Word[];
  /** The variables that the command line has set so far. */
  variables: ReadonlyMap<string, Word>;
  input: Input;
  outputs: Output[];
  /** The part that starts this one, such as `timeout` or `bash -c`. */
  via?: Part;
}

export interface Input {
  from: 'nowhere' | 'pipe' | 'redirection';
  text: Word;
}

/** A redirection into a file. */
export interface Output {
  path: Word;
  appends: boolean;
}

export interface Reading {
  parts: Part[];
  /** Why `parts` may not be all that would run. */
  problem?: string;
}

/** What the reader cannot learn from the text. */
export interface Surroundings {
  folder: string;
  home: string;
  isFolder(path: string): boolean;
  gitAlias(name: string): string | undefined;
}

/** What a wrapper starts. `sharesShell`: a `cd` or an assignment inside it lasts. */
export type Inner =
  | { type: 'command'; words: Word[]; assignments?: Word[]; folder?: Word; sharesShell?: boolean }
  | { type: 'script'; text: Word; args?: Word[]; folder?: Word; sharesShell?: boolean; isTrap?: boolean };
