// What a worker is asked to be, and the set-up that gives it that and never more than its parent has.
import { usageError } from '../../core/errors.ts';
import { MODEL_ROLES, type Model } from '../../core/model.ts';
import type { Check, Halt } from '../../core/outcome.ts';
import { type RunState, spentThisTurn } from '../../core/run-state.ts';
import { didYouMean } from '../../core/suggest.ts';
import type { Role } from '../../extensions/worker-kinds.ts';
import type { Extension } from '../../loop/extension.ts';
import type { Assembly } from '../assemble.ts';
import { isOffered, withExtensions } from '../extensions/offered.ts';
import { openModel } from '../parts/open-model.ts';
import { settingsFor } from '../parts/other-models.ts';
import { alsoIn, joinRules, writingIn } from '../settings/permissions.ts';
import { isEmbedded, providerOf, type Settings, splitAddress } from '../settings/settings.ts';
import type { Setup } from '../setup.ts';
import type { Duty, Team } from './duty.ts';

export interface Assignment extends Omit<Role, 'name' | 'description'> {
  /** One of these two. */
  callId?: string;
  key?: string;
  name: string;
  role: string;
  task: string;
  /** An earlier worker, which gets the task as a further message. */
  runId?: string;
  /** For a worker that is taken up again. */
  reply?: string;
  checks: Check[];
  maxFixes?: number;
  maxSteps?: number;
  notes?: string;
  /** Others are about to start beside it. */
  hasSiblings?: boolean;
  heldBack?(): Halt | undefined;
  /** Runs with the workspace held, before the worker first starts. */
  prepare?(): Promise<void>;
  extensions?: Extension[];
}

export interface Parent {
  setup: Setup;
  assembly: Assembly;
}

export function roleNamed(roles: readonly Role[], name: string, others: string[] = []): Role {
  const role = roles.find((it) => it.name.toLowerCase() === name.toLowerCase());
  if (role) return role;
  const names = [...roles.map((it) => it.name), ...others];
  throw usageError(`There is no worker "${name}".${didYouMean(name, names) || ` There are: ${names.join(', ')}.`}`);
}

export const toolsOf = ({ setup, assembly }: Parent) =>
  withExtensions(assembly.toolbox.tools, assembly.extensions, setup.settings.offeredTools)
    .map(({ name }) => name)
    .filter((name) => name !== 'propose_check');

/** A check that a model names is a command, so it must not be a way round the lack of a shell. */
export const hasShell = (parent: Parent) =>
  toolsOf(parent).includes('bash') && !(parent.setup.isPlanning && !parent.assembly.walls.by);

export const isReadOnly = ({ readOnly, tools }: Assignment, { isPlanning, duty, settings }: Setup) =>
  readOnly || tools?.length === 0 || isPlanning || duty?.isReadOnly || settings.sandbox === 'read-only';

/** Servers and modules run in the parent's workspace, wherever the worker is. */
export const needsParentsFolder = ({ tools = [] }: Assignment, { assembly }: Parent) =>
  tools.some(
    (name) => name.startsWith('mcp_') || assembly.lent.some((it) => it.tools?.some((tool) => tool.name === name)),
  );

function offeredTo({ tools, without }: Assignment, parent: Parent, mayWrite: boolean): string[] {
  // A server's tools may be found by search, and so be in no list.
  const servers = parent.setup.settings.offeredTools?.filter((name) => name.startsWith('mcp__')) ?? ['mcp__*'];
  const all = [...toolsOf(parent), ...(without?.some((name) => name.startsWith('mcp_')) ? [] : servers)];
  const wanted = tools
    ? [...all.filter((name) => isOffered(tools, name)), ...tools.filter((it) => isOffered(all, it))]
    : all;
  const unusable = mayWrite ? [] : ['edit', 'write', 'computer', ...(parent.assembly.walls.by ? [] : ['bash', 'job'])];
  return [...new Set(wanted)].filter((name) => !unusable.includes(name) && !isOffered(without ?? [], name));
}

