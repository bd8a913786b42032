import { usageError } from '../core/errors.ts';
import type { Variables } from '../core/folders.ts';
import type { Effort } from '../core/model.ts';
import type { Concession } from './concessions.ts';
import { factsAbout } from './facts.ts';
import type { ModelOptions } from './options.ts';
import { type HostedProvider, PROVIDERS } from './providers.ts';

/** A model on a server, with every option checked and every default filled in. */
export interface Target {
  id: string;
  provider: HostedProvider;
  name: string;
  baseUrl: URL;
  apiKey?: string;
  reasons: boolean;
  effort?: Effort;
  contextWindow?: number;
  maxOutputTokens?: number;
  idleTimeoutMs: number;
  concessions?: readonly Concession[];
}

/** A server on a CPU says nothing while it reads a long prompt, and Gemini nothing while it thinks. */
export const IDLE_TIMEOUT_MS = 10 * 60_000;
const GEMINI_IDLE_TIMEOUT_MS = 20 * 60_000;
/** Ollama's own default can be 4,096 tokens, which one file fills. */
const OLLAMA_WINDOW = 32_768;

export function resolveTarget(provider: HostedProvider, given: string, options: ModelOptions, env: Variables): Target {
  const id = `${provider}/${given}`;
  // Google lists its models with this prefix; the catalog and the price table know them without.
  const name = provider === 'google' ? given.replace(/^models\//, '') : given;
  const facts = factsAbout(provider, name);
  const { effort } = options;
  if (effort && facts.efforts && !facts.efforts.includes(effort)) {
    const next = facts.efforts.length > 0 ? `Use one of: ${facts.efforts.join(', ')}.` : 'Leave --effort out.';
    throw usageError(`${id} has no effort "${effort}". ${next}`);
  }
  const baseUrl = resolveBaseUrl(provider, options.baseUrl, env);
  const ownWindow = runsOnOwnOllama({ provider, name, baseUrl }) ? OLLAMA_WINDOW : undefined;
  return {
    id,
    provider,
    name,
    baseUrl,
    apiKey: resolveKey(provider, options.apiKey, env),
    reasons: effort ? effort !== 'none' : facts.reasons,
    effort,
    contextWindow: options.contextWindow ?? facts.contextWindow ?? ownWindow,
    maxOutputTokens: options.maxOutputTokens,
    idleTimeoutMs: options.idleTimeoutMs ?? (provider === 'google' ? GEMINI_IDLE_TIMEOUT_MS : IDLE_TIMEOUT_MS),
  };
}

export function runsOnOwnOllama({ provider, name, baseUrl }: Pick<Target, 'provider' | 'name' | 'baseUrl'>): boolean {
  return provider === 'ollama' && !/[:-]cloud$/.test(name) && baseUrl.hostname !== 'ollama.com';
}

function resolveKey(provider: HostedProvider, given: string | undefined, env: Variables): string | undefined {
  const { keyVariables, defaultModel } = PROVIDERS[provider];
  const variable = keyVariables.find((name) => env[name]?.trim());
  const [origin, key] = given?.trim() ? ['apiKey', given.trim()] : [variable, variable && env[variable]?.trim()];
  if (!key) {
    if (!defaultModel) return undefined;
    throw usageError(`No API key for ${provider}. Set ${keyVariables[0]}, or choose another model with --model.`);
  }
  if (!/^[\x20-\x7e]+$/.test(key)) {
    throw usageError(`${origin} holds a line break or another character that no key has. Copy the key again.`);
  }
  return key;
}

function resolveBaseUrl(provider: HostedProvider, given: string | undefined, env: Variables): URL {
  const ollamaHost = provider === 'ollama' ? env.OLLAMA_HOST?.trim() : undefined;
  const address = given?.trim() || (ollamaHost ? expandOllamaHost(ollamaHost) : PROVIDERS[provider].baseUrl);
  const example = 'http://localhost:8080/v1';
  if (!address) throw usageError(`${provider} needs the server's address. Pass --base-url, as in ${example}.`);

  const url = URL.canParse(address) ? new URL(address) : undefined;
  if (!url || !/^https?:$/.test(url.protocol)) {
    const shown = address.replace(/[^/]*@/, '').replace(/\?.*/, '');
    const origin = given ? 'The base URL' : 'OLLAMA_HOST';
    throw usageError(`${origin} "${shown}" is not an http or https address. Write it as in ${example}.`);
  }
  const path = url.pathname.replace(/\/+$/, '');
  const endpoint = /\/(chat\/completions|messages|responses|chat)$/.exec(path);
  if (endpoint) throw usageError(`The base URL ends in the API's version: leave out "${endpoint[0]}".`);
  url.pathname = provider === 'ollama' ? `${path.replace(/\/(v1|api)$/, '')}/api` : path;
  return url;
}

/** OLLAMA_HOST is also where the server listens, so it may lack a scheme, a host or a port, or name every interface. */
function expandOllamaHost(value: string): string {
  const reachable = value.replace(/^(\w+:\/\/)?(0\.0\.0\.0|\[::\]|(?=:\d))/, '$1127.0.0.1');
  if (reachable.includes('://')) return reachable;
  const [host = '', ...path] = reachable.split('/');
  return [`http://${/:\d+$/.test(host) ? host : `${host}:11434`}`, ...path].join('/');
}
