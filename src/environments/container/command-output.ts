// The engine gives one stream for a command, and no word of its exit while something it started still holds that.
// So the wrapper writes notes into the stream itself, where they arrive in order with the output.
import { asBuffer } from '../../core/encoding.ts';

/** A note is this byte, the command's own random mark, a number, and a line break. No UTF-8 text holds the byte. */
const NOTE_START = 0xff;
const NUMBER_CHARS = 10;

/** For the wrapper: `note NUMBER`, with the mark in `$mark`. */
export const NOTE_FUNCTION = `note() { printf '\\377%s%0${NUMBER_CHARS}d\\n' "$mark" "$1"; }`;

export function splitNotes(mark: string, onNote: (value: number) => void, onOutput: (chunk: Buffer) => void) {
  const opening = Buffer.concat([Buffer.of(NOTE_START), Buffer.from(mark)]);
  const noteLength = opening.length + NUMBER_CHARS + 1;
  let held: Buffer = Buffer.alloc(0);

  function pass(bytes: Buffer): void {
    if (bytes.length > 0) onOutput(bytes);
  }

  function push(chunk: Uint8Array): void {
    let rest = held.length > 0 ? Buffer.concat([held, chunk]) : asBuffer(chunk);
    let at = rest.indexOf(opening);
    for (; at >= 0 && at + noteLength <= rest.length; at = rest.indexOf(opening)) {
      pass(rest.subarray(0, at));
      onNote(Number(rest.toString('latin1', at + opening.length, at + noteLength)));
      rest = rest.subarray(at + noteLength);
    }
    if (at < 0) at = rest.lastIndexOf(NOTE_START);
    const end = rest.subarray(at, at + opening.length);
    const cut = at >= 0 && end.equals(opening.subarray(0, end.length)) ? at : rest.length;
    held = rest.subarray(cut);
    pass(rest.subarray(0, cut));
  }

  return { push, flush: () => pass(held) };
}
