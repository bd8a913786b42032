// biome-ignore-all lint/suspicious/noControlCharactersInRegex: control characters are this file's subject
// Cuts what a terminal sends into text and keys.
import { decodeKittyPrintable, isKeyRelease, parseKey } from '@earendil-works/pi-tui';

export type Input =
  /** `name` is as in keybindings.json, and empty for a sequence that is no key. */
  { type: 'key'; name: string; data: string } | { type: 'text'; text: string } | { type: 'paste'; text: string };

const TEXT = /[^\x00-\x1f\x7f-\x9f]+/y;
const KEY = new RegExp(
  [
    /\r\n/,
    /\x1b\[\[[A-E]/,
    /\x1b\x1b(?:\[|O)[A-D]/,
    /\x1b\[[0-?]*[ -/]*[@-~]/,
    /\x1bO[A-Za-z]/,
    /\x1b[\]P_][^\x07\x1b\n\r]*(?:\x07|\x1b\\)/,
    /\x1b\([0B]/,
    // Before a whole word it was Esc and then typing, which arrived together.
    /\x1b[\r\b\x7f]|\x1b[ -~](?![ -~])/,
    /[\s\S]/,
  ]
    .map(({ source }) => source)
    .join('|'),
  'y',
);
const UNFINISHED = /\x1b(?:\[\[?|\[[0-?]*[ -/]*|O|\][^\x07\x1b\n\r]+\x1b?)?$/y;

/** `rest` is the start of a sequence whose end has not arrived. With `isAll`, no more is coming. */
export function cut(data: string, isAll = false): { inputs: Input[]; rest: string } {
  const inputs: Input[] = [];
  const matchAt = (pattern: RegExp, at: number) => {
    pattern.lastIndex = at;
    return pattern.exec(data)?.[0];
  };
  for (let at = 0; at < data.length; ) {
    const text = matchAt(TEXT, at);
    const rest = text ? undefined : matchAt(UNFINISHED, at);
    if (rest && !isAll) return { inputs, rest };
    const piece = text ?? rest ?? matchAt(KEY, at) ?? '';
    inputs.push(text ? { type: 'text', text } : keyOf(piece));
    at += piece.length;
  }
  return { inputs, rest: '' };
}

const OWN_NAMES = new Map([
  ['\n', 'ctrl+j'],
  ['\r\n', 'enter'],
  ['\x1b[13;2~', 'shift+enter'],
]);

export function keyOf(data: string): Input {
  if (isKeyRelease(data)) return { type: 'key', name: '', data: '' };
  const text = decodeKittyPrintable(data.replace(/^\x1b\[27;(\d+);(\d+)~$/, '\x1b[$2;$1u'));
  // Keys that have no character are given numbers in the private use area.
  if (text && !/[\p{Cc}\p{Co}]/u.test(text)) return { type: 'text', text };
  const name = OWN_NAMES.get(data) ?? (data.startsWith('\x1b\x1b') ? `alt+${parseKey(data.slice(1))}` : parseKey(data));
  return { type: 'key', name: inOrder(name ?? ''), data };
}

const MODIFIERS = ['ctrl', 'alt', 'shift', 'super'];

/** The one spelling of a key's name. */
export function inOrder(name: string): string {
  const parts = name.toLowerCase().split(/\+(?!$)/);
  const key = parts.pop();
  return [...parts.sort((a, b) => MODIFIERS.indexOf(a) - MODIFIERS.indexOf(b)), key].join('+');
}

const ESCAPES = /(?:\x1b\[|\x9b)[0-?]*[ -/]*[@-~]|\x1b[\]P_][^\x07\x1b\n]*(?:\x07|\x1b\\)|\x1b[ -/]*[0-~]/g;
const UNSEEN = /[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ufdd0]/g;

/** Text with its lines and tabs, and nothing else that a terminal would act on. */
export function cleaned(text: string): string {
  return (
    text
      // Inside a paste, tmux may spell a line end or a tab as a key.
      .replace(/\x1b\[(105|106|109);5u/g, (_, code) => String.fromCharCode(code - 96))
      .replace(/\r\n?|[\u2028\u2029]/g, '\n')
      .replace(ESCAPES, '')
      .replace(UNSEEN, '')
      .toWellFormed()
  );
}

export const isKey = (input: Input | undefined, ...names: string[]) =>
  input?.type === 'key' && names.includes(input.name);
