// Which model answers, and what its answers cost.
import type { Spend } from '../core/events.ts';
import type { Model } from '../core/model.ts';
import type { Usage } from '../core/usage.ts';
import type { LoopParts } from './parts.ts';
import type { Run } from './run.ts';

export async function activeModel({ state: { standIn } }: Run, parts: LoopParts): Promise<Model> {
  return (standIn && (await parts.otherModel(standIn))) ?? parts.model;
}

/** False where no such model is set, or it has taken over already. */
export async function handOver(run: Run, parts: LoopParts, role: 'fallback' | 'stronger', why: string) {
  const model = run.state.standIn === role ? undefined : await parts.otherModel(role);
  if (model) await run.record({ type: 'model_changed', role, model: model.id, why });
  return model !== undefined;
}

export async function price(run: Run, model: Model, usage: Usage): Promise<Spend> {
  const costUsd = await model.cost(usage);
  if (costUsd === null) {
    await run.warnOnce(
      `The price of ${model.id} is unknown, so the cost budget cannot stop this run. Give it under "prices" in the settings, or use --token-budget.`,
    );
  }
  return { usage, costUsd };
}
