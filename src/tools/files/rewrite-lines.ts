// Applies the difference between an edit's old and new text to the lines that are really in the file.
// What the model did not change keeps its bytes, however the model retyped it.
import { diffArrays } from 'diff';
import { indentOf, type Line } from './lines.ts';
import { learnIndentation } from './reindent.ts';

/** Beyond this many differing lines, the whole span counts as replaced. */
const MAX_DIFFERENCES = 2000;

/**
 * `actual[i]` is the line of the file that `typed[i]` stands for. New lines end in `lineEnd`.
 * Undefined where a new line's indentation cannot be worked out.
 */
export function rewriteLines(
  actual: Line[],
  typed: string[],
  wanted: string[],
  lineEnd: Line['end'],
): Line[] | undefined {
  const actualTexts = actual.map(({ text }) => text);
  const isSameIndentation = typed.every((line, i) => !line.trim() || indentOf(line) === indentOf(actualTexts[i] ?? ''));
  const translate = isSameIndentation ? (indent: string) => indent : learnIndentation(typed, actualTexts, wanted);
  const [firstTyped = ''] = typed;
  // The new text starts where the old one did.
  const translateFirst = (indent: string) =>
    firstTyped.trim() && indent === indentOf(firstTyped) ? indentOf(actualTexts[0] ?? '') : translate(indent);

  const result: Line[] = [];
  for (const [to, from] of pairLines(typed, wanted).entries()) {
    const line = wanted[to] ?? '';
    const [onDisk, asTyped] = from === undefined ? [] : [actual[from], typed[from]];
    const text = rewriteLine(onDisk?.text ?? '', asTyped ?? '', line, to === 0 ? translateFirst : translate);
    if (text === undefined) return undefined;
    result.push({ text, end: to === wanted.length - 1 ? '' : onDisk?.end || lineEnd });
  }
  return result;
}

/** For each wanted line, the index of the typed line that it keeps or changes, if any. */
function pairLines(typed: string[], wanted: string[]): (number | undefined)[] {
  const changes = diffArrays(typed, wanted, { maxEditLength: MAX_DIFFERENCES });
  if (!changes) return wanted.map((_, i) => (i < typed.length ? i : undefined));
  const pairs: (number | undefined)[] = [];
  let next = 0;
  let removed: number[] = [];
  for (const change of changes) {
    if (change.added) {
      for (let i = 0; i < change.count; i++) pairs.push(removed[i]);
      continue;
    }
    const indexes = Array.from({ length: change.count }, () => next++);
    removed = change.removed ? indexes : [];
    if (!change.removed) for (const index of indexes) pairs.push(index);
  }
  return pairs;
}

function rewriteLine(actual: string, typed: string, wanted: string, translate: (indent: string) => string | undefined) {
  if (typed === wanted) return actual;
  if (!wanted.trim()) return wanted;
  const keepsIndent = typed.trim() !== '' && indentOf(typed) === indentOf(wanted);
  const indent = keepsIndent ? indentOf(actual) : translate(indentOf(wanted));
  if (indent === undefined) return undefined;
  const body = (line: string) => line.slice(indentOf(line).length);
  return indent + (body(actual) === body(typed) ? body(wanted) : mergeBody(body(actual), body(typed), body(wanted)));
}

/** Within one line, takes what changed from the model and all the rest from the file. */
function mergeBody(actual: string, typed: string, wanted: string): string {
  const tokens = (text: string): string[] => text.trim().match(/\w+|\s+|\S/gu) ?? [];
  const trailing = (text: string) => text.slice(text.trimEnd().length);
  const onDisk = tokens(actual);
  const merged = diffArrays(tokens(typed), tokens(wanted), { maxEditLength: MAX_DIFFERENCES })?.flatMap((change) => {
    if (change.added) return change.value;
    const own = onDisk.splice(0, change.count);
    return change.removed ? [] : own;
  });
  return (merged?.join('') ?? wanted.trim()) + trailing(trailing(typed) === trailing(wanted) ? actual : wanted);
}
