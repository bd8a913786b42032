// The ways in which each task is tried: every model, with every way to act, under every strategy or workflow.
import { readFileSync } from 'node:fs';
import { basename, extname } from 'node:path';
import { withoutCredentials } from '../../agent/settings/recorded.ts';
import { providerOf, type Settings, splitAddress } from '../../agent/settings/settings.ts';
import { attempt, usageError } from '../../core/errors.ts';
import { MODEL_ROLES } from '../../core/model.ts';
import { sha256 } from '../../journal/blobs.ts';

export interface Axes {
  /** `provider/name`, or `provider/name@URL`. */
  models: string[];
  actions: NonNullable<Settings['actions']>[];
  strategies: NonNullable<Settings['strategy']>[];
  workflows: string[];
}

export interface Cell {
  /** Names it in reports. */
  label: string;
  settings: Settings & { trust?: boolean };
}

export interface Variant extends Cell {
  /** Differs whenever its results should not be taken for another's. */
  id: string;
}

/** `common` holds for all. An axis that is empty is left to it, or to the user's settings. */
export function cellsOf(common: Cell['settings'], axes: Axes): Cell[] {
  const models = axes.models.map((named) => {
    const { model, baseUrl = common.baseUrl } = splitAddress(named);
    const hasTwin = axes.models.some((other) => other !== named && splitAddress(other).model === model);
    return { name: hasTwin && baseUrl ? `${model}@${withoutCredentials(baseUrl)}` : model, model, baseUrl };
  });
  const sharing = axes.models.filter((named) => !splitAddress(named).baseUrl).map((model) => providerOf({ model }));
  if (common.baseUrl && new Set(sharing).size > 1) {
    throw usageError(
      "One --base-url would get several providers' keys. Write PROVIDER/NAME@URL for those that need one.",
    );
  }
  const stemOf = (path: string) => basename(path, extname(path));
  const isClear = (path: string) =>
    [...axes.strategies, ...axes.workflows.map(stemOf)].filter((name) => name === stemOf(path)).length === 1;
  const flows = [
    ...axes.strategies.map((strategy) => ({ name: strategy, strategy })),
    ...axes.workflows.map((workflow) => ({ name: isClear(workflow) ? stemOf(workflow) : workflow, workflow })),
  ];

  let cells = [{ names: [] as string[], settings: common }];
  for (const axis of [models, axes.actions.map((actions) => ({ name: actions, actions })), flows]) {
    if (!axis.length) continue;
    cells = cells.flatMap(({ names, settings }) =>
      axis.map(({ name, ...own }) => ({ names: [...names, name], settings: { ...settings, ...own } })),
    );
  }
  return cells.map(({ names, settings }) => ({ label: names.join(' '), settings }));
}

/** `inForce` has the user's settings files in it. A server may come back at another port, so its address has no part. */
export function identified({ label, settings }: Cell, inForce: Settings): Variant {
  const { workflow, model, actions = 'tools', strategy = 'react', approve = 'auto' } = inForce;
  const program = workflow && attempt(() => readFileSync(workflow, 'utf8'));
  if (workflow && program === undefined) throw usageError(`There is no workflow file ${workflow}. Check the path.`);
  if (strategy === 'plan' && approve !== 'auto')
    throw usageError(`Under --approve ${approve}, each plan would wait for a person. Leave that flag out.`);
  const aside = { baseUrl: undefined, workflow: undefined, permissions: undefined, keepRunsFor: undefined };
  const address = /@\S+/.exec(label)?.[0];
  const said = { ...inForce, ...aside, prices: ownPrices(inForce), actions, strategy, program, address };
  const entries = Object.entries(said).filter(([, value]) => value !== undefined);
  return {
    label: settings.model ? label : `${model} ${label}`.trim(),
    settings,
    id: sha256(JSON.stringify(entries.sort())),
  };
}

/** A further model comes with its price, and must not cost the others their results. */
function ownPrices(settings: Settings): Settings['prices'] {
  const used = [settings.model, ...MODEL_ROLES.map((role) => settings[`${role}Model`])];
  const ids = used.map((named) => named && splitAddress(named).model);
  const own = Object.entries(settings.prices ?? {}).filter(([id]) => ids.includes(id));
  return own.length ? Object.fromEntries(own) : undefined;
}
