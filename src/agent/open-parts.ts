// Wiring: opens all that one run works with.
import type { Environment } from '../core/environment.ts';
import type { Walls } from '../core/events.ts';
import type { Model } from '../core/model.ts';
import type { Check } from '../core/outcome.ts';
import type { Scope } from '../core/scope.ts';
import type { Tool } from '../core/tool.ts';
import { openScope } from '../guards/scope.ts';
import type { Extension } from '../loop/extension.ts';
import type { LoopParts } from '../loop/parts.ts';
import type { Trail } from '../loop/trail.ts';
import type { TrialGround } from '../supervisor/trials/run-trial.ts';
import { builtInTools, type ToolMemory } from '../tools/built-in.ts';
import { createSeenFiles } from '../tools/files/seen-files.ts';
import { createJobs } from '../tools/shell/jobs.ts';
import type { Snapshots } from '../workspace/snapshots.ts';
import { isOffered } from './extensions/offered.ts';
import { openExtensions } from './extensions/open-extensions.ts';
import type { Surroundings } from './extensions/surroundings.ts';
import type { Opening } from './opening/opening.ts';
import { modelKey, openModel } from './parts/open-model.ts';
import { openOtherModels } from './parts/other-models.ts';
import { openRedaction, type Redaction } from './parts/redaction.ts';
import { keptSnapshots } from './parts/run-snapshots.ts';
import { choosePlace } from './parts/walls.ts';
import { snapshotsOf } from './places.ts';
import { isEmbedded } from './settings/settings.ts';
import { hasProgram, type Setup } from './setup.ts';

/** What has been opened for a run, and is closed by whoever opened it. */
export interface Opened {
  model: Model;
  otherModel: LoopParts['otherModel'];
  scope: Scope | undefined;
  walls: Walls;
  environment: Environment;
  openTrial: TrialGround['openTrial'];
  snapshots: Snapshots;
  redaction: Redaction;
  toolbox: Toolbox;
  extensions: Extension[];
  /** What its workers may use of those. */
  lent: Extension[];
  /** The project's files that hooks, modules and servers run, with the user's rights. */
  programs: string[];
  warnings: string[];
}

interface Opener extends Pick<Surroundings, 'signal' | 'onProgress' | 'crew'> {
  /** Hears of each part as it opens, and closes it even if a later one fails. */
  owned<Part extends { close?(): unknown }>(part: Part): Part;
}

export async function openParts(setup: Setup, opening: Opening, { owned, ...opener }: Opener) {
  const { header, history, trail } = opening;
  const { duty, attendance } = setup;
  const { signal, onProgress } = opener;
  signal?.throwIfAborted();

  // Trying a sandbox may take a process, so the rest loads meanwhile. Only a download waits for the answer.
  const placing = choosePlace(setup);
  placing.catch(() => {});
  if (isEmbedded(setup.model)) await placing;
  const open = () => openModel(setup, signal, onProgress);
  const model =
    attendance && isEmbedded(setup.model) ? await attendance.keep('model', modelKey(setup), open) : owned(await open());
  const { get: otherModel } = owned(await openOtherModels(setup, signal));

  const globs = setup.settings.scope;
  const scope = globs?.length
    ? { ...(await openScope(globs, duty?.top.workspace ?? setup.workspace)), beyond: duty?.notes }
    : undefined;
  const redaction = duty?.redaction ?? openRedaction(setup);
  const snapshots =
    duty?.snapshots ?? (await keptSnapshots(setup, header, history.state)) ?? owned(snapshotsOf(setup, history.state));
  const program =
    hasProgram(setup) && !opening.work
      ? await (await import('./workflow/load.ts')).loadProgram(setup, opening, snapshots)
      : undefined;
  const toolbox = openToolbox(setup, trail, opening.checks);

  const place = await placing;
  const journal = owned(await opening.openJournal());
  const outputFolder = setup.store.outputFolder(header.id);
  const outputs = [outputFolder, ...trail.ancestors.map((id) => setup.store.outputFolder(id))];
  const env = duty?.copy?.variables(redaction.env) ?? redaction.env;
  const environment = await place.open(env, outputs);
  if (!setup.environment) owned(environment);

  const { state, conversation } = history;
  const surroundings = {
    ...opener,
    setup,
    header,
    trail,
    state,
    conversation,
    events: () => setup.store.read(header.id),
    model,
    environment,
    redaction,
    outputFolder,
  };
  const plugged = await openExtensions(surroundings, owned);
  const opened: Opened = {
    ...plugged,
    model,
    otherModel,
    scope,
    walls: place.walls,
    environment,
    openTrial: (...trial) => place.openTrial(env, outputs, ...trial),
    snapshots,
    redaction,
    toolbox,
    warnings: [...place.warnings, ...plugged.warnings, ...(program?.warnings ?? [])],
  };
  return { journal, program, opened };
}

type Toolbox = ToolMemory & { tools: Tool[] };

function openToolbox({ tools: own = [], settings, workspace }: Setup, trail: Trail, checks: Check[]): Toolbox {
  const memory = { seen: createSeenFiles(workspace, trail.seen), jobs: createJobs(trail.lastJob) };
  const byName = new Map([...builtInTools(memory), ...own].map((tool) => [tool.name, tool]));
  // A resumed run keeps the tool beside checks that have come since, as a change of tools would cost the cache.
  const needsCheck = trail.start?.prompt.needsCheck ?? (checks.length === 0 && settings.sandbox !== 'read-only');
  if (!needsCheck || settings.checks?.length === 0) byName.delete('propose_check');
  return { ...memory, tools: [...byName.values()].filter(({ name }) => isOffered(settings.offeredTools, name)) };
}
