import { findExact, findLoose, type Span } from './find-span.ts';
import { joinLines, type Line, splitLines, withLf } from './lines.ts';
import { describeNearest } from './nearest-text.ts';
import { rewriteLines } from './rewrite-lines.ts';

export type Edited = { text: string /** From 1. */; line: number; isExact: boolean } | { problem: string };

/** Replaces the one place where `oldText` stands. No character outside that place changes. */
export function applyEdit(fileText: string, oldText: string, newText: string): Edited {
  const lines = splitLines(fileText);
  let [typed, wanted] = [withLf(oldText, fileText), withLf(newText, fileText)];
  if (typed === wanted) return { problem: 'old_text and new_text are the same (line ends are kept as they are).' };

  let spans = findExact(lines, typed);
  const isExact = spans.length > 0;
  if (!isExact) {
    [typed, wanted] = withoutSharedBlankEdges(typed, wanted);
    spans = findLoose(lines, typed);
  }
  const [span] = spans;
  if (!span) {
    return { problem: `old_text was not found. ${describeNearest(lines, typed) ?? 'Nothing in the file is like it.'}` };
  }
  if (spans.length > 1) {
    const places = [...new Set(spans.map(({ start }) => start.line + 1))].join(', ');
    return { problem: `old_text matches more than once (at lines ${places}). Add nearby lines to make it unique.` };
  }

  const { before, inside, after } = cut(lines, span);
  // A final line end that only the model has.
  if (typed.split('\n').length > inside.length) typed = typed.slice(0, -1);
  const rewritten = rewriteLines(inside, typed.split('\n'), wanted.split('\n'), lineEndNear(lines, span.start.line));
  if (!rewritten) {
    return { problem: `old_text is indented differently from the file. ${describeNearest(lines, typed)}` };
  }
  return { text: before + joinLines(rewritten) + after, line: span.start.line + 1, isExact };
}

/** A whole file's new text, with the old file's line ends: each kept line has its own, and new lines the usual one. */
export function withLineEndsOf(oldText: string, newText: string): string {
  const lines = splitLines(oldText);
  const ends = new Map<Line['end'], number>();
  for (const { end } of lines.slice(0, -1)) ends.set(end, (ends.get(end) ?? 0) + 1);
  const usual = [...ends].sort(([, a], [, b]) => b - a)[0]?.[0];
  if (!usual) return newText;
  const texts = lines.map(({ text }) => text);
  // The model saw each stray byte as U+FFFD.
  const withStrays = new Map(texts.filter((text) => !text.isWellFormed()).map((text) => [text.toWellFormed(), text]));
  const wanted = withLf(newText, oldText)
    .split('\n')
    .map((text) => withStrays.get(text) ?? text);
  const merged = ends.size > 1 ? rewriteLines(lines, texts, wanted, usual) : undefined;
  return merged ? joinLines(merged) : wanted.join(usual);
}

function cut(lines: Line[], { start, end }: Span) {
  const inside = lines.slice(start.line, end.line + 1).map((line, i, all): Line => {
    const isLast = i === all.length - 1;
    const text = line.text.slice(i === 0 ? start.column : 0, isLast ? end.column : undefined);
    return { text, end: isLast ? '' : line.end };
  });
  return {
    before: joinLines(lines.slice(0, start.line)) + (lines[start.line]?.text.slice(0, start.column) ?? ''),
    inside,
    after: joinLines(lines.slice(end.line)).slice(end.column),
  };
}

const lineEndNear = (lines: Line[], index: number) => lines[index]?.end || lines[index - 1]?.end || '\n';

/** Line breaks that both texts start or end with say nothing about the change, and need not be in the file. */
function withoutSharedBlankEdges(typed: string, wanted: string): [string, string] {
  let [a, b] = [typed, wanted];
  while (a.startsWith('\n') && b.startsWith('\n')) [a, b] = [a.slice(1), b.slice(1)];
  while (a.endsWith('\n') && b.endsWith('\n')) [a, b] = [a.slice(0, -1), b.slice(0, -1)];
  return [a, b];
}
