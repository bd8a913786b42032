/** In a pattern: any run of items, or none. */
export const ANY = Symbol('any');
export type Pattern<Token> = readonly (Token | typeof ANY)[];

/** Backs up only to the last wildcard, so that no input can make it slow, as it could a regular expression. */
export function matches<Token, Item>(
  pattern: Pattern<Token>,
  items: ArrayLike<Item>,
  fits: (token: Token, item: Item) => boolean = Object.is,
): boolean {
  let [at, item, wildcard, resumeFrom] = [0, 0, -1, 0];
  while (item < items.length) {
    const token = pattern[at];
    if (token === ANY) [wildcard, resumeFrom] = [at++, item];
    else if (token !== undefined && fits(token, items[item] as Item)) [at, item] = [at + 1, item + 1];
    else if (wildcard < 0) return false;
    else [at, item] = [wildcard + 1, ++resumeFrom];
  }
  return pattern.slice(at).every((token) => token === ANY);
}

export const matchesName = (pattern: string, name: string) =>
  matches(
    pattern.split('').map((letter) => (letter === '*' ? ANY : letter)),
    name,
  );
