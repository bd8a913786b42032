// A request as JSON. Its earlier messages are only compared, and just the new ones are written out.
import { type Body, bodyOf } from '../core/body.ts';
import { isSameJson } from '../core/json.ts';
import type { Message } from '../core/messages.ts';
import { wellFormedJson } from './fields.ts';

interface Written {
  values: unknown[];
  pieces: Uint8Array[];
}

/** By a conversation's first message, since many conversations may share a model. */
const lastWritten = new WeakMap<Message, Written>();
/** Each small `Buffer` would keep a whole slab of Node's pool alive. */
const utf8 = new TextEncoder();
const END = utf8.encode(']}');

/** The same bytes as `wellFormedJson` gives. The history is the last field of `request`. */
export function encodeBody(request: object, [first]: readonly Message[]): Body {
  const [key = '', history] = Object.entries(request).at(-1) ?? [];
  if (!first || !Array.isArray(history)) return bodyOf(wellFormedJson(request));

  const values = [{ ...request, [key]: [] }, ...history];
  const written = lastWritten.get(first) ?? { values: [], pieces: [] };
  lastWritten.set(first, written);
  values.forEach((value, n) => {
    if (isSameJson(written.values[n], value)) return;
    const json = wellFormedJson(value);
    written.values[n] = value;
    written.pieces[n] = utf8.encode(n === 0 ? json.slice(0, -END.length) : n === 1 ? json : `,${json}`);
  });
  written.values.length = written.pieces.length = values.length;
  return [...written.pieces, END];
}
