// The models that a run has beside its own: for outages, for when it is stuck, for summaries, plans and the review.
import { MODEL_ROLES, type Model, type ModelRole } from '../../core/model.ts';
import { isEmbedded, providerOf, type Settings, splitAddress } from '../settings/settings.ts';
import type { Setup } from '../setup.ts';
import { openModel } from './open-model.ts';

/** What was set for the run's own model does not pass to another, but for how it acts and the same provider's address. */
export function settingsFor(named: string, settings: Settings): Settings & { model: string } {
  const { model, baseUrl } = splitAddress(named);
  const shared = providerOf({ model }) === providerOf(settings) ? settings.baseUrl : undefined;
  const { prices, idleTimeout, actions } = settings;
  return { model, baseUrl: baseUrl ?? shared, prices, idleTimeout, actions };
}

export async function openOtherModels(setup: Setup, signal?: AbortSignal) {
  const opened = new Map<ModelRole, Promise<Model>>();
  const namedFor = (role: ModelRole) => setup.modelObjects[role] ?? setup.settings[`${role}Model`];

  async function get(role: ModelRole): Promise<Model | undefined> {
    const named = namedFor(role);
    if (named && !opened.has(role)) {
      const own = { ...setup.settings, model: typeof setup.model === 'string' ? setup.model : undefined };
      const settings =
        typeof named === 'string'
          ? settingsFor(named, own)
          : { model: named, prices: own.prices, actions: own.actions };
      opened.set(
        role,
        openModel({ ...setup, model: settings.model, settings: { ...settings, model: undefined } }, signal),
      );
    }
    return opened.get(role);
  }

  // A missing key must show now, and not in the middle of an outage. Only a local model is too costly to open ahead.
  for (const role of MODEL_ROLES) if (!isEmbedded(namedFor(role))) await get(role);
  const close = () => Promise.allSettled([...opened.values()].map(async (model) => (await model).close?.()));
  return { get, close };
}
