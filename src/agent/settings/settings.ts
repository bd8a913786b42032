import type { ApprovalMode } from '../../core/guard.ts';
import type { Effort } from '../../core/model.ts';
import type { Limits } from '../../core/outcome.ts';
import type { Network, Rules, SandboxMode } from '../../core/rules.ts';
import type { Prices } from '../../core/usage.ts';

/** A number and a unit, such as `90s`, `30m` or `1h30m`. */
export type Duration = string;

export const ACTIONS = ['tools', 'text', 'code'] as const;
export const STRATEGIES = ['react', 'plan', 'reflexion', 'ralph', 'orchestrate'] as const;

/** What flags, variables, settings files and `createAgent` can all set. docs/settings.md describes each. */
export interface Settings {
  /** `provider/name` */
  model?: string;
  baseUrl?: string;
  effort?: Effort;
  contextWindow?: number;
  maxOutputTokens?: number;
  idleTimeout?: Duration;
  /** Takes over in an outage. Like the next four, it is `provider/name`, or `provider/name@URL`. */
  fallbackModel?: string;
  /** Takes over when the run is stuck. */
  strongerModel?: string;
  /** Writes the summaries when the context is full. */
  summaryModel?: string;
  reviewModel?: string;
  /** Makes the plans of the `plan` strategy. */
  plannerModel?: string;
  /** How the model acts: by calling tools, by writing fenced blocks, or by writing JavaScript. */
  actions?: (typeof ACTIONS)[number];
  strategy?: (typeof STRATEGIES)[number];
  /** A module that owns the control flow, in place of a strategy. */
  workflow?: string;
  /** How many workers work at once. */
  maxWorkers?: number;
  /** How deep workers may start workers. */
  maxDepth?: number;
  /** By model id. */
  prices?: Record<string, Prices>;
  /** Commands that must pass. Left out, they are detected; an empty list means none. */
  checks?: string[];
  requireCheck?: boolean;
  checkTimeout?: Duration;
  maxFixes?: number;
  allowTestChanges?: boolean;
  allowOldFailures?: boolean;
  /** Have a reviewer with a fresh context hold the diff against the task. */
  review?: boolean;
  /** Lint, type or quick test commands. They run after edits, and the model hears of new findings. */
  afterEdit?: string[];
  /** Globs of the paths that may change. */
  scope?: string[];
  maxSteps?: number;
  /** US dollars. */
  maxCost?: number;
  tokenBudget?: number;
  maxTime?: Duration;
  approve?: ApprovalMode;
  sandbox?: SandboxMode;
  network?: Network;
  permissions?: Partial<Rules>;
  /** Variables that commands may see although they look like secrets. */
  passEnv?: string[];
  /** An image to run every tool in, in place of the sandbox. */
  container?: string;
  containerOptions?: { engine?: 'docker' | 'podman'; memory?: string; cpus?: number; processes?: number };
  /** How long a run is kept after its last activity. */
  keepRunsFor?: Duration;
  /** The names of the tools to offer. By default, all. */
  offeredTools?: string[];
  /** Keep notes and episodes, and recall them. On by default. */
  memory?: boolean;
  /** Lets `recall` search by meaning: `provider/name`, or `provider/name@URL`. */
  embeddingModel?: string;
  /** As in `.mcp.json`. Like the next two, it is read afresh at a resume, and never enters the journal. */
  mcpServers?: Record<string, unknown>;
  /** In Claude Code's format. */
  hooks?: Record<string, unknown>;
  /** Modules that export tools from `defineTool`. */
  toolModules?: string[];
  /** The most tokens of MCP tool definitions to send. Beyond that, the model finds tools by search. */
  mcpTokenBudget?: number;
  webSearch?: { provider: 'searxng' | 'brave' | 'tavily'; url?: string };
  /** Offers the `computer` tool, on Chromium or on a virtual X display. */
  computer?: 'browser' | 'display' | 'off';
  /** By default, the Chromium or Chrome on PATH. */
  browserPath?: string;
}

/** The settings that name programs to start. programs.ts reads them, with the files that other agents keep them in. */
export const PROGRAM_KEYS = ['mcpServers', 'hooks', 'toolModules'] as const;

export const DEFAULTS = {
  requireCheck: false as boolean,
  checkTimeout: '15m',
  maxFixes: 3,
  maxSteps: 200,
  maxCost: 10,
  maxTime: '2h',
  approve: 'risky' as ApprovalMode,
  sandbox: 'workspace' as SandboxMode,
  network: 'off' as Network,
  keepRunsFor: '30d',
} satisfies Settings;

export const WORKER_DEFAULTS = { maxWorkers: 4, maxDepth: 2 };

/** Many agents share one budget, so it has more steps and time. The cost's limit stays. */
export function defaultsFor({ strategy = 'react', workflow }: Settings, hasWorkflow = false): typeof DEFAULTS {
  if (workflow || hasWorkflow || strategy === 'ralph') return { ...DEFAULTS, maxSteps: 2000, maxTime: '8h' };
  return strategy === 'react' ? DEFAULTS : { ...DEFAULTS, maxSteps: 600, maxTime: '4h' };
}

export const CONTAINER_DEFAULTS = { memory: '4g', cpus: 2, processes: 1024 };

export type FullSettings = Settings & typeof DEFAULTS;

export const providerOf = ({ model }: Settings) => model?.split('/')[0];

/** Whether it names a model that runs in this process, which is costly to open. */
export const isEmbedded = (model: unknown) => typeof model === 'string' && model.startsWith('local/');

export function splitAddress(named: string): { model: string; baseUrl?: string } {
  const [, model = named, baseUrl] = /^(.+?)@(https?:\/\/.*)$/.exec(named) ?? [];
  return { model, baseUrl };
}

const UNIT_MS: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };

export const DURATION = /^(?=.*[1-9])(\d+(\.\d+)? ?(ms|s|m|h|d) ?)+$/;

export function toMilliseconds(duration: Duration): number {
  const parts = [...duration.matchAll(/([\d.]+) ?([a-z]+)/g)];
  return parts.reduce((sum, [, amount, unit = '']) => sum + Number(amount) * (UNIT_MS[unit] ?? 0), 0);
}

export const limitsOf = ({ maxSteps, maxCost, tokenBudget, maxTime, maxFixes }: FullSettings): Limits => ({
  maxSteps,
  maxCostUsd: maxCost,
  maxTokens: tokenBudget ?? null,
  maxTimeMs: toMilliseconds(maxTime),
  maxFixes,
});
