import { forEachChild, type ParsedScript, type SyntaxNode, type Word as WordNode, type WordPart } from 'unbash';
import type { Scope } from './scope.ts';
import { ANY_NAME, GLOB, markGlobs, UNKNOWN, type Word } from './words.ts';

export interface Expander {
  scope: Scope;
  /** Reads a substituted script, and gives what it prints. */
  substitute(script: ParsedScript | undefined): Word;
  /** Notes a place where bash treats a value as code. */
  evaluate(): void;
}

const MAX_ALTERNATIVES = 128;
const MAX_WORD_CHARS = 256 * 1024;
const SOME_NUMBER = `${GLOB}[0-9]${ANY_NAME}`;
const NUMERIC_VARIABLES = ['$', '?', '!', '#', 'RANDOM', 'BASHPID', 'PPID', 'UID', 'SECONDS'];
/** These give the variable's own value when it has one. */
const FALLBACK_OPERATORS = [':-', '-', ':=', '=', ':?', '?'];
/** Where an unquoted value falls apart into words. No argument can hold it. */
const BREAK = '\0';

/** The arguments that one written word becomes. */
export function expandWord(word: WordNode, expander: Expander): Word[] {
  if (!word.parts) return [withHome(word, word.value, expander.scope)];
  let results = [''];
  for (const part of word.parts) {
    const choices = part.type === 'BraceExpansion' ? braces(part, expander) : [unquoted(part, expander)];
    const isTooMuch = results.length * choices.length > MAX_ALTERNATIVES || (results[0] ?? '').length > MAX_WORD_CHARS;
    results = isTooMuch ? [UNKNOWN] : results.flatMap((start) => choices.map((choice) => start + choice));
  }
  const isQuoted = word.parts.some((part) => part.type.endsWith('Quoted'));
  return results.flatMap((result) => {
    const pieces = withHome(word, result, expander.scope).split(BREAK).filter(Boolean);
    return pieces.length === 0 && isQuoted ? [''] : pieces;
  });
}

/** A word that is neither split nor matched against files, as in an assignment. */
export const expandValue = (word: WordNode, expander: Expander): Word =>
  withHome(word, word.parts ? expandText(word.parts, expander) : word.value, expander.scope);

export function expandText(parts: readonly WordPart[], expander: Expander): Word {
  const values = parts.map((part) => quoted(part, expander));
  return values.reduce((size, value) => size + value.length, 0) > MAX_WORD_CHARS ? UNKNOWN : values.join('');
}

/** Reads the scripts that are nested in a node whose own value does not matter. */
export function readNested(node: SyntaxNode, expander: Expander): void {
  if (evaluatesValues(node)) expander.evaluate();
  if ('script' in node) expander.substitute(node.script);
  else forEachChild(node, (child) => readNested(child, expander));
}

/** In arithmetic and array subscripts, a value such as `a[$(cmd)]` runs `cmd`. */
function evaluatesValues(node: SyntaxNode): boolean {
  switch (node.type) {
    case 'ArithmeticWord':
      return !/^\d+$/.test(node.value);
    case 'TestUnary':
    case 'TestBinary':
      return /^-(v|eq|ne|lt|le|gt|ge)$/.test(node.operator);
    case 'ParameterExpansion':
      return node.prefix === '!' || node.index !== undefined;
    case 'Assignment':
      return node.index !== undefined;
    default:
      return ['ArithmeticCommandExpansion', 'ArrayValue', 'Slice', 'Transform'].includes(node.type);
  }
}

function withHome(word: WordNode, value: Word, scope: Scope): Word {
  if (!word.text.startsWith('~')) return value;
  return value.replace(/^~[^/]*/, (tilde) => (tilde === '~' ? variable('HOME', scope) : UNKNOWN));
}

function variable(name: string, { variables, folders }: Scope): Word {
  if (NUMERIC_VARIABLES.includes(name)) return SOME_NUMBER;
  return variables.get(name) ?? (name === 'PWD' && folders.length === 1 ? folders[0] : undefined) ?? UNKNOWN;
}

function quoted(part: WordPart, expander: Expander): Word {
  switch (part.type) {
    case 'Literal':
    case 'SingleQuoted':
      return part.value;
    case 'AnsiCQuoted':
      return part.value.split('\0')[0] as string;
    case 'DoubleQuoted':
    case 'LocaleString':
      return expandText(part.parts, expander);
    case 'SimpleExpansion':
      return variable(part.text.slice(1), expander.scope);
    case 'CommandExpansion':
      return expander.substitute(part.script).trimEnd();
  }
  readNested(part, expander);
  if (part.type === 'ArithmeticExpansion') return SOME_NUMBER;
  if (part.type === 'ProcessSubstitution') return '/dev/fd/63';
  if (part.type !== 'ParameterExpansion') return /[$`]/.test(part.text) ? UNKNOWN : part.text;
  if (part.prefix || part.index) return UNKNOWN;
  const value = variable(part.parameter, expander.scope);
  return !part.operation || (value && FALLBACK_OPERATORS.includes(part.operation.operator)) ? value : UNKNOWN;
}

function unquoted(part: WordPart, expander: Expander): Word {
  const value = quoted(part, expander);
  switch (part.type) {
    case 'Glob':
      return value === UNKNOWN ? ANY_NAME : GLOB + value;
    case 'ExtendedGlob':
      return ANY_NAME;
    case 'SimpleExpansion':
    case 'ParameterExpansion':
    case 'CommandExpansion':
      return expander.scope.variables.has('IFS') ? UNKNOWN : markGlobs(value).replace(/[ \t\n]+/g, BREAK);
    default:
      return value;
  }
}

function braces(part: WordPart, expander: Expander): Word[] {
  readNested(part, expander);
  const inside = part.text.slice(1, -1);
  if (/^\d+\.\.\d+(\.\.\d+)?$/.test(inside)) return [SOME_NUMBER];
  return /[{$`'"\\~]/.test(inside) || !inside.includes(',') ? [UNKNOWN] : inside.split(',').map(markGlobs);
}
