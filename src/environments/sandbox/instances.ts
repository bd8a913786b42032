// The sandboxes of one run: one for each set of file grants, started on first use and replaced when out of date.

import { rmSync } from 'node:fs';
import { dirname } from 'node:path';
import { messageOf, PawlError } from '../../core/errors.ts';
import { patternsOf, type Rule } from '../../core/rules.ts';
import { takeTurns } from '../../core/timing.ts';
import type { Boundary } from '../boundary.ts';
import { moveFolder } from '../folders.ts';
import { makeRunFolder, removeRunFolder, removeStaleFolders } from '../run-folder.ts';
import { watchPaths } from '../walls/path-watch.ts';
import type { BackEnd } from './back-ends/find-back-end.ts';
import { claimSlot } from './caches.ts';
import { crowd, type Member } from './crowd.ts';
import type { Instance, Site } from './instance.ts';
import type { NetPolicy } from './network/policy.ts';

/** Sandboxes kept for a grant that may come again, or for a daemon. Each costs a Node process. */
const MOST_SPARE = 6;

export type Instances = ReturnType<typeof createInstances>;

interface Entry {
  key: string;
  instance: Instance;
  users: number;
  retired: boolean;
  lastUsedMs: number;
}

const closedError = () => new PawlError('environment', 'The sandbox has been closed. Open a new one.');

export function createInstances(boundary: Boundary, backEnd: BackEnd) {
  let opening: Promise<Site> | undefined;
  /** The most recently used comes last. */
  const entries = new Set<Entry>();
  const inTurn = takeTurns();
  let closed = false;
  let keepsTemp = false;
  let hasStarted = false;

  function site(): Promise<Site> {
    opening ??= openSite(boundary, backEnd).catch((error) => {
      opening = undefined;
      throw error;
    });
    return opening;
  }

  function sweep(): void {
    const unused = [...entries].filter(({ users }) => users === 0);
    const surplus = unused.filter(({ key, retired }) => retired || key !== '').slice(0, -MOST_SPARE);
    const outdated = unused.filter(({ retired, instance }) => retired && !instance.helper.hasDaemons());
    for (const entry of [...outdated, ...surplus]) drop(entry);
  }

  function drop(entry: Entry): void {
    entries.delete(entry);
    entry.instance.helper.end('it was no longer needed');
  }

  async function startEntry(shared: Site, access: readonly Rule[], key: string): Promise<Entry> {
    const { startInstance } = await import('./instance.ts');
    let entry: Entry | undefined;
    const member: Member = {
      idleSinceMs: () => (entry?.users === 0 && !entry.instance.helper.hasDaemons() ? entry.lastUsedMs : undefined),
      leave: () => entry && drop(entry),
    };
    try {
      entry = {
        key,
        instance: await crowd.admit(member, () => startInstance(shared, access)),
        users: 1,
        retired: false,
        lastUsedMs: 0,
      };
    } catch (error) {
      crowd.forget(member);
      throw error;
    }
    hasStarted = true;
    void entry.instance.helper.gone.then(() => crowd.forget(member));
    return entry;
  }

  async function acquire(access: readonly Rule[], recheck: boolean) {
    if (closed) throw closedError();
    const shared = await site();
    const key = access.join('\0');
    let entry = [...entries].find((entry) => entry.key === key && !entry.retired);
    if (entry && (entry.instance.helper.failure() || (recheck && !entry.instance.isCurrent()))) {
      entry.retired = true;
      entry = undefined;
      sweep();
    }
    if (entry) entry.users++;
    const used = entry ?? (await startEntry(shared, access, key));
    entries.delete(used);
    entries.add(used);
    const release = () => {
      used.users--;
      used.lastUsedMs = performance.now();
      sweep();
    };
    return { site: shared, instance: used.instance, release };
  }

  return {
    site: () => (closed ? Promise.reject(closedError()) : site()),
    /** `access` holds file grants only. `recheck` makes sure that the walls still fit the host. */
    use: (access: readonly Rule[], recheck: boolean) => inTurn(() => acquire(access, recheck)),
    /** An overlay remembers what was missing, and so does not see what another sandbox adds to the cache. */
    retireAllBut(kept: Instance): void {
      for (const entry of entries) entry.retired ||= entry.instance !== kept;
    },
    /** One is known to start, and to start it before it is needed would push out another run's. */
    canWait: () => hasStarted && crowd.isFull(),
    hasDaemons: () => [...entries].some(({ instance }) => instance.helper.hasDaemons()),
    keepTemp(): void {
      keepsTemp = true;
    },
    async close(): Promise<void> {
      closed = true;
      await inTurn(() => {});
      const shared = await opening?.catch(() => undefined);
      opening = undefined;
      await Promise.all([...entries].map(({ instance }) => instance.helper.close()));
      entries.clear();
      if (!shared) return;
      shared.watch.close();
      rmSync(`${shared.cacheSlot}.lock`, { force: true });
      shared.gateway.close();
      if (keepsTemp && boundary.keptTemp) moveFolder(shared.folder.temp, boundary.keptTemp);
      removeRunFolder(shared.folder.path);
    },
  };
}

async function openSite(boundary: Boundary, backEnd: BackEnd): Promise<Site> {
  const { network, access } = boundary;
  const deny = patternsOf(boundary.deny, 'net');
  // The host's own network cannot be filtered, so with a deny rule `on` means every other host, through the proxy.
  const hosts = network === 'on' ? ['*', 'localhost'] : network === 'off' ? [] : network;
  const standing: NetPolicy = { allow: [...hosts, ...patternsOf(access, 'net')], deny };
  const undo: (() => void)[] = [];
  try {
    const folder = makeRunFolder(boundary.root);
    undo.push(() => removeRunFolder(folder.path));
    if (boundary.keptTemp) moveFolder(boundary.keptTemp, folder.temp);
    const { openGateway } = await import('./network/gateway.ts');
    const gateway = await openGateway(folder.gateway, standing, boundary.env);
    undo.push(gateway.close);
    const cacheSlot = await claimSlot(boundary.cacheFolder, folder.path);
    void removeStaleFolders(dirname(folder.path));
    const hostNetwork = network === 'on' && deny.length === 0;
    return { boundary, backEnd, hostNetwork, folder, cacheSlot, gateway, watch: watchPaths() };
  } catch (error) {
    for (const step of undo.reverse()) step();
    const next = `Make sure that /tmp and ${boundary.cacheFolder} can be written.`;
    throw new PawlError('environment', `Could not prepare the sandbox: ${messageOf(error)}. ${next}`, { cause: error });
  }
}
