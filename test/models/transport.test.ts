import { once } from 'node:events';
import type { IncomingMessage } from 'node:http';
import type { Socket } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { proxyFor } from '../../src/core/proxy.ts';
import { decodeEvents, MAX_EVENT_LENGTH, MAX_STREAM_BYTES } from '../../src/models/http/events.ts';
import { openTransport } from '../../src/models/http/transport.ts';
import {
  ask,
  COMPATIBLE,
  chatChunk,
  connect,
  GEMINI,
  listen,
  OLLAMA,
  ONE_PER_PROTOCOL,
  open,
  outcomeOf,
  READ_CALL,
  replyTo,
  requestOf,
  serve,
  sse,
  user,
} from './support.ts';

const HELLO = sse(chatChunk({ content: 'Hello.' }, 'stop'), '[DONE]');
const QUICK = { idleTimeoutMs: 200 };
const saying = (words: string) => expect.stringContaining(words);

describe('deadlines', () => {
  test.each(ONE_PER_PROTOCOL)('%s going silent mid-reply is a broken reply, and the next try works', async (id) => {
    const { model, server } = await connect(id, [{ text: 'Hello.', stall: true }, { text: 'Hello.' }], QUICK);
    expect(await ask(model)).toMatchObject({ kind: 'broken_reply', message: saying('sent nothing for 0.2 s') });
    expect((await replyTo(await open(id, server.url))).message.text).toBe('Hello.');
  });

  test('a server that never sends headers meets the same deadline', async () => {
    expect(await outcomeOf(COMPATIBLE, { delayMs: 60_000 }, QUICK)).toMatchObject({ kind: 'broken_reply' });
  });

  test('a reply may take longer than the deadline while bytes keep coming', async () => {
    const { url } = await listen(async (_, response) => {
      for (let n = 0; n < 30; n++) response.write(await sleep(40, ': working\n\n'));
      response.end(HELLO);
    });
    expect(await ask(await open(COMPATIBLE, url, { idleTimeoutMs: 1000 }))).toMatchObject({ type: 'reply' });
  });

  test('a 429 whose body never ends is still a 429', async () => {
    const reply = { status: 429, headers: { 'retry-after': '7' }, body: '{"error":', stall: true };
    expect(await outcomeOf(COMPATIBLE, reply, QUICK)).toMatchObject({ kind: 'transient', retryAfterMs: 7000 });
  });

  test.each([
    ['drips', 1],
    ['floods', 100_000],
  ])('an error body that %s for ever is given up', async (_, size) => {
    const { url } = await listen(async (_request, response) => {
      response.writeHead(429);
      while (!response.destroyed) response.write(await sleep(5, 'x'.repeat(size)));
    });
    expect(await ask(await open(COMPATIBLE, url, QUICK))).toMatchObject({ kind: 'transient' });
  });

  test.each([{ stall: true }, { cut: true }])(
    'a whole reply counts though the connection then does %j',
    async (fault) => {
      expect(await outcomeOf(COMPATIBLE, { raw: HELLO, ...fault }, QUICK)).toMatchObject({
        message: { text: 'Hello.' },
      });
    },
  );

  test('a handshake that never finishes meets the connect deadline', async () => {
    const { server, url } = await listen();
    server.on('clientError', () => {});
    const deadlines = { connectMs: 50, idleMs: 60_000, lingerMs: 50 };
    const transport = await openTransport(new URL(url.replace('http', 'https')), undefined, deadlines);
    const post = { headers: {}, body: [], signal: new AbortController().signal, onData: () => 'more' as const };
    expect(await transport.post(post)).toEqual({ type: 'timeout', phase: 'connecting' });
    transport.close();
  });
});

