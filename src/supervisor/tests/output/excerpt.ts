import { asBuffer, fromUtf8 } from '../../../core/encoding.ts';
import { KIB, MIB } from '../../../core/format.ts';

const HEAD_BYTES = 4 * MIB;
const TAIL_BYTES = 2 * MIB;
const MIDDLE_BYTES = 2 * MIB;
const BLOCK_BYTES = 64 * KIB;
const MAX_LINE_CHARS = 1000;
/** Words that the line of a failure or a summary has, in any format. They are matched against bytes. */
const CUE = new RegExp(Buffer.from('not ok|FAIL|ERROR|rror TS|failed|failing|panic|✖|●').toString('latin1'), 'g');
// biome-ignore lint/suspicious/noControlCharactersInRegex: these are the terminal's own codes
const ESCAPES = /\x1b(?:\[[0-9;?]{0,40}[A-Za-z]|\][^\x07\x1b\n]{0,500}(?:\x07|\x1b\\))/g;

/** Keeps an output whole if it is of a usual size. Of a flood it keeps both ends, and the telling lines in between. */
export function createExcerpt() {
  // Text is held as Latin-1, a character to a byte, so that a chunk may end anywhere.
  let [head, middle, block, unfinished] = ['', '', '', ''];
  const tail: string[] = [];
  let isCut = false;

  function sift(dropped: string) {
    isCut = true;
    if (middle.length > MIDDLE_BYTES) return;
    const text = unfinished + dropped;
    const end = text.lastIndexOf('\n') + 1;
    CUE.lastIndex = 0;
    for (let cue = CUE.exec(text); cue && cue.index < end; cue = CUE.exec(text)) {
      CUE.lastIndex = text.indexOf('\n', cue.index) + 1;
      const line = text.slice(text.lastIndexOf('\n', cue.index) + 1, CUE.lastIndex);
      // A copy, since a slice would keep its whole block alive.
      middle += Buffer.from(line, 'latin1').toString('latin1');
    }
    unfinished = text.slice(end, end + MAX_LINE_CHARS);
  }

  function keep(text: string) {
    if (head.length < HEAD_BYTES) head += text;
    else if (tail.push(text) > TAIL_BYTES / BLOCK_BYTES) sift(tail.shift() ?? '');
  }

  return {
    push(chunk: Uint8Array) {
      for (let at = 0; at < chunk.length; at += BLOCK_BYTES) {
        block += asBuffer(chunk).toString('latin1', at, at + BLOCK_BYTES);
        if (block.length < BLOCK_BYTES) continue;
        keep(block);
        block = '';
      }
    },
    finish() {
      const text = fromUtf8([head, isCut ? '\n' : '', middle, unfinished, ...tail, block].join(''));
      return { text: plainText(text), isCut, hasLostCues: middle.length > MIDDLE_BYTES };
    },
  };
}

/** Without colours, and with one kind of line end. */
export function plainText(text: string): string {
  return text.replace(ESCAPES, '').replace(/\r+\n?|[\u2028\u2029]/g, '\n');
}

/** Bounds the work of every pattern that reads the text. */
export const withShortLines = (text: string) => text.replace(new RegExp(`^(.{${MAX_LINE_CHARS}}).+`, 'gm'), '$1');
