// Keys that the user typed. Each belongs to the provider and the server that it was tried at, and goes to no other.

import { chmodSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { attempt } from '../../core/errors.ts';
import type { Variables } from '../../core/folders.ts';
import { isObject, parseJson } from '../../core/json.ts';
import { MODEL_ROLES } from '../../core/model.ts';
import { ofKnownFormat, STORED } from '../../core/stored-format.ts';
import { writeAtomically } from '../../environments/atomic-write.ts';
import { type HostedProvider, PROVIDERS } from '../../models/providers.ts';
import { resolveTarget } from '../../models/target.ts';
import { providerOf, type Settings, splitAddress } from './settings.ts';

export interface TypedKey {
  provider: HostedProvider;
  /** The server's scheme, host and port. */
  origin: string;
  key: string;
}

export const keyFolder = (dataFolder: string) => join(dataFolder, 'credentials');
export const keyFile = (dataFolder: string) => join(keyFolder(dataFolder), 'keys.json');

export const isHosted = (name: unknown): name is HostedProvider => Object.hasOwn(PROVIDERS, String(name));

/** The variable that holds this provider's key, if the user set one. */
export const keyVariableIn = (env: Variables, provider: HostedProvider) =>
  PROVIDERS[provider].keyVariables.find((name) => Object.keys(env).includes(name) && env[name]?.trim());

/** Where requests would go. Throws where that is no address. */
export const addressOf = (provider: HostedProvider, baseUrl: string | undefined, env: Variables) =>
  resolveTarget(provider, 'any', { baseUrl, apiKey: 'any' }, env).baseUrl;

/** By data folder, the keys that last only as long as this process. */
const held = new Map<string, TypedKey[]>();

function storedEntries(dataFolder: string): unknown[] {
  const path = keyFile(dataFolder);
  const stored = ofKnownFormat(parseJson(attempt(() => readFileSync(path, 'utf8')) ?? ''), path);
  return isObject(stored) && Array.isArray(stored.keys) ? stored.keys : [];
}

const isKey = (entry: unknown): entry is TypedKey =>
  isObject(entry) && isHosted(entry.provider) && typeof entry.origin === 'string' && typeof entry.key === 'string';

/** Newest first. A damaged file holds none. */
export const typedKeys = (dataFolder: string): TypedKey[] => [
  ...(held.get(dataFolder) ?? []),
  ...storedEntries(dataFolder).filter(isKey),
];

/** Gives a function that lets go of it. */
export function holdKey(dataFolder: string, key: TypedKey): () => void {
  const others = () => (held.get(dataFolder) ?? []).filter((other) => other !== key);
  held.set(dataFolder, [key, ...others()]);
  return () => void held.set(dataFolder, others());
}

export async function storeKey(dataFolder: string, typed: TypedKey): Promise<void> {
  const { withLock } = await import('../../models/local/lock.ts');
  const path = keyFile(dataFolder);
  mkdirSync(keyFolder(dataFolder), { recursive: true, mode: 0o700 });
  // The data folder may lie in a repository, such as one of dotfiles.
  writeFileSync(join(keyFolder(dataFolder), '.gitignore'), '*\n');
  await withLock(path, { signal: AbortSignal.timeout(30_000), onWait() {} }, async () => {
    const isReplaced = (old: unknown) => isKey(old) && old.provider === typed.provider && old.origin === typed.origin;
    const keys = [typed, ...storedEntries(dataFolder).filter((old) => !isReplaced(old))];
    // The new file takes the mode of the old one, so that is set before any key is in it.
    writeFileSync(path, '', { flag: 'a', mode: 0o600 });
    chmodSync(path, 0o600);
    writeAtomically(path, Buffer.from(`${JSON.stringify({ ...STORED, keys }, null, 2)}\n`));
  });
}

export function keyFor(keys: TypedKey[], provider: HostedProvider, baseUrl: string | undefined, env: Variables) {
  const own = keys.filter((typed) => typed.provider === provider);
  const origin = own.length ? attempt(() => addressOf(provider, baseUrl, env).origin) : undefined;
  return own.find((typed) => typed.origin === origin)?.key;
}

/**
 * The variables, and the typed keys that these settings' models may have. Those are not enumerable: the model's client
 * asks for its key by name, but no copy of the variables holds it, and so no program is ever started with it.
 */
export function withTypedKeys(given: Variables, keys: TypedKey[], settings: Settings): Variables {
  if (keys.length === 0) return given;
  const env = { ...given };
  const others = MODEL_ROLES.flatMap((role) => settings[`${role}Model`] ?? []).map(splitAddress);
  for (const provider of new Set(keys.map((typed) => typed.provider))) {
    const isOwn = providerOf(settings) === provider;
    const shared = isOwn ? settings.baseUrl : undefined;
    const addresses = others.filter((other) => providerOf(other) === provider).map(({ baseUrl }) => baseUrl ?? shared);
    if (isOwn || addresses.length === 0) addresses.push(shared);
    // One variable serves all of a provider's models, so they must agree on the key.
    const [value, ...rivals] = new Set(addresses.map((address) => keyFor(keys, provider, address, env)));
    if (value === undefined || rivals.length || keyVariableIn(env, provider)) continue;
    Object.defineProperty(env, PROVIDERS[provider].keyVariables[0], { value, enumerable: false });
  }
  return env;
}