describe('connections', () => {
  test('one is kept for the next request, and closed with the model', async () => {
    const sockets = new Set<Socket>();
    const { url } = await listen((request, response) => sockets.add(request.socket) && response.end(HELLO));
    const model = await open(COMPATIBLE, url);
    for (let n = 0; n < 3; n++) await replyTo(model);
    expect(sockets.size).toBe(1);
    await Promise.all([...[...sockets].map((socket) => once(socket, 'close')), model.close?.()]);
  });

  test('a reset of a kept one is retried silently, but only once', async () => {
    const plan = ['answer', 'reset', 'answer', 'reset', 'reset', 'answer'];
    const { url } = await listen((request, response) =>
      plan.shift() === 'reset' ? request.socket.destroy() : response.end(HELLO),
    );
    const model = await open(COMPATIBLE, url);
    await replyTo(model);
    await replyTo(model);
    expect(await ask(model)).toMatchObject({ kind: 'transient' });
    expect(plan).toEqual(['answer']);
  });

  test('an abort rejects with its reason and hangs up', async () => {
    let closed: Promise<unknown> | undefined;
    const { url } = await listen((_, response) => {
      closed = once(response, 'close');
      response.write(sse(chatChunk({ content: 'Hel' })));
    });
    const control = new AbortController();
    const prepared = (await open(COMPATIBLE, url)).prepare(requestOf([user('Go.')]));
    const options = { signal: control.signal, onDelta: () => control.abort(new Error('Cancelled.')) };
    await expect(prepared.send(options)).rejects.toThrow('Cancelled.');
    await closed;
    await expect(prepared.send(options)).rejects.toThrow('Cancelled.');
  });

  test('a listener that throws fails the try, not the process', async () => {
    const prepared = (await connect(COMPATIBLE, [{ text: 'Hello.' }])).model.prepare(requestOf([user('Go.')]));
    const onDelta = () => {
      throw new Error('The screen is gone.');
    };
    expect(await prepared.send({ signal: new AbortController().signal, onDelta })).toMatchObject({
      message: saying('The screen is gone.'),
    });
  });

  test.each([
    [COMPATIBLE, 'server is running'],
    [OLLAMA, 'ollama serve'],
  ])('a closed port is unreachable for %s', async (id, advice) => {
    const { model, server } = await connect(id, []);
    await server.close();
    expect(await ask(model)).toMatchObject({
      kind: 'unreachable',
      message: expect.stringMatching(`${server.url}.*${advice}`),
    });
  });

  test('https to a plain server says so', async () => {
    const model = await open(COMPATIBLE, (await serve([])).url.replace('http', 'https'));
    expect(await ask(model)).toMatchObject({ kind: 'rejected', message: saying('http or https') });
  });

  test('a redirect is reported, not followed', async () => {
    const { model, server } = await connect(COMPATIBLE, [
      { status: 308, headers: { location: '/v1/chat/completions' } },
    ]);
    expect(await ask(model)).toMatchObject({ kind: 'rejected', message: saying('redirects') });
    expect(server.requests).toHaveLength(1);
  });

  test("the base URL's query is sent, and never shown", async () => {
    const server = await serve([{ status: 404 }]);
    const outcome = await ask(await open(GEMINI, '', { baseUrl: `${server.url}/v1beta/?token=hidden` }));
    expect(server.requests[0]?.path).toBe('/v1beta/models/gemini-3.8-flash:streamGenerateContent?token=hidden&alt=sse');
    expect(JSON.stringify(outcome)).not.toContain('hidden');
  });
});

