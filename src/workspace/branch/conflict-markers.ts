// Git-style conflict markers: writing them, and telling whether a file still has them.
import { collide, type Edit, editsBetween, linesOf, mergeLines } from '../changes/merge-lines.ts';

const [OPENING, DIVIDER, CLOSING] = ['<<<<<<< this worker', '=======', '>>>>>>> main workspace'];

/** A three-way merge in which the lines that both sides changed are given in both versions. */
export function withMarkers(baseBytes: Buffer, ourBytes: Buffer, theirBytes: Buffer): Buffer {
  const clean = mergeLines(baseBytes, ourBytes, theirBytes);
  if ('bytes' in clean) return clean.bytes;
  const base = linesOf(baseBytes);
  const editsTo = (lines: string[]) =>
    ('failure' in clean && clean.failure === 'overlap' && editsBetween(base, lines)) || [
      { start: 0, end: base.length, lines },
    ];
  const [ours, theirs] = [editsTo(linesOf(ourBytes)), editsTo(linesOf(theirBytes))];
  const isOurs = new Set(ours);
  const lineBreak = /^[^\n]*\r\n/.test((ourBytes.length ? ourBytes : theirBytes).toString('latin1')) ? '\r\n' : '\n';

  const parts: string[][] = [];
  let at = 0;
  for (const { start, end, edits } of groupsOf(base, [...ours, ...theirs])) {
    const versionOf = (own: Edit[]) => [
      ...own.flatMap((edit, index) => [...base.slice(own[index - 1]?.end ?? start, edit.start), ...edit.lines]),
      ...base.slice(own.at(-1)?.end ?? start, end),
    ];
    const sides = [edits.filter((edit) => isOurs.has(edit)), edits.filter((edit) => !isOurs.has(edit))];
    const [one = [], other] = sides.filter((own) => own.length > 0).map(versionOf);
    parts.push(base.slice(at, start), other ? conflictOf(one, other, lineBreak) : one);
    at = end;
  }
  return Buffer.from([...parts, base.slice(at)].flat().join(''), 'latin1');
}

/** Stretches of the base, each with the edits that collide in it. */
function groupsOf(base: string[], edits: Edit[]) {
  const groups: { start: number; end: number; edits: Edit[] }[] = [];
  for (const edit of edits.sort((a, b) => a.start - b.start || a.end - b.end)) {
    const group = groups.at(-1);
    const collides = (earlier: Edit) => collide(base, earlier, edit) || earlier.lines.at(-1)?.endsWith('\n') === false;
    if (group && edit.start <= group.end && group.edits.some(collides)) {
      group.end = Math.max(group.end, edit.end);
      group.edits.push(edit);
    } else groups.push({ start: edit.start, end: edit.end, edits: [edit] });
  }
  return groups;
}

/** The lines that both versions begin or end with stay outside the markers. */
function conflictOf(ours: string[], theirs: string[], lineBreak: string): string[] {
  const shortest = Math.min(ours.length, theirs.length);
  let [head, tail] = [0, 0];
  while (head < shortest && ours[head] === theirs[head]) head++;
  if (head === ours.length && head === theirs.length) return ours;
  while (head + tail < shortest && ours.at(-1 - tail) === theirs.at(-1 - tail)) tail++;
  const middleOf = (lines: string[]) => lines.slice(head, lines.length - tail);
  const marked = [OPENING, ...middleOf(ours), DIVIDER, ...middleOf(theirs), CLOSING];
  const ended = marked.map((line) => (line.endsWith('\n') ? line : line + lineBreak));
  return [...ours.slice(0, head), ...ended, ...ours.slice(ours.length - tail)];
}

const countOf = (markers: string[], bytes: Buffer | undefined) =>
  bytes?.toString('latin1').match(new RegExp(`^[ \\t]*(${markers.join('|')})[ \\t]*$`, 'gm'))?.length ?? 0;

export const dividersIn = (bytes: Buffer | undefined) => countOf([DIVIDER], bytes);

/** A file may have such lines of its own: those in its `base`, and `ownDividers`, which underline headings too. */
export function holdsMarkers(bytes: Buffer, base: Buffer | undefined, ownDividers = Number.POSITIVE_INFINITY): boolean {
  const added = (...markers: string[]) => countOf(markers, bytes) - countOf(markers, base);
  return added(OPENING, CLOSING) > 0 || added(DIVIDER) > ownDividers;
}
