import { createRedactor } from '../../context/redact.ts';
import { CONTINUE, type Guard } from '../../core/guard.ts';
import { projectSecrets, withoutSecrets } from '../../extensions/secrets.ts';
import { secretsIn } from '../../extensions/secrets-recognise.ts';
import { PROVIDER_KEY_VARIABLES, PROVIDERS } from '../../models/providers.ts';
import { typedKeys } from '../settings/typed-keys.ts';
import type { Setup } from '../setup.ts';

export type Redaction = ReturnType<typeof openRedaction>;

/** A redactor that keeps up with the project's `.env` files, and the variables that commands may see. */
export function openRedaction(
  setup: Pick<Setup, 'env' | 'workspace' | 'folders'> & { settings: Pick<Setup['settings'], 'passEnv'> },
) {
  const { env: all, settings, workspace, folders } = setup;
  // The model has no use for the keys that pay for it.
  const passed = settings.passEnv?.filter((name) => !PROVIDER_KEY_VARIABLES.includes(name)) ?? [];
  const { env, secrets } = withoutSecrets(all, passed);
  const withheld = Object.keys(all).filter((name) => !(name in env) && !PROVIDER_KEY_VARIABLES.includes(name));
  const files = projectSecrets(workspace);
  const known = createRedactor();
  known.learn(secrets);
  for (const { provider, key } of typedKeys(folders.data))
    known.learn(secretsIn(PROVIDERS[provider].keyVariables[0], key));

  function refreshed(paths?: readonly string[]) {
    known.learn(files.refresh(paths));
    return known;
  }
  const guard: Guard = {
    beforeCall(_, effect) {
      if ('path' in effect && effect.path) refreshed([effect.path]);
      return CONTINUE;
    },
  };
  return {
    env,
    guard,
    withheldIn: (output: string) =>
      withheld.filter((name) => output.includes(name) && output.split(/\W+/).includes(name)),
    lookAt: (paths: readonly string[]) => void refreshed(paths),
    text: (text: string) => refreshed().text(text),
    stream: () => refreshed().stream(),
    learn: known.learn,
    markerIn: known.markerIn,
    noteMarkers: known.noteMarkers,
  };
}
