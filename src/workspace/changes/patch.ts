// One file's change as git would print it.
import { isUtf8 } from 'node:buffer';
import { type StructuredPatchHunk, structuredPatch } from 'diff';
import { nameToBytes } from '../files/disk.ts';
import type { Objects } from '../store/objects.ts';
import { bytesOf, DAMAGED, type Version } from './revert.ts';

const LONGEST_DIFF_MS = 1000;

export interface Patch {
  patch: string;
  /** Counts of lines. */
  added: number;
  removed: number;
}

export const joinPatches = (patches: Patch[]): Patch => ({
  patch: patches.map(({ patch }) => patch).join(''),
  added: patches.reduce((sum, { added }) => sum + added, 0),
  removed: patches.reduce((sum, { removed }) => sum + removed, 0),
});

/** Gives the lines for a file that is not text. Without one, such a file is only named. */
export type ForBinary = (before: Buffer | undefined, after: Buffer | undefined) => string[];

export function patchOf(
  objects: Pick<Objects, 'get'>,
  path: string,
  before?: Version,
  after?: Version,
  forBinary?: ForBinary,
): Patch {
  if (before && after && before.kind !== after.kind) {
    return joinPatches([
      patchOf(objects, path, before, undefined, forBinary),
      patchOf(objects, path, undefined, after, forBinary),
    ]);
  }
  const [a, b] = [quote(`a/${path}`), quote(`b/${path}`)];
  const header = [`diff --git ${a} ${b}`, ...modeLines(before, after)];
  const finish = (body: string[], added = 0, removed = 0) => ({
    patch: `${[...header, ...body].join('\n')}\n`,
    added,
    removed,
  });
  if (before?.id === after?.id) return finish([]);

  const [from, to] = [before ? a : '/dev/null', after ? b : '/dev/null'];
  const [old, now] = [before, after].map((version) => (version ? bytesOf(objects, version) : Buffer.alloc(0)));
  if (!old || !now) return finish([`Cannot show ${quote(path)}: ${DAMAGED}`]);
  if ([old, now].some((bytes) => bytes.includes(0) || !isUtf8(bytes))) {
    return finish(forBinary?.(before && old, after && now) ?? [`Binary files ${from} and ${to} differ`]);
  }
  const hunks = hunksBetween(old.toString(), now.toString());
  if (!hunks.length) return finish([]);
  const lines = hunks.flatMap((hunk) => [
    `@@ -${range(hunk.oldStart, hunk.oldLines)} +${range(hunk.newStart, hunk.newLines)} @@`,
    ...hunk.lines,
  ]);
  const countOf = (sign: string) => lines.filter((line) => line[0] === sign).length;
  // A tab ends a name that has a space in it.
  const label = (name: string) => (name.includes(' ') ? `${name}\t` : name);
  return finish([`--- ${label(from)}`, `+++ ${label(to)}`, ...lines], countOf('+'), countOf('-'));
}

const range = (start: number, lines: number) => (lines === 1 ? `${start}` : `${lines ? start : start - 1},${lines}`);

function hunksBetween(old: string, now: string): StructuredPatchHunk[] {
  const between = (a: string, b: string) =>
    structuredPatch('', '', a, b, '', '', { context: 3, timeout: LONGEST_DIFF_MS })?.hunks;
  const hunks = old && now ? between(old, now) : undefined;
  if (hunks || old === now) return hunks ?? [];
  // Where there is nothing to compare, or no time to: all of the old goes, and all of the new comes.
  const [removed, added] = [everyLine('-', old), everyLine('+', now)];
  const lines = [...removed.lines, ...added.lines];
  return [{ oldStart: 1, oldLines: removed.count, newStart: 1, newLines: added.count, lines }];
}

function everyLine(sign: string, text: string) {
  const lines = text ? text.replace(/\n$/, '').split('\n') : [];
  const ending = text && !text.endsWith('\n') ? ['\\ No newline at end of file'] : [];
  return { count: lines.length, lines: [...lines.map((line) => sign + line), ...ending] };
}

function modeLines(before: Version | undefined, after: Version | undefined): string[] {
  const gitMode = ({ kind, mode }: Version) => (kind === 'link' ? '120000' : mode & 0o100 ? '100755' : '100644');
  if (!before) return after ? [`new file mode ${gitMode(after)}`] : [];
  if (!after) return [`deleted file mode ${gitMode(before)}`];
  if (gitMode(before) !== gitMode(after)) return [`old mode ${gitMode(before)}`, `new mode ${gitMode(after)}`];
  // Git knows two modes only. Where nothing else changed, the real ones are the only thing to show.
  const real = ({ mode }: Version) => (0o100000 | mode).toString(8);
  return before.id === after.id ? [`old mode ${real(before)}`, `new mode ${real(after)}`] : [];
}

function quote(name: string): string {
  const escaped = name.replace(/[\p{Cc}\p{Cs}"\\]/gu, (character) =>
    [...nameToBytes(character)].map((byte) => `\\${byte.toString(8).padStart(3, '0')}`).join(''),
  );
  return escaped === name ? name : `"${escaped}"`;
}
