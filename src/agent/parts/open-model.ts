import { usageError } from '../../core/errors.ts';
import type { Model, Progress } from '../../core/model.ts';
import { createModel } from '../../models/create-model.ts';
import { fixedPricing } from '../../models/prices.ts';
import { isEmbedded, type Settings, toMilliseconds } from '../settings/settings.ts';
import type { Setup } from '../setup.ts';

export const NO_MODEL = `No model is set, and no provider's key was found. Do one of these:
  - Set a key: ANTHROPIC_API_KEY, OPENAI_API_KEY, GEMINI_API_KEY, OPENROUTER_API_KEY or DEEPSEEK_API_KEY.
  - Use a local server: --model ollama/NAME, or --model openai-compatible/NAME --base-url URL.
  - Run an open model on this machine, with no key: --model local/default.`;

export async function openModel(...args: Parameters<typeof openUnpriced>): Promise<Model> {
  const model = await openPriced(...args);
  const [{ model: named, meter }] = args;
  // An object, such as the embedded model that a worker is lent, was metered when it was opened.
  return meter && typeof named === 'string' ? meter(model) : model;
}

/** Throws what opening the model would, such as for a missing key. It sends nothing, and loads no embedded model. */
export async function tryModel(setup: Wanted): Promise<void> {
  if (!isEmbedded(setup.model)) await (await openModel(setup)).close?.();
}

async function openPriced(...args: Parameters<typeof openUnpriced>): Promise<Model> {
  const [{ model: named, settings, policies }] = args;
  const model = await actingAs(settings, await openUnpriced(...args));
  const prices = settings.prices?.[typeof named === 'string' ? named : model.id];
  if (!prices) return model;
  const own = fixedPricing(prices);
  if (!policies.some(({ maxCost }) => maxCost !== undefined)) return { ...model, cost: own.cost };
  // A price of nought must not be a way round the policy's cap.
  return { ...model, cost: async (usage) => Math.max((await own.cost(usage)) ?? 0, (await model.cost(usage)) ?? 0) };
}

/** Safe on a model that has been through it already. */
export async function actingAs({ actions }: Settings, model: Model): Promise<Model> {
  return actions === 'text' ? (await import('../../models/text/text-actions.ts')).withTextActions(model) : model;
}

type Wanted = Pick<Setup, 'model' | 'env' | 'folders' | 'policies' | 'meter'> & { settings: Settings };

function openUnpriced(setup: Wanted, signal?: AbortSignal, onProgress?: (progress: Progress) => void): Promise<Model> {
  const { model, settings, env, folders } = setup;
  if (model === undefined) throw usageError(NO_MODEL);
  // A model that the caller made is the caller's to close.
  if (typeof model !== 'string') {
    const { id, reasons, contextWindow = settings.contextWindow } = model;
    const prepare: Model['prepare'] = (request) => model.prepare(request);
    return Promise.resolve({ id, reasons, contextWindow, prepare, cost: (usage) => model.cost(usage) });
  }
  const { baseUrl, effort, contextWindow, maxOutputTokens, idleTimeout } = settings;
  return createModel(model, {
    baseUrl,
    effort,
    contextWindow,
    maxOutputTokens,
    idleTimeoutMs: idleTimeout === undefined ? undefined : toMilliseconds(idleTimeout),
    env,
    dataDir: folders.data,
    signal,
    onProgress,
  });
}

/** All that goes into opening a model. */
export function modelKey({ model, settings }: Wanted): string {
  const { baseUrl, effort, contextWindow, maxOutputTokens, idleTimeout, prices, actions } = settings;
  const id = typeof model === 'object' ? model.id : model;
  return JSON.stringify([id, baseUrl, effort, contextWindow, maxOutputTokens, idleTimeout, prices, actions]);
}
