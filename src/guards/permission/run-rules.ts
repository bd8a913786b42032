// How a `run:` pattern is held against a part of a command.
import { shellQuote } from '../../core/format.ts';
import { readGit } from '../../syntax/shell/git.ts';
import type { Part } from '../../syntax/shell/parts.ts';
import {
  countBefore,
  isKnown,
  isLiteral,
  programName,
  UNKNOWN,
  type Word,
  withoutGlobs,
} from '../../syntax/shell/words.ts';
import { ANY, matches, type Pattern } from './wildcard.ts';

/** One word of a pattern, letter by letter. */
type Token = Pattern<string>;

const WORD = /(?:\\.|'[^']*'|"(?:\\.|[^"\\])*"|[^\s'"\\])+/gs;
const PIECE = /\\(.)|'([^']*)'|"((?:\\.|[^"\\])*)"|(.)/gs;

function tokensOf(pattern: string): Token[] {
  return (pattern.match(WORD) ?? []).map((word) =>
    [...word.matchAll(PIECE)].flatMap(([, escaped, single, double, bare]): Token => {
      return bare === '*' ? [ANY] : (escaped ?? single ?? double?.replace(/\\(["\\])/g, '$1') ?? bare ?? '').split('');
    }),
  );
}

/** The text before the first wildcard. */
const leadOf = (token: Token) =>
  token
    .slice(
      0,
      countBefore(token, (it) => it === ANY),
    )
    .join('');
const isAssignment = (token: Token) => /^\w+=/.test(leadOf(token));
const fits = (token: Token, word: Word) => matches(token, withoutGlobs(word));
/** A `*` that stands alone is any number of words. */
const overWords = (tokens: Token[]) => tokens.map((token) => (token.length === 1 && token[0] === ANY ? ANY : token));

function split(pattern: string) {
  const tokens = tokensOf(pattern);
  const count = countBefore(tokens, (token) => !isAssignment(token));
  return { assignments: tokens.slice(0, count), words: tokens.slice(count) };
}

/** For deny and ask rules: whether the part begins with the pattern, however its program is spelled. */
export const beginsWith = (pattern: string, part: Part) => begins(pattern, part, fits);

/** Whether it could, once its variables and globs have values. */
export const mayBeginWith = (pattern: string, part: Part) => begins(pattern, part, mayFit);

function begins(pattern: string, part: Part, compare: typeof fits): boolean {
  const { assignments, words } = split(pattern);
  const isSet = (token: Token) => [...part.variables].some(([name, value]) => compare(token, `${name}=${value}`));
  if (part.words.length === 0 || !assignments.every(isSet)) return false;
  return spellingsOf(part.words).some((spelling) => {
    // One unknown value may be several words.
    const spread = spelling.flatMap((word) => (word === UNKNOWN ? words.map(() => word) : word));
    return matches([...overWords(words), ANY], spread, compare);
  });
}

function mayFit(token: Token, word: Word): boolean {
  if (isLiteral(word)) return fits(token, word);
  const pieces = word.split(/\uFDD0|\uFDD1(?:\[[^\]]{0,64}\]|.)/);
  const [lead, known = ''] = [leadOf(token), pieces[0]];
  if (token.includes(ANY)) return lead.startsWith(known) || known.startsWith(lead);
  return matches(pieces.flatMap((piece): Token => [ANY, ...piece.split('')]).slice(1), lead);
}

function spellingsOf(words: Word[]): Word[][] {
  const [program, ...args] = words;
  const name = programName(program);
  const spellings = [words, [name, ...args]];
  if (name.startsWith('git-')) spellings.push(['git', name.slice('git-'.length), ...args]);
  if (name === 'git') {
    const git = readGit(args);
    spellings.push(['git', git.subcommand ?? '', ...git.args]);
  }
  return spellings;
}

/** A pattern says nothing of what is unknown or fed in, so it cannot vouch for such a part. */
const canBeAllowed = (part: Part) =>
  [...part.assignments, ...part.words].every(isKnown) && part.input.from !== 'redirection';

/** For allow rules and grants: whether the pattern is the whole part, as it is written. */
export function allows(pattern: string, part: Part): boolean {
  if (!canBeAllowed(part)) return false;
  const { assignments, words } = split(pattern);
  const rest: Pattern<Token> = words.at(-1)?.at(-1) === ANY ? [ANY] : [];
  if (matches(assignments, part.assignments, fits) && matches([...overWords(words), ...rest], part.words, fits))
    return true;

  return part.via !== undefined && spellsOut(words, part, part.via) && allows(pattern, part.via);
}

/** `npx jest *` allows the jest that it names. `npx *` and `sh` do not allow whatever they are told to start. */
function spellsOut(tokens: Token[], part: Part, wrapper: Part): boolean {
  const isWritten = part.words.every((word, at) => word === wrapper.words.at(at - part.words.length));
  const fixed = tokens.slice(
    0,
    countBefore(tokens, (token) => token.includes(ANY)),
  );
  if (fixed.length === tokens.length) return isWritten || wrapper.input.from === 'nowhere';
  return isWritten && fixed.length > wrapper.words.length - part.words.length;
}

/** The rule that allows this part and nothing else, if one can. */
export function exactRule(part: Part): string | undefined {
  if (!canBeAllowed(part)) return undefined;
  const quote = (word: string) => (/^[\w@%+=:,./^~-]+$/.test(word) ? word : shellQuote(word));
  const pattern = [...part.assignments, ...part.words].map(withoutGlobs).map(quote).join(' ');
  return allows(pattern, part) ? `run:${pattern}` : undefined;
}
