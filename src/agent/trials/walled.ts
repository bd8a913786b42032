// Trials in the sandbox and in containers, which have the run's own walls.
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import type { Environment } from '../../core/environment.ts';
import { isWithin, type Rule } from '../../core/rules.ts';
import type { Boundary, Variant } from '../../environments/boundary.ts';
import type { ContainerOptions } from '../../environments/container/open-container.ts';
import { planLayout } from '../../environments/sandbox/layout.ts';
import { removeFolder } from '../../environments/sandbox/run-folder.ts';
import { type BackEnd, openSandbox, type Sandbox } from '../../environments/sandbox/sandbox.ts';
import { overlayOptions } from '../../environments/sandbox/variant.ts';
import { adapting } from '../../environments/wrappers.ts';
import { reshapedBy } from '../../workspace/trial-changes.ts';
import { copyWithChanges, limitedCopier, markRemoved, outermost, writeChanges } from '../../workspace/trial-files.ts';
import { ownBuildFolders } from '../../workspace/trial-variables.ts';
import { copyElsewhere, withUnsandboxedCopy } from './elsewhere.ts';
import type { Trial } from './trial.ts';

const TEMP_LIMITS = { entries: 20_000, bytes: 256 * 1024 * 1024 };

/** `run` is the run's own sandbox, whose caches and temp folder the trial starts with. */
export async function sandboxTrial(whole: Trial, boundary: Boundary, run: Sandbox): Promise<Environment> {
  const { trial, isHidden } = withinWalls(whole, boundary);
  const { root, signal } = trial;
  const { backEnd, cacheSlot, folder: runFolder } = await run.site();
  const folder = await trial.makeFolder('hidden');
  const own = { mode: 'workspace', cacheFolder: join(folder, 'cache'), keptTemp: join(folder, 'temp') } as const;
  // What fits is enough: it is seldom that a check needs any of it.
  await limitedCopier({ signal, limits: TEMP_LIMITS })(runFolder.temp, own.keptTemp).catch(() => {});
  const caches = join(cacheSlot, 'own');

  async function open(changes: Partial<Boundary>, how: BackEnd) {
    const sandbox = openSandbox({ ...boundary, ...own, ...changes }, how);
    trial.atEnd(sandbox.close);
    return sandbox;
  }

  if (backEnd.name === 'seatbelt') {
    const copy = await copyElsewhere(trial, await trial.makeFolder('temporary'), isHidden);
    await limitedCopier({ signal })(caches, join(own.cacheFolder, '0/own'));
    const moved = (rules: Rule[]) => [...new Set([...rules, ...rules.map(copy.moved)])];
    const access = moved(boundary.access);
    const deny = [...moved(boundary.deny), ...trial.folders.map((path) => `write:${path}`)];
    const env = { ...boundary.env, ...copy.variables(boundary.env, join(own.cacheFolder, '0/own')) };
    return withUnsandboxedCopy(
      whole,
      adapting(await open({ root: copy.root, access, deny, env }, backEnd), copy.adapt),
    );
  }

  const store = join(folder, 'files');
  const copied: Variant = { store, folders: [...trial.folders, caches], reshaped: reshapedBy(root, trial.changes) };
  let variant = await asOverlay(trial, { ...copied, folders: outermost(copied.folders) }, backEnd);
  if (!variant) {
    removeFolder(store);
    await copyWithChanges(store, trial.folders, root, trial.changes, { signal, isHidden });
    await limitedCopier({ signal })(caches, store + caches);
    variant = copied;
  }
  const env = { ...boundary.env, ...ownBuildFolders(boundary.env, root, trial.folders, '/tmp') };
  return withUnsandboxedCopy(whole, await open({ env, variant: { ...variant, cacheSlot } }, backEnd));
}

async function asOverlay(
  { root, changes, signal }: Trial,
  variant: Variant,
  backEnd: BackEnd,
): Promise<Variant | undefined> {
  mkdirSync(variant.store);
  const finishFolders = writeChanges(variant.store, variant.folders, root, changes);
  const removed = changes.removals.map((path) => variant.store + join(root, path));
  if (!(await markRemoved(removed, signal))) return undefined;
  finishFolders();
  const overlay = await overlayOptions(variant, backEnd);
  return overlay ? { ...variant, overlay } : undefined;
}

export async function containerTrial(whole: Trial, boundary: Boundary, options: ContainerOptions) {
  const { trial, isHidden } = withinWalls(whole, boundary);
  const { root, folders, changes, signal } = trial;
  const store = join(await trial.makeFolder('hidden'), 'files');
  await copyWithChanges(store, folders, root, changes, { signal, isHidden });
  const variant = { store, folders, reshaped: reshapedBy(root, changes) };
  const { openContainer } = await import('../../environments/container/open-container.ts');
  const container = await openContainer({ ...boundary, mode: 'workspace', variant }, options);
  trial.atEnd(container.close);
  return container;
}

/** What is hidden stays so: it is not copied, and no other version of it is put there. */
function withinWalls(trial: Trial, boundary: Boundary) {
  const { zones, zoneOf } = planLayout(boundary, [], { private: [], needed: [] });
  const hidden = new Set(zones.filter(({ access }) => access === 'hidden').map(({ path }) => path));
  const isHidden = (path: string) => hidden.has(path) && !isWithin(path, trial.root);
  const writes = [...trial.changes.writes].filter(([path]) => zoneOf(join(trial.root, path)).access !== 'hidden');
  return { trial: { ...trial, changes: { ...trial.changes, writes: new Map(writes) } }, isHidden };
}
