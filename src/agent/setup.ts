import { realpathSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { resolve } from 'node:path';
import { messageOf, usageError } from '../core/errors.ts';
import { type UserFolders, userFolders, type Variables } from '../core/folders.ts';
import type { Model } from '../core/model.ts';
import type { Check } from '../core/outcome.ts';
import { defaultModelFor } from '../models/providers.ts';
import { detectChecks } from '../supervisor/detect-checks.ts';
import type { AgentOptions } from './options.ts';
import { type LoadedSettings, loadSettings } from './settings/load.ts';
import { checkSettings } from './settings/schema.ts';

/** An agent's options, checked, with settings read and gaps filled. Nothing has been started or written yet. */
export interface Setup extends LoadedSettings, Pick<AgentOptions, 'tools' | 'environment' | 'onEvent' | 'onApproval'> {
  workspace: string;
  env: Variables;
  folders: UserFolders;
  /** Undefined where none is set and no key points to one. */
  model: string | Model | undefined;
}

export function setUp(options: AgentOptions): Setup {
  const { model, cwd, tools, environment, env = process.env, trust = false, onEvent, onApproval, ...rest } = options;
  const isModelObject = typeof model === 'object' && typeof model?.prepare === 'function';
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
  if (typeof trust !== 'boolean') throw usageError('"trust" must be true or false.');
  if (environment && cwd !== undefined && workspaceAt(cwd) !== environment.root) {
    throw usageError('"cwd" is not the root of "environment". Give only one of them.');
  }
  const checked = checkSettings({ ...rest, model: isModelObject ? undefined : model });
  if ('problem' in checked) throw usageError(`"${checked.problem.path.join('.')}" ${checked.problem.complaint}`);

  const workspace = environment?.root ?? workspaceAt(cwd ?? '.');
  const folders = foldersFor(env);
  const loaded = loadSettings({ given: checked.settings, workspace, folders, env, trust });
  const { model: id, baseUrl } = loaded.settings;
  // Guessing the provider here would send its key to an address that was meant for another.
  if (baseUrl && !id && !isModelObject)
    throw usageError('A base URL needs a model. Add --model openai-compatible/NAME.');
  const chosen = isModelObject ? model : (id ?? defaultModelFor(env));
  return { ...loaded, workspace, env, folders, model: chosen, tools, environment, onEvent, onApproval };
}

export function foldersFor(env: Variables): UserFolders {
  const { config, data } = userFolders(env, env.HOME || homedir());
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

export function checksFor({ settings, checkSource, workspace }: Setup): Check[] {
  if (!settings.checks) return detectChecks(workspace);
  return [...new Set(settings.checks)].map((command) => ({ command, source: checkSource }));
}
