// Every request is stored as it was sent. Each extends the one before, so only the difference is written.
import { asBuffer } from '../core/encoding.ts';
import type { EventOf } from '../core/events.ts';
import { sha256 } from './blobs.ts';

type RequestRecord = Pick<EventOf<'request'>, 'sha256' | 'keep' | 'add'>;

/** Split off, an image's data is the same string as in its tool result, and shares that blob. */
const IMAGE_DATA = /(?<="|;base64,)(?=iVBORw0KGgo|\/9j\/|R0lGOD|UklGR)([A-Za-z0-9+/=]+)/;

/** Returns a function that describes each body in terms of the one it was given before. */
export function createRequestEncoder(): (body: string) => RequestRecord {
  let previous = Buffer.alloc(0);
  return (body) => {
    const bytes = Buffer.from(body);
    const keep = sharedPrefix(previous, bytes);
    previous = bytes;
    return { sha256: sha256(bytes), keep, add: bytes.toString('utf8', keep).split(IMAGE_DATA) };
  };
}

export function applyRequest(previous: Uint8Array, { keep, add }: RequestRecord): Uint8Array {
  return Buffer.concat([asBuffer(previous).subarray(0, keep), Buffer.from(add.join(''))]);
}

/** In bytes, ending between characters. */
function sharedPrefix(a: Buffer, b: Buffer): number {
  const most = Math.min(a.length, b.length);
  let length = 0;
  for (const stride of [65_536, 256, 1]) {
    while (length + stride <= most && a.compare(b, length, length + stride, length, length + stride) === 0) {
      length += stride;
    }
  }
  while (length > 0 && ((b[length] ?? 0) & 0xc0) === 0x80) length--;
  return length;
}