describe('a body that is not a stream', () => {
  test.each(ONE_PER_PROTOCOL)('a whole reply from %s is read as its stream would be', async (id) => {
    const reply = { reasoning: 'Hm.', text: 'Reading.', calls: [{ ...READ_CALL, id: 'c1' }], usage: { input: 9 } };
    const { model, server } = await connect(id, () => reply);
    const { message, usage } = await replyTo(model);
    const [{ path, headers, body }] = server.requests as [any];
    const whole = await fetch(server.url + path.replace('streamG', 'g'), {
      method: 'POST',
      headers: Object.entries<string>(headers).filter(([name]) => name !== 'content-length'),
      body: JSON.stringify({ ...body, stream: false }),
    });
    const raw = JSON.stringify(await whole.json(), null, 2);
    expect(await outcomeOf(id, { raw })).toMatchObject({ usage, message: { ...message, native: expect.anything() } });
  });

  test.each([
    ['\n<!doctype html><title>Sign in</title>', 'rejected', 'a web page ("Sign in")'],
    ['Ollama is running', 'broken_reply', 'Ollama is running'],
    ['', 'broken_reply', 'broke off'],
    ['data: {"choices":[{"del', 'broken_reply', 'data: {"choices"'],
    [`data: {"choices":[{"del\n\n${HELLO}`, 'broken_reply', 'not a reply'],
  ])('%j is %s', async (raw, kind, words) => {
    expect(await outcomeOf(COMPATIBLE, { raw })).toMatchObject({ kind, message: saying(words) });
  });

  test('a byte order mark, a missing last blank line and a character split between packets do no harm', () => {
    for (const body of ['\ufeffdata: {"a":"🙂"}', '\ufeff{"a":"🙂"}']) {
      const events: object[] = [];
      const decoder = decodeEvents((event) => events.push(event));
      for (const byte of Buffer.from(body)) decoder.feed(Uint8Array.of(byte));
      decoder.end();
      expect(events).toEqual([{ a: '🙂' }]);
    }
  });

  test.each(['data: "', '{"a":"'])('a line that starts %j and never ends is dropped', async (start) => {
    const raw = start + 'x'.repeat(MAX_EVENT_LENGTH + 1);
    expect(await outcomeOf(COMPATIBLE, { raw, stall: true })).toMatchObject({ message: saying('larger than any') });
  });

  test('a stream that never ends is dropped', () => {
    const decoder = decodeEvents(() => {});
    const comment = Buffer.from(`:${'x'.repeat(2 ** 20)}\n`);
    for (let sent = 0; sent <= MAX_STREAM_BYTES; sent += comment.length) decoder.feed(comment);
    expect(decoder.state.flaw).toEqual({ type: 'too_large' });
  });
});

describe('proxies', () => {
  // The name is reserved, and only ever handed to the test's own proxy.
  const HOST = 'model.invalid';

  test('HTTP_PROXY gets the request, with its credentials', async () => {
    const seen: IncomingMessage[] = [];
    const proxy = await listen((request, response) => seen.push(request) && response.end(HELLO));
    const env = { HTTP_PROXY: proxy.url.replace('//', '//me:secret@') };
    await replyTo(await open(COMPATIBLE, `http://${HOST}`, { env }));
    expect(seen).toMatchObject([
      { url: `http://${HOST}/v1/chat/completions`, headers: { 'proxy-authorization': `Basic ${btoa('me:secret')}` } },
    ]);
  });

  test('HTTPS_PROXY is asked for a tunnel, and never sees the key', async () => {
    const proxy = await listen();
    const asked = once(proxy.server, 'connect');
    proxy.server.on('connect', (_, socket) => socket.end('HTTP/1.1 407 Proxy Authentication Required\r\n\r\n'));
    const outcome = await ask(await open(COMPATIBLE, `https://${HOST}`, { env: { https_proxy: proxy.url } }));
    expect(outcome).toMatchObject({ kind: 'auth', message: saying('HTTPS_PROXY') });
    const [request] = await asked;
    expect([request.url, request.headers.authorization]).toEqual([`${HOST}:443`, undefined]);
  });

  test('closing the model hangs up on a proxy that never opens the tunnel', async () => {
    const proxy = await listen();
    const model = await open(COMPATIBLE, `https://${HOST}`, { env: { HTTPS_PROXY: proxy.url } });
    const sending = ask(model);
    const [, socket] = await once(proxy.server, 'connect');
    await Promise.all([once(socket.resume(), 'end'), model.close?.()]);
    socket.destroy();
    expect(await sending).toMatchObject({ type: 'failure' });
  });

  test.each([
    ['https://api.example', '', true],
    ['https://api.example', 'other, i.example, api.example:8443', true],
    ['https://api.example', 'other, API.example:443', false],
    ['https://api.example', 'example', false],
    ['https://api.example', '*.example', false],
    ['https://api.example', '*', false],
    ['http://api.example', '', false],
    ['https://localhost:8080', '', false],
    ['https://[::1]', '', false],
  ])('%s with NO_PROXY=%j is proxied: %s', (url, NO_PROXY, isProxied) => {
    const proxy = proxyFor(new URL(url), { HTTPS_PROXY: 'proxy.example:3128', NO_PROXY });
    expect(proxy?.href).toBe(isProxied ? 'http://proxy.example:3128/' : undefined);
  });

  test('a proxy of another kind is refused without showing its password', () => {
    expect(() => proxyFor(new URL('https://api.example'), { HTTPS_PROXY: 'socks5://me:secret@proxy.example' })).toThrow(
      /^HTTPS_PROXY is not(?!.*secret)/,
    );
  });
});
