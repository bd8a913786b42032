// Opens the connections that the policy allows, through the user's own proxy if there is one.

import { lookup } from 'node:dns/promises';
import { once } from 'node:events';
import { request as httpRequest, type IncomingMessage } from 'node:http';
import { connect, isIP, type Socket } from 'node:net';
import { networkInterfaces } from 'node:os';
import { connect as connectSecurely } from 'node:tls';
import { attempt } from '../../../core/errors.ts';
import type { Variables } from '../../../core/folders.ts';
import { proxyFor } from '../../../core/proxy.ts';
import { waitFor } from '../../../core/timing.ts';
import { isThisMachine, judge, judgeAddress, type NetPolicy, type Verdict } from './policy.ts';
import { authorityOf, bare, type Target } from './target.ts';

const CONNECT_DEADLINE_MS = 20_000;

export type Route =
  | Exclude<Verdict, { type: 'allowed' }>
  /** The very addresses that were judged: a second look-up could give others. */
  | { type: 'direct'; addresses: string[] }
  | { type: 'upstream'; proxy: URL };

export async function routeTo(target: Target, policy: NetPolicy, upstream: URL | undefined): Promise<Route> {
  const own = Object.values(attempt(networkInterfaces) ?? {}).flatMap(
    (all) => all?.map(({ address }) => address) ?? [],
  );
  // Judged before the look-up, which would itself carry a name out.
  const verdict = judge(policy, target, own);
  if (verdict.type !== 'allowed') return verdict;
  const addresses = await addressesOf(target.host);
  for (const host of addresses) {
    const second = judgeAddress(policy, { host, port: target.port }, own);
    if (second.type !== 'allowed') return second;
  }
  if (upstream && !addresses.some(isThisMachine)) return { type: 'upstream', proxy: upstream };
  if (addresses.length === 0) throw new Error(`no address was found for ${target.host}`);
  return { type: 'direct', addresses };
}

export async function addressesOf(host: string): Promise<string[]> {
  if (host === 'localhost') return ['127.0.0.1', '::1'];
  if (isIP(host)) return [host];
  const found = await waitFor(
    lookup(host, { all: true }).catch(() => []),
    CONNECT_DEADLINE_MS,
  );
  return found.type === 'done' ? found.value.map(({ address }) => address) : [];
}

/** The proxy that the user's variables name for this target. */
export const upstreamFor = (target: Target, scheme: 'http' | 'https', env: Variables) =>
  proxyFor(new URL(`${scheme}://${authorityOf(target)}`), env);

export function proxyCredentials({ username, password }: URL): Record<string, string> {
  const pair = Buffer.from(`${decodeURIComponent(username)}:${decodeURIComponent(password)}`);
  return username ? { 'proxy-authorization': `Basic ${pair.toString('base64')}` } : {};
}

async function connected(socket: Socket): Promise<Socket> {
  const waited = await waitFor(
    once(
      socket.on('error', () => {}),
      'connect',
    ),
    CONNECT_DEADLINE_MS,
  );
  if (waited.type === 'done') return socket;
  socket.destroy();
  throw new Error('the connection timed out');
}

export function connectDirectly(addresses: string[], port: number): Promise<Socket> {
  const all = addresses.map((address) => ({ address, family: isIP(address) }));
  return connected(
    connect({
      host: 'judged.invalid',
      port,
      allowHalfOpen: true,
      autoSelectFamily: true,
      lookup: (_name, _options, found) => process.nextTick(found, null, all),
    }),
  );
}

export function connectToProxy({ protocol, hostname, port }: URL): Promise<Socket> {
  const host = bare(hostname);
  if (protocol === 'http:') return connected(connect({ host, port: Number(port || 80) }));
  return connected(connectSecurely({ host, port: Number(port || 443), ...(isIP(host) ? {} : { servername: host }) }));
}

export async function tunnelThrough(proxy: URL, target: Target): Promise<Socket> {
  const socket = await connectToProxy(proxy);
  const path = authorityOf(target);
  const headers = { host: path, ...proxyCredentials(proxy) };
  const request = httpRequest({ method: 'CONNECT', path, headers, createConnection: () => socket });
  const waited = await waitFor(once(request.on('error', () => {}).end(), 'connect'), CONNECT_DEADLINE_MS);
  const [response, , head] = waited.type === 'done' ? (waited.value as [IncomingMessage, Socket, Buffer]) : [];
  if (response?.statusCode !== 200) {
    socket.destroy();
    throw new Error(`the proxy at ${proxy.host} answered ${response?.statusCode ?? 'nothing'}`);
  }
  if (head?.length) socket.unshift(head);
  return socket;
}
