// A file that is not text, in the form of `git diff --binary`.
import { deflateSync } from 'node:zlib';
import { blobId } from '../git/blob-id.ts';

const DIGITS = '0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz!#$%&()*+-;<=>?@^_`{|}~';
/** A line begins with the letter for the number of its bytes. */
const LENGTHS = DIGITS.slice(10, 62);

/** The lines after the header. A side is undefined where there is no file. */
export const binaryPatch = (before: Buffer | undefined, after: Buffer | undefined): string[] => [
  `index ${idIn(before)}..${idIn(after)}`,
  'GIT binary patch',
  ...literal(after),
  // For `git apply --reverse`.
  ...literal(before),
];

function literal(bytes: Buffer = Buffer.alloc(0)): string[] {
  const packed = deflateSync(bytes, { level: 1 });
  const lines = [`literal ${bytes.length}`];
  for (let at = 0; at < packed.length; at += LENGTHS.length)
    lines.push(encoded(packed.subarray(at, at + LENGTHS.length)));
  return lines.concat('');
}

const idIn = (side: Buffer | undefined) => (side ? blobId(side) : '0'.repeat(40));

/** Five digits in base 85 for every four bytes. */
function encoded(bytes: Buffer): string {
  const padded = Buffer.concat([bytes], Math.ceil(bytes.length / 4) * 4);
  const digits = [LENGTHS[bytes.length - 1]];
  for (let at = 0; at < padded.length; at += 4)
    for (let power = 4; power >= 0; power--)
      digits.push(DIGITS[Math.floor(padded.readUInt32BE(at) / 85 ** power) % 85]);
  return digits.join('');
}
