// For files that hold both tests and other things: moves the test parts of one version into the other.

export interface Span {
  start: number;
  end: number;
  /** Finds the same part in the other version. */
  id: string;
  /** Equal where the parts mean the same. The text itself by default. */
  meaning?: string;
  /** It means the same at the end of the file. */
  isMovable?: boolean;
}

export type FindSpans = (text: string) => Span[];

const CONTEXT_CHARS = [400, 120, 40, 12];

/** `into` with the spans of `from` in place of its own. Nothing, if one of them has no place there. */
export function graft(from: string, into: string, find: FindSpans): string | undefined {
  const textOf = (text: string, span: Span) => text.slice(span.start, span.end);
  const meaning = (text: string, span: Span) => span.meaning ?? textOf(text, span).trim();
  const wanted = outermost(find(from));
  const present = outermost(find(into));
  const edits = present.map((span) => {
    const same = wanted.findIndex((it) => it.id === span.id && meaning(from, it) === meaning(into, span));
    if (same >= 0) wanted.splice(same, 1);
    return { span, start: span.start, end: span.end, text: same >= 0 ? textOf(into, span) : undefined };
  });
  for (const edit of edits.filter(({ text }) => text === undefined)) {
    const at = wanted.findIndex(({ id }) => id === edit.span.id);
    const [twin] = at < 0 ? [] : wanted.splice(at, 1);
    edit.text = twin ? textOf(from, twin) : '';
  }
  for (const span of wanted) {
    const place = span.isMovable ? into.length : placeOf(span, from, into);
    if (place === undefined || present.some(({ start, end }) => start < place && place < end)) return undefined;
    const text = span.isMovable ? `\n${textOf(from, span)}\n` : textOf(from, span);
    edits.push({ span, start: place, end: place, text });
  }
  let [result, at] = ['', 0];
  for (const { start, end, text } of edits.sort((a, b) => a.start - b.start || a.end - b.end)) {
    result += into.slice(at, start) + text;
    at = end;
  }
  return result + into.slice(at);
}

/** Where the text that came before or after the span stands, if it does so only once. */
function placeOf({ start, end }: Span, from: string, into: string): number | undefined {
  const only = (text: string) => (text && into.indexOf(text) === into.lastIndexOf(text) ? into.indexOf(text) : -1);
  for (const size of CONTEXT_CHARS) {
    const lead = from.slice(Math.max(0, start - size), start);
    if (only(lead) >= 0) return only(lead) + lead.length;
    const follower = only(from.slice(end, end + size));
    if (follower >= 0) return follower;
  }
  return undefined;
}

function outermost(spans: Span[]): Span[] {
  let reached = 0;
  return spans
    .toSorted((a, b) => a.start - b.start || b.end - a.end)
    .filter(({ start, end }) => {
      if (start < reached) return false;
      reached = end;
      return true;
    });
}

/** Each match is a span, and its first group the id. */
export const spansOf = (text: string, pattern: RegExp): Span[] =>
  Array.from(text.matchAll(pattern), (it) => ({ start: it.index, end: it.index + it[0].length, id: it[1] ?? '' }));

/** Puts spaces in place of comments and strings, so that brackets can be counted and positions still hold. */
export const blanked = (text: string, pattern: RegExp) =>
  text.replace(pattern, (found) => found.replace(/[^\n]/g, ' '));

/** The position after the bracket that closes the one at `open`. */
export function afterClosing(code: string, open: number): number {
  let depth = 0;
  for (let at = open; at < code.length; at++) {
    if ('{[('.includes(code.charAt(at))) depth++;
    else if ('}])'.includes(code.charAt(at)) && --depth === 0) return at + 1;
  }
  return code.length;
}

/** Each match ends in an opening bracket, and its span runs to the closing one. */
export function blocksOf(code: string, opening: RegExp): Span[] {
  let reached = 0;
  return spansOf(code, opening).flatMap((span) => {
    if (span.start < reached) return [];
    reached = afterClosing(code, span.end - 1);
    return { ...span, end: reached };
  });
}
