// Reads `.env` files. Dialects disagree on escapes and comments, so a value is given in each way that it may be read.
import { decodeDocument } from '../core/encoding.ts';
import type { Secret } from '../core/secret.ts';
import { secretsIn } from './secrets-recognise.ts';

/** A line that was commented out counts too: the old key in it may still work. */
const ASSIGNMENT = /^[^\S\n]*(#[#\t ]*)?(?:export[^\S\n]+)?([A-Za-z_][\w.-]*)[^\S\n]*(?:=|:(?= ))[^\S\n]*/gm;
const QUOTED = /(["'`])((?:\\[\s\S]|(?!\1)[^\\])*)\1(?=[^\S\n]*(?:[#;\n]|$))/y;
const ESCAPES: Record<string, string> = { n: '\n', r: '\r', t: '\t' };

export function dotenvSecrets(bytes: Uint8Array): Secret[] {
  const text = decodeDocument(bytes) ?? '';
  return [...text.matchAll(ASSIGNMENT)].flatMap(({ 0: start, 1: comment, 2: name = '', index }) => {
    const { quote, readings } = readValue(text, index + start.length);
    const lead = start.slice(start.lastIndexOf(name)) + quote;
    // In a comment, words with spaces between them are prose: `# Password: ask the team`.
    const values = comment && !quote ? readings.filter((value) => !/\s/.test(value)) : readings;
    return [...new Set(values)].flatMap((value) => secretsIn(name, value, lead));
  });
}

function readValue(text: string, at: number): { quote: string; readings: string[] } {
  QUOTED.lastIndex = at;
  const [, quote, written] = QUOTED.exec(text) ?? [];
  if (quote && written !== undefined) {
    const unescaped = written.replace(/\\([nrt"'`$\\])/g, (_, character) => ESCAPES[character] ?? character);
    return { quote, readings: [written, unescaped] };
  }
  const lineEnd = text.indexOf('\n', at);
  const line = text.slice(at, lineEnd < 0 ? undefined : lineEnd);
  if (line.startsWith('#') && /\s/.test(text.charAt(at - 1))) return { quote: '', readings: [] };
  const value = (line.split(/\s#/, 1)[0] ?? '').trim();
  // Some readers start a comment at any `#`, and some drop quotes that do not pair up.
  return { quote: '', readings: [value, value.replace(/#.*/, ''), value.replace(/^["'`]|["'`]$/g, '')] };
}
