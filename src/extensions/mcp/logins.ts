// OAuth tokens, in a private file for each server's address.

import { chmodSync, existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type * as Sdk from '@modelcontextprotocol/client';
import { attempt } from '../../core/errors.ts';
import { isObject, parseJson } from '../../core/json.ts';
import type { Secret } from '../../core/secret.ts';
import { ofKnownFormat, STORED } from '../../core/stored-format.ts';
import { writeAtomically } from '../../environments/atomic-write.ts';
import { sha256 } from '../../journal/blobs.ts';
import { withLock } from '../../models/local/lock.ts';
import { createFetch } from './fetch.ts';
import type { Launch } from './launch.ts';

const REFRESH_MS = 20_000;

export interface Login {
  tokens: Sdk.OAuthTokens;
  client: Sdk.OAuthClientInformationMixed;
  /** Tokens are renewed where they came from, whatever the server names later. */
  authorizationServer: string;
  metadata?: Sdk.AuthorizationServerMetadata;
  resource?: string;
}

export class NeedsLogin extends Error {}

export const loginFile = (dataFolder: string, url: string) =>
  join(dataFolder, 'mcp-logins', `${sha256(url).slice(0, 32)}.json`);

/** A damaged file is no login. */
export function readLogin(file: string): Login | undefined {
  const login: unknown = ofKnownFormat(parseJson(attempt(() => readFileSync(file, 'utf8')) ?? ''), file);
  const isWhole = isObject(login) && isObject(login.client) && isObject(login.tokens) && login.tokens.access_token;
  return isWhole ? (login as unknown as Login) : undefined;
}

const alone = <T>(file: string, work: () => Promise<T>) =>
  withLock(file, { signal: AbortSignal.timeout(2 * REFRESH_MS), onWait() {} }, work);

function write(file: string, login: Login): void {
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  // An atomic write keeps the mode of the file that it replaces.
  writeFileSync(file, '', { flag: 'a', mode: 0o600 });
  chmodSync(file, 0o600);
  writeAtomically(file, Buffer.from(`${JSON.stringify({ ...STORED, ...login }, null, 2)}\n`));
}

export const saveLogin = (file: string, login: Login) => alone(file, async () => write(file, login));

/** False where there was none. */
export async function forgetLogin(file: string): Promise<boolean> {
  if (!existsSync(file)) return false;
  await alone(file, async () => rmSync(file, { force: true }));
  return true;
}

const secretsOfLogin = ({ tokens, client }: Pick<Login, 'tokens' | 'client'>): Secret[] =>
  [tokens.access_token, tokens.refresh_token, client.client_secret].flatMap((value) =>
    value ? { name: 'mcp_login', value } : [],
  );

/** Gives the stored token, and renews it when it is refused. It never starts a login. */
export function storedTokens(sdk: typeof Sdk, launch: Launch, url: string, learn: (secrets: Secret[]) => void) {
  const file = loginFile(launch.dataFolder, url);
  let sent: string | undefined;

  async function renew(): Promise<void> {
    const login = readLogin(file);
    // A refresh token may be good for one use, and another process may just have made it.
    if (login && login.tokens.access_token !== sent) return;
    const refreshToken = login?.tokens.refresh_token;
    if (!refreshToken) throw new NeedsLogin();
    const { authorizationServer, metadata, client: clientInformation, resource } = login;
    const fetchFn = createFetch(launch, { signal: AbortSignal.timeout(REFRESH_MS) });
    try {
      const asking = { metadata, clientInformation, refreshToken, resource, fetchFn };
      write(file, { ...login, tokens: await sdk.refreshAuthorization(authorizationServer, asking) });
    } catch (error) {
      const isFinal = error instanceof sdk.OAuthError && /^(invalid|unauthorized)_/.test(error.code);
      if (!isFinal) throw error;
      rmSync(file, { force: true });
      throw new NeedsLogin();
    }
  }

  return {
    async token() {
      const login = readLogin(file);
      if (login) learn(secretsOfLogin(login));
      sent = login?.tokens.access_token;
      return sent;
    },
    onUnauthorized: () => (existsSync(file) ? alone(file, renew) : Promise.reject(new NeedsLogin())),
  } satisfies Sdk.AuthProvider;
}
