// Wiring: the embedding model that the settings name.
import type { Progress } from '../../core/model.ts';
import { type Meaning, openMeaning } from '../../extensions/memory/meaning.ts';
import { placesOf } from '../../extensions/memory/places.ts';
import { createEmbedder } from '../../models/embeddings/create-embedder.ts';
import { settingsFor } from '../parts/other-models.ts';
import { typedKeys, withTypedKeys } from '../settings/typed-keys.ts';
import type { Setup } from '../setup.ts';

export function meaningFor(setup: Setup, named: string, onProgress: (progress: Progress) => void): Meaning {
  const dataDir = setup.folders.data;
  const { model, baseUrl } = settingsFor(named, setup.settings);
  // The copy leaves out the key that was typed for the run's own server, which may not be this one.
  const env = withTypedKeys({ ...setup.env }, typedKeys(dataDir), { model, baseUrl });
  const open = (signal: AbortSignal) => createEmbedder(model, { baseUrl, env, dataDir, signal, onProgress });
  return openMeaning(open, placesOf(dataDir, setup.project, setup.isShared));
}

export const meaningKey = ({ settings, project }: Setup) =>
  JSON.stringify([project, settingsFor(settings.embeddingModel ?? '', settings)]);
