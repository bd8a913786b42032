// The OS sandbox, as an environment. docs/sandbox.md says what it allows.
import { mkdirSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import type { Environment, FileInfo, RunningCommand, StartOptions } from '../../core/environment.ts';
import { attempt, PawlError } from '../../core/errors.ts';
import type { Variables } from '../../core/folders.ts';
import { isWithin, patternsOf, type Rule, UNSANDBOXED } from '../../core/rules.ts';
import { writeAtomically } from '../atomic-write.ts';
import { type Boundary, isVaried } from '../boundary.ts';
import { resolved, statOf } from '../host-files.ts';
import { localEnvironment, statFile } from '../local.ts';
import { realPathOf } from '../real-path.ts';
import { partsOf, RUN_FOLDER_PREFIX } from '../run-folder.ts';
import { isBeyondGrants, type Layout, planLayout } from '../walls/layout.ts';
import { isReplaced, type Zone } from '../walls/zones.ts';
import type { BackEnd } from './back-ends/find-back-end.ts';
import { planCaches } from './caches.ts';
import { fittingsFor } from './fittings.ts';
import { createGranted, fileGrants } from './grants.ts';
import type { AskOptions } from './helper-process.ts';
import { createInstances, type Instances } from './instances.ts';
import { LARGEST_FILE } from './protocol.ts';
import { readInPlace } from './read-in-place.ts';

const MOST_LAYOUTS = 32;
const MOST_VERSIONS = 1000;
const PLAIN = ['writable', 'read-only', 'protected'];

export interface Sandbox extends Environment {
  /** Where its caches and its temp folder are, for a trial to start from. */
  site: Instances['site'];
}

/** Nothing starts before `ready()` or the first use. */
export function openSandbox(boundary: Boundary, backEnd: BackEnd): Sandbox {
  const instances = createInstances(boundary, backEnd);
  const layouts = new Map<string, Layout>();
  const running = new Set<RunningCommand>();
  const variables: Variables = {};
  let outside: Environment | undefined;

  /** The walls as they would stand, for answers that must not start a sandbox. */
  function layoutFor(grants: Rule[]): Layout {
    const key = grants.join('\0');
    const known = layouts.get(key);
    if (known) return known;
    const { zones } = planCaches(boundary, join(resolved(boundary.cacheFolder), '0'), backEnd.name !== 'seatbelt');
    const layout = planLayout(boundary, grants, fittingsFor(backEnd, partsOf(`/tmp/${RUN_FOLDER_PREFIX}`), zones));
    if (layouts.size >= MOST_LAYOUTS) layouts.clear();
    layouts.set(key, layout);
    return layout;
  }

  function view(access: readonly Rule[], close: () => Promise<void>): Environment {
    const grants = fileGrants(access);
    const writeGrants = patternsOf([...boundary.access, ...grants], 'write');

    const plainVersions = new Map<string, string>();

    function zoneOf(path: string): Zone {
      const layout = layoutFor(grants);
      const zone = layout.zoneOf(path);
      return isReplaced(zone) ? zone : layout.zoneOf(resolved(path));
    }

    async function use(recheck: boolean) {
      const used = await instances.use(grants, recheck);
      layouts.set(grants.join('\0'), used.instance.layout);
      return used;
    }

    const isShown = (form: string) =>
      PLAIN.includes(layoutFor(grants).zoneOf(form).access) && !isBeyondGrants(form) && !isVaried(boundary, form);

    /** Where the sandbox shows the host's own files, Pawl can look them up itself and spare a round trip. */
    const isPlain = (path: string, real = resolved(path)) => isShown(path) && (real === path || isShown(real));

    async function ask(type: 'stat' | 'realPath' | 'readFile' | 'writeFile', path: string, options?: AskOptions) {
      const { site, instance, release } = await use(type === 'writeFile' || !isPlain(path));
      try {
        return (await instance.helper.ask({ type, path }, options)).value;
      } finally {
        if (type === 'writeFile') site.watch.repair();
        release();
      }
    }

    /** The files that the model has read are looked at before every request, and have rarely changed. */
    async function stat(path: string): Promise<FileInfo | undefined> {
      const again = plainVersions.has(path) ? attempt(() => statFile(path)) : undefined;
      if (again && again.version === plainVersions.get(path)) return again;
      if (!isPlain(path)) return checkedInfo(await ask('stat', path));
      const info = statFile(path);
      if (plainVersions.size >= MOST_VERSIONS) plainVersions.clear();
      if (info) plainVersions.set(path, info.version);
      return info;
    }

    async function start(argv: readonly string[], onOutput: (chunk: Uint8Array) => void, options?: StartOptions) {
      const text = argv.join(' ');
      for (const path of writeGrants) {
        const isMeant = grants.includes(`write:${path}`) || path.endsWith('/') || text.includes(basename(path));
        const needsMount = zoneOf(path).access === 'writable' && zoneOf(dirname(path)).access !== 'writable';
        if (isMeant && !statOf(path) && needsMount && !isVaried(boundary, resolved(path))) createGranted(path, text);
      }
      const { startCommand } = await import('./commands.ts');
      const command = await startCommand(instances, access, argv, onOutput, { ...options, variables });
      running.add(command);
      void command.ended.then(() => running.delete(command));
      return command;
    }

    async function readFile(path: string): Promise<Uint8Array> {
      // The kernel knows only what a denied glob matched when the sandbox started.
      if (boundary.deny.length > 0 && isHiddenForGood(zoneOf(path))) throw refusal('read', path);
      const direct = isWithin(boundary.root, path) && isShown(path) && readInPlace(boundary.root, path);
      if (direct) return direct;
      const chunks: Buffer[] = [];
      let size = 0;
      await ask('readFile', path, {
        listener(_report, body) {
          size += body.length;
          if (size <= LARGEST_FILE) chunks.push(body);
        },
      });
      if (size > LARGEST_FILE)
        throw new PawlError('environment', `${path} is over 1 GB. Read a part of it with a command.`);
      return Buffer.concat(chunks);
    }

    async function writeFile(path: string, body: Uint8Array): Promise<void> {
      const zone = zoneOf(path);
      if (zone.final || zone.access === 'protected') throw refusal('write', path);
      if (
        zone.access === 'writable' &&
        zone.path !== boundary.root &&
        !isVaried(boundary, resolved(path)) &&
        writeGrants.some((grant) => resolved(grant) === zone.path)
      ) {
        // A file granted alone cannot be renamed over from inside. No command can touch the folders that lead to it.
        const alone = resolved(path) === zone.path && zoneOf(dirname(zone.path)).access !== 'writable';
        if (alone) return writeAtomically(zone.path, body);
        if (!statOf(zone.path) && isWithin(zone.path, resolved(path))) mkdirSync(zone.path, { recursive: true });
      }
      await ask('writeFile', path, { body });
    }

    return {
      root: boundary.root,
      confinement: {
        name: backEnd.name,
        accessTo: (path) => zoneOf(path).access,
        widen(more) {
          if (!more.includes(UNSANDBOXED)) return view([...access, ...more], async () => {});
          outside ??= localEnvironment({ root: boundary.root, env: { ...boundary.env, ...variables } });
          return outside;
        },
        hasDaemons: instances.hasDaemons,
        keepTemp: instances.keepTemp,
        ready: async () => (instances.canWait() ? undefined : (await use(false)).release()),
      },
      start,
      setVariables(more) {
        Object.assign(variables, more);
        outside?.setVariables?.(more);
      },
      stat,
      async realPath(path) {
        const real = attempt(() => realPathOf(path));
        return real && isPlain(path, real) ? real : String(await ask('realPath', path));
      },
      readFile,
      writeFile,
      close,
    };
  }

  const whole = view([], async () => {
    await Promise.all([outside?.close(), ...[...running].map((command) => command.stop())]);
    await instances.close();
  });
  return { ...whole, site: instances.site };
}

const isHiddenForGood = (zone: Zone) => zone.access === 'hidden' && zone.final;

const refusal = (verb: string, path: string) =>
  Object.assign(new Error(`EACCES: the sandbox does not let anyone ${verb} '${path}'`), { code: 'EACCES' });

function checkedInfo(value: unknown): FileInfo | undefined {
  if (!value) return undefined;
  const { kind, size, version } = value as FileInfo;
  return {
    kind: kind === 'file' || kind === 'directory' ? kind : 'other',
    size: Number(size),
    version: String(version),
  };
}
