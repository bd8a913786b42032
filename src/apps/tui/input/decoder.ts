// Tells typing from pasting. Without paste brackets only timing can: nobody types two lines at once.
import { cleaned, cut, type Input, isKey } from './sequences.ts';

const PASTE_START = '\x1b[200~';
const PASTE_END = '\x1b[201~';
/** More text than this at once may be the first piece of many. */
const LONG = 256;

/** How long to wait for more, after each of these. */
const PATIENCE_MS = { enter: 10, escape: 20, lines: 30, long: 120, sequence: 400, bracket: 3000 };

/** Stands for text that has been passed on already. */
const EARLIER_TEXT: Input = { type: 'text', text: '' };

const isLineEnd = (input: Input | undefined) => isKey(input, 'enter', 'ctrl+j');
const isText = (input: Input) => input.type === 'text';

export function createDecoder(emit: (inputs: Input[]) => void) {
  let rest = '';
  let held: Input[] = [];
  let heldLength = 0;
  /** The pieces of a bracketed paste that is still arriving. */
  let pasted: string[] | undefined;
  let lastTextAt = -Infinity;
  let cancelWait = () => {};

  function hold(data: string, isAll: boolean): void {
    const pieces = cut(data, isAll);
    for (const input of pieces.inputs) held.push(input);
    heldLength += data.length - pieces.rest.length;
    rest = pieces.rest;
  }

  function release(): void {
    const typed = held.filter((input) => input !== EARLIER_TEXT);
    const inputs = hasLines(held) ? [pasteOf(held)] : heldLength > LONG ? joined(typed) : typed;
    if (inputs.some(isText)) lastTextAt = performance.now();
    [held, heldLength] = [[], 0];
    if (inputs.length) emit(inputs);
  }

  function endPaste(last: string): void {
    const text = cleaned([...(pasted ?? []), last].join(''));
    [pasted, rest] = [undefined, ''];
    emit([{ type: 'paste', text }]);
  }

  function take(arrived: string): void {
    let data = rest + arrived;
    for (;;) {
      const at = data.indexOf(pasted ? PASTE_END : PASTE_START);
      if (at < 0) break;
      if (pasted) endPaste(data.slice(0, at));
      else {
        hold(data.slice(0, at), true);
        release();
        pasted = [];
      }
      data = data.slice(at + PASTE_END.length);
    }
    if (!pasted) {
      hold(data, false);
      return;
    }
    pasted.push(data.slice(0, -PASTE_END.length));
    rest = data.slice(-PASTE_END.length);
  }

  function patience(): number {
    if (pasted) return PATIENCE_MS.bracket;
    if (rest.length > 1) return PATIENCE_MS.sequence;
    if (heldLength > LONG) return PATIENCE_MS.long;
    if (hasLines(held)) return PATIENCE_MS.lines;
    if (rest) return PATIENCE_MS.escape;
    const followsText = held.some(isText) || performance.now() - lastTextAt < PATIENCE_MS.enter;
    return followsText && isLineEnd(held.at(-1)) ? PATIENCE_MS.enter : 0;
  }

  function settle(): void {
    if (pasted) endPaste(rest);
    hold(rest, true);
    release();
  }

  return (data: string): void => {
    cancelWait();
    // A line end that was held back for following text is part of a paste, if text follows it too.
    if (held.length && !held.some(isText) && !rest) held.unshift(EARLIER_TEXT);
    take(data);
    const ms = patience();
    if (ms) cancelWait = afterQuiet(ms, settle);
    else release();
  };
}

/** A busy process runs its timers before it reads, so what has arrived meanwhile is let in first. */
export function afterQuiet(ms: number, act: () => void): () => void {
  let immediate: NodeJS.Immediate | undefined;
  const timer = setTimeout(() => {
    immediate = setImmediate(act);
  }, ms);
  return () => {
    clearTimeout(timer);
    clearImmediate(immediate);
  };
}

function hasLines(inputs: Input[]): boolean {
  const first = inputs.findIndex(isText);
  return first >= 0 && inputs.slice(first, inputs.findLastIndex(isText)).some(isLineEnd);
}

function pasteOf(inputs: Input[]): Input {
  const pieces = inputs.map((input) => (input.type === 'key' ? input.data : input.text));
  return { type: 'paste', text: cleaned(pieces.join('')) };
}

/** One long line is a paste, and the keys around it are keys. */
function joined(inputs: Input[]): Input[] {
  const [start, end] = [inputs.findIndex(isText), inputs.findLastIndex(isText) + 1];
  return start < 0 ? inputs : [...inputs.slice(0, start), pasteOf(inputs.slice(start, end)), ...inputs.slice(end)];
}
