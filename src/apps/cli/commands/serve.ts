import { once } from 'node:events';
import { join } from 'node:path';
import { foldersFor } from '../../../agent/setup.ts';
import { usageError } from '../../../core/errors.ts';
import type { Variables } from '../../../core/folders.ts';
import type { Backend } from '../../common/service/backend.ts';
import type { Registry } from '../../common/service/registry.ts';
import { abortOnSignals } from '../../common/signals.ts';
import { readServiceConfig, type ServiceConfig } from '../../server/config.ts';
import { localBackend, localRegistry } from '../../server/local/backend.ts';
import { FLAGS } from '../command-flags.ts';
import { countIn, durationIn, pathIn, portIn, refuseStray } from '../flag-values.ts';
import { type Flags, parseFlags } from '../flags.ts';
import { databaseOf, fleetOf } from '../fleet-flags.ts';
import { printJson, stderr, stdout } from '../terminal.ts';
import { TOKEN_FLAGS, tokenCommand } from './serve/token.ts';

const log = (line: string) => stderr.line(line);

export async function command(args: string[]): Promise<number> {
  const flags = parseFlags('serve', args, FLAGS.serve);
  const [verb, ...rest] = flags.positionals;
  // Runs and their commands see what is left.
  const { PAWL_WEBHOOK_SECRET: secret, ...env } = process.env;
  const concurrency = countIn(flags, 'concurrency') ?? 4;

  if (verb === 'runner' && process.send) {
    const { runRunner } = await import('../../server/local/runner.ts');
    return runRunner({ env, concurrency, signal: abortOnSignals(), log }).then(() => 0);
  }
  const isFleet = ['temporal', 'database', 'failover'].some(flags.has) || env.PAWL_DATABASE_URL;
  const storage = isFleet ? fleetStorage(flags, env) : machineStorage(env, concurrency);
  if (verb === 'token') return tokenCommand(rest, flags, storage.openRegistry);
  if (verb !== undefined) throw usageError(`pawl serve has no "${verb}". See: pawl serve --help`);
  refuseStray(flags, TOKEN_FLAGS, 'pawl serve token create');

  const [host, port] = [flags.value('host') ?? '127.0.0.1', portIn(flags) ?? 7295];
  // To Node, no address means every address.
  if (!host.trim()) throw usageError('--host needs an address, such as 127.0.0.1 or 0.0.0.0.');
  const folders = foldersFor(env);
  const path = pathIn(flags, 'config') ?? join(folders.config, 'serve.json');
  const config = readServiceConfig(path);
  const [{ serve }, { webhookAt }, { viewerApp }] = await Promise.all([
    import('../../server/serve.ts'),
    import('../../server/webhook.ts'),
    import('../../viewer/app.ts'),
  ]);
  const webhook = config.webhookUrl ? webhookAt(config.webhookUrl, secret) : undefined;

  const signal = abortOnSignals();
  const stopped = once(signal, 'abort');
  const backend = await storage.openBackend(config, signal).catch((error) => {
    if (error !== signal.reason) throw error;
  });
  if (!backend) return 0;
  try {
    const { store, snapshots } = backend;
    const server = await serve({
      ...{ config, backend, webhook, env: storage.env, host, port, log },
      viewer: (mayRead) => viewerApp({ store, folders, mayRead, approvals: true, snapshots }),
    });
    if (flags.has('json')) printJson({ type: 'listening', url: server.url });
    else stdout.line(`Listening on ${server.url}`);
    if ((await backend.registry.list('tokens', { limit: 1 })).length === 0)
      log('There is no token yet. Make one with: pawl serve token create NAME --budget 20/day');
    await stopped;
    await server.close();
  } finally {
    await backend.close();
  }
  return 0;
}

interface Storage {
  /** Without the storage's own secrets. */
  env: Variables;
  openRegistry(): Promise<Registry>;
  openBackend(config: ServiceConfig, signal: AbortSignal): Promise<Backend>;
}

/** It asks for no model, since the workers have the keys. */
function fleetStorage(flags: Flags, env: Variables): Storage {
  if (flags.has('concurrency')) throw usageError('In a fleet, give --concurrency to each pawl worker.');
  const failoverMs = durationIn(flags, 'failover', '20s', '3s');
  const database = databaseOf(flags, env);
  const fleet = () => import('../../fleet/backend.ts');
  return {
    env: database.env,
    openRegistry: async () => (await fleet()).fleetRegistry(database),
    async openBackend(_, signal) {
      const options = fleetOf(flags, env);
      return (await fleet()).fleetBackend(options, failoverMs, signal);
    },
  };
}

function machineStorage(env: Variables, concurrency: number): Storage {
  return {
    env,
    openRegistry: async () => localRegistry(env),
    async openBackend(config) {
      const { requireReady } = await import('../../server/local/readiness.ts');
      for (const warning of await requireReady(config, env)) log(warning);
      const script = process.argv[1] as string;
      return localBackend({ env, log, runner: [script, 'serve', 'runner', `--concurrency=${concurrency}`] });
    },
  };
}
