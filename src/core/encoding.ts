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
/** Over bytes read as Latin-1: one well-formed multi-byte UTF-8 character, or else one stray byte. */
const HIGH_BYTES =
  /[\xc2-\xdf][\x80-\xbf]|(?:\xe0[\xa0-\xbf]|\xed[\x80-\x9f]|[\xe1-\xec\xee\xef][\x80-\xbf])[\x80-\xbf]|(?:\xf0[\x90-\xbf]|[\xf1-\xf3][\x80-\xbf]|\xf4[\x80-\x8f])[\x80-\xbf]{2}|[\x80-\xff]/g;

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
  let characters = 0;
  let strays = 0;
  const mixed = latin1.replace(HIGH_BYTES, (found) => {
    if (found.length > 1) {
      characters++;
      return Buffer.from(found, 'latin1').toString('utf8');
    }
    strays++;
    return String.fromCharCode(STRAY_BASE + found.charCodeAt(0));
  });
  if (strays === 0) return { encoding: 'utf-8', text: mixed };
  if (characters >= strays || mixed.startsWith(BOM)) return { encoding: 'mixed', text: mixed };
  const text = latin1.replace(/[\x80-\x9f]/g, (byte) => WINDOWS_HIGH.charAt(byte.charCodeAt(0) - 0x80));
  return { encoding: 'windows-1252', text };
}

/** The first character of `text` that the encoding cannot hold, if there is one. */
export function findUnencodable(text: string, { encoding }: TextFormat): string | undefined {
  if (encoding !== 'windows-1252') return undefined;
  for (const [character] of text.matchAll(/[\x80-\x9f\u0100-\u{10ffff}]/gu)) {
    if (!WINDOWS_HIGH.includes(character)) return character;
  }
  return undefined;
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
