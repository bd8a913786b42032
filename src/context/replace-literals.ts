// Finds many fixed strings at once, in text that may arrive in pieces. The leftmost match wins, then the longest.

export interface Literal {
  text: string;
  replacement: string;
  /** If given, the character after the match must pass this, unless the input ends there. */
  next?: RegExp;
}

/** Unless `isLast`, an ending that more input could turn into a match is not replaced but given back as `held`. */
export type Replacer = (input: string, isLast: boolean) => { output: string; held: string };

export function createReplacer(literals: readonly Literal[]): Replacer {
  const longestFirst = literals.toSorted((a, b) => b.text.length - a.text.length);
  const longest = longestFirst[0]?.text.length ?? 0;
  const nextCandidate = createSkipper(literals);
  const byFirstCharacter = new Map<string, Literal[]>();
  for (const literal of longestFirst) {
    const first = literal.text.charAt(0);
    if (!byFirstCharacter.has(first)) byFirstCharacter.set(first, []);
    byFirstCharacter.get(first)?.push(literal);
  }

  function matchAt(input: string, at: number): Literal | undefined {
    return byFirstCharacter.get(input.charAt(at))?.find(({ text, next }) => {
      if (!input.startsWith(text, at)) return false;
      return !next || at + text.length === input.length || next.test(input.charAt(at + text.length));
    });
  }

  function firstUndecided(input: string, from: number): number {
    for (let at = Math.max(from, input.length - longest); at < input.length; at++) {
      for (const { text, next } of byFirstCharacter.get(input.charAt(at)) ?? []) {
        if (text.length + (next ? 1 : 0) <= input.length - at) break;
        if (text.startsWith(input.slice(at))) return at;
      }
    }
    return input.length;
  }

  return (input, isLast) => {
    let output = '';
    let copied = 0;
    let end = isLast ? input.length : firstUndecided(input, 0);
    for (let at = nextCandidate(input, 0); at < end; at = nextCandidate(input, Math.max(at + 1, copied))) {
      const literal = matchAt(input, at);
      if (!literal) continue;
      output += input.slice(copied, at) + literal.replacement;
      copied = at + literal.text.length;
      if (copied > end) end = firstUndecided(input, copied);
    }
    return { output: output + input.slice(copied, end), held: input.slice(end) };
  };
}

const MAX_WINDOW = 64;

const pairEndingAt = (text: string, at: number) => ((text.charCodeAt(at - 1) << 8) ^ text.charCodeAt(at)) & 0xffff;

/**
 * Finds the next place where a literal may start, by Wu and Manber's method: the last two characters of a window say
 * how far it can move on. A regular expression of all the literals slows down with each one that is added.
 */
function createSkipper(literals: readonly Literal[]): (input: string, from: number) => number {
  const last = literals.reduce((window, { text }) => Math.min(window, text.length), MAX_WINDOW) - 1;
  const skips = new Uint8Array(0x10000).fill(last);
  for (let at = 1; at <= last; at++) {
    for (const { text } of literals) skips[pairEndingAt(text, at)] = last - at;
  }
  return (input, from) => {
    for (let at = from + last; at < input.length; ) {
      const skip = skips[pairEndingAt(input, at)];
      if (!skip) return at - last;
      at += skip;
    }
    return input.length;
  };
}
