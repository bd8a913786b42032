// One running sandbox: a fixed set of walls with a helper inside.
import { mkdirSync, mkdtempSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { PawlError } from '../../core/errors.ts';
import type { Variables } from '../../core/folders.ts';
import type { Rule } from '../../core/rules.ts';
import { type Boundary, isVaried } from '../boundary.ts';
import { createIfMissing } from '../folders.ts';
import { resolved, statOf } from '../host-files.ts';
import type { RunFolder } from '../run-folder.ts';
import { type Layout, planLayout } from '../walls/layout.ts';
import type { PathWatch } from '../walls/path-watch.ts';
import { zoneAt } from '../walls/zones.ts';
import { bubblewrapCommand, olderBubblewrapCommand } from './back-ends/bubblewrap.ts';
import { type BackEnd, findBackEnd } from './back-ends/find-back-end.ts';
import { landlockCommand } from './back-ends/landlock.ts';
import type { Launch } from './back-ends/launch.ts';
import { type Mount, planMounts } from './back-ends/mounts.ts';
import { seatbeltCommand } from './back-ends/seatbelt.ts';
import { planCaches, type Seed } from './caches.ts';
import { fittingsFor, helperScript, seenInside } from './fittings.ts';
import { type HelperProcess, startHelper } from './helper-process.ts';
import { openSockets, rememberHost } from './host-changes.ts';
import type { Gateway } from './network/gateway.ts';
import { mountsInVariant, underOverlays, zonesInVariant } from './variant.ts';

const START_DEADLINE_MS = 20_000;
const MOST_TRIES = 4;
/** The helper only passes bytes on, and is smaller with no optimiser and a small young heap. */
const LEAN_NODE = ['--no-opt', '--max-semi-space-size=1'];

/** What all the sandboxes of a run share. */
export interface Site {
  boundary: Boundary;
  backEnd: BackEnd;
  hostNetwork: boolean;
  folder: RunFolder;
  cacheSlot: string;
  gateway: Gateway;
  watch: PathWatch;
}

export interface Instance {
  name: string;
  helper: HelperProcess;
  layout: Layout;
  env: Variables;
  seeds: Seed[];
  proxyPort: number;
  /** False once the host has changed under it. */
  isCurrent(): boolean;
}

type Way = { overlays: boolean; command: (launch: Launch) => string[] };

/** Best first. Whether overlays work depends on the kernel, the disk and the version, so they are simply tried. */
const WAYS: Record<BackEnd['name'], Way[]> = {
  bubblewrap: [
    { overlays: true, command: bubblewrapCommand },
    { overlays: true, command: olderBubblewrapCommand },
    { overlays: false, command: bubblewrapCommand },
  ],
  landlock: [
    { overlays: true, command: landlockCommand },
    { overlays: false, command: landlockCommand },
  ],
  seatbelt: [{ overlays: false, command: ({ argv }) => argv }],
};

export async function startInstance(site: Site, access: readonly Rule[]): Promise<Instance> {
  let cause = '';
  for (const way of WAYS[site.backEnd.name]) {
    const started = await tryWay(site, access, way);
    if (typeof started !== 'string') return started;
    cause = started;
  }
  // Bubblewrap can look fine at launch and then fail on these mounts, where Landlock does not.
  const other =
    site.backEnd.name === 'bubblewrap' &&
    (await findBackEnd({ PATH: site.backEnd.path }, 'landlock', site.boundary.root));
  if (other && !('problem' in other)) {
    site.backEnd = other;
    return startInstance(site, access);
  }
  const next = 'Run `pawl doctor`, or use --container IMAGE or --sandbox off.';
  throw new PawlError('environment', `The ${site.backEnd.name} sandbox did not start: ${cause}. ${next}`);
}

/** Gives the cause if it fails. */
async function tryWay(site: Site, access: readonly Rule[], way: Way, tries = MOST_TRIES): Promise<Instance | string> {
  const { boundary, backEnd, folder, gateway, hostNetwork } = site;
  const caches = planCaches(boundary, site.cacheSlot, way.overlays);
  const layout = planLayout(boundary, access, fittingsFor(backEnd, folder, caches.zones));
  prepareHost(site, layout);
  const zones = [...layout.zones, ...openSockets(layout.zones)];
  const isCurrent = rememberHost(zones);
  const scratch = mkdtempSync(join(folder.path, 'sandbox-'));
  const name = basename(scratch);
  const inside = seenInside(backEnd, folder);
  const argv = [process.execPath, ...LEAN_NODE, helperScript()];
  const mounts =
    backEnd.name === 'seatbelt'
      ? []
      : mountsInVariant(planMounts(zonesInVariant(zones, boundary), scratch), zones, boundary);
  const command =
    backEnd.name === 'seatbelt'
      ? seatbeltCommand({ program: backEnd.program, zones, hostNetwork, gateway: inside.gateway, argv })
      : underOverlays(boundary.variant, backEnd, way.command({ backEnd, mounts, hostNetwork, scratch, argv }));
  const helper = startHelper(command, { PATH: backEnd.path, TMPDIR: inside.helperTemp }, (ports) =>
    gateway.setListening(name, ports),
  );
  const ownNetwork = !hostNetwork && backEnd.name !== 'seatbelt';
  const ready = await helper
    .ask({ type: 'connect', gateway: inside.gateway, name, ownNetwork }, { deadlineMs: START_DEADLINE_MS })
    .catch(() => undefined);
  // What was to be mounted may have gone just now, as git's record of another worker's worktree does.
  const isGone = (mount: Mount) => mount.type === 'bind' && !statOf(mount.source);
  if (!ready && tries > 1 && mounts.some(isGone)) return tryWay(site, access, way, tries - 1);
  if (!ready) return helper.failure() ?? 'its helper failed';
  if (ownNetwork) gateway.join(name, helper);
  return {
    name,
    helper,
    layout,
    env: {
      ...boundary.env,
      ...caches.env,
      TMPDIR: inside.temp,
      TMP: undefined,
      TEMP: undefined,
      SSH_AUTH_SOCK: undefined,
    },
    seeds: caches.seeds,
    proxyPort: Number(ready.value),
    isCurrent,
  };
}

/** Makes what must exist to be mounted, where a command could otherwise make it first. */
function prepareHost({ boundary, watch }: Site, { zones, git, links }: Layout): void {
  const isExposed = (path: string) => zoneAt(zones, dirname(path)).access === 'writable' && !isVaried(boundary, path);
  for (const { upper } of zones) if (upper) mkdirSync(upper, { recursive: true });
  const pawlFolders = boundary.pawlFolders.map((path) => ({ path, kind: 'directory' as const }));
  for (const { path, kind } of [...git.flatMap(({ creatable }) => creatable), ...pawlFolders]) {
    if (statOf(path) || !isExposed(resolved(path))) continue;
    // A folder is made where a link leads. A file never is.
    createIfMissing(kind === 'file' ? path : resolved(path), kind);
  }
  for (const path of [...git.flatMap(({ absent }) => absent), ...links]) {
    if (isExposed(path)) watch.keep(path);
  }
}
