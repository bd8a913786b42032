// A trial in the OS sandbox: a second one with the run's walls, which starts from the run's caches and temp folder.

import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import type { Environment } from '../../core/environment.ts';
import { MIB } from '../../core/format.ts';
import type { Rule } from '../../core/rules.ts';
import type { Boundary, Variant } from '../../environments/boundary.ts';
import { removeFolder } from '../../environments/folders.ts';
import type { BackEnd } from '../../environments/sandbox/back-ends/find-back-end.ts';
import { openSandbox, type Sandbox } from '../../environments/sandbox/sandbox.ts';
import { overlayOptions } from '../../environments/sandbox/variant.ts';
import { adapting } from '../../environments/wrappers.ts';
import { outermost } from '../../workspace/files/disk.ts';
import { reshapedBy } from '../../workspace/trial/changes.ts';
import { copyWithChanges, limitedCopier, markRemoved, writeChanges } from '../../workspace/trial/files.ts';
import { ownBuildFolders } from '../../workspace/worktree/moved-variables.ts';
import { copyElsewhere, withUnsandboxedCopy } from './elsewhere.ts';
import type { Trial } from './trial.ts';
import { type WalledTrial, withinWalls } from './within-walls.ts';

const TEMP_LIMITS = { entries: 20_000, bytes: 256 * MIB };

type Site = Awaited<ReturnType<Sandbox['site']>>;

/** `run` is the run's own sandbox. Only Linux `canMount`, and so show the variant at the workspace's own path. */
export async function sandboxTrial(
  whole: Trial,
  boundary: Boundary,
  run: Sandbox,
  canMount = process.platform === 'linux',
): Promise<Environment> {
  const trial = withinWalls(whole, boundary);
  const site = await run.site();
  const folder = await trial.makeFolder('hidden');
  const [cacheFolder, keptTemp] = [join(folder, 'cache'), join(folder, 'temp')];
  // What fits is enough: a check seldom needs any of it.
  await limitedCopier({ signal: trial.signal, limits: TEMP_LIMITS })(site.folder.temp, keptTemp).catch(() => {});
  const own: Boundary = { ...boundary, mode: 'workspace', cacheFolder, keptTemp };
  return withUnsandboxedCopy(whole, await (canMount ? inPlace(trial, own, site, folder) : elsewhere(trial, own, site)));
}

function open(trial: Trial, boundary: Boundary, backEnd: BackEnd): Environment {
  const sandbox = openSandbox(boundary, backEnd);
  trial.atEnd(sandbox.close);
  return sandbox;
}

async function inPlace(trial: WalledTrial, boundary: Boundary, { backEnd, cacheSlot }: Site, folder: string) {
  const { root, folders, changes, signal, isHidden } = trial;
  const [store, caches] = [join(folder, 'files'), join(cacheSlot, 'own')];
  const variant: Variant = { store, folders: [...folders, caches], reshaped: reshapedBy(root, changes), cacheSlot };
  const overlaid = await asOverlay(trial, { ...variant, folders: outermost(variant.folders) }, backEnd);
  if (!overlaid) {
    removeFolder(store);
    await copyWithChanges(store, folders, root, changes, { signal, isHidden });
    await limitedCopier({ signal })(caches, store + caches);
  }
  const env = { ...boundary.env, ...ownBuildFolders(boundary.env, root, folders, '/tmp') };
  return open(trial, { ...boundary, env, variant: overlaid ?? variant }, backEnd);
}

async function asOverlay({ root, changes, signal }: Trial, variant: Variant, backEnd: BackEnd) {
  mkdirSync(variant.store);
  const finishFolders = writeChanges(variant.store, variant.folders, root, changes);
  const removed = changes.removals.map((path) => variant.store + join(root, path));
  if (!(await markRemoved(removed, signal))) return undefined;
  finishFolders();
  const overlay = await overlayOptions(variant, backEnd);
  return overlay ? { ...variant, overlay } : undefined;
}

async function elsewhere(trial: WalledTrial, boundary: Boundary, { backEnd, cacheSlot }: Site) {
  const copy = await copyElsewhere(trial, await trial.makeFolder('temporary'), trial.isHidden);
  // Nobody else uses the trial's cache folder, so it gets the first slot.
  const caches = join(boundary.cacheFolder, '0/own');
  await limitedCopier(trial)(join(cacheSlot, 'own'), caches);
  const forBoth = (rules: Rule[]) => [...new Set([...rules, ...rules.map(copy.moved)])];
  const access = forBoth(boundary.access);
  const deny = [...forBoth(boundary.deny), ...trial.folders.map((path) => `write:${path}`)];
  const env = { ...boundary.env, ...copy.variables(boundary.env, caches) };
  return adapting(open(trial, { ...boundary, root: copy.root, access, deny, env }, backEnd), copy.adapt);
}
