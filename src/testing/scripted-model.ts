import { setTimeout as sleep } from 'node:timers/promises';
import { bodyOf } from '../core/body.ts';
import type { Failure, Model, ModelRequest, Reply, SendOptions } from '../core/model.ts';
import { unlessAborted } from '../core/timing.ts';
import { NO_USAGE, type Prices } from '../core/usage.ts';
import { withUniqueIds } from '../models/call-ids.ts';
import { fixedPricing } from '../models/prices.ts';
import { play, type Script, type ScriptedReply, toAnswer } from './script.ts';

export interface ScriptedModelReply extends ScriptedReply {
  /** Fails instead of replying. */
  failure?: Pick<Failure, 'kind' | 'message' | 'retryAfterMs'>;
}

export interface ScriptedModelOptions {
  /** Default: `scripted/model`. */
  id?: string;
  /** Without them the cost is unknown. */
  prices?: Prices;
  contextWindow?: number;
  reasons?: boolean;
}

export interface ScriptedModel extends Model {
  /** What was sent, one entry for each try. */
  readonly requests: ModelRequest[];
}

/** A model that says what the script says, with no network. */
export function scriptedModel(
  script: Script<ModelRequest, ScriptedModelReply>,
  options: ScriptedModelOptions = {},
): ScriptedModel {
  const requests: ModelRequest[] = [];
  const next = play<ModelRequest, ScriptedModelReply>(script, (message) => ({
    failure: { kind: 'rejected', message },
  }));

  async function send(request: ModelRequest, body: string, { signal, onDelta }: SendOptions): Promise<Reply | Failure> {
    signal.throwIfAborted();
    requests.push(request);
    // A script may wait for ever, to stand for a model that hangs.
    const reply = await unlessAborted(next(request), signal);
    if (reply.delayMs) await unlessAborted(sleep(reply.delayMs, undefined, { signal }), signal);

    const { text, reasoning, calls, stop = 'finished', usage } = toAnswer(reply, body, () => '');
    if (reasoning) onDelta({ type: 'reasoning', text: reasoning });
    if (text) onDelta({ type: 'text', text });
    if (reply.failure) {
      return { type: 'failure', ...reply.failure, ...(reply.usage && { usage: { ...NO_USAGE, ...reply.usage } }) };
    }
    const message = { role: 'assistant' as const, text, reasoning, calls: withUniqueIds(calls, request.messages) };
    return { type: 'reply', message, stop, usage };
  }

  return {
    id: options.id ?? 'scripted/model',
    reasons: options.reasons ?? false,
    contextWindow: options.contextWindow,
    requests,
    prepare({ system, tools, messages }) {
      // Copied, because the caller may go on appending to its own list.
      const request = { system, tools, messages: [...messages] };
      const body = JSON.stringify(request);
      return { body: bodyOf(body), send: (sendOptions) => send(request, body, sendOptions) };
    },
    cost: fixedPricing(options.prices).cost,
  };
}
