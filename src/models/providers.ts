import { usageError } from '../core/errors.ts';
import type { Variables } from '../core/folders.ts';

export type ProtocolName = 'anthropic' | 'responses' | 'gemini' | 'chat' | 'ollama';

export type HostedProvider =
  'anthropic' | 'openai' | 'google' | 'openrouter' | 'deepseek' | 'ollama' | 'openai-compatible';

export type Provider = HostedProvider | 'local';

interface ProviderEntry {
  protocol: ProtocolName;
  baseUrl?: string;
  /** The first that is set wins. */
  keyVariables: readonly [string, ...string[]];
  /** Set for the vendors' own services, which are also the ones that need a key. */
  defaultModel?: string;
}

/**
 * In order of preference, for when several keys are set.
 * Each default is a model that the price table knows: an unknown price would leave the cost budget blind.
 */
export const PROVIDERS: Record<HostedProvider, ProviderEntry> = {
  anthropic: {
    protocol: 'anthropic',
    baseUrl: 'https://api.anthropic.com/v1',
    keyVariables: ['ANTHROPIC_API_KEY'],
    defaultModel: 'claude-opus-5-5',
  },
  openai: {
    protocol: 'responses',
    baseUrl: 'https://api.openai.com/v1',
    keyVariables: ['OPENAI_API_KEY'],
    defaultModel: 'gpt-6.1-sol',
  },
  google: {
    protocol: 'gemini',
    baseUrl: 'https://generativelanguage.googleapis.com/v1beta',
    keyVariables: ['GEMINI_API_KEY', 'GOOGLE_API_KEY', 'GOOGLE_GENERATIVE_AI_API_KEY'],
    // Argon refuses free keys.
    defaultModel: 'gemini-3.8-flash',
  },
  openrouter: {
    protocol: 'chat',
    baseUrl: 'https://openrouter.ai/api/v1',
    keyVariables: ['OPENROUTER_API_KEY'],
    defaultModel: 'anthropic/claude-sonnet-5.5',
  },
  deepseek: {
    protocol: 'chat',
    baseUrl: 'https://api.deepseek.com/v1',
    keyVariables: ['DEEPSEEK_API_KEY'],
    defaultModel: 'deepseek-v4-pro',
  },
  ollama: { protocol: 'ollama', baseUrl: 'http://127.0.0.1:11434/api', keyVariables: ['OLLAMA_API_KEY'] },
  'openai-compatible': { protocol: 'chat', keyVariables: ['OPENAI_COMPATIBLE_API_KEY'] },
};

const PROVIDER_NAMES = [...Object.keys(PROVIDERS), 'local'];

export const PROVIDER_KEY_VARIABLES: readonly string[] = Object.values(PROVIDERS).flatMap(
  (entry) => entry.keyVariables,
);

/** A current model of the first provider whose key is set. */
export function defaultModelFor(env: Variables): string | undefined {
  for (const [provider, { keyVariables, defaultModel }] of Object.entries(PROVIDERS)) {
    if (defaultModel && keyVariables.some((variable) => env[variable]?.trim())) return `${provider}/${defaultModel}`;
  }
  return undefined;
}

/** Splits `provider/name` at its first slash: the name may hold more. */
export function parseModelId(id: string): { provider: Provider; name: string } {
  const [provider = '', ...rest] = id.trim().split('/');
  const name = rest.join('/');
  if (isProvider(provider) && name) return { provider, name };

  const problem = rest.length > 0 && name ? `Unknown provider "${provider}"` : `"${id}" is not a model id`;
  const guess = guessId(provider, name);
  throw usageError(
    `${problem}.${guess ? ` Did you mean ${guess}?` : ''} ` +
      `Write PROVIDER/NAME, where PROVIDER is one of: ${PROVIDER_NAMES.join(', ')}.`,
  );
}

const isProvider = (word: string): word is Provider => PROVIDER_NAMES.includes(word);

/** What a model's name, or another word for its provider, gives away. */
const CLUES: [RegExp, Provider][] = [
  [/\.gguf$/, 'local'],
  [/^(vllm|llama[.-]?(cpp|server)|lm-?studio|(openai[_-]?)?compat)/, 'openai-compatible'],
  [/^(claude|ant)/, 'anthropic'],
  [/^open-?r/, 'openrouter'],
  [/^ol+am|:/, 'ollama'],
  [/^(gpt|o\d|open-?a)/, 'openai'],
  [/^(gemini|goo)/, 'google'],
  [/^deep/, 'deepseek'],
];

function guessId(first: string, name: string): string | undefined {
  if (name.endsWith('.gguf')) return `local/${first}/${name}`;
  const provider = CLUES.find(([clue]) => clue.test(first.toLowerCase()))?.[1];
  if (!provider) return undefined;
  if (name || !isProvider(first)) return `${provider}/${name || first}`;
  return provider === 'local' ? undefined : `${provider}/${PROVIDERS[provider].defaultModel ?? 'NAME'}`;
}
