// The words of a query that are worth looking for.

/** Of a long message, the start says what it is about. */
const MOST_TERMS = 48;
const MOST_QUERY_CHARS = 2000;

const setOf = (words: string) => new Set(words.split(' '));

const STOP_WORDS = setOf(
  'a about after again all also am an and any are as at be because been before being but by can could did do does doing don for from had has have he her here him his how i if in into is isn it its just let ll me my no nor not now of off on once only or other our out over please re she should so some such than that the their them then there these they this those to too under up us ve very was we were what when where which while who why will with would you your',
);

/** Most tasks and episodes have these, so they rank an entry but never make it relevant. */
const COMMONPLACE = setOf(
  'add bug chang check cod error fail fil fix get go good help issu lik look mak need new ok one outcom pass problem project run see set someth sur task test thank thing try unverifi updat use verifi want way work writ yes',
);

export const isCommonplace = (term: string) => COMMONPLACE.has(term);

/** Chinese, Japanese and Korean script, in which any character may begin a word. */
export const isUnspaced = (code: number) => code >= 0x3040 && code <= 0xd7af;

// Not \p{L}, which takes a millisecond to compile.
const WORD = /[a-z0-9\u00c0-\u1fff]+|[\u3040-\ud7af]+/g;

export const isInWord = (code: number) =>
  (code >= 97 && code <= 122) || (code >= 48 && code <= 57) || (code >= 0xc0 && code <= 0x1fff);

const MAY_COMPOSE = /[^\0-\u02ff]/;

export const folded = (text: string) => (MAY_COMPOSE.test(text) ? text.normalize() : text).toLowerCase();

/** Each is the start of a word, without its English ending. */
export function termsOf(query: string): string[] {
  const terms = new Set<string>();
  for (const word of folded(query.slice(0, MOST_QUERY_CHARS)).match(WORD) ?? []) {
    if (isUnspaced(word.charCodeAt(0))) {
      for (let at = 0; at < Math.max(1, word.length - 1); at++) terms.add(word.slice(at, at + 2));
    } else if (word.length > 1 && !STOP_WORDS.has(word)) terms.add(stemOf(word));
  }
  return [...terms].slice(0, MOST_TERMS);
}

function stemOf(word: string): string {
  const stem = word.replace(/(?:ies|ing|ed|es|(?<!s)s|e|y)$/, '');
  if (stem.length < 3 || (stem.length === 3 && word.endsWith('y'))) return word;
  // As in "running".
  return stem !== word && stem.length > 3 && /([bgmnpt])\1$/.test(stem) ? stem.slice(0, -1) : stem;
}
