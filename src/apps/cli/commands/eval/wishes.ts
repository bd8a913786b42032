// What the flags of `pawl eval` ask for.

import { availableParallelism } from 'node:os';
import { resolve } from 'node:path';
import { settingsFromFlags, VALUE_FLAGS } from '../../../../agent/settings/from-text.ts';
import { DEFAULTS, isEmbedded, type Settings } from '../../../../agent/settings/settings.ts';
import { setUp, workspaceAt } from '../../../../agent/setup.ts';
import { usageError } from '../../../../core/errors.ts';
import { type Axes, cellsOf } from '../../../eval/matrix.ts';
import { SENT_AS, type Server } from '../../../eval/runners/server.ts';
import type { Sample } from '../../../eval/tasks/choose.ts';
import { countIn, refuseBoth } from '../../flag-values.ts';
import type { Flags } from '../../flags.ts';
import { optionsOf } from '../../run-options.ts';

const AXES = ['model', 'actions', 'strategy', 'workflow'];
const MOST_JOBS_BY_DEFAULT = 4;
const DEFAULT_COMMITS = 20;
/** Nobody is there to answer, or to notice a run that goes nowhere. */
const UNATTENDED = { approve: 'auto', maxTime: '30m' } satisfies Settings;
/** A flag that has a meaning only beside another. */
const NEEDS = { seed: 'sample', commits: 'from-git', repository: 'server', push: 'server' };

export type Wishes = ReturnType<typeof readWishes>;

export function readWishes(flags: Flags) {
  const here = workspaceAt(flags.value('C') ?? '.');
  const pathIn = (name: string) => (flags.has(name) ? resolve(here, flags.value(name) ?? '') : undefined);
  const isFromGit = flags.has('from-git');
  if (!flags.positionals.length && !isFromGit) throw usageError('Name the tasks to run. See: pawl eval --help');
  for (const [flag, other] of Object.entries(NEEDS)) {
    if (flags.has(flag) && !flags.has(other)) throw usageError(`--${flag} goes with --${other}. Give both.`);
  }
  const empty = ['output', 'setup', 'save-tasks', 'clones', 'task', ...AXES].find((name) =>
    flags.values(name).some((value) => !value.trim()),
  );
  if (empty) throw usageError(`--${empty} needs a value.`);
  refuseBoth(flags, 'validate', 'save-tasks');

  const { maxCost: maxCostUsd = DEFAULTS.maxCost, ...given } = optionsOf({
    ...flags,
    value: (name) => (AXES.includes(name) ? undefined : flags.value(name)),
  });
  const own = Object.entries({ ...given, maxCost: costPerRun(flags) }).filter(([, value]) => value !== undefined);
  const server = serverIn(flags, here);
  const settings: Settings = { ...(!server && UNATTENDED), ...Object.fromEntries(own) };
  const axes = axesIn(flags, here);
  // Each run would load the model for itself.
  const models = axes.models.length || server ? axes.models : [String(setUp({ cwd: '/' }).model)];
  const usualJobs = models.some(isEmbedded) ? 1 : Math.min(availableParallelism(), MOST_JOBS_BY_DEFAULT);
  return {
    sources: [...new Set((flags.positionals.length ? flags.positionals : ['.']).map((path) => resolve(here, path)))],
    commits: isFromGit ? (countIn(flags, 'commits') ?? DEFAULT_COMMITS) : undefined,
    globs: flags.values('task'),
    sample: sampleIn(flags),
    repos: pathIn('clones'),
    output: pathIn('output'),
    saveTasks: pathIn('save-tasks'),
    setup: flags.value('setup'),
    jobs: countIn(flags, 'concurrency') ?? usualJobs,
    repeats: countIn(flags, 'repeats') ?? 1,
    settings: { ...UNATTENDED, ...settings },
    cells: cellsOf(settings, axes),
    maxCostUsd,
    server,
  };
}

function axesIn(flags: Flags, here: string): Axes {
  const unique = <Value>(values: Value[]) => [...new Set(values)];
  const listIn = (name: string) => unique(flags.values(name).flatMap((list) => list.split(',').map((it) => it.trim())));
  const checked = (name: string) =>
    listIn(name).map((value) => settingsFromFlags((flag) => (flag === name ? value : undefined)));
  const located = (model: string) => model.replace(/(?<=^local\/)[^~].*\.gguf$/i, (file) => resolve(here, file));
  return {
    models: checked('model').flatMap(({ model }) => (model ? located(model) : [])),
    actions: checked('actions').flatMap(({ actions }) => actions ?? []),
    strategies: checked('strategy').flatMap(({ strategy }) => strategy ?? []),
    workflows: unique(flags.values('workflow').map((path) => resolve(here, path))),
  };
}

function costPerRun(flags: Flags): number | undefined {
  const text = flags.value('max-run-cost');
  if (text === undefined) return undefined;
  if (Number.isFinite(Number(text)) && Number(text) > 0) return Number(text);
  throw usageError(`--max-run-cost must be a number of US dollars, such as 0.5, but it is "${text}".`);
}

function sampleIn(flags: Flags): Sample | undefined {
  const text = flags.value('sample');
  if (text === undefined) return undefined;
  const [, from = '1', to = '0'] = /^(?:([1-9]\d*)-)?(\d+)$/.exec(text) ?? [];
  if (Number(to) >= Number(from)) return { from: Number(from), to: Number(to), seed: flags.value('seed') ?? '1' };
  throw usageError(`--sample must be a number of tasks, such as 20, or a range, such as 21-40, but it is "${text}".`);
}

function serverIn(flags: Flags, here: string): Server | undefined {
  const [url, push, token] = [flags.value('server'), flags.value('push'), process.env.PAWL_SERVER_TOKEN?.trim()];
  if (url === undefined) return undefined;
  if (!/^https?:\/\/[^@?#]+$/.test(url) || !URL.canParse(url))
    throw usageError('--server must be a plain URL, such as http://127.0.0.1:7295.');
  if (!push) throw usageError("--server needs --push, with the path or URL of one of the server's repositories.");
  if (!token) throw usageError('--server needs a token in PAWL_SERVER_TOKEN. Make one with: pawl serve token create');
  const isSent = (key: string) => key in SENT_AS || ['maxFixes', 'checkTimeout'].includes(key);
  const unsent = Object.entries(VALUE_FLAGS).flatMap(([flag, [key]]) => (isSent(key) ? [] : flag));
  const local = [...unsent, 'setup', 'trust', 'after-edit', 'allow-test-changes', 'allow-old-failures'].find(flags.has);
  if (local) throw usageError(`--${local} cannot go through a server, whose own settings decide that. Leave it out.`);
  const isPath = !/^[^/]+:/.test(push);
  return {
    url: url.replace(/\/+$/, ''),
    token,
    repository: flags.value('repository'),
    push: isPath ? resolve(here, push) : push,
  };
}
