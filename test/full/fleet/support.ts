// A real fleet, driven through its HTTP API.
import { randomUUID } from 'node:crypto';
import { mkdtempSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { startFleet } from '../../../scripts/fleet/local-fleet.mjs';
import { until } from '../../../scripts/fleet/servers.mjs';
import { openFleetDatabase } from '../../../src/apps/fleet/database.ts';
import { postgresStore } from '../../../src/journal/postgres/store.ts';
import { startScriptedServer } from '../../../src/testing/index.ts';
import { eventsOf } from '../../journal/store-conformance.ts';
import { type Files, project, writeFiles } from '../../support/project.ts';
import { UNATTENDED } from '../../support/walls.ts';

export const FAILOVER_MS = Number(process.env.PAWL_TEST_FAILOVER_MS ?? 4000);

/** Gives the model's next reply from the results so far. */
export type Script = (results: string[], request: any) => any;
export type Fleet = Awaited<ReturnType<typeof openFleet>>;

/** A folder that PostgreSQL can enter, unlike the tests' own. */
export const openFolder = () => mkdtempSync('/tmp/pawl-fleet-');

export function clientFor(url: string, secret: string) {
  /** As a careful client does, it asks again under the same key until the service can answer. */
  function ask(path: string, body?: object) {
    const headers = { authorization: `Bearer ${secret}`, 'content-type': 'application/json' };
    const sent = body && { method: 'POST', body: JSON.stringify(body) };
    const key = { 'idempotency-key': randomUUID() };
    return until(path, async () => {
      const response = await fetch(url + path, { headers: { ...headers, ...key }, ...sent });
      const [{ status }, text] = [response, await response.text()];
      const isJson = response.headers.get('content-type')?.startsWith('application/json');
      return status !== 503 && { status, text, body: isJson ? JSON.parse(text) : undefined };
    });
  }
  return {
    ask,
    /** Waits until the run has ended, or waits for a person. */
    rest: (id: string, patienceMs?: number) =>
      until(`run ${id}`, async () => (await ask(`/v1/runs/${id}`)).body.result, patienceMs),
    tell: (id: string, what: string, body = {}) => ask(`/v1/runs/${id}/${what}`, body),
    patch: async (id: string): Promise<string> => (await ask(`/v1/runs/${id}/patch`)).text,
  };
}

/** `policies` are the settings and the `trust` of repositories that all have the same source. */
export async function openFleet(policies: Record<string, any>, files: Files = {}, fill = (_databaseUrl: string) => {}) {
  const repository = project({ '.gitignore': 'deps/\n', 'a.txt': 'a\n', ...files }, { git: true });
  const folder = openFolder();
  const fleet = await startFleet(folder, repository.env);
  fill(fleet.postgres.url);
  const scripts: Script[] = [];
  const model = await startScriptedServer((request) =>
    scripts[Number(/job-(\d+)\./.exec(request.text)[1])](
      request.toolResults.map(({ text }) => text),
      request,
    ),
  );
  const id = 'openai-compatible/scripted';
  const priced = { model: id, baseUrl: `${model.url}/v1`, prices: { [id]: { input: 1, output: 1 } } };
  const config = {
    settings: { ...priced, maxOutputTokens: 1000, memory: false, checks: [], ...UNATTENDED },
    repositories: Object.fromEntries(
      Object.entries(policies).map(([name, { trust, ...settings }]) => [
        name,
        { source: repository.dir, trust, settings },
      ]),
    ),
    requestsPerMinute: 100_000,
  };
  writeFiles(folder, { 'serve.json': JSON.stringify(config) });
  const flags = ['--config', join(folder, 'serve.json'), '--port', '0', '--failover', `${FAILOVER_MS / 1000}s`];
  const [server, secret, database] = await Promise.all([
    fleet.startServer(flags),
    fleet.createToken('ci', ['--budget', '100/day']),
    openFleetDatabase({ databaseUrl: fleet.postgres.url, log() {} }),
  ]);
  const client = clientFor(server.url, secret);
  const store = postgresStore(database.session(), { folder });

  return {
    ...fleet,
    ...client,
    server,
    async submit(repository: string, script: Script, more = {}): Promise<string> {
      const { body } = await client.ask('/v1/runs', { task: `job-${scripts.push(script) - 1}.`, repository, ...more });
      expect(body).toHaveProperty('id');
      return body.id;
    },
    /** The journal, which says more than the API. */
    events: (id: string): Promise<any[]> => eventsOf(store, id),
    async close() {
      await database.close();
      await Promise.all([fleet.stop('SIGKILL'), model.close()]);
      if (!process.env.PAWL_TEST_KEEP) rmSync(folder, { recursive: true, force: true });
    },
  };
}