/** Undefined for the parent's own. */
export function modelFor({ model, path }: Assignment, { setup }: Parent, top: Setup): string | Model | undefined {
  const role = MODEL_ROLES.find((it) => it === model);
  if (role) return top.modelObjects[role] ?? top.settings[`${role}Model`];
  if (!model || !path || top.trustsAll || path.startsWith(`${top.folders.config}/`)) return model;
  // A project's file must not choose where code and keys go.
  const { model: id, baseUrl } = splitAddress(model);
  const isUsers = path.startsWith(`${top.home}/.claude/`);
  if (isUsers || (!baseUrl && providerOf({ model: id }) === String(setup.model).split('/')[0])) return model;
  throw usageError(`${path} names a model at another provider or address. The user can allow that with --trust.`);
}

async function modelSettings(named: string | Model | undefined, { setup, assembly }: Parent, team: Team) {
  if (named === undefined) {
    return { model: isEmbedded(setup.model) ? assembly.model : setup.model, own: {} };
  }
  const unset: Settings = {
    baseUrl: undefined,
    effort: undefined,
    contextWindow: undefined,
    maxOutputTokens: undefined,
  };
  if (typeof named !== 'string') return { model: named, own: unset };
  const ofTop = { ...team.top.settings, model: typeof team.top.model === 'string' ? team.top.model : undefined };
  const own = { ...unset, ...settingsFor(named, ofTop) };
  if (!isEmbedded(own.model)) return { model: own.model, own };
  const opened = team.embedded.get(named) ?? openModel({ ...setup, model: own.model, settings: own });
  team.embedded.set(named, opened);
  return { model: await opened, own };
}

/** `state` is the worker's own, as it stands. */
export async function setUpWorker(wanted: Assignment, parent: Parent, duty: Duty, workspace: string, state: RunState) {
  const { setup, assembly } = parent;
  const { model, own } = await modelSettings(modelFor(wanted, parent, duty.top), parent, duty);
  // These only time its warning to wrap up. The purse is what stops it.
  const [spent, left] = [spentThisTurn(state), duty.purse.left()];
  const changes: Settings = {
    ...own,
    offeredTools: offeredTo(wanted, parent, !duty.isReadOnly),
    checks: wanted.checks.map(({ command }) => command),
    maxFixes: wanted.maxFixes ?? setup.settings.maxFixes,
    maxSteps: Math.max(1, Math.min(wanted.maxSteps ?? Infinity, spent.steps + left.steps)),
    maxCost: Math.max(Number.MIN_VALUE, spent.costUsd + left.costUsd),
    tokenBudget: left.tokens === Infinity ? undefined : Math.max(1, spent.tokens + left.tokens),
    strategy: undefined,
    workflow: undefined,
    review: false,
    ...(duty.isReadOnly && { scope: undefined, afterEdit: undefined }),
    ...(duty.isReadOnly && assembly.walls.by && { sandbox: 'read-only' }),
    ...(wanted.tools?.length === 0 && { actions: undefined }),
  };
  const rules = alsoIn(setup.settings.permissions, setup.workspace, workspace);
  const allow = duty.isReadOnly ? rules.allow.filter((rule) => !/^(write:|unsandboxed)/.test(rule)) : rules.allow;
  const ofNotes = duty.notes ? [`${duty.isReadOnly ? 'read' : 'write'}:${duty.notes}`] : [];
  const inCopy = allow.map((rule) => writingIn(rule, setup.workspace, workspace));
  const permissions = joinRules([{ ...rules, allow }, { allow: inCopy }, { allow: ofNotes }]);
  return {
    ...setup,
    workspace,
    model,
    duty,
    settings: { ...setup.settings, ...changes, permissions },
    kept: { ...setup.kept, ...changes },
    checkSource: 'given',
    // A call with no tools needs no sandbox of its own.
    environment: wanted.tools?.length === 0 ? assembly.environment : setup.environment,
    warnings: [],
    attendance: undefined,
    inbox: undefined,
    isPlanning: undefined,
    onEvent: undefined,
    onTeamEvent: undefined,
    onApproval: undefined,
  } as Setup;
}
