// Reads ripgrep's output one line at a time, keeping only a window of each: a matching line may be many megabytes.

import { fromUtf8 } from '../../core/encoding.ts';
import { formatBytes } from '../../core/format.ts';

const BEFORE_BYTES = 120;
const WINDOW_BYTES = 400;
/** More than a path and two numbers can take. */
const PREFIX_BYTES = 5000;
/** `path NUL line:column:` for a match, and `path NUL line-` for its context. */
const PREFIX = /^([^\0]*)\0(\d+)(?::(\d+):|-)/;

/** Ripgrep's exit code where something went wrong, though it may have found matches too. */
export const RIPGREP_FAILED = 2;

/** Those under which ripgrep writes what the reader expects. */
export const searchFlags = (pattern: string, linesAround: number) => [
  ...['--null', '--with-filename', '--line-number', '--column', '--no-heading', '--crlf'],
  `--context=${linesAround}`,
  `--regexp=${pattern}`,
];

export type SearchLine =
  | { type: 'match' | 'context'; path: string; number: number; text: string }
  /** A separator, or something that ripgrep has to say. */
  | { type: 'other'; text: string };

/** Returns a function that takes a chunk of output and gives the lines that it completed. */
export function createSearchReader(): (chunk: Buffer) => SearchLine[] {
  // Bytes are held as Latin-1 strings, since ripgrep counts columns in bytes.
  let start = '';
  let window = '';
  let length = 0;

  function layout() {
    const prefix = PREFIX.exec(start);
    const textAt = prefix?.[0].length ?? 0;
    const skipped = Math.max(0, Number(prefix?.[3] ?? 1) - 1 - BEFORE_BYTES);
    return { prefix, textAt, from: textAt + skipped, to: textAt + skipped + WINDOW_BYTES };
  }

  function add(piece: string): void {
    const rest = piece.slice(PREFIX_BYTES - start.length);
    start += piece.slice(0, piece.length - rest.length);
    length += piece.length;
    if (!rest) return;
    const { from, to } = layout();
    const restAt = length - rest.length;
    window += rest.slice(Math.max(0, from - restAt), Math.max(0, to - restAt));
  }

  function finish(): SearchLine {
    const { prefix, textAt, from, to } = layout();
    const isShort = length - textAt <= WINDOW_BYTES;
    const kept = fromUtf8(isShort ? start.slice(textAt) + window : start.slice(from, to) + window).replace(/\r$/, '');
    const note = ` [line cut: it has ${formatBytes(length - textAt)}]`;
    const text = isShort ? kept : `${from > textAt ? '…' : ''}${kept}${length > to ? '…' : ''}${note}`;
    [start, window, length] = ['', '', 0];
    if (!prefix) return { type: 'other', text };
    const path = fromUtf8(prefix[1] ?? '').replace(/^\.\//, '');
    return { type: prefix[3] ? 'match' : 'context', path, number: Number(prefix[2]), text };
  }

  return (chunk) => {
    const pieces = chunk.toString('latin1').split('\n');
    return pieces.flatMap((piece, index) => {
      add(piece);
      return index < pieces.length - 1 ? [finish()] : [];
    });
  };
}
