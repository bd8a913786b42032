// serve.json: the repositories, the policy, the limits and the webhook. docs/service.md describes each field.
import { homedir } from 'node:os';
import { dirname, resolve } from 'node:path';
import * as z from 'zod/mini';
import { readConfigFile } from '../../agent/settings/config-file.ts';
import { anchored } from '../../agent/settings/load.ts';
import { type Checked, checkFields, checkSettings, type Field } from '../../agent/settings/schema.ts';
import type { Settings } from '../../agent/settings/settings.ts';
import { usageError } from '../../core/errors.ts';
import { isObject } from '../../core/json.ts';
import { REF } from '../common/service/repositories.ts';

/** Of a repository or a token. */
export const NAME = /^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$/;
export const NAME_RULE = 'up to 64 letters, digits, dots, dashes and underscores, starting with a letter or a digit';

/** As git sees it, a colon before any slash makes a URL. */
const REMOTE = /^[^/]+:/;

export interface Repository {
  name: string;
  /** An absolute path, or a URL. */
  source: string;
  ref: string;
  isTrusted: boolean;
  /** The service's, and then its own. */
  layers: Settings[];
}

export interface ServiceConfig {
  path: string;
  repositories: Map<string, Repository>;
  settings: Settings;
  webhookUrl?: string;
  maxQueued: number;
  requestsPerMinute: number;
}

interface Written extends Partial<Pick<ServiceConfig, 'settings' | 'maxQueued' | 'requestsPerMinute'>> {
  repositories?: Record<string, { source: string; ref?: string; trust?: boolean; settings?: Settings }>;
  webhook?: string;
}

const positive = () => z.int('a whole number, 1 or more').check(z.minimum(1, 'a whole number, 1 or more'));
const object = (what: string) => () => z.record(z.string(), z.unknown(), what);
const settings: Field = [object('an object of settings, as in config.json'), 'Settings, as in config.json.'];
const isWebAddress = (url: string) => /^https?:\/\//.test(url) && URL.canParse(url);

export const FIELDS: Record<keyof Written, Field> = {
  repositories: [object('an object with names as keys'), 'What runs may work on.'],
  settings,
  webhook: [() => z.string('a URL').check(z.refine(isWebAddress, 'an http or https URL')), 'Hears of endings.'],
  maxQueued: [positive, 'The most runs that are queued or working.'],
  requestsPerMinute: [positive, 'For each token.'],
};

export const REPOSITORY_FIELDS: Record<string, Field> = {
  source: [() => z.string('a path or a URL').check(z.trim(), z.minLength(1, 'a path or a URL')), 'What git clones.'],
  ref: [() => z.string('a ref').check(z.regex(REF, 'a branch, a tag or a commit')), 'Where runs start by default.'],
  trust: [() => z.boolean('true or false'), 'As --trust.'],
  settings,
};

export function readServiceConfig(path: string): ServiceConfig {
  const written = readConfigFile<Written>(path, check);
  const entries = Object.entries(written?.repositories ?? {});
  if (!written || entries.length === 0) {
    const example = '{"repositories": {"app": {"source": "/path/or/url/of/app"}}}';
    throw usageError(
      written
        ? `${path} names no repository. Add one, like this: ${example}`
        : `There is no ${path}. Write it like this, or name another file with --config: ${example}`,
    );
  }
  const { settings = {}, webhook: webhookUrl, maxQueued = 1000, requestsPerMinute = 1200 } = written;
  const located = (source: string) =>
    REMOTE.test(source) ? source : resolve(dirname(path), source.replace(/^~(?=\/|$)/, homedir));
  const repositories = entries.map(([name, { source, ref = 'HEAD', trust = false, settings: own = {} }]) => ({
    name,
    source: located(source),
    ref,
    isTrusted: trust,
    layers: [settings, own].map((layer) => withOwnFiles(layer, dirname(path))),
  }));
  const byName = new Map(repositories.map((repository) => [repository.name, repository]));
  return { path, repositories: byName, settings, webhookUrl, maxQueued, requestsPerMinute };
}

/** Code that runs with the server's rights is found beside serve.json, never in a clone at a ref that a request chose. */
function withOwnFiles(layer: Settings, folder: string): Settings {
  const toolModules = layer.toolModules?.map((module) => (module.startsWith('~/') ? module : resolve(folder, module)));
  return { ...anchored(layer, folder), ...(toolModules && { toolModules }) };
}

function check(given: Record<string, unknown>): Checked {
  const checked = checkWithSettings(FIELDS, given);
  if ('problem' in checked) return checked;
  const repositories: Record<string, unknown> = {};
  for (const [name, entry] of Object.entries(given.repositories ?? {})) {
    const own = checkRepository(name, entry);
    if ('problem' in own) return under(['repositories', name], own);
    repositories[name] = own.settings;
  }
  return { settings: { ...checked.settings, repositories } as Settings };
}

function checkRepository(name: string, entry: unknown): Checked {
  const refuse = (complaint: string) => ({ problem: { path: [], complaint } });
  if (!NAME.test(name)) return refuse(`must have a name of ${NAME_RULE}.`);
  const checked = isObject(entry) ? checkWithSettings(REPOSITORY_FIELDS, entry) : undefined;
  if (checked && ('problem' in checked || 'source' in checked.settings)) return checked;
  return refuse('must be an object with a "source", such as {"source": "/srv/app"}.');
}

function checkWithSettings(fields: Record<string, Field>, given: Record<string, unknown>): Checked {
  const outer = checkFields(fields, given);
  if ('problem' in outer || !isObject(given.settings)) return outer;
  const inner = checkSettings(given.settings);
  return 'problem' in inner
    ? under(['settings'], inner)
    : { settings: { ...outer.settings, settings: inner.settings } as Settings };
}

const under = (steps: string[], { problem }: Extract<Checked, { problem: unknown }>) => ({
  problem: { ...problem, path: [...steps, ...problem.path] },
});
