// An embedding model that runs in this process.

import { existsSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { messageOf, PawlError, usageError } from '../../core/errors.ts';
import { dataDirOf, loadWeights, withWeights } from '../local/bring-up.ts';
import { chooseWeights, type Weights } from '../local/choose-weights.ts';
import { lookUp } from '../local/hub.ts';
import { createTurnstile } from '../local/turnstile.ts';
import type { ModelOptions } from '../options.ts';
import type { Embedder } from './embedder.ts';

/** From its maker's own repository, under the Apache 2.0 licence. The size is rough: a download asks the server. */
const DEFAULT = {
  name: 'nomic-embed-text-v1.5',
  repository: 'nomic-ai/nomic-embed-text-v1.5-GGUF',
  file: 'nomic-embed-text-v1.5.Q8_0.gguf',
  bytes: 146e6,
};
const WINDOW = 512;
/** For the tokens that the library puts around a text. */
const MARGIN = 8;

export async function openEmbedded(name: string, options: ModelOptions): Promise<Embedder> {
  const dataDir = dataDirOf(options);
  const weights = await weightsFor(name, dataDir, options);
  return withWeights(weights, dataDir, options, async (runtime) => {
    const model = await loadWeights(runtime, weights, options);
    const size = Math.min(WINDOW, model.trainContextSize);
    // Threads that share a core spin against each other, so one core is left to the run.
    const threads = Math.max(1, Math.min(4, availableParallelism() - 1));
    // An encoder must read a text in one batch.
    const shape = { contextSize: size, batchSize: size, threads };
    const context = runtime.keep(await model.createEmbeddingContext({ ...shape, createSignal: options.signal }));
    const turnstile = createTurnstile();

    async function embedAll(texts: string[], signal: AbortSignal): Promise<number[][]> {
      const vectors: number[][] = [];
      for (const text of texts) {
        signal.throwIfAborted();
        const tokens = model.tokenize(text, false).slice(0, size - MARGIN);
        // A text of nothing but signs that the model ignores would get no vector.
        vectors.push([...(await context.getEmbeddingFor(tokens.length ? tokens : model.tokenize('.', false))).vector]);
      }
      return vectors;
    }

    return {
      id: `local/${weights.name}`,
      embed: (texts, _, signal) => turnstile.run(signal, (stopped) => embedAll(texts, stopped)),
      close: () => turnstile.close().then(runtime.close),
    };
  });
}

async function weightsFor(name: string, dataDir: string, options: ModelOptions): Promise<Weights> {
  if (/\.gguf$/i.test(name)) return chooseWeights(name, dataDir, options);
  if (name !== 'default' && name !== DEFAULT.name) {
    throw usageError(
      `Unknown embedding model local/${name}. Use local/default, or local/FILE.gguf for a file of yours.`,
    );
  }
  const weights = { name: DEFAULT.name, path: join(dataDir, 'models', DEFAULT.file) };
  if (existsSync(weights.path)) return weights;
  try {
    return { ...weights, remote: await lookUp(DEFAULT, options) };
  } catch (error) {
    const next = 'Give a file as local/FILE.gguf, or set HF_ENDPOINT to a mirror.';
    throw new PawlError('environment', `${DEFAULT.name} cannot be had: ${messageOf(error)}. ${next}`);
  }
}
