import { existsSync, realpathSync, statSync } from 'node:fs';
import { homedir, userInfo } from 'node:os';

import { resolve } from 'node:path';
import { attempt, messageOf, usageError } from '../core/errors.ts';
import { type UserFolders, userFolders, type Variables } from '../core/folders.ts';
import { MODEL_ROLES, type Model, type ModelRole } from '../core/model.ts';
import type { Check } from '../core/outcome.ts';
import type { Store } from '../core/store.ts';
import { fileStore } from '../journal/file-store.ts';
import type { Inbox } from '../loop/hear-user.ts';
import { defaultModelFor } from '../models/providers.ts';
import { detectChecks } from '../supervisor/detect-checks.ts';
import { BUILT_IN, OPTIONAL_TOOLS } from '../tools/built-in.ts';
import type { Workflow } from '../workflows/flow.ts';
import { projectRoot } from '../workspace/project-root.ts';
import type { Attendance } from './attendance.ts';
import type { TeamEvent } from './events/team-events.ts';
import type { Host } from './host.ts';
import type { AgentOptions } from './options.ts';
import { confirmedChecks } from './settings/confirmed-checks.ts';
import { type LoadedSettings, loadSettings, type Sources } from './settings/load.ts';
import { checkSettings } from './settings/schema.ts';
import { typedKeys, withTypedKeys } from './settings/typed-keys.ts';
import type { Duty } from './workers/duty.ts';

/** An agent's options, checked, with settings read and gaps filled. Nothing has been started or written yet. */
export interface Setup extends LoadedSettings, Pick<AgentOptions, 'tools' | 'environment' | 'onEvent' | 'onApproval'> {
  /** For Pawl's own apps. It must not throw. */
  onTeamEvent?(event: TeamEvent): void;
  workspace: string;
  /** What trust and saved rules belong to: the repository, or the one that a fork came from. */
  project: string;
  home: string;
  env: Variables;
  folders: UserFolders;
  /** Where the run and its workers are recorded. */
  store: Store;
  /** Undefined where none is set and no key points to one. */
  model: string | Model | undefined;
  /** The further models that a program brought. */
  modelObjects: Partial<Record<ModelRole, Model>>;
  /** Who starts or resumes the run, for its record, such as `token:NAME`. By default, the local user. */
  actor?: string;
  /** One that a program brought, in place of a file. */
  workflow?: Workflow;
  attendance?: Attendance;
  duty?: Duty;
  /** What is said to a run that is no conversation, while it works. */
  inbox?: Inbox;
  /** Wraps each model that the run opens, to hold its requests to a budget that it shares with other runs. */
  meter?(model: Model): Model;
  /** The machine serves people who may not see each other's projects. So no approval opens its files, and no note leaves a project. */
  isShared?: boolean;
  host?: Host;
  isPlanning?: boolean;
}

