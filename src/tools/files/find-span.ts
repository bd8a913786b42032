// Finds where an edit's old text is. Nothing here decides what is written.
import { fold, type Line } from './lines.ts';

/** A place in a file: the index of a line, and an offset in its text. */
export interface Place {
  line: number;
  column: number;
}

export interface Span {
  start: Place;
  end: Place;
}

/** Enough to tell the model where the rivals are. */
const MAX_MATCHES = 10;

/** Where `wanted` (with LF line ends) stands letter for letter, whatever the file's line ends. Matches may overlap. */
export function findExact(lines: readonly Line[], wanted: string): Span[] {
  const text = lines.map((line) => line.text).join('\n');
  const spans: Span[] = [];
  for (let at = text.indexOf(wanted); at >= 0 && spans.length < MAX_MATCHES; at = text.indexOf(wanted, at + 1)) {
    spans.push({ start: placeOf(lines, at), end: placeOf(lines, at + wanted.length) });
  }
  return spans;
}

/** Where whole lines match once spacing, quotes and dashes are folded. */
export function findLoose(lines: readonly Line[], wanted: string): Span[] {
  const takesLineEnd = wanted.endsWith('\n');
  const pattern = (takesLineEnd ? wanted.slice(0, -1) : wanted).split('\n').map(fold);
  if (pattern.every((line) => line === '')) return [];
  const folded = lines.map((line) => fold(line.text));
  const spans: Span[] = [];
  const lastStart = lines.length - pattern.length;
  let culprit = 0;
  for (let first = 0; first <= lastStart && spans.length < MAX_MATCHES; first++) {
    // In a file that repeats itself, the line that spoiled the last try mostly spoils the next.
    if (folded[first + culprit] !== pattern[culprit]) continue;
    const differing = pattern.findIndex((line, i) => folded[first + i] !== line);
    culprit = Math.max(0, differing);
    if (differing >= 0) continue;
    const last = first + pattern.length - 1;
    // The file's last line has no end to take.
    const isAtEnd = last === lines.length - 1;
    if (takesLineEnd && isAtEnd && !lines[last]?.text) continue;
    const end =
      takesLineEnd && !isAtEnd ? { line: last + 1, column: 0 } : { line: last, column: lines[last]?.text.length ?? 0 };
    spans.push({ start: { line: first, column: 0 }, end });
  }
  return spans;
}

function placeOf(lines: readonly Line[], offset: number): Place {
  let column = offset;
  let line = 0;
  for (const { text } of lines) {
    if (column <= text.length) break;
    column -= text.length + 1;
    line++;
  }
  return { line, column };
}
