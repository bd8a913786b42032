// Every request is stored as it was sent. Each extends the one before, so only the difference is written.
import type { EventOf, RunEvent } from '../core/events.ts';
import { sha256 } from './blobs.ts';

type RequestRecord = Pick<EventOf<'request'>, 'sha256' | 'keep' | 'add'>;

/** Split off, an image's data is the same string as in its tool result, and shares that blob. */
const IMAGE_DATA = /(?<="|;base64,)(?=iVBORw0KGgo|\/9j\/|R0lGOD|UklGR)([A-Za-z0-9+/=]+)/;

export interface RequestLog {
  /** Describes a body in terms of the last one. */
  encode(body: string): RequestRecord;
  /** Moves on to the body that a record describes. */
  apply(record: RequestRecord): void;
  /** The last body, until the next `apply`. Undefined where a record that it needs was lost. */
  body(): Buffer | undefined;
}

export function createRequestLog(): RequestLog {
  // Written in place, so that a long run is read in time linear in its journal.
  let buffer = Buffer.alloc(0);
  let length = 0;
  let hash = '';
  let isChecked = true;

  function body(): Buffer | undefined {
    isChecked ||= sha256(buffer.subarray(0, length)) === hash;
    return isChecked ? buffer.subarray(0, length) : undefined;
  }

  let encoded: RequestRecord | undefined;
  return {
    body,
    encode(text) {
      const bytes = Buffer.from(text);
      const keep = sharedPrefix(body() ?? Buffer.alloc(0), bytes);
      encoded = { sha256: sha256(bytes), keep, add: bytes.toString('utf8', keep).split(IMAGE_DATA) };
      return encoded;
    },
    apply(record) {
      const added = Buffer.from(record.add.join(''));
      const keep = Math.min(record.keep, length);
      length = keep + added.length;
      if (length > buffer.length) buffer = Buffer.concat([buffer.subarray(0, keep)], 2 * length);
      added.copy(buffer, keep);
      hash = record.sha256;
      isChecked = record.add === encoded?.add;
    },
  };
}

/**
 * The bytes of a numbered request, side requests included. Without a `body`, it is either beyond the `last` that
 * the events hold, or lost to damage.
 */
export async function findRequest(
  events: AsyncIterable<RunEvent>,
  wanted: number,
): Promise<{ body?: Buffer; last: number }> {
  const log = createRequestLog();
  let last = 0;
  for await (const event of events) {
    if (event.type !== 'request' && event.type !== 'side_request') continue;
    if (event.type === 'request') log.apply(event);
    last = event.number;
    if (last > wanted) break;
    if (last === wanted) return { body: event.type === 'request' ? log.body() : Buffer.from(event.body), last };
  }
  return { last };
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
