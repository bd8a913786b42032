// Turns a file's bytes into text and back without loss: encodeText(decodeText(bytes)) gives the same bytes.
// That is what lets an edit work on a string and still change no byte outside its span.

export interface TextFormat {
  /** `mixed` is UTF-8 with stray bytes. `windows-1252` also stands in for any other 8-bit encoding. */
  encoding: 'utf-8' | 'mixed' | 'utf-16le' | 'utf-16be' | 'windows-1252';
  bom: boolean;
}

export interface TextFile extends TextFormat {
  /** Without the byte order mark. */
  text: string;
}

export const PLAIN_UTF8: TextFormat = { encoding: 'utf-8', bom: false };

const BOM = '\ufeff';
const SAMPLE_BYTES = 8192;
/** Bytes 0x80 to 0x9f, where Windows-1252 differs from Latin-1. Some Node versions decode them wrongly. */
const WINDOWS_HIGH = '€\x81‚ƒ„…†‡ˆ‰Š‹Œ\x8dŽ\x8f\x90‘’“”•–—˜™š›œ\x9džŸ';
/** A stray byte is held as this plus its value: half a surrogate pair, which valid text never contains. */
const STRAY_BASE = 0xdc00;
const STRAY = /([\udc80-\udcff])/u;
/** Over bytes read as Latin-1: a run of well-formed multi-byte UTF-8 characters, or else one stray byte. */
const HIGH_BYTES =
  /((?:[\xc2-\xdf][\x80-\xbf]|(?:\xe0[\xa0-\xbf]|\xed[\x80-\x9f]|[\xe1-\xec\xee\xef][\x80-\xbf])[\x80-\xbf]|(?:\xf0[\x90-\xbf]|[\xf1-\xf3][\x80-\xbf]|\xf4[\x80-\x8f])[\x80-\xbf]{2}){1,256})|[\x80-\xff]/g;
/** Enough high bytes to tell damaged UTF-8 from an 8-bit encoding. */
const MAX_VOTES = 10_000;

export const asBuffer = (bytes: Uint8Array) => Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength);

/** Undefined for a binary file. */
export function decodeText(bytes: Uint8Array): TextFile | undefined {
  const decoded = decodeWithMark(asBuffer(bytes));
  if (!decoded) return undefined;
  const bom = decoded.text.startsWith(BOM);
  return { encoding: decoded.encoding, bom, text: bom ? decoded.text.slice(1) : decoded.text };
}

function decodeWithMark(bytes: Buffer): Omit<TextFile, 'bom'> | undefined {
  const sample = bytes.subarray(0, SAMPLE_BYTES);
  const utf16 = bytes.length % 2 === 0 ? utf16Order(sample) : undefined;
  if (utf16) {
    const text = (utf16 === 'utf-16le' ? bytes : Buffer.from(bytes).swap16()).toString('utf16le');
    return text.includes('\0') ? undefined : { encoding: utf16, text };
  }
  if (sample.includes(0)) return undefined;
  const text = bytes.toString('utf8');
  return text.includes('\ufffd') ? decodeDoubtful(bytes) : { encoding: 'utf-8', text };
}

/** Without a mark, UTF-16 shows as text in which most of one half of the bytes, and none of the other, are zero. */
function utf16Order(sample: Buffer): 'utf-16le' | 'utf-16be' | undefined {
  if (sample[0] === 0xff && sample[1] === 0xfe) return 'utf-16le';
  if (sample[0] === 0xfe && sample[1] === 0xff) return 'utf-16be';
  if (sample.length < 4 || !sample.includes(0)) return undefined;
  const looksLike = (high: 0 | 1) => {
    let ascii = 0;
    for (let i = 0; i < sample.length; i += 2) {
      if (sample[i + high] === 0 && (sample[i + 1 - high] ?? 0) >= 9) ascii++;
    }
    return ascii >= (sample.length / 2) * 0.8;
  };
  return looksLike(1) ? 'utf-16le' : looksLike(0) ? 'utf-16be' : undefined;
}

function decodeDoubtful(bytes: Buffer): Omit<TextFile, 'bom'> {
  const latin1 = bytes.toString('latin1');
  if (!latin1.startsWith('\xef\xbb\xbf') && hasMostlyStrays(latin1)) {
    const codes = new Uint16Array(bytes);
    for (let i = 0; i < codes.length; i++) {
      const code = codes[i] ?? 0;
      if (code >= 0x80 && code <= 0x9f) codes[i] = WINDOWS_HIGH.charCodeAt(code - 0x80);
    }
    return { encoding: 'windows-1252', text: Buffer.from(codes.buffer).toString('utf16le') };
  }
  const text = latin1.replace(HIGH_BYTES, (found, run) =>
    run ? fromUtf8(run) : String.fromCharCode(STRAY_BASE + found.charCodeAt(0)),
  );
  return { encoding: text.isWellFormed() ? 'utf-8' : 'mixed', text };
}

/** Decodes UTF-8 whose bytes are held as a Latin-1 string. */
export const fromUtf8 = (latin1: string) => Buffer.from(latin1, 'latin1').toString('utf8');

function hasMostlyStrays(latin1: string): boolean {
  let [characters, strays] = [0, 0];
  for (const [, run] of latin1.matchAll(HIGH_BYTES)) {
    if (run) characters += fromUtf8(run).length;
    else strays++;
    if (characters + strays > MAX_VOTES) break;
  }
  return strays > characters;
}

/** The first character of `text` that the old file's encoding cannot hold, or might not. */
export function findUnencodable(text: string, old: TextFile): string | undefined {
  if (old.encoding !== 'windows-1252') return undefined;
  for (const [character] of text.matchAll(/[\x80-\x9f\u0100-\u{10ffff}]/gu)) {
    if (!WINDOWS_HIGH.includes(character)) return character;
  }
  const high = (of: string) => of.replace(/[\t-~]+/g, '');
  const [before, after] = [high(old.text), high(text)];
  const inWords = old.text.match(/[^\t-~]{3,}/g)?.join('') ?? '';
  // Western text has accents here and there. Whole words of them are Cyrillic, Greek or Asian, read wrongly.
  if (inWords.length * 2 <= before.length) return undefined;
  return [...new Set(after)].find((character) => after.split(character).length > before.split(character).length);
}

export function encodeText(body: string, { encoding, bom }: TextFormat): Uint8Array {
  const text = bom ? BOM + body : body;
  switch (encoding) {
    case 'utf-8':
      return Buffer.from(text, 'utf8');
    case 'utf-16le':
      return Buffer.from(text, 'utf16le');
    case 'utf-16be':
      return Buffer.from(text, 'utf16le').swap16();
    case 'mixed':
      return Buffer.concat(
        text.split(STRAY).map((part, i) => (i % 2 ? Buffer.of(part.charCodeAt(0) - STRAY_BASE) : Buffer.from(part))),
      );
    case 'windows-1252': {
      const latin1 = text.replace(/[\u0100-\uffff]/g, (wide) => String.fromCharCode(0x80 + WINDOWS_HIGH.indexOf(wide)));
      return Buffer.from(latin1, 'latin1');
    }
  }
}

/** A file that a person wrote for Pawl to read: the same text, however it was saved. Undefined if it is binary. */
export function decodeDocument(bytes: Uint8Array): string | undefined {
  return decodeText(bytes)
    ?.text.replace(/^\ufeff+/, '')
    .replace(/\r*\n|\r/g, '\n')
    .toWellFormed();
}
