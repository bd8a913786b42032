// What a request cost.
import { BYTES_PER_TOKEN, tokensIn } from '../context/entries.ts';
import { type Body, sizeOfBody } from '../core/body.ts';
import type { Spend } from '../core/events.ts';
import type { Failure, Model, Reply } from '../core/model.ts';
import { NO_USAGE, type Usage } from '../core/usage.ts';
import type { Run } from './run.ts';

export const tokensInBody = (body: Body) => Math.ceil(sizeOfBody(body) / BYTES_PER_TOKEN);

/** Undefined for a failure that was not billed. */
export async function priceOf(run: Run, model: Model, body: Body, result: Reply | Failure): Promise<Spend | undefined> {
  if (result.type === 'reply') return priceOfReply(run, model, body, result);
  return result.usage && price(run, model, result.usage);
}

export async function priceOfReply(run: Run, model: Model, body: Body, { message, usage }: Reply): Promise<Spend> {
  if (usage) return price(run, model, usage);
  // Without this, a server that reports no usage would switch off the token budget.
  return { ...(await price(run, model, estimatedUsage(body, message))), estimated: true };
}

export function estimatedUsage(body: Body, { text, reasoning, calls }: Reply['message']): Usage {
  const written = text + reasoning + calls.map((call) => call.arguments).join('');
  return { ...NO_USAGE, input: tokensInBody(body), output: tokensIn(written) };
}

async function price(run: Run, model: Model, usage: Usage): Promise<Spend> {
  const costUsd = await model.cost(usage);
  if (costUsd === null) {
    await run.warnOnce(
      `The price of ${model.id} is unknown, so the cost budget cannot stop this run. Give it under "prices" in the settings, or use --token-budget.`,
    );
  }
  return { usage, costUsd };
}
