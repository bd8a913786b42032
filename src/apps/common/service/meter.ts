// Holds every request of a run, of its workers and of its reviewer to the budget of the token that started it.

import { randomUUID } from 'node:crypto';
import { tokensIn } from '../../../context/entries.ts';
import { type Body, sizeOfBody, textOfBody } from '../../../core/body.ts';
import { formatCost } from '../../../core/format.ts';
import type { Delta, Failure, Model, PreparedRequest, Reply, SendOptions } from '../../../core/model.ts';
import type { Ending } from '../../../core/outcome.ts';
import { sleep } from '../../../core/timing.ts';
import { NO_USAGE } from '../../../core/usage.ts';
import { estimatedUsage, tokensInBody } from '../../../loop/spend.ts';
import { orphanSweeper, type Payer, reserve, settle } from './budgets.ts';
import type { Site } from './site.ts';

const RETRY_MS = 250;
/** Longer than a live run takes to renew its lease, once its database is back. */
const RETRIES_BETWEEN_SWEEPS = 20;
/** For a request that names no limit, to a model whose window is not known. */
const ASSUMED_OUTPUT_TOKENS = 128_000;
/** In JSON, the quotes inside a string are escaped, so a message cannot pass for the request's own field. */
const OUTPUT_LIMIT = /[{,]"(?:max_tokens|max_completion_tokens|max_output_tokens|maxOutputTokens)":(\d+)/g;

export interface Stops {
  /** These two abort the run. */
  end(ending: Ending): void;
  fail(error: unknown): void;
}

export function meterFor(site: Site, payer: Payer, runId: string, stops: Stops): (model: Model) => Model {
  const { registry } = site;

  async function admit(model: Model, body: Body, key: string, signal: AbortSignal): Promise<void> {
    const cost = await costsOf(model, body);
    if (!cost) return stops.end(unknownPrice(model));
    const sweep = orphanSweeper(site, payer.id);
    for (let retries = 1; !signal.aborted; retries++) {
      const answer = await reserve(registry, payer, key, cost);
      if (answer === 'held') return;
      if (answer === 'spent') return stops.end(budgetSpent(payer, cost.mostUsd));
      if (retries % RETRIES_BETWEEN_SWEEPS === 0) await sweep();
      await sleep(RETRY_MS * (1 + Math.random()), signal);
    }
  }

  return sendingThrough(async (model, prepared, options) => {
    const { body } = prepared;
    const key = `${payer.id}/${runId}/${randomUUID()}`;
    await admit(model, body, key, options.signal).catch(stops.fail);
    let usd: number | undefined = 0;
    let streamed = '';
    function onDelta(delta: Delta): void {
      streamed += delta.text;
      options.onDelta(delta);
    }
    try {
      options.signal.throwIfAborted();
      usd = undefined;
      const result = await prepared.send({ ...options, onDelta });
      usd = await billed(model, body, result);
      return result;
    } finally {
      // A reply that broke off has no bill, but its provider charges for what it sent.
      if (!usd && streamed)
        usd = (await model.cost({ ...NO_USAGE, input: tokensInBody(body), output: tokensIn(streamed) })) ?? usd;
      await settle(registry, key, usd).catch(stops.fail);
    }
  });
}

type Sender = (model: Model, prepared: PreparedRequest, options: SendOptions) => Promise<Reply | Failure>;

/** Wraps a model, so that each try of each request is left to `send`. */
export const sendingThrough =
  (send: Sender) =>
  (model: Model): Model => ({
    ...model,
    prepare(request) {
      const prepared = model.prepare(request);
      return { body: prepared.body, send: (options) => send(model, prepared, options) };
    },
  });

/** No token is shorter than a byte, and the dearest input is that which is written to the cache. */
async function costsOf(model: Model, body: Body) {
  const input = Math.min(sizeOfBody(body), model.contextWindow ?? Infinity);
  const limits = [...textOfBody(body).matchAll(OUTPUT_LIMIT)].map(([, tokens]) => Number(tokens));
  const output = limits.length ? Math.max(...limits) : (model.contextWindow ?? ASSUMED_OUTPUT_TOKENS);
  const plain = await model.cost({ ...NO_USAGE, input, output });
  if (plain === null) return undefined;
  const mostUsd = Math.max(plain, (await model.cost({ ...NO_USAGE, input, output, cacheWrite: input })) ?? 0);
  return { mostUsd, ifLostUsd: Math.min(mostUsd, (await model.cost({ ...NO_USAGE, input: tokensInBody(body) })) ?? 0) };
}

export async function billed(model: Model, body: Body, result: Reply | Failure): Promise<number | undefined> {
  const usage = result.usage ?? (result.type === 'reply' ? estimatedUsage(body, result.message) : undefined);
  return usage ? ((await model.cost(usage)) ?? undefined) : 0;
}

const unknownPrice = ({ id }: Model): Ending => ({
  outcome: 'over_budget',
  reason: 'unknown_price',
  message: `The price of ${id} is unknown, so the token's budget cannot be kept. Give it under "prices" in the server's settings, or use a token with no budget.`,
});

const budgetSpent = ({ budget }: Payer, mostUsd: number): Ending => ({
  outcome: 'over_budget',
  reason: 'budget_spent',
  message: `The next request may cost up to ${formatCost(mostUsd)}, which is more than is left of the token's ${formatCost(budget.usd)} a ${budget.per}. Start the run again in the next ${budget.per} (UTC), or with another token.`,
});
