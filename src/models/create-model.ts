import type { Model } from '../core/model.ts';
import { checkOptions } from './check-options.ts';
import type { ModelOptions } from './options.ts';
import type { Protocol } from './protocol.ts';
import { PROVIDERS, type ProtocolName, parseModelId } from './providers.ts';
import { resolveTarget } from './target.ts';

/** A run speaks one protocol, so it loads one. */
const PROTOCOLS: Record<ProtocolName, () => Promise<{ protocol: Protocol }>> = {
  anthropic: () => import('./anthropic/request.ts'),
  responses: () => import('./responses/request.ts'),
  gemini: () => import('./gemini/request.ts'),
  chat: () => import('./chat/request.ts'),
  ollama: () => import('./ollama/request.ts'),
};

/** Opens `provider/name`. For a model on a server this checks the options and sends nothing. */
export async function createModel(id: string, options: ModelOptions = {}): Promise<Model> {
  const { provider, name } = parseModelId(id);
  checkOptions(options);
  if (provider === 'local') return (await import('./local/local-model.ts')).openLocalModel(name, options);

  const env = options.env ?? process.env;
  const target = resolveTarget(provider, name, options, env);
  const [{ protocol }, { hostedModel }] = await Promise.all([
    PROTOCOLS[PROVIDERS[provider].protocol](),
    import('./hosted-model.ts'),
  ]);
  return hostedModel(protocol, target, env, options.prices);
}
