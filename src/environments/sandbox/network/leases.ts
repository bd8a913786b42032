// A lease is one command's right to the network. Its proxy address is its own, which tells its connections from others'.
import type { Duplex } from 'node:stream';
import type { NetPolicy } from './policy.ts';

const MOST_REFUSALS = 20;

export interface Lease {
  /** The name of the sandbox in which the command runs. */
  sandbox: string;
  address: string;
  /** Whether the command has a grant of its own. */
  granted: boolean;
  policy: NetPolicy;
  refused: Set<string>;
  /** Whether anything was let through. */
  used: boolean;
  /** Cut when a grant ends. */
  connections: Set<Duplex>;
}

export function createLeases(standing: NetPolicy) {
  const live = new Set<Lease>();
  /** An address is used again, since the helper starts a command faster with variables that it has seen. */
  const addressesByGrant = new Map<string, string[]>();
  let issued = 0;

  function freeAddress(grant: string): string {
    // macOS has just the one loopback address.
    if (process.platform !== 'linux') return '127.0.0.1';
    const known = addressesByGrant.get(grant) ?? [];
    const free = known.find((address) => ![...live].some((lease) => lease.address === address));
    if (free) return free;
    issued++;
    const address = `127.77.${Math.floor(issued / 250) % 250}.${issued % 250}`;
    addressesByGrant.set(grant, [...known, address]);
    return address;
  }

  return {
    take(sandbox: string, hosts: string[]): Lease {
      const lease: Lease = {
        sandbox,
        address: freeAddress(hosts.join()),
        granted: hosts.length > 0,
        policy: { allow: [...standing.allow, ...hosts], deny: standing.deny },
        refused: new Set(),
        used: false,
        connections: new Set(),
      };
      live.add(lease);
      return lease;
    },
    end(lease: Lease): void {
      live.delete(lease);
      for (const socket of lease.connections) socket.destroy();
    },
    /** The leases that a connection may belong to, as one. With none, as for a daemon, the standing policy holds. */
    holder(matches: (lease: Lease) => boolean) {
      const leases = () => [...live].filter(matches);
      return {
        policy: (): NetPolicy => ({
          ...standing,
          allow: [...standing.allow, ...leases().flatMap(({ policy }) => policy.allow)],
        }),
        onRefused(grant: string): void {
          for (const { refused } of leases()) if (refused.size < MOST_REFUSALS) refused.add(grant);
        },
        onAllowed(socket: Duplex): void {
          for (const lease of leases()) {
            lease.used = true;
            if (!lease.granted || lease.connections.has(socket)) continue;
            lease.connections.add(socket);
            socket.once('close', () => lease.connections.delete(socket));
          }
        },
      };
    },
  };
}
