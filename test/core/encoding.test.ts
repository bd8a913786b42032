import fc from 'fast-check';
import { expect, test } from 'vitest';
import { decodeDocument, decodeText, encodeText } from '../../src/core/encoding.ts';

const pieces = fc.oneof(
  fc.string({ unit: 'grapheme' }).map((text) => Buffer.from(text)),
  fc.uint8Array({ min: 1, maxLength: 4 }),
  fc.string().map((text) => Buffer.from(text, 'utf16le')),
  fc
    .constantFrom([0xef, 0xbb, 0xbf], [0xff, 0xfe], [0xfe, 0xff], [0xef, 0xbf, 0xbd], [0xed, 0xb2, 0x80])
    .map(Buffer.from),
);

test('whatever decodes, encodes back to the same bytes', () => {
  const encodings = new Set();
  fc.assert(
    fc.property(fc.array(pieces, { maxLength: 5 }), (parts) => {
      const bytes = Buffer.concat(parts);
      const file = decodeText(bytes);
      fc.pre(file !== undefined);
      encodings.add(file.encoding);
      expect(Buffer.from(encodeText(file.text, file)).equals(bytes)).toBe(true);
    }),
    { numRuns: 3000 },
  );
  expect(encodings.size).toBe(5);
});

const TEXT = 'Use “tabs”, café.\nNo more.\n';
const utf16 = (text: string) => Buffer.from(text, 'utf16le');

test.each([
  ['UTF-8 with a mark', Buffer.from(`\ufeff${TEXT}`)],
  ['CRLF', Buffer.from(TEXT.replaceAll('\n', '\r\n'))],
  ['CR alone', Buffer.from(TEXT.replaceAll('\n', '\r'))],
  ['UTF-16LE', utf16(`\ufeff${TEXT}`)],
  ['UTF-16BE', utf16(`\ufeff${TEXT}`).swap16()],
  ['UTF-16LE without a mark', utf16(TEXT)],
  ['Windows-1252', Buffer.from('Use \x93tabs\x94, caf\xe9.\nNo more.\n', 'latin1')],
])('a document saved as %s reads the same', (_, bytes) => {
  expect(decodeDocument(bytes)).toBe(TEXT);
});
