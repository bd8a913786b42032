import type { Socket } from 'node:net';
import { waitFor } from '../../../core/timing.ts';
import type { Greeting } from '../protocol.ts';

export const GREETING = { bytes: 256, deadlineMs: 10_000 };

/** Leaves the socket paused, just after the line. Rejects if no such line comes. */
export async function readGreeting(socket: Socket): Promise<Greeting> {
  const line = new Promise<string>((resolve) => {
    let held = Buffer.alloc(0);
    socket
      .on('end', () => resolve(''))
      .on('data', function collect(chunk) {
        held = Buffer.concat([held, chunk]);
        const end = held.indexOf('\n');
        if (end < 0 && held.length < GREETING.bytes) return;
        socket
          .pause()
          .off('data', collect)
          .unshift(held.subarray(end + 1));
        resolve(held.toString('utf8', 0, Math.max(end, 0)));
      });
  });
  const waited = await waitFor(line, GREETING.deadlineMs);
  return JSON.parse(waited.type === 'done' ? waited.value : '');
}
