import { createServer, type Server, type Socket } from 'node:net';
import type { Variables } from '../../../core/folders.ts';
import { HOST_PATTERN } from '../../../core/rules.ts';
import { listenAsLive } from '../../run-folder.ts';
import type { HelperProcess } from '../helper-process.ts';
import { GREETING, readGreeting } from './greeting.ts';
import { createLeases, type Lease } from './leases.ts';
import { isThisMachine, judge, type NetPolicy } from './policy.ts';
import { listen, listeningPorts, splice } from './sockets.ts';

const MOST_CONNECTIONS = 512;
const MOST_PORTS = 64;

export type Gateway = Awaited<ReturnType<typeof openGateway>>;

/** A sandbox with a loopback of its own. */
interface Member {
  helper: HelperProcess;
  listening: number[];
  bridged: string;
}

export async function openGateway(path: string, standing: NetPolicy, env: Variables) {
  const leases = createLeases(standing);
  const members = new Map<string, Member>();
  const forwarded = new Map<number, Server>();
  const dialling = new Map<string, Socket>();
  const sockets = new Set<Socket>();
  let proxy: Promise<ReturnType<typeof import('./proxy.ts').createProxy>> | undefined;

  const ownerOf = (port: number, except?: string) =>
    [...members].find(([name, { listening }]) => name !== except && listening.includes(port))?.[1];

  function serverFor(serve: (socket: Socket) => Promise<unknown>): Server {
    const server = createServer({ allowHalfOpen: true }, (socket) => {
      sockets.add(socket);
      socket.on('error', () => {}).on('close', () => sockets.delete(socket));
      serve(socket.unref()).catch(() => socket.destroy());
    });
    server.maxConnections = MOST_CONNECTIONS;
    return server.unref();
  }

  /** Has the helper call back. A socket that it offered could be a link to any other. */
  async function leadInside(socket: Socket, port: number, member: Member | undefined): Promise<void> {
    if (!member) return void socket.destroy();
    const ticket = crypto.randomUUID();
    dialling.set(ticket, socket);
    setTimeout(() => dialling.delete(ticket) && socket.destroy(), GREETING.deadlineMs).unref();
    await member.helper.ask({ type: 'dial', port, ticket });
  }

  async function serve(socket: Socket): Promise<void> {
    const greeting = await readGreeting(socket);
    if (greeting.type === 'proxy') {
      proxy ??= import('./proxy.ts').then(({ createProxy }) => createProxy(env));
      return (await proxy)(
        socket,
        leases.holder(({ address }) => address === greeting.address),
      );
    }
    if (greeting.type === 'dialled') {
      const waiting = dialling.get(greeting.ticket);
      dialling.delete(greeting.ticket);
      return waiting ? splice(socket, waiting) : void socket.destroy();
    }
    const port = Number(greeting.port);
    const sibling = ownerOf(port, greeting.name);
    if (sibling) return leadInside(socket, port, sibling);
    const holder = leases.holder(({ sandbox }) => sandbox === greeting.name);
    if (judge(holder.policy(), { host: 'localhost', port }).type !== 'allowed') return void socket.destroy();
    holder.onAllowed(socket);
    const { connectDirectly, addressesOf } = await import('./outbound.ts');
    splice(socket, await connectDirectly(await addressesOf('localhost'), port));
  }

  /** Keeps a port open on the host for each that listens inside. One that is taken there is left alone. */
  function forwardPorts(): void {
    const wanted = [...members.values()].flatMap(({ listening }) => listening);
    for (const [port, server] of forwarded) {
      if (wanted.includes(port)) continue;
      server.close();
      forwarded.delete(port);
    }
    for (const port of wanted) {
      if (forwarded.has(port)) continue;
      const server = serverFor((socket) => leadInside(socket, port, ownerOf(port)));
      forwarded.set(port, server);
      void listen(server, port, '127.0.0.1').then((open) => open || forwarded.delete(port));
    }
  }

  function setListening(name: string, ports: unknown): void {
    const member = members.get(name);
    if (!member || !Array.isArray(ports)) return;
    member.listening = ports.filter((port) => Number.isInteger(port) && port > 0 && port < 65536).slice(0, MOST_PORTS);
    forwardPorts();
    for (const other of members.keys()) void bridge(other).catch(() => {});
  }

  /** The ports that programs outside the sandbox listen on. */
  const hostPorts = () => [...listeningPorts().keys()].filter((port) => !forwarded.has(port));

  /** Opens, inside one sandbox, the ports that lead to the host or to the run's other sandboxes. */
  async function bridge(name: string): Promise<void> {
    const member = members.get(name);
    if (!member) return;
    const policy = leases.holder(({ sandbox }) => sandbox === name).policy();
    const granted = policy.allow.flatMap((pattern) => {
      const [, host = '', port] = HOST_PATTERN.exec(pattern) ?? [];
      if (!isThisMachine(host.toLowerCase().replace(/[[\]]/g, ''))) return [];
      return (port ? [Number(port)] : hostPorts()).filter(
        (port) => port < 65536 && judge(policy, { host: 'localhost', port }).type === 'allowed',
      );
    });
    const ports = [...granted, ...[...members.values()].flatMap((other) => (other === member ? [] : other.listening))];
    if (ports.join() === member.bridged) return;
    member.bridged = ports.join();
    await member.helper.ask({ type: 'bridge', ports });
  }

  const door = serverFor(serve);
  await listenAsLive(door, path);

  return {
    setListening,
    hostPorts,
    join(name: string, helper: HelperProcess): void {
      members.set(name, { helper, listening: [], bridged: '' });
      void helper.gone.then(() => {
        setListening(name, []);
        members.delete(name);
      });
    },
    async lease(name: string, hosts: string[]): Promise<Lease> {
      // A server that the last command started in another sandbox may not have been reported yet.
      for (const [other, { helper }] of members) {
        if (other !== name) setListening(other, (await helper.ask({ type: 'ports' }).catch(() => undefined))?.value);
      }
      const lease = leases.take(name, hosts);
      await bridge(name).catch(() => {});
      return lease;
    },
    release(lease: Lease): void {
      leases.end(lease);
      if (lease.granted) void bridge(lease.sandbox).catch(() => {});
    },
    close(): void {
      members.clear();
      forwardPorts();
      door.close();
      for (const socket of sockets) socket.destroy();
    },
  };
}
