// The filtering proxy. It runs in Pawl, outside the sandbox.
import { createServer, type IncomingHttpHeaders, type IncomingMessage, request, type ServerResponse } from 'node:http';
import type { Socket } from 'node:net';
import { type Duplex, pipeline } from 'node:stream';
import { messageOf } from '../../../core/errors.ts';
import type { Variables } from '../../../core/folders.ts';
import { HOST_PATTERN } from '../../../core/rules.ts';
import {
  connectDirectly,
  connectToProxy,
  proxyCredentials,
  type Route,
  routeTo,
  tunnelThrough,
  upstreamFor,
} from './outbound.ts';
import type { NetPolicy } from './policy.ts';
import { splice } from './sockets.ts';
import { authorityOf, type Target, targetOf } from './target.ts';

/** Whoever a connection comes from. */
export interface Client {
  policy(): NetPolicy;
  onRefused(grant: string): void;
  onAllowed(socket: Duplex): void;
}

class Refusal extends Error {}

const HOP_BY_HOP = /^(proxy-.*|connection|keep-alive|upgrade|te)$/;
const passedOn = (headers: IncomingHttpHeaders) =>
  Object.fromEntries(Object.entries(headers).filter(([name]) => !HOP_BY_HOP.test(name)));

/** Gives a function that serves one connection. `env` may name the user's own proxy. */
export function createProxy(env: Variables): (socket: Socket, client: Client) => void {
  const clients = new WeakMap<Duplex, Client>();

  async function admit(socket: Duplex, target: Target, scheme: 'http' | 'https') {
    const client = clients.get(socket) as Client;
    const route: Route = await routeTo(target, client.policy(), upstreamFor(target, scheme, env));
    if (route.type === 'denied') throw new Refusal(`The user's rules deny ${authorityOf(target)}.`);
    if (route.type === 'refused') {
      client.onRefused(route.grant);
      throw new Refusal(`The sandbox refused ${authorityOf(target)}. It needs the grant net:${route.grant}`);
    }
    client.onAllowed(socket);
    return route;
  }

  async function tunnel({ url }: IncomingMessage, inner: Duplex, head: Buffer): Promise<void> {
    const target = checkedTarget(new URL(`http://${url}`));
    const route = await admit(inner, target, 'https');
    const outer = await (route.type === 'direct'
      ? connectDirectly(route.addresses, target.port)
      : tunnelThrough(route.proxy, target));
    inner.write('HTTP/1.1 200 Connection established\r\n\r\n');
    outer.write(head);
    splice(inner, outer);
  }

  async function forward(incoming: IncomingMessage, reply: ServerResponse): Promise<void> {
    const url = new URL(incoming.url ?? '');
    if (url.protocol !== 'http:') throw new Error('anything but http needs CONNECT');
    const target = checkedTarget(url);
    const route = await admit(incoming.socket, target, 'http');
    const outer = await (route.type === 'direct'
      ? connectDirectly(route.addresses, target.port)
      : connectToProxy(route.proxy));
    if (incoming.socket.destroyed) return void outer.destroy();
    reply.on('close', () => outer.destroy());
    const outgoing = request({
      method: incoming.method,
      path: `${route.type === 'upstream' ? url.origin : ''}${url.pathname}${url.search}`,
      // The host that was judged, whatever the header said.
      headers: {
        ...passedOn(incoming.headers),
        host: url.host,
        ...(route.type === 'upstream' && proxyCredentials(route.proxy)),
      },
      createConnection: () => outer,
    });
    const answer = await new Promise<IncomingMessage>((resolve, reject) => {
      incoming.pipe(outgoing.on('response', resolve).on('error', reject));
    });
    pipeline(answer, reply.writeHead(answer.statusCode ?? 502, passedOn(answer.headers)), () => {});
  }

  const server = createServer((incoming, reply) => {
    forward(incoming, reply).catch((error) => {
      const { status, reason, text } = failureOf(error);
      if (reply.headersSent) reply.destroy();
      else reply.writeHead(status, reason, { 'content-type': 'text/plain' }).end(text);
    });
  }).on('connect', (incoming, inner, head) => {
    tunnel(incoming, inner, head).catch((error) => {
      const { status, reason, text } = failureOf(error);
      inner
        .resume()
        .end(
          `HTTP/1.1 ${status} ${reason}\r\nconnection: close\r\ncontent-length: ${Buffer.byteLength(text)}\r\n\r\n${text}`,
        );
    });
  });

  return (socket, client) => {
    clients.set(socket, client);
    server.emit('connection', socket);
    socket.resume();
  };
}

/** Parsing it as a URL gives each address one spelling: `0x7f.1` becomes `127.0.0.1`. */
function checkedTarget(url: URL): Target {
  if (!HOST_PATTERN.test(url.host) || url.host.includes('*') || url.host.length > 260)
    throw new Error('that is not a host');
  return targetOf(url);
}

function failureOf(error: unknown) {
  if (error instanceof Refusal) return { status: 403, reason: 'Refused by the sandbox', text: `${error.message}\n` };
  return {
    status: 502,
    reason: 'Bad Gateway',
    text: `The sandbox's proxy could not connect: ${messageOf(error) || 'refused'}\n`,
  };
}
