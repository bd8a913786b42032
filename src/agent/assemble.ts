// Wiring: builds the parts of one run from an agent's set-up.
import { observationLimit } from '../context/capture.ts';
import { systemPrompt } from '../context/prompt.ts';
import { usageError } from '../core/errors.ts';
import type { EventOf } from '../core/events.ts';
import type { Model } from '../core/model.ts';
import type { Limits } from '../core/outcome.ts';
import type { Tool } from '../core/tool.ts';
import { localEnvironment } from '../environments/local.ts';
import { loadInstructions } from '../extensions/instructions.ts';
import { permissionGuard } from '../guards/permission.ts';
import type { LoopParts } from '../loop/parts.ts';
import { PROVIDER_KEY_VARIABLES } from '../models/providers.ts';
import type { Supervision } from '../supervisor/supervise.ts';
import { builtInTools } from '../tools/built-in.ts';
import { createSeenFiles } from '../tools/files/seen-files.ts';
import { createJobs } from '../tools/shell/jobs.ts';
import { followChanges } from '../workspace/follow-changes.ts';
import { toMilliseconds } from './settings/settings.ts';
import { checksFor, type Setup } from './setup.ts';

const SMALL_WINDOW = 8000;

export interface Assembly {
  parts: LoopParts;
  supervision: Supervision;
  started: EventOf<'run_started'>;
  warnings: string[];
  /** Stops whatever the run left running. */
  close(): Promise<void>;
}

/** Whatever can be refused without a model is refused here, before one is downloaded. */
export function assemble(setup: Setup, task: string): (model: Model) => Assembly {
  const { settings, workspace, folders } = setup;
  const { approve, maxFixes } = settings;
  // The model has no use for the keys that pay for it.
  const env = Object.fromEntries(Object.entries(setup.env).filter(([name]) => !PROVIDER_KEY_VARIABLES.includes(name)));
  const environment = setup.environment ?? localEnvironment({ root: workspace, env });
  const seen = createSeenFiles(environment);
  const jobs = createJobs();
  const tools = chooseTools([...builtInTools(seen, jobs), ...(setup.tools ?? [])], settings.offeredTools);
  const changes = followChanges(workspace, env, folders.data);
  const checks = checksFor(setup);
  const { instructions, warnings } = loadInstructions(workspace, folders.config);

  return (model) => ({
    parts: {
      model,
      environment,
      tools,
      guards: [permissionGuard(approve, workspace), seen.guard],
      maxChars: observationLimit(model.contextWindow),
      beforeChange: changes.begin,
    },
    supervision: { checks, checkTimeoutMs: toMilliseconds(settings.checkTimeout), maxFixes, approve, jobs, changes },
    started: {
      type: 'run_started',
      task,
      model: model.id,
      system: systemPrompt({
        workspace,
        platform: process.platform,
        modelReasons: model.reasons,
        checks,
        instructions,
      }),
      tools: tools.map(({ name, description, parameters }) => ({ name, description, parameters })),
      checks,
      limits: limitsOf(setup),
      approve,
    },
    warnings: [...setup.warnings, ...warnings, ...windowWarnings(model)],
    async close() {
      await jobs.stopAll();
      if (!setup.environment) await environment.close();
    },
  });
}

function limitsOf({ settings }: Setup): Limits {
  const { maxSteps, maxCost, tokenBudget, maxTime, maxFixes } = settings;
  return {
    maxSteps,
    maxCostUsd: maxCost,
    maxTokens: tokenBudget ?? null,
    maxTimeMs: toMilliseconds(maxTime),
    maxFixes,
  };
}

function chooseTools(all: Tool[], names: string[] | undefined): Tool[] {
  const byName = new Map(all.map((tool) => [tool.name, tool]));
  const unknown = names?.find((name) => !byName.has(name));
  if (unknown)
    throw usageError(`There is no tool named "${unknown}". The tools are: ${[...byName.keys()].join(', ')}.`);
  return [...byName.values()].filter(({ name }) => names?.includes(name) ?? true);
}

function windowWarnings({ contextWindow = Infinity }: Model): string[] {
  if (contextWindow >= SMALL_WINDOW) return [];
  return [
    `A context of ${contextWindow} tokens is tiny for a coding agent, and fills in a few steps. Raise it if you can.`,
  ];
}
