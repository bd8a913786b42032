import type { Body } from '../core/body.ts';
import { messageOf } from '../core/errors.ts';
import type { Variables } from '../core/folders.ts';
import type { Failure, Model, Reply, SendOptions } from '../core/model.ts';
import type { Prices } from '../core/usage.ts';
import { type Concession, concessionFor } from './concessions.ts';
import { conclude, type Exchange } from './draft.ts';
import { encodeBody } from './encode-body.ts';
import { failure, quote, type Source } from './failures.ts';
import { endpointOf, JSON_HEADERS, statusFailure } from './http/endpoint.ts';
import { decodeEvents } from './http/events.ts';
import { connectionFailure, flawed, stalled, unreachable } from './http/faults.ts';
import { type Outcome, openTransport } from './http/transport.ts';
import { fixedPricing, listPricing, type Pricing } from './prices.ts';
import type { Protocol } from './protocol.ts';
import { PROVIDERS } from './providers.ts';
import { runsOnOwnOllama, type Target } from './target.ts';

const CONNECT_MS = 30_000;
const LINGER_MS = 3000;

/** A model behind HTTP: a protocol on the transport. */
export async function hostedModel(protocol: Protocol, target: Target, env: Variables, prices?: Prices): Promise<Model> {
  const { url, proxy, source } = endpointOf(target, protocol.path(target), env);
  const provider = PROVIDERS[target.provider];
  const headers = { ...JSON_HEADERS, ...protocol.headers(target) };
  const idleMs = target.idleTimeoutMs;
  const pricing = pricingFor(target, prices);
  const transport = await openTransport(url, proxy, {
    connectMs: CONNECT_MS,
    idleMs,
    lingerMs: Math.min(LINGER_MS, idleMs),
  });

  async function send(body: Body, exchange: Exchange, { signal, onDelta }: SendOptions): Promise<Reply | Failure> {
    const reader = protocol.createReader(onDelta);
    const decoder = decodeEvents(reader.read);
    const hasEnded = () => reader.hasEnded() || decoder.state.sawDone;
    const outcome = await transport.post({
      headers,
      body,
      signal,
      onData(bytes) {
        pricing.warm();
        decoder.feed(bytes);
        if (decoder.state.flaw) return 'stop';
        return hasEnded() ? 'ending' : 'more';
      },
    });
    decoder.end();

    const draft = reader.finish(decoder.state.sawDone);
    const { flaw } = decoder.state;
    // Once the server has said how the reply ends, it no longer matters how the connection does.
    const fault = hasEnded() ? undefined : (failureOf(outcome, idleMs, source) ?? (flaw && flawed(flaw, source)));
    if (!fault) return conclude(draft, exchange);
    return draft.usage ? { ...fault, usage: draft.usage } : fault;
  }

  let learnt: readonly Concession[] = [];

  function concede(result: Reply | Failure, made: readonly Concession[]): Reply | Failure {
    const needed = result.type === 'failure' && concessionFor(result, provider.protocol, made);
    if (!needed) return result;
    learnt = [...learnt, needed.concession];
    return needed;
  }

  return {
    id: target.id,
    reasons: target.reasons,
    contextWindow: target.contextWindow,
    prepare(request) {
      const made = [...learnt, ...((request.concessions ?? []) as Concession[])];
      const encoded = protocol.encode(request, { ...target, concessions: made });
      const body = encodeBody(encoded.body, request.messages);
      const exchange = { source, protocol: provider.protocol, history: request.messages, boundTo: encoded.boundTo };
      return {
        body,
        send: (options) =>
          send(body, exchange, options).then(
            (result) => concede(result, made),
            (error) => {
              options.signal.throwIfAborted();
              return failure('rejected', `The request to ${target.id} failed: ${quote(messageOf(error), source)}`);
            },
          ),
      };
    },
    cost: pricing.cost,
    close: async () => transport.close(),
  };
}

function pricingFor(target: Target, prices: Prices | undefined): Pricing {
  if (prices) return fixedPricing(prices);
  if (runsOnOwnOllama(target)) return fixedPricing({ input: 0, output: 0 });
  // Anyone may serve a well-known name, at any price.
  if (target.provider === 'ollama' || target.provider === 'openai-compatible') return fixedPricing(undefined);
  return listPricing(target.provider, target.name);
}

function failureOf(outcome: Outcome, idleMs: number, source: Source): Failure | undefined {
  switch (outcome.type) {
    case 'read':
      return undefined;
    case 'error':
      return connectionFailure(outcome.error, outcome.phase, source);
    case 'timeout':
      return outcome.phase === 'waiting'
        ? stalled(idleMs, source)
        : unreachable(`no connection in ${CONNECT_MS / 1000} s`, source);
    case 'status':
      return statusFailure(outcome, source);
  }
}
