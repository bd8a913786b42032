import { bodyOf } from '../../core/body.ts';
import type { Failure, Model, ModelRequest, PreparedRequest } from '../../core/model.ts';
import type { ModelOptions } from '../options.ts';
import { dataDirOf, loadWeights, withWeights } from './bring-up.ts';
import { chooseWeights } from './choose-weights.ts';
import { dialectOf } from './dialect.ts';
import { startEngine } from './engine.ts';
import type { Runtime } from './load-runtime.ts';
import { type PlannedReply, planReply, type Speaker } from './reply.ts';
import { createTurnstile } from './turnstile.ts';

/**
 * Opens a model that runs in this process, fetching on first use whatever it needs.
 * `name` is `default`, a name from the catalogue, or the path of a GGUF file.
 */
export async function openLocalModel(name: string, options: ModelOptions): Promise<Model> {
  options.signal?.throwIfAborted();
  const dataDir = dataDirOf(options);
  const weights = await chooseWeights(name, dataDir, options);
  return withWeights(weights, dataDir, options, async (runtime) => {
    options.onProgress?.({ message: `Loading ${weights.name}` });
    const model = await loadWeights(runtime, weights, options);
    const engine = await startEngine(runtime, model, options);
    return asModel(`local/${weights.name}`, runtime, { engine, dialect: dialectOf(model, runtime), options });
  });
}

function asModel(id: string, runtime: Runtime, speaker: Speaker): Model {
  // There is one cache, so replies are written one at a time.
  const turnstile = createTurnstile();
  const rejected = (error: unknown): Failure => ({
    type: 'failure',
    kind: 'rejected',
    message: `${id} could not reply: ${runtime.explain(error)}`,
  });

  function prepare(request: ModelRequest): PreparedRequest {
    let reply: PlannedReply;
    try {
      reply = planReply(request, speaker);
    } catch (error) {
      // A template may refuse a conversation, and that is a failure of the request like any other.
      return { body: [], send: async () => rejected(error) };
    }
    return {
      body: bodyOf(reply.prompt),
      send: ({ signal, onDelta }) =>
        turnstile
          .run(signal, (stopped) => reply.write({ signal: stopped, onDelta }))
          .catch((error: unknown) => {
            signal.throwIfAborted();
            return rejected(error);
          }),
    };
  }

  return {
    id,
    reasons: speaker.dialect.thinks && speaker.options.effort !== 'none',
    contextWindow: speaker.engine.contextWindow,
    prepare,
    cost: async () => 0,
    async close() {
      // Memory that llama.cpp is still computing with must not be freed.
      await turnstile.close();
      await runtime.close();
    },
  };
}
