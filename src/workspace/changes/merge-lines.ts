// A three-way merge of lines. Unlike git's, it accepts changes to neighbouring lines: a person often adds a line
// right after one that the agent added.
import { diffArrays } from 'diff';

const LONGEST_DIFF_MS = 2000;

/** Puts `lines` in place of the base's lines from `start` up to `end`. */
export interface Edit {
  start: number;
  end: number;
  lines: string[];
}

export type Merged = { bytes: Buffer } | { failure: 'overlap' | 'too_different' };

/** In Latin-1 every byte is a character, so no encoding and no line ending is disturbed. */
export const linesOf = (bytes: Buffer): string[] => bytes.toString('latin1').match(/[^\n]*\n|[^\n]+/g) ?? [];

export function mergeLines(baseBytes: Buffer, one: Buffer, other: Buffer): Merged {
  const base = linesOf(baseBytes);
  const ours = editsBetween(base, linesOf(one));
  const theirs = ours && editsBetween(base, linesOf(other));
  if (!ours || !theirs) return { failure: 'too_different' };

  const parts: string[][] = [];
  let last: Edit | undefined;
  for (const edit of [...ours, ...theirs].sort((a, b) => a.start - b.start || a.end - b.end)) {
    const isTwin = last?.start === edit.start && last.end === edit.end && last.lines.join('') === edit.lines.join('');
    if (isTwin) continue;
    if (last && collide(base, last, edit)) return { failure: 'overlap' };
    parts.push(base.slice(last?.end ?? 0, edit.start), edit.lines);
    last = edit;
  }
  const lines = [...parts, base.slice(last?.end ?? 0)].flat();
  // A last line with no line break must not be glued to one that the other side added.
  if (lines.slice(0, -1).some((line) => !line.endsWith('\n'))) return { failure: 'overlap' };
  return { bytes: Buffer.from(lines.join(''), 'latin1') };
}

export function collide(base: string[], first: Edit, second: Edit): boolean {
  if (second.start !== first.end) return second.start < first.end;
  // Two insertions at one place have no order.
  if (first.start === second.end) return true;
  // Neighbours that add or remove an equal line may be one change, lined up in two ways.
  const share = (a: string[], b: string[]) => new Set([...a, ...b]).size < new Set(a).size + new Set(b).size;
  const removedBy = ({ start, end }: Edit) => base.slice(start, end);
  return share(first.lines, second.lines) || share(removedBy(first), removedBy(second));
}

export function editsBetween(base: string[], changed: string[]): Edit[] | undefined {
  const runs = diffArrays(base, changed, { timeout: LONGEST_DIFF_MS });
  if (!runs) return undefined;
  const edits: Edit[] = [];
  let at = 0;
  for (const { added, removed, value } of runs) {
    const start = at;
    if (!added) at += value.length;
    if (!added && !removed) continue;
    const open = edits.at(-1)?.end === start ? edits.pop() : undefined;
    edits.push({ start: open?.start ?? start, end: at, lines: added ? value : (open?.lines ?? []) });
  }
  return edits;
}

/** Whether `last` has all the changes that lead from `first` to `middle`. */
export function liesBetween(first: Buffer, middle: Buffer, last: Buffer): boolean {
  const distance = (from: Buffer, to: Buffer) =>
    editsBetween(linesOf(from), linesOf(to))?.reduce(
      (sum, { start, end, lines }) => sum + end - start + lines.length,
      0,
    ) ?? Number.NaN;
  return distance(first, middle) + distance(middle, last) === distance(first, last);
}
