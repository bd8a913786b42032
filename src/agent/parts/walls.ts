// Chooses where a run's commands go: a container, the sandbox, or this machine as it is.
import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Environment } from '../../core/environment.ts';
import { usageError } from '../../core/errors.ts';
import { NO_WALLS, type Walls } from '../../core/events.ts';
import type { Variables } from '../../core/folders.ts';
import { isWithin, type Rule } from '../../core/rules.ts';
import type { Override } from '../../core/versions.ts';
import type { Boundary } from '../../environments/boundary.ts';
import { findBackEnd } from '../../environments/sandbox/back-ends/find-back-end.ts';
import { foldersToShow } from '../../extensions/skills/places.ts';
import { cannotWrite } from '../../guards/planning.ts';
import type { Trial } from '../../supervisor/trials/trial.ts';
import { workspaceFolder } from '../places.ts';
import { demandsSandbox } from '../settings/policy.ts';
import { CONTAINER_DEFAULTS } from '../settings/settings.ts';
import type { Setup } from '../setup.ts';

export interface Place {
  walls: Walls;
  warnings: string[];
  /** `env` is what commands see, and `outputs` the folders of Pawl's own that they may read: this run's first. */
  open(env: Variables, outputs: string[]): Promise<Environment>;
  /** The workspace as it is now, with `overrides`. Nothing done there reaches the real one, and `close` removes it. */
  openTrial(
    env: Variables,
    outputs: string[],
    overrides: readonly Override[],
    signal: AbortSignal,
  ): Promise<Environment>;
}

export async function choosePlace(setup: Setup): Promise<Place> {
  const { settings, environment: own, workspace, home, folders } = setup;
  const { sandbox: mode, network, container: image, approve } = settings;
  const trials =
    (open: (trial: Trial, outputs: string[]) => Promise<Environment>): Place['openTrial'] =>
    async (env, outputs, overrides, signal) => {
      const request = { root: workspace, home, dataFolder: folders.data, env, overrides, signal };
      return (await import('../../supervisor/trials/trial.ts')).openTrial(request, (trial) => open(trial, outputs));
    };
  const confined = <Own extends Environment>(
    by: string,
    open: (boundary: Boundary) => Promise<Own>,
    openTrial: (trial: Trial, boundary: Boundary, run: Own | undefined) => Promise<Environment>,
  ): Place => {
    let run: Own | undefined;
    return {
      walls: { mode: mode === 'off' ? 'workspace' : mode, by, network },
      warnings: [],
      open: async (env, outputs) => (run = await open(boundaryOf(setup, env, outputs))),
      openTrial: trials((trial, outputs) => openTrial(trial, boundaryOf(setup, trial.env, outputs), run)),
    };
  };
  const bare = (warnings: string[], cause: string): Place => {
    const policy = setup.policies.find(demandsSandbox);
    // A worker is only ever handed the environment of a run that the policy has passed.
    if (policy && !(own && setup.duty)) throw usageError(`The policy in ${policy.file} requires a sandbox. ${cause}`);
    const local = async (env: Variables) =>
      (await import('../../environments/local.ts')).localEnvironment({ root: workspace, env });
    const openTrial = trials(async (trial) => {
      const { customTrial, localTrial } = await import('../../supervisor/trials/elsewhere.ts');
      return own ? customTrial(trial, own) : localTrial(trial);
    });
    return { walls: NO_WALLS, warnings, open: async (env) => own ?? local(env), openTrial };
  };

  if (own) return bare([], 'Leave out the "environment" option.');
  if (image) {
    const { processes: pids, ...limits } = { ...CONTAINER_DEFAULTS, ...settings.containerOptions };
    const options = { image, pids, ...limits };
    const { openContainer } = await import('../../environments/container/open-container.ts');
    return confined(
      `container ${image}`,
      (boundary) => openContainer(boundary, options),
      async (trial, boundary, run) =>
        (await import('../../supervisor/trials/in-container.ts')).containerTrial(trial, boundary, options, run),
    );
  }
  if (mode === 'off') return bare([], '');

  const backEnd = await findBackEnd(setup.env, undefined, workspace);
  if (!('problem' in backEnd)) {
    const open = async (boundary: Boundary) =>
      (await import('../../environments/sandbox/sandbox.ts')).openSandbox(boundary, backEnd);
    return confined(backEnd.name, open, async (trial, boundary, run) => {
      const base = run ?? (await open(boundary));
      if (!run) trial.atEnd(base.close);
      return (await import('../../supervisor/trials/in-sandbox.ts')).sandboxTrial(trial, boundary, base);
    });
  }
  const lack = `No sandbox is to be had. ${backEnd.problem}`;
  const place = bare([`${lack} Until then, Pawl asks before each command.`], lack);
  if (approve === 'auto') throw usageError(`${lack} To run commands unasked without one, add --sandbox off.`);
  return place;
}

function boundaryOf(setup: Setup, env: Variables, outputs: string[]): Boundary {
  const { settings, workspace, home, folders, isPlanning } = setup;
  const { allow = [], deny = [] } = settings.permissions ?? {};
  const isForWalls = (rule: Rule) => /^(net|read|write):/.test(rule);
  const allowed = allow.filter(isPlanning ? cannotWrite : isForWalls);
  const shown = [...outputs, ...ignoreFile(setup), ...foldersToShow({ workspace, home, config: folders.config })];
  if (setup.duty?.copy) shown.push(setup.duty.copy.readable);
  return {
    root: workspace,
    mode: settings.sandbox === 'read-only' || isPlanning ? 'read-only' : 'workspace',
    network: settings.network,
    access: [...allowed, ...shown.map((path) => `read:${path}`)],
    deny: deny.filter(isForWalls),
    env,
    home,
    pawlFolders: [...new Set([folders.config, folders.data])],
    notes: setup.duty?.notes,
    cacheFolder: join(workspaceFolder(folders, setup.project), 'cache'),
    keptTemp: outputs[0] && join(dirname(outputs[0]), 'temp'),
  };
}

/** Where Pawl's folder lies in the project, `git add -A` must not take the parts of it that commands can see. */
function ignoreFile({ folders, workspace }: Setup): string[] {
  if (!isWithin(workspace, folders.data) || workspace === folders.data) return [];
  const path = join(folders.data, '.gitignore');
  // The user may keep the project's settings in the same folder.
  mkdirSync(folders.data, { recursive: true, mode: 0o700 });
  if (!existsSync(path)) writeFileSync(path, '/.gitignore\n/runs/\n/workspaces/\n/worktrees/\n/state.json\n');
  return [path];
}
