// An embedding model behind HTTP. It is tried once: a search has no time for retries, and can do without it.
import { bodyOf } from '../../core/body.ts';
import { usageError } from '../../core/errors.ts';
import { MIB } from '../../core/format.ts';
import { isObject, type Json, type JsonObject, parseJson } from '../../core/json.ts';
import type { Source } from '../failures.ts';
import { endpointOf, JSON_HEADERS, statusFailure } from '../http/endpoint.ts';
import { connectionFailure, flawed } from '../http/faults.ts';
import { type Outcome, openTransport } from '../http/transport.ts';
import type { ModelOptions } from '../options.ts';
import type { HostedProvider } from '../providers.ts';
import { resolveTarget } from '../target.ts';
import type { Embedder } from './embedder.ts';
import { WIRES } from './wires.ts';

const DEADLINES = { connectMs: 30_000, idleMs: 120_000, lingerMs: 1000 };
const MOST_REPLY_BYTES = 16 * MIB;

export async function openHosted(provider: HostedProvider, given: string, options: ModelOptions): Promise<Embedder> {
  const wire = WIRES[provider];
  if (!wire) {
    throw usageError(`${provider} has no embedding models. Use one of: ${Object.keys(WIRES).join(', ')}, local.`);
  }
  if (provider === 'openai-compatible' && !options.baseUrl) {
    throw usageError(`The embedding model needs its server's address: ${provider}/${given}@http://localhost:8080/v1`);
  }
  const { env = process.env } = options;
  const target = resolveTarget(provider, given, options, env);
  const { id, name, apiKey } = target;
  const { url, proxy, source } = endpointOf(target, wire.path(name), env);
  const headers = { ...JSON_HEADERS, ...(apiKey && wire.headers(apiKey)) };
  const transport = await openTransport(url, proxy, DEADLINES);

  const embed: Embedder['embed'] = async (texts, _, signal) => {
    const pieces: Buffer[] = [];
    let bytes = 0;
    function onData(piece: Buffer) {
      pieces.push(piece);
      bytes += piece.length;
      return bytes > MOST_REPLY_BYTES ? 'stop' : 'more';
    }
    const outcome = await transport.post({
      headers,
      body: bodyOf(JSON.stringify(wire.body(name, texts))),
      signal,
      onData,
    });
    if (outcome.type !== 'read') throw new Error(faultIn(outcome, source));
    if (bytes > MOST_REPLY_BYTES) throw new Error(flawed({ type: 'too_large' }, source).message);
    const body = Buffer.concat(pieces).toString();
    const reply = parseJson(body);
    const vectors = isObject(reply) ? wire.vectorsIn(reply as JsonObject) : undefined;
    if (areVectors(vectors) && vectors.length === texts.length) return vectors;
    throw new Error(flawed({ type: 'garbled', sample: body.slice(0, 200) }, source).message);
  };

  return { id, embed, close: async () => transport.close() };
}

const areVectors = (value: Json | undefined): value is number[][] =>
  Array.isArray(value) && value.every((it) => Array.isArray(it) && it.length > 0 && it.every(Number.isFinite));

function faultIn(outcome: Exclude<Outcome, { type: 'read' }>, source: Source): string {
  if (outcome.type === 'timeout') return `${source.address} did not answer in time.`;
  if (outcome.type === 'error') return connectionFailure(outcome.error, outcome.phase, source).message;
  return statusFailure(outcome, source).message;
}
