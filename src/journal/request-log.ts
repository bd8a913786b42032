// Every request is stored as it was sent. Each extends the one before, so only the difference is written.
import { createHash } from 'node:crypto';
import type { Body } from '../core/body.ts';
import type { EventOf, RunEvent } from '../core/events.ts';
import { sha256 } from './blobs.ts';

type RequestRecord = Pick<EventOf<'request'>, 'sha256' | 'keep' | 'add'>;

/** Split off, an image's data is the same string as in its tool result, and shares that blob. */
const IMAGE_DATA = /(?<="|;base64,)(?=iVBORw0KGgo|\/9j\/|R0lGOD|UklGR)([A-Za-z0-9+/=]+)/;

export interface RequestLog {
  /** Describes a body in terms of the last one. */
  encode(body: Body): RequestRecord;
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

  let encoded: { record: RequestRecord; pieces: Body } | undefined;
  /** Those of the last body, if it was encoded here. */
  let lastPieces: Body = [];
  let start = { hash: createHash('sha256'), length: 0 };

  /** The last body's first bytes are hashed only once, however many later ones begin with them. */
  function hashOfStart(bytes: number) {
    if (start.length > bytes) start = { hash: createHash('sha256'), length: 0 };
    start.hash.update(buffer.subarray(start.length, bytes));
    start.length = bytes;
    return start.hash.copy();
  }

  return {
    body,
    encode(pieces) {
      let [same, sameBytes] = [0, 0];
      while (same < pieces.length && pieces[same] === lastPieces[same]) sameBytes += pieces[same++]?.length ?? 0;
      const rest = Buffer.concat(pieces.slice(same));
      const alike = sharedPrefix((body() ?? Buffer.alloc(0)).subarray(sameBytes), rest);
      const record = {
        sha256: hashOfStart(sameBytes).update(rest).digest('hex'),
        keep: sameBytes + alike,
        add: rest.toString('utf8', alike).split(IMAGE_DATA),
      };
      encoded = { record, pieces };
      return record;
    },
    apply(record) {
      const added = Buffer.from(record.add.join(''));
      const keep = Math.min(record.keep, length);
      if (keep < start.length) hashOfStart(0);
      length = keep + added.length;
      if (length > buffer.length) {
        const kept = buffer.subarray(0, keep);
        buffer = Buffer.alloc(2 * length);
        kept.copy(buffer);
      }
      added.copy(buffer, keep);
      hash = record.sha256;
      isChecked = record.add === encoded?.record.add;
      lastPieces = isChecked && encoded ? encoded.pieces : [];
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
