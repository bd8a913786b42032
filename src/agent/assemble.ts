// Wiring: builds the parts of one run from an agent's set-up.
import { observationLimit } from '../context/capture.ts';
import type { Environment } from '../core/environment.ts';
import type { Terms, Walls } from '../core/events.ts';
import { type Model, specOf } from '../core/model.ts';
import type { Check } from '../core/outcome.ts';
import type { Scope } from '../core/scope.ts';
import type { Tool } from '../core/tool.ts';
import { markerGuard } from '../guards/markers.ts';
import { ownCheckGuard } from '../guards/own-check.ts';
import { scopeGuard, scopeWarnings } from '../guards/scope.ts';
import type { Extension } from '../loop/extension.ts';
import { watchFiles } from '../loop/file-watch.ts';
import { hearUser } from '../loop/hear-user.ts';
import type { LoopParts } from '../loop/parts.ts';
import type { Run } from '../loop/run.ts';
import type { Trail } from '../loop/trail.ts';
import type { Supervision } from '../supervisor/supervision.ts';
import type { TrialGround } from '../supervisor/trials/run-trial.ts';
import { builtInTools, type ToolMemory } from '../tools/built-in.ts';
import { createSeenFiles } from '../tools/files/seen-files.ts';
import { createJobs } from '../tools/shell/jobs.ts';
import type { Snapshots } from '../workspace/snapshots.ts';
import { isCodeActions } from './extensions/code.ts';
import { isOffered, withExtensions } from './extensions/offered.ts';
import { changedFiles } from './parts/changed-files.ts';
import { permissionGuardFor, permissionsFor } from './parts/permitting.ts';
import type { Redaction } from './parts/redaction.ts';
import { afterEditHook, supervisionFor } from './parts/supervision.ts';
import { recordable } from './settings/recorded.ts';
import { limitsOf } from './settings/settings.ts';
import { localUser, type Setup } from './setup.ts';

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

export interface Assembly extends Opened {
  parts: LoopParts;
  supervision: Supervision;
  terms: Terms;
  /** Holds what a command changed before a crash to the scope. Gives what the model should be told. */
  keepScope(run: Run, from: string | undefined, changed: readonly string[]): Promise<string | undefined>;
  /** Stops the run's jobs, and gives the files that it leaves changed. */
  windUp(run: Run): Promise<string[]>;
}

export function assemble(setup: Setup, opened: Opened, checks: Check[]): Assembly {
  const { settings, workspace: root, isPlanning, attendance } = setup;
  const { model, otherModel, scope, walls, environment, snapshots, redaction } = opened;
  const { extensions } = opened;
  const { seen, jobs } = opened.toolbox;
  const tools = withExtensions(opened.toolbox.tools, extensions, settings.offeredTools);
  const code = extensions.find(isCodeActions)?.asCode(tools, seen);
  const isBusy = () => jobs.running().length > 0;
  const hasDaemons = () => environment.confinement?.hasDaemons?.() ?? false;
  const files = watchFiles({
    root,
    snapshots,
    scope,
    isBusy,
    hasDaemons,
    onChange: redaction.lookAt,
    redact: redaction.text,
  });
  const permissions = permissionsFor(setup, opened);
  const inbox = attendance?.inbox ?? setup.inbox;
  const parts: LoopParts = {
    model,
    otherModel,
    givenWindow: settings.contextWindow,
    scope,
    environment,
    // A model that calls one of the others directly gets what it would without code.
    tools: code ? [code.tool, ...tools] : tools,
    extensions,
    hearUser: inbox && ((run) => hearUser(run, parts, inbox)),
    guards: [
      ...(attendance ? [attendance.guard] : []),
      redaction.guard,
      markerGuard(redaction.markerIn),
      ...(scope ? [scopeGuard(scope, environment)] : []),
      permissionGuardFor(setup, opened, permissions),
      seen.guardFor(environment),
      ...(tools.some(({ name }) => name === 'propose_check') ? [ownCheckGuard] : []),
      ...extensions.flatMap(({ guard }) => guard ?? []),
    ],
    redactor: redaction,
    withheldIn: redaction.withheldIn,
    maxChars: observationLimit(model.contextWindow),
    files: { ...files, changed: (run) => changedFiles(setup, snapshots, run.state) },
  };

  async function stopJobs(run: Run): Promise<number> {
    const stopped = await jobs.stopAll();
    await files.settle(run);
    return stopped.length;
  }

  const assembled = { ...opened, parts, permissions, stopJobs };
  return {
    ...opened,
    warnings: [
      ...opened.warnings,
      ...extensions.flatMap(({ warnings = [] }) => warnings),
      ...(scope ? scopeWarnings(scope, root) : []),
    ],
    parts: { ...parts, afterStep: afterEditHook(setup, assembled) },
    supervision: supervisionFor(setup, assembled),
    keepScope: files.catchUp,
    terms: {
      model: model.id,
      tools: tools.map(specOf),
      code: code?.terms,
      customTools: setup.tools?.map(({ name }) => name) ?? [],
      checks,
      limits: limitsOf(settings),
      approve: settings.approve,
      walls,
      isPlanning: isPlanning || undefined,
      isAttended: attendance && true,
      actor: setup.actor ?? localUser(),
      settings: recordable(setup),
    },
    windUp: (run) => stopJobs(run).then(() => parts.files.changed(run)),
  };
}

type Toolbox = ToolMemory & { tools: Tool[] };

export function openToolbox({ tools: own = [], settings, workspace }: Setup, trail: Trail, checks: Check[]): Toolbox {
  const memory = { seen: createSeenFiles(workspace, trail.seen), jobs: createJobs(trail.lastJob) };
  const byName = new Map([...builtInTools(memory), ...own].map((tool) => [tool.name, tool]));
  // A resumed run keeps the tool beside checks that have come since, as a change of tools would cost the cache.
  const needsCheck = trail.start?.prompt.needsCheck ?? (checks.length === 0 && settings.sandbox !== 'read-only');
  if (!needsCheck || settings.checks?.length === 0) byName.delete('propose_check');
  return { ...memory, tools: [...byName.values()].filter(({ name }) => isOffered(settings.offeredTools, name)) };
}
