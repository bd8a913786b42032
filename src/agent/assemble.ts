// Wiring: builds the parts of one run from an agent's set-up.
import { observationLimit } from '../context/capture.ts';
import type { Environment } from '../core/environment.ts';
import type { Terms, Walls } from '../core/events.ts';
import type { Model } from '../core/model.ts';
import type { Check } from '../core/outcome.ts';
import type { Scope } from '../core/scope.ts';
import type { Tool } from '../core/tool.ts';
import { markerGuard } from '../guards/markers.ts';
import { type Permissions, permissionGuard } from '../guards/permission.ts';
import { scopeGuard } from '../guards/scope.ts';
import { watchFiles } from '../loop/file-watch.ts';
import type { LoopParts } from '../loop/parts.ts';
import type { Run } from '../loop/run.ts';
import type { Trail } from '../loop/trail.ts';
import { checkRunner } from '../supervisor/run-checks.ts';
import type { Supervision } from '../supervisor/supervise.ts';
import { builtInTools, type ToolMemory } from '../tools/built-in.ts';
import { createSeenFiles } from '../tools/files/seen-files.ts';
import { createJobs } from '../tools/shell/jobs.ts';
import type { Snapshots } from '../workspace/snapshots.ts';
import { changedFiles, mayHaveChangedFiles } from './changed-files.ts';
import type { Redaction } from './redaction.ts';
import { joinRules } from './settings/permissions.ts';
import { hostCapOf } from './settings/policy.ts';
import { recordable } from './settings/recorded.ts';
import { toMilliseconds } from './settings/settings.ts';
import type { Setup } from './setup.ts';

/** What has been opened for a run, and is closed by whoever opened it. */
export interface Opened {
  model: Model;
  otherModel: LoopParts['otherModel'];
  scope: Scope | undefined;
  walls: Walls;
  environment: Environment;
  snapshots: Snapshots;
  redaction: Redaction;
  toolbox: Toolbox;
  warnings: string[];
}

export interface Assembly extends Opened {
  parts: LoopParts;
  supervision: Supervision;
  terms: Terms;
  /** Stops the run's jobs, and gives the files that it leaves changed. */
  windUp(run: Run): Promise<string[]>;
}

export function assemble(setup: Setup, opened: Opened, checks: Check[]): Assembly {
  const { settings, workspace: root } = setup;
  const { model, otherModel, scope, walls, environment, snapshots, redaction } = opened;
  const { tools, seen, jobs } = opened.toolbox;
  const files = watchFiles({ root, snapshots, isBusy: () => jobs.running().length > 0, onChange: redaction.lookAt });
  const hosts = { off: [], on: ['*'] }[String(walls.network)] ?? [walls.network].flat();
  const rules = joinRules([settings.permissions, { allow: walls.by ? hosts.map((host) => `net:${host}`) : [] }]);
  const permissions: Permissions = {
    mode: settings.approve,
    workspace: root,
    home: setup.home,
    rules: () => rules,
    // What a policy wants asked is asked in every run.
    saved: setup.policies.some(({ permissions }) => permissions?.ask?.length)
      ? []
      : setup.saved.filter((rule) => rules.allow.includes(rule)),
    hostCap: hostCapOf(setup.policies),
    confinement: environment.confinement,
    isReadOnly: settings.sandbox === 'read-only',
    isHeld: snapshots.isHeld,
  };
  const parts: LoopParts = {
    model,
    otherModel,
    givenWindow: settings.contextWindow,
    scope,
    environment,
    tools,
    guards: [
      redaction.guard,
      markerGuard(redaction.markerIn),
      ...(scope ? [scopeGuard(scope, environment)] : []),
      permissionGuard(permissions),
      seen.guardFor(environment),
    ],
    redactor: redaction,
    withheldIn: redaction.withheldIn,
    maxChars: observationLimit(model.contextWindow),
    files: { ...files, changed: (run) => changedFiles(run.state, root, snapshots) },
  };

  async function stopJobs(run: Run): Promise<number> {
    const stopped = await jobs.stopAll();
    await files.settle(run);
    return stopped.length;
  }

  const { maxSteps, maxCost, tokenBudget, maxTime, maxFixes, approve } = settings;
  return {
    ...opened,
    parts,
    supervision: {
      maxFixes,
      stopJobs,
      mayHaveChangedFiles: (run) => mayHaveChangedFiles(run.state, root, opened),
      runChecks: checkRunner({ parts, permissions, snapshots, timeoutMs: toMilliseconds(settings.checkTimeout) }),
    },
    terms: {
      model: model.id,
      tools: tools.map(({ name, description, parameters }) => ({ name, description, parameters })),
      customTools: setup.tools?.map(({ name }) => name) ?? [],
      checks,
      limits: {
        maxSteps,
        maxCostUsd: maxCost,
        maxTokens: tokenBudget ?? null,
        maxTimeMs: toMilliseconds(maxTime),
        maxFixes,
      },
      approve,
      walls,
      settings: recordable(setup),
    },
    windUp: (run) => stopJobs(run).then(() => parts.files.changed(run)),
  };
}

type Toolbox = ToolMemory & { tools: Tool[] };

export function openToolbox({ tools: own = [], settings, workspace }: Setup, trail: Trail): Toolbox {
  const memory = { seen: createSeenFiles(workspace, trail.seen), jobs: createJobs(trail.lastJob) };
  const byName = new Map([...builtInTools(memory), ...own].map((tool) => [tool.name, tool]));
  return { ...memory, tools: [...byName.values()].filter(({ name }) => settings.offeredTools?.includes(name) ?? true) };
}
