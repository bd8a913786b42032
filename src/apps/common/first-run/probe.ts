// The only requests that the guide makes: a server's list of models, and one tiny question to one of them.
import { openModel } from '../../../agent/parts/open-model.ts';
import { addressOf } from '../../../agent/settings/typed-keys.ts';
import type { Setup } from '../../../agent/setup.ts';
import { codeOf, messageOf } from '../../../core/errors.ts';
import { MIB } from '../../../core/format.ts';
import { parseJson } from '../../../core/json.ts';
import { text } from '../../../core/messages.ts';
import type { Failure, ModelRequest } from '../../../core/model.ts';
import { proxyFor } from '../../../core/proxy.ts';
import { failure, quote } from '../../../models/failures.ts';
import { objectIn, objectsIn, stringIn } from '../../../models/fields.ts';
import { proxyAgent } from '../../../models/http/proxy.ts';
import { type HostedProvider, PROVIDERS } from '../../../models/providers.ts';

export interface Server {
  provider: HostedProvider;
  baseUrl?: string;
  key?: string;
}

const LIST_SECONDS = 10;
/** A local server may have to load the model first. */
const ANSWER_SECONDS = 120;

/** It offers a tool, since a model or a server that takes none is of no use to an agent. */
const GREETING: ModelRequest = {
  system: 'This is a test of the connection.',
  tools: [{ name: 'noop', description: 'Does nothing.', parameters: { type: 'object', properties: {} } }],
  messages: [{ role: 'user', content: [text('Say OK.')] }],
};

/** Undefined if the model answers. */
export async function tryModel(server: Server, name: string, setup: Setup): Promise<Failure | undefined> {
  const { provider, baseUrl, key } = server;
  const signal = AbortSignal.timeout(ANSWER_SECONDS * 1000);
  const env = { ...setup.env, [PROVIDERS[provider].keyVariables[0]]: key };
  try {
    const settings = { baseUrl, maxOutputTokens: 64 };
    const model = await openModel({ ...setup, model: `${provider}/${name}`, settings, env });
    const send = () => model.prepare(GREETING).send({ signal, onDelta() {} });
    const answer = await send()
      .then((first) => (first.type === 'failure' && first.concession ? send() : first))
      .finally(() => model.close?.());
    return answer.type === 'failure' ? answer : undefined;
  } catch (error) {
    return failure('rejected', signal.aborted ? `No answer came in ${ANSWER_SECONDS} s.` : messageOf(error));
  }
}

/** Empty where the server answers, but with no list. A redirect is not followed: it would take the key along. */
export async function listModels({ provider, baseUrl, key }: Server, { env }: Setup): Promise<string[] | Failure> {
  const url = addressOf(provider, baseUrl, env);
  url.pathname = `${url.pathname.replace(/\/$/, '')}${provider === 'ollama' ? '/tags' : '/models'}`;
  const signal = AbortSignal.timeout(LIST_SECONDS * 1000);
  try {
    const http = url.protocol === 'https:' ? await import('node:https') : await import('node:http');
    const proxy = proxyFor(url, env);
    const agent = proxy ? await proxyAgent(proxy, url, { signal }) : false;
    const headers = key ? { authorization: `Bearer ${key}` } : {};
    const response = await new Promise<import('node:http').IncomingMessage>((resolve, reject) => {
      http.get(url, { agent, headers, signal }, resolve).on('error', reject);
    });
    let body = '';
    for await (const piece of response.setEncoding('utf8')) {
      body += piece;
      if (body.length > 8 * MIB) break;
    }
    if (response.statusCode === 401 || response.statusCode === 403)
      return failure('auth', `${url.origin} ${key ? 'refused the key' : 'wants a key'}.`);
    const { data, models } = objectIn(parseJson(body));
    const names = objectsIn(data ?? models).map((entry) => stringIn(entry.id) || stringIn(entry.name));
    return [...new Set(names.filter(Boolean))];
  } catch (error) {
    const cause = signal.aborted ? `no answer in ${LIST_SECONDS} s` : (codeOf(error) ?? messageOf(error));
    const advice = provider === 'ollama' ? 'Start it with `ollama serve`' : 'Start the server';
    const shown = quote(cause, { id: provider, secrets: [key ?? ''] });
    return failure('unreachable', `Nothing answers at ${url.origin} (${shown}). ${advice}, or correct the address.`);
  }
}
