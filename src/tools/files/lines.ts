export interface Line {
  text: string;
  /** Empty on the last line. */
  end: '' | '\n' | '\r\n' | '\r';
}

/** A lone CR ends a line only in a file that has no LF, as on the classic Mac OS. */
export const lineBreakOf = (text: string) => (text.includes('\r') && !text.includes('\n') ? '\r' : '\n');

export function splitLines(text: string): Line[] {
  const end = lineBreakOf(text);
  const pieces = text.split(end);
  return pieces.map((piece, index) => {
    if (index === pieces.length - 1) return { text: piece, end: '' };
    return piece.endsWith('\r') ? { text: piece.slice(0, -1), end: '\r\n' } : { text: piece, end };
  });
}

export const joinLines = (lines: readonly Line[]) => lines.map(({ text, end }) => text + end).join('');

export const withLf = (text: string, fileText: string) =>
  text.replaceAll('\r\n', '\n').replaceAll(lineBreakOf(fileText), '\n');

export const indentOf = (line: string) => /^[ \t]*/.exec(line)?.[0] ?? '';

const LOOKALIKES: [RegExp, string][] = [
  [/[\u2018-\u201b]/g, "'"],
  [/[\u201c-\u201f]/g, '"'],
  [/[\u2010-\u2015\u2212]/g, '-'],
  [/\s+/g, ' '],
];

/** A line as a model might retype it. Each character of the result stands for one character or one run of spaces. */
export const fold = (line: string) =>
  LOOKALIKES.reduce((text, [from, to]) => text.replace(from, to), line.trim().toWellFormed());
