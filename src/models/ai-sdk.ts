// Bedrock, Vertex, Azure and the rest, through the Vercel AI SDK's provider interface. None of the SDK is imported.
import { bodyOf } from '../core/body.ts';
import { usageError } from '../core/errors.ts';
import type { JsonObject } from '../core/json.ts';
import type { Effort, Failure, Model, Reply, SendOptions } from '../core/model.ts';
import type { Prices } from '../core/usage.ts';
import { failureOfThrown } from './ai-sdk/errors.ts';
import { createReader } from './ai-sdk/reply.ts';
import { encode, PROTOCOL } from './ai-sdk/request.ts';
import { checkOptions } from './check-options.ts';
import { conclude, type Exchange } from './draft.ts';
import { failure } from './failures.ts';
import { objectIn, wellFormedJson } from './fields.ts';
import { MAX_EVENT_LENGTH } from './http/events.ts';
import { stalled } from './http/faults.ts';
import { fixedPricing, listPricing } from './prices.ts';
import { IDLE_TIMEOUT_MS } from './target.ts';

/** As much of an AI SDK language model as Pawl uses. */
export interface AiSdkModel {
  readonly specificationVersion: 'v2' | 'v3' | 'v4';
  readonly provider: string;
  readonly modelId: string;
  doStream(options: { prompt: unknown }): PromiseLike<{
    stream: { getReader(): { read(): Promise<{ done: boolean; value?: unknown }> } };
  }>;
}

export interface AiSdkOptions {
  /** Whether the model thinks before it answers. Default: whether `effort` asks it to. */
  reasons?: boolean;
  /** Only v4 models take it; for older ones use `providerOptions`. */
  effort?: Effort;
  contextWindow?: number;
  maxOutputTokens?: number;
  idleTimeoutMs?: number;
  prices?: Prices;
  /** Passed to the model with each call. They are recorded with the request, so they must hold no secrets. */
  providerOptions?: Record<string, JsonObject>;
}

export function fromAiSdk(model: AiSdkModel, options: AiSdkOptions = {}): Model {
  checkUsable(model, options);
  // Providers name themselves as in `anthropic.messages`.
  const [vendor = ''] = model.provider.split('.');
  const id = `${vendor}/${model.modelId}`;
  const pricing = options.prices ? fixedPricing(options.prices) : listPricing(vendor, model.modelId);
  const settings = { ...options, id, provider: model.provider, version: model.specificationVersion };
  const idleMs = options.idleTimeoutMs ?? IDLE_TIMEOUT_MS;

  return {
    id,
    reasons: options.reasons ?? (options.effort !== undefined && options.effort !== 'none'),
    contextWindow: options.contextWindow,
    prepare(request) {
      const encoded = encode(request, settings);
      const body = wellFormedJson(encoded.body);
      const source = { id, secrets: [] };
      const exchange = { source, protocol: PROTOCOL, history: request.messages, boundTo: encoded.boundTo };
      return { body: bodyOf(body), send: (sendOptions) => send(model, body, exchange, idleMs, sendOptions) };
    },
    cost: pricing.cost,
  };
}

function checkUsable(model: AiSdkModel, options: AiSdkOptions): void {
  if (typeof model?.doStream !== 'function' || !['v2', 'v3', 'v4'].includes(model.specificationVersion)) {
    throw usageError("fromAiSdk takes an AI SDK language model of version v2, v3 or v4, such as bedrock('MODEL').");
  }
  if (options.effort && model.specificationVersion !== 'v4') {
    throw usageError(`A ${model.specificationVersion} model takes no effort. Set it in providerOptions instead.`);
  }
  checkOptions(options);
}

async function send(
  model: AiSdkModel,
  body: string,
  exchange: Exchange,
  idleMs: number,
  { signal, onDelta }: SendOptions,
): Promise<Reply | Failure> {
  signal.throwIfAborted();
  const { source } = exchange;
  const reader = createReader(onDelta);
  const stop = new AbortController();

  async function consume(onProgress: () => void): Promise<Reply | Failure> {
    const { stream } = await model.doStream({ ...JSON.parse(body), abortSignal: stop.signal });
    const parts = stream.getReader();
    while (!reader.hasEnded() && !stop.signal.aborted) {
      const { done, value } = await parts.read();
      if (done || stop.signal.aborted) break;
      onProgress();
      const part = objectIn(value);
      if (part.type === 'error') return failureOfThrown(part.error, source);
      reader.read(part);
      if (reader.length() > MAX_EVENT_LENGTH) return failure('broken_reply', `The reply from ${source.id} never ends.`);
    }
    return conclude(reader.finish(), exchange);
  }

  // The deadline and the signal settle the try themselves, since a provider may ignore its `abortSignal`.
  return new Promise<Reply | Failure>((resolve, reject) => {
    const timer = setTimeout(() => resolve(stalled(idleMs, source)), idleMs);
    stop.signal.addEventListener('abort', () => clearTimeout(timer));
    signal.addEventListener('abort', () => reject(signal.reason), { signal: stop.signal });
    consume(() => timer.refresh()).then(resolve, (error) => resolve(failureOfThrown(error, source)));
  }).finally(() => stop.abort());
}
