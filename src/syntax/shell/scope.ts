import type { Function as FunctionNode } from 'unbash';
import { UNKNOWN, type Word } from './words.ts';

/** What is known of a shell at one point of a script. */
export interface Scope {
  readonly folders: Word[];
  /** One that is missing comes from the environment, and so is unknown. */
  readonly variables: ReadonlyMap<string, Word>;
  readonly functions: ReadonlyMap<string, FunctionNode>;
  /** After `exit`: what holds here says nothing of the lines that follow. */
  readonly hasExited?: boolean;
  /** What held at any `break`, `continue` or `return` so far. It holds again where a loop or a function ends. */
  readonly jumpedFrom?: Scope;
  /** Scripts that may run when the shell ends. */
  readonly traps?: Word[];
}

/** Where a piece of script leaves the shell if it succeeds and if it fails, and what it prints. */
export interface Flow {
  ok: Scope;
  failed: Scope;
  output: Word;
}

const MAX_FOLDERS = 8;
const MAX_VALUE_CHARS = 16_384;
const MAX_VARIABLES = 256;

export const flowOf = (scope: Scope, output: Word = UNKNOWN): Flow => ({ ok: scope, failed: scope, output });
export const after = (flow: Flow) => either(flow.ok, flow.failed);

/** What holds whichever of two ways the script took. */
export function either(a: Scope, b: Scope): Scope {
  if (a === b || (b.hasExited && !a.hasExited)) return a;
  if (a.hasExited && !b.hasExited) return b;
  const variables = new Map<string, Word>();
  for (const [name, value] of [...a.variables, ...b.variables]) {
    variables.set(name, a.variables.get(name) === b.variables.get(name) ? value : UNKNOWN);
  }
  const functions = new Map([...a.functions, ...b.functions]);
  const jumpedFrom = a.jumpedFrom && b.jumpedFrom ? either(a.jumpedFrom, b.jumpedFrom) : (a.jumpedFrom ?? b.jumpedFrom);
  const traps = [...new Set([...(a.traps ?? []), ...(b.traps ?? [])])];
  return inFolders({ ...a, variables, functions, jumpedFrom, traps }, [...a.folders, ...b.folders]);
}

export const landing = (scope: Scope) => (scope.jumpedFrom ? either(scope, scope.jumpedFrom) : scope);
export const jumping = (scope: Scope): Scope => ({
  ...scope,
  jumpedFrom: { ...landing(scope), jumpedFrom: undefined },
});

export function inFolders(scope: Scope, folders: Word[]): Scope {
  const distinct = [...new Set(folders)];
  const isLost = distinct.length > MAX_FOLDERS || distinct.some((it) => it.includes(UNKNOWN) || it.length > 4096);
  return { ...scope, folders: isLost ? [UNKNOWN] : distinct };
}

function withVariables(scope: Scope, entries: readonly (readonly [string, Word])[]): Scope {
  if (entries.length === 0) return scope;
  const variables = new Map(scope.variables);
  for (const [name, value] of entries) {
    if (variables.size < MAX_VARIABLES || variables.has(name)) {
      variables.set(name, value.length > MAX_VALUE_CHARS ? UNKNOWN : value);
    }
  }
  return { ...scope, variables };
}

/** Takes words of the form `NAME=value`, and ignores others. */
export function withAssignments(scope: Scope, words: readonly Word[]): Scope {
  const entries = words.flatMap((word) => {
    const name = /^\w+(?==)/.exec(word)?.[0];
    return name ? [[name, word.slice(name.length + 1)] as const] : [];
  });
  return withVariables(scope, entries);
}

export const forgetting = (scope: Scope, isForgotten: (name: string) => boolean) =>
  withVariables(
    scope,
    [...scope.variables.keys()].filter(isForgotten).map((name) => [name, UNKNOWN]),
  );

/** Sets `$1`, `$2` and so on. */
export const withArguments = (scope: Scope, args: readonly Word[]) =>
  withVariables(
    forgetting(scope, (name) => /^\d+$/.test(name)),
    args.map((value, index) => [String(index + 1), value]),
  );

export const isSameScope = (a: Scope, b: Scope) =>
  a.folders.join() === b.folders.join() &&
  a.functions.size === b.functions.size &&
  [...b.variables].every(([name, value]) => a.variables.get(name) === value);
