import { posix } from 'node:path';
import { decodeText, encodeText, PLAIN_UTF8 } from '../../../core/encoding.ts';
import { MIB } from '../../../core/format.ts';
import type { ChangedFile, FileVersion, Override } from '../../../core/versions.ts';

export type ReadAtStart = (path: string) => Promise<string | undefined>;

/** A changed file with its text, which has LF line ends. It is empty where the file is absent, binary, huge or a link. */
export interface Edit extends ChangedFile {
  name: string;
  folder: string;
  readonly oldText: string;
  readonly newText: string;
}

/** What one changed file means for the tests. */
export interface Verdict {
  touched?: { why: string; original: Override; mayGoUnrun?: true };
  /** The names of the tests that it gained. */
  added?: string[];
  /** How it is in the starting code with the new tests. Absent if it stays as it is. */
  atStart?: Override;
}

const MAX_TEXT_BYTES = 2 * MIB;

export const normalText = (text: string) => text.replace(/^\ufeff/, '').replaceAll('\r\n', '\n');

const decode = (version?: FileVersion) =>
  version?.kind === 'file' && version.bytes.length <= MAX_TEXT_BYTES ? decodeText(version.bytes) : undefined;

export function editOf(change: ChangedFile): Edit {
  let oldText: string | undefined;
  let newText: string | undefined;
  return {
    ...change,
    name: posix.basename(change.path),
    folder: posix.dirname(change.path),
    // Most files are told by their path alone, and an install changes thousands.
    get oldText() {
      oldText ??= normalText(decode(change.before)?.text ?? '');
      return oldText;
    },
    get newText() {
      newText ??= normalText(decode(change.after)?.text ?? '');
      return newText;
    },
  };
}

/** Whether parts of it can be told apart: each side is text, or absent. */
export const isText = ({ before, after }: Edit) => [before, after].every((version) => !version || decode(version));

export const asBefore = ({ path, before }: Edit): Override => (before ? { path, version: before } : { path });

export const asItIs = ({ path, after }: Edit): Override => (after ? { path, version: after } : { path });

/** The file with other text, in its own encoding and line ends. */
export function withText(edit: Edit, text: string): Override {
  if (edit.before && text === edit.oldText) return asBefore(edit);
  const model = edit.after ?? edit.before;
  const format = decode(model);
  const bytes = encodeText(format?.text.includes('\r\n') ? text.replaceAll('\n', '\r\n') : text, format ?? PLAIN_UTF8);
  return { path: edit.path, version: { kind: 'file', mode: model?.mode ?? 0o644, bytes } };
}

/** The whole file goes back. */
export const undone = (edit: Edit, why: string): Verdict => ({ touched: { why, original: asBefore(edit) } });

/** "a test was deleted", and the like. */
export function happenedTo(what: string, { before, after }: Edit): string {
  if (!after) return `${what} was deleted`;
  if (!before) return `${what} was added`;
  if (after.kind === 'link' && before.kind === 'file') return `${what} was replaced by a link`;
  return `${what} was ${after.bytes.length === 0 ? 'emptied' : 'changed'}`;
}

/** A folder and those above it, down to `.`. */
export const upFrom = (folder: string): string[] =>
  folder === '.' || folder === '/' ? ['.'] : [folder, ...upFrom(posix.dirname(folder))];

export const matches = (text: string, pattern: RegExp) =>
  Array.from(text.matchAll(pattern), (match) => match.slice(1).find((group) => group !== undefined) ?? match[0]);
