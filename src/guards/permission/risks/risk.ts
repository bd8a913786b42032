import type { Part } from '../../../syntax/shell/parts.ts';
import { names, type Word } from '../../../syntax/shell/words.ts';

/** Something that undo may not be able to take back. */
export type Risk = { type: 'harm'; why: string } | FileRisk;

/** Whether this matters depends on the files. Paths are as the command has them. */
export type FileRisk =
  | { type: 'delete'; path: Word; isRecursive: boolean }
  /** Deletes what is in a folder, except the repository. */
  | { type: 'clean'; path: Word }
  | { type: 'overwrite'; path: Word }
  | { type: 'move' | 'copy'; path: Word; to: Word; replaces: boolean };

export type Assess = (args: Word[], part: Part) => Risk[];
export type Entry = readonly [program: string, assess: Assess];

const harm = (why: string): Risk[] => [{ type: 'harm', why }];

export const LEAVES = harm('It acts outside the sandbox');
export const PUSHES = harm('It pushes to another repository');
export const PUBLISHES = harm('It publishes, or changes a remote service');
export const SENDS = harm('It sends data to another machine');
export const REWRITES = harm("It rewrites or drops git's history");
export const SKIPS_HOOKS = harm("It skips git's hooks");
export const DESTROYS_DATA = harm('It destroys data in a database');
export const UNDECIDED = harm('What it does depends on a value that is only known once it runs');

export const when = (condition: unknown, risks: Risk[]) => (condition ? risks : []);
export const each = (programs: string, assess: Assess): Entry[] => names(programs).map((name) => [name, assess]);
export const deletes = (paths: Word[], isRecursive = true) =>
  paths.filter(Boolean).map((path): Risk => ({ type: 'delete', path, isRecursive }));