export function setUp(
  options: AgentOptions,
  lineage: Partial<Pick<Sources, 'earlier' | 'owedToTrust' | 'project'>> = {},
): Setup {
  const { model, cwd, tools, environment, env = process.env, trust = false, onEvent, onApproval, ...rest } = options;
  const isModelObject = isModel(model);
  if (typeof model === 'object' && !isModelObject) {
    throw usageError(
      '"model" must be an id or a Pawl model. Await createModel(), or wrap an AI SDK model in fromAiSdk().',
    );
  }
  if (tools && !(Array.isArray(tools) && tools.every((tool) => typeof tool?.accept === 'function'))) {
    throw usageError(
      '"tools" must be a list of tools from defineTool(). To choose among the built-in ones, use "offeredTools".',
    );
  }
  if (environment !== undefined && typeof environment?.start !== 'function') {
    throw usageError('"environment" must come from localEnvironment(). Leave it out for the sandbox.');
  }
  for (const [name, listener] of Object.entries({ onEvent, onApproval })) {
    if (listener !== undefined && typeof listener !== 'function') throw usageError(`"${name}" must be a function.`);
  }
  if (typeof trust !== 'boolean') throw usageError('"trust" must be true or false.');
  if (environment && cwd !== undefined && cwd !== environment.root && workspaceAt(cwd) !== environment.root) {
    throw usageError('"cwd" is not the root of "environment". Give only one of them.');
  }
  const modelObjects: Setup['modelObjects'] = {};
  for (const role of MODEL_ROLES) {
    const other = rest[`${role}Model`];
    if (isModel(other)) [modelObjects[role], rest[`${role}Model`]] = [other, undefined];
  }
  const workflow = typeof rest.workflow === 'function' ? rest.workflow : undefined;
  if (rest.workflow && rest.strategy) throw usageError('Give a strategy or a workflow, not both.');
  const checked = checkSettings({
    ...rest,
    model: isModelObject ? undefined : model,
    ...(workflow && { workflow: undefined }),
  });
  if ('problem' in checked) throw usageError(`"${checked.problem.path.join('.')}" ${checked.problem.complaint}`);

  const workspace = environment?.root ?? workspaceAt(cwd ?? '.');
  const file = checked.settings.workflow;
  if (file && !existsSync(file) && existsSync(resolve(workspace, file)))
    checked.settings.workflow = resolve(workspace, file);
  const folders = foldersFor(env);
  const places = { workspace, project: lineage.project ?? projectRoot(workspace), home: homeFor(env), folders };
  const keys = typedKeys(folders.data);
  const sources = { given: checked.settings, ...lineage, ...places, env, trust, keys, hasModelObject: isModelObject };
  const loaded = loadSettings({ ...sources, hasWorkflow: workflow !== undefined });
  // A resume from the command has none of the tools that a program brought, and a module names its own when it loads.
  const isKnowable = !loaded.hasToolModules && (!lineage.earlier || checked.settings.offeredTools);
  if (isKnowable) checkToolNames(loaded.settings.offeredTools, tools);
  const { model: id, baseUrl } = loaded.settings;
  // Guessing the provider here would send its key to an address that was meant for another.
  if (baseUrl && !id && !isModelObject)
    throw usageError('A base URL needs a model. Add --model openai-compatible/NAME.');
  const chosen = isModelObject ? model : (id ?? defaultModelFor(env) ?? defaultModelFor(withTypedKeys(env, keys, {})));
  const keyed = withTypedKeys(env, keys, { ...loaded.settings, model: isModel(chosen) ? undefined : chosen });
  const brought = { modelObjects, workflow, tools, environment, onEvent, onApproval };
  return { ...loaded, ...places, ...brought, store: fileStore(folders.data), env: keyed, model: chosen };
}

const isModel = (model: string | Model | undefined): model is Model =>
  typeof model === 'object' && typeof model?.prepare === 'function';

function checkToolNames(offered: string[] = [], own: AgentOptions['tools'] = []): void {
  const names = [...new Set([...Object.keys(BUILT_IN), ...OPTIONAL_TOOLS, ...own.map(({ name }) => name)])];
  const unknown = offered.find((name) => !names.includes(name) && !name.startsWith('mcp_'));
  if (unknown) throw usageError(`There is no tool named "${unknown}". The tools are: ${names.join(', ')}.`);
}

/** Undefined for an account with no name, as in many containers. */
export const localUser = () => attempt(() => `user:${userInfo().username}`);

const homeFor = (env: Variables) => resolve(env.HOME || homedir());

export function foldersFor(env: Variables): UserFolders {
  const { config, data } = userFolders(env, homeFor(env));
  return { config: resolve(config), data: resolve(data) };
}

export function workspaceAt(path: string): string {
  try {
    if (statSync(path, { throwIfNoEntry: false })?.isDirectory()) return realpathSync(path);
  } catch (error) {
    throw usageError(`Cannot work in ${path}: ${messageOf(error)}`);
  }
  throw usageError(`Cannot work in ${path}: there is no such folder.`);
}

export function checksFor({ settings, checkSource, workspace, folders, project, duty }: Setup): Check[] {
  if (duty) return duty.checks;
  if (!settings.checks) {
    const found = detectChecks(workspace);
    return confirmedChecks(folders.data, project, found) ?? found;
  }
  return [...new Set(settings.checks)].map((command) => ({ command, source: checkSource }));
}

/** Whether a program owns the control flow. In plan mode none does, since it could only read. */
export const hasProgram = ({ workflow, settings, duty, isPlanning }: Setup) =>
  !duty && !isPlanning && Boolean(workflow || settings.workflow || (settings.strategy ?? 'react') !== 'react');
