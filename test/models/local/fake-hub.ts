import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { mkdtempSync } from 'node:fs';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';

export type Handler = (request: IncomingMessage, response: ServerResponse) => unknown;

export const tempFolder = () => mkdtempSync(join(tmpdir(), 'local-'));
export const sha256 = (contents: Buffer) => createHash('sha256').update(contents).digest('hex');

/** A loopback server that lasts for one test. Its `handle` can be replaced at any time. */
export async function startServer(handle: Handler) {
  const state = { url: '', requests: [] as IncomingMessage[], handle };
  const server = createServer((request, response) => {
    state.requests.push(request);
    state.handle(request, response);
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  state.url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  onTestFinished(() => {
    server.closeAllConnections();
    server.close();
  });
  return state;
}

interface Quirks {
  ignoresRange?: boolean;
  etag?: string | null;
  /** After this many bytes of each reply, drop the connection or fall silent. */
  after?: { bytes: number; act: 'drop' | 'stall' };
}

export function serveFile(contents: Buffer, { ignoresRange, etag = sha256(contents), after }: Quirks = {}): Handler {
  return (request, response) => {
    const start = ignoresRange ? 0 : Number(/^bytes=(\d+)-$/.exec(request.headers.range ?? '')?.[1] ?? 0);
    const body = contents.subarray(start);
    response.writeHead(start > 0 ? 206 : 200, {
      'content-length': body.length,
      ...(etag && { etag: `"${etag}"` }),
      ...(start > 0 && { 'content-range': `bytes ${start}-${contents.length - 1}/${contents.length}` }),
    });
    if (request.method === 'HEAD' || !after || body.length <= after.bytes) return response.end(body);
    response.write(body.subarray(0, after.bytes));
    return after.act === 'drop' && setTimeout(() => response.destroy(), 50);
  };
}

export const answer =
  (status: number, headers = {}): Handler =>
  (_request, response) =>
    response.writeHead(status, headers).end();
