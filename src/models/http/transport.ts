import type { Agent, ClientRequest, IncomingHttpHeaders, IncomingMessage, RequestOptions } from 'node:http';
import { type Body, sizeOfBody } from '../../core/body.ts';
import { codeOf } from '../../core/errors.ts';
import { MIB } from '../../core/format.ts';
import { proxyAgent } from './proxy.ts';

export interface Post {
  headers: Record<string, string>;
  body: Body;
  signal: AbortSignal;
  /** Takes a piece of a successful response. `ending`: the rest is a formality. `stop`: read no more. */
  onData(bytes: Buffer): 'more' | 'ending' | 'stop';
}

export type Outcome =
  /** A 2xx, read to its end or for as long as it was wanted. */
  | { type: 'read' }
  | { type: 'status'; status: number; headers: IncomingHttpHeaders; body: string }
  | { type: 'timeout'; phase: 'connecting' | 'waiting' }
  | { type: 'error'; error: unknown; phase: 'sending' | 'reading' };

export interface Deadlines {
  connectMs: number;
  /** Between one byte and the next. */
  idleMs: number;
  /** For all of an error's body, and for what follows the end of a reply. */
  lingerMs: number;
}

export interface Transport {
  /** Rejects if the signal is aborted or `onData` throws. What the network does is an outcome. */
  post(post: Post): Promise<Outcome>;
  close(): void;
}

const MAX_ERROR_BYTES = 64 * 1024;
/** Node gives each of a host's addresses 250 ms, which is less than a distant server needs. */
const AGENT_OPTIONS = { keepAlive: true, autoSelectFamilyAttemptTimeout: 2000 };

type Send = (url: URL, options: RequestOptions) => ClientRequest;

/** Posts to one address, over connections that are kept for the next request. Idle ones do not hold the process. */
export async function openTransport(url: URL, proxy: URL | undefined, deadlines: Deadlines): Promise<Transport> {
  const http = url.protocol === 'https:' ? await import('node:https') : await import('node:http');
  const closing = new AbortController();
  const agent = proxy
    ? await proxyAgent(proxy, url, { ...AGENT_OPTIONS, signal: closing.signal })
    : new http.Agent(AGENT_OPTIONS);

  return {
    async post(post) {
      const first = await attempt(http.request, url, agent, post, deadlines);
      if (first !== 'stale' || closing.signal.aborted) return first === 'stale' ? RESET : first;
      // The server closed a kept connection just as we used it. Any other kept one is as old.
      for (const socket of Object.values(agent.freeSockets).flat()) socket?.destroy();
      const second = await attempt(http.request, url, agent, post, deadlines);
      return second === 'stale' ? RESET : second;
    },
    close() {
      closing.abort();
      agent.destroy();
    },
  };
}

const RESET: Outcome = { type: 'error', error: new Error('connection reset'), phase: 'sending' };

function attempt(send: Send, url: URL, agent: Agent, post: Post, deadlines: Deadlines): Promise<Outcome | 'stale'> {
  return new Promise((resolve, reject) => {
    post.signal.throwIfAborted();
    const { bytes: body, giveBack } = joined(post.body);
    const request = send(url, { method: 'POST', agent, headers: { ...post.headers, 'content-length': body.length } });
    let timer: NodeJS.Timeout | undefined;
    let isSettled = false;
    let hasResponse = false;

    function settle(outcome: Outcome | 'stale', keepConnection = false): void {
      if (isSettled) return;
      isSettled = true;
      clearTimeout(timer);
      post.signal.removeEventListener('abort', abort);
      if (!keepConnection) request.destroy();
      resolve(outcome);
    }

    function fail(error: unknown): void {
      reject(error);
      settle(RESET);
    }

    const abort = () => fail(post.signal.reason);

    function setDeadline(ms: number, outcome: () => Outcome): void {
      clearTimeout(timer);
      if (!isSettled) timer = setTimeout(() => settle(outcome()), ms);
    }

    const awaitData = () => setDeadline(deadlines.idleMs, () => ({ type: 'timeout', phase: 'waiting' }));

    function readReply(response: IncomingMessage): void {
      let isEnding = false;
      awaitData();
      response.on('data', (bytes: Buffer) => {
        if (isSettled) return;
        try {
          const wanted = post.onData(bytes);
          if (wanted === 'stop') settle({ type: 'read' });
          else if (wanted === 'more') timer?.refresh();
          else if (!isEnding) setDeadline(deadlines.lingerMs, () => ({ type: 'read' }));
          isEnding = wanted === 'ending';
        } catch (error) {
          fail(error);
        }
      });
      response.on('end', () => settle({ type: 'read' }, true));
      response.on('error', (error) => settle({ type: 'error', error, phase: 'reading' }));
    }

    /** The status says most of it, so whatever part of the body arrives in time will do. */
    function readError(response: IncomingMessage, status: number): void {
      let received = Buffer.alloc(0);
      const outcome = (): Outcome => ({ type: 'status', status, headers: response.headers, body: received.toString() });
      setDeadline(deadlines.lingerMs, outcome);
      response.on('data', (bytes: Buffer) => {
        received = Buffer.concat([received, bytes]).subarray(0, MAX_ERROR_BYTES);
        if (received.length === MAX_ERROR_BYTES) settle(outcome());
      });
      response.on('end', () => settle(outcome(), true));
      response.on('error', () => settle(outcome()));
    }

    post.signal.addEventListener('abort', abort);
    setDeadline(deadlines.connectMs, () => ({ type: 'timeout', phase: 'connecting' }));
    request.on('socket', (socket) => {
      if (url.protocol === 'https:' && !request.reusedSocket) socket.once('secureConnect', awaitData);
      else if (socket.connecting) socket.once('connect', awaitData);
      else awaitData();
    });
    request.on('response', (response) => {
      hasResponse = true;
      const status = response.statusCode ?? 0;
      if (status >= 200 && status < 300) readReply(response);
      else readError(response, status);
    });
    request.on('error', (error) => {
      // Once there is a response, it reports the loss itself.
      if (hasResponse) return;
      const isStale = request.reusedSocket && ['ECONNRESET', 'EPIPE'].includes(codeOf(error) ?? '');
      settle(isStale ? 'stale' : { type: 'error', error, phase: 'sending' });
    });
    request.end(body, giveBack);
  });
}

/** A new buffer for each long request would pile up by the dozen before any is collected. */
let spare: Buffer | undefined;
const MOST_SPARE_BYTES = 16 * MIB;

/** Call `giveBack` once the system has the bytes. */
function joined(body: Body): { bytes: Buffer; giveBack(): void } {
  const size = sizeOfBody(body);
  const buffer = spare && spare.length >= size ? spare : Buffer.allocUnsafeSlow(2 * size);
  spare = undefined;
  let at = 0;
  for (const piece of body) {
    buffer.set(piece, at);
    at += piece.length;
  }
  const giveBack = () => {
    if (buffer.length <= MOST_SPARE_BYTES) spare = buffer;
  };
  return { bytes: buffer.subarray(0, size), giveBack };
}
