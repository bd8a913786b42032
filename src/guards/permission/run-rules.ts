// How a `run:` pattern is held against a part of a command.
import { readGit } from '../../syntax/shell/git.ts';
import type { Part } from '../../syntax/shell/parts.ts';
import { isKnown, isLiteral, programName, UNKNOWN, type Word, withoutGlobs } from '../../syntax/shell/words.ts';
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
const leadOf = (token: Token) => token.slice(0, token.indexOf(ANY) >>> 0).join('');
const isAssignment = (token: Token) => /^\w+=/.test(leadOf(token));
const fits = (token: Token, word: Word) => matches(token, withoutGlobs(word));
/** A `*` that stands alone is any number of words. */
const overWords = (tokens: Token[]) => tokens.map((token) => (token.length === 1 && token[0] === ANY ? ANY : token));

function split(pattern: string) {
  const tokens = tokensOf(pattern);
  const count = tokens.findIndex((token) => !isAssignment(token)) >>> 0;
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

  // `npx jest *` allows the jest that it names. `npx *` does not allow whatever npx is told to start.
  const spelledOut = words.slice(0, words.findIndex((token) => token.includes(ANY)) >>> 0);
  const namesIt = spelledOut.length === words.length || spelledOut.slice(1).some((it) => fits(it, part.words[0] ?? ''));
  return part.via !== undefined && namesIt && allows(pattern, part.via);
}

/** The rule that allows this part and nothing else, if one can. */
export function exactRule(part: Part): string | undefined {
  if (!canBeAllowed(part)) return undefined;
  const quote = (word: string) => (/^[\w@%+=:,./^~-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);
  const pattern = [...part.assignments, ...part.words].map(withoutGlobs).map(quote).join(' ');
  return allows(pattern, part) ? `run:${pattern}` : undefined;
}
