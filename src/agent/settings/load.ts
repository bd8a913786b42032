// Lays the sources of settings over each other: the user's file, the project's, variables, then what was given.
import { existsSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import type { UserFolders, Variables } from '../../core/folders.ts';
import { APPROVAL_MODES } from '../../core/guard.ts';
import type { Check } from '../../core/outcome.ts';
import { foldersDownTo } from '../../workspace/list-files.ts';
import { readConfigFile } from './config-file.ts';
import { settingsFromVariables } from './from-text.ts';
import { DEFAULTS, type Settings } from './settings.ts';

const SET_FOR_ONE_MODEL = ['effort', 'contextWindow', 'maxOutputTokens'] as const;

export type FullSettings = Settings & typeof DEFAULTS;

export interface LoadedSettings {
  settings: FullSettings;
  /** Whose checks `settings.checks` are. */
  checkSource: Check['source'];
  /** The settings files that exist. */
  files: string[];
  warnings: string[];
}

interface Sources {
  given: Settings;
  workspace: string;
  folders: UserFolders;
  env: Variables;
  trust: boolean;
}

export function loadSettings({ given, workspace, folders, env, trust }: Sources): LoadedSettings {
  const userFile = join(folders.config, 'config.json');
  const projectFile = foldersDownTo(workspace)
    .map((folder) => join(folder, '.pawl', 'config.json'))
    .findLast((file) => file !== userFile && existsSync(file));
  const user = anchored(readConfigFile(userFile), folders.config);
  const project = projectFile ? anchored(readConfigFile(projectFile), dirname(dirname(projectFile))) : {};
  const own = overlay(anchored(settingsFromVariables(env), '.'), anchored(given, '.'));

  const base = overlay<FullSettings>(DEFAULTS, user);
  const widening = trust ? [] : wideningKeys(project, base);
  for (const key of widening) delete project[key];
  if (widening.includes('model')) for (const key of SET_FOR_ONE_MODEL) delete project[key];
  const ignored = widening.filter((key) => own[key] === undefined);

  const projectChecks = trust ? 'settings' : 'project';
  return {
    settings: overlay(overlay(base, project), own),
    checkSource: own.checks ? 'given' : project.checks ? projectChecks : 'settings',
    files: [userFile, projectFile ?? ''].filter((file) => existsSync(file)),
    warnings: ignored.length ? [`Ignored ${ignored.join(', ')} in ${projectFile}. Pass --trust to use them.`] : [],
  };
}

/** What a repository that was only just cloned must not decide: where code and keys go, what is asked, and what is spent. */
function wideningKeys(project: Settings, base: FullSettings): (keyof Settings)[] {
  const { approve = base.approve, maxCost = base.maxCost, offeredTools = [] } = project;
  const widens = {
    model: Boolean(base.model && project.model) && providerOf(project) !== providerOf(base),
    baseUrl: project.baseUrl !== undefined,
    prices: project.prices !== undefined,
    approve: APPROVAL_MODES.indexOf(approve) > APPROVAL_MODES.indexOf(base.approve),
    requireCheck: base.requireCheck && project.requireCheck === false,
    maxCost: maxCost > base.maxCost,
    tokenBudget: (project.tokenBudget ?? 0) > (base.tokenBudget ?? Infinity),
    offeredTools: offeredTools.some((name) => base.offeredTools?.includes(name) === false),
  };
  return (Object.keys(widens) as (keyof typeof widens)[]).filter((key) => widens[key]);
}

const providerOf = ({ model }: Settings) => model?.split('/')[0];

/** What was set for one model does not pass to another: an address set for Ollama must not get Anthropic's key. */
function overlay<Lower extends Settings>(lower: Lower, upper: Settings): Lower {
  const inherited = { ...lower };
  if (lower.model && upper.model && lower.model !== upper.model) {
    for (const key of SET_FOR_ONE_MODEL) delete inherited[key];
    if (providerOf(lower) !== providerOf(upper)) delete inherited.baseUrl;
  }
  const prices = lower.prices && upper.prices ? { prices: { ...lower.prices, ...upper.prices } } : {};
  return { ...inherited, ...upper, ...prices };
}

/** A model file is found from where it was named. */
function anchored(settings: Settings | undefined, folder: string): Settings {
  const file = /^local\/([^~].*\.gguf)$/i.exec(settings?.model ?? '')?.[1];
  return file ? { ...settings, model: `local/${resolve(folder, file)}` } : { ...settings };
}
