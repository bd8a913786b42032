// Runs per minute with one, two and three workers. docs/fleet.md explains the figures.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import pg from 'pg';
import { startScriptedServer } from '../dist/lib/testing/index.js';
import { startFleet } from '../scripts/fleet/local-fleet.mjs';
import { areInstalled } from '../scripts/fleet/servers.mjs';
import { printTable, times } from './common/figures.mjs';
import { call, inNewPlace, MODEL, makeRepository } from './common/place.mjs';
import { cpuMsOf, sum } from './common/processes.mjs';

const SLOTS = 4;
/** Each slot does this many runs, one after the other. */
const ROUNDS = 3;
const LATENCY_MS = 1000;
const CALLS = [
  call('read', { path: 'src/file1.js' }),
  call('edit', { path: 'src/file1.js', old_text: 'first', new_text: 'changed' }),
  call('bash', { command: 'grep -c value src/file1.js > count.txt' }),
  call('bash', { command: 'git status --short' }),
];

async function measure(place, fleet, modelUrl) {
  const [source, config] = [place.cwd, join(place.folder, 'serve.json')];
  makeRepository(
    place,
    times(50, (n) => [`src/file${n}.js`, `// first\nlet value = ${n};\n`]),
  );
  const model = { model: MODEL, baseUrl: `${modelUrl}/v1` };
  const settings = { ...model, approve: 'auto', checks: ['grep -q changed src/file1.js'] };
  writeFileSync(config, JSON.stringify({ repositories: { app: { source } }, settings, requestsPerMinute: 100_000 }));
  const { url } = await fleet.startServer(['--config', config, '--port', '0']);
  const token = await fleet.createToken('bench', ['--budget', 'none']);
  const headers = { authorization: `Bearer ${token}`, 'content-type': 'application/json' };
  const ask = async (path, more) => (await fetch(`${url}/v1/runs${path}`, { headers, ...more })).json();

  async function runAll(runs) {
    const ids = [];
    while (ids.length < runs) ids.push((await ask('', { method: 'POST', body: '{"task":"Go."}' })).id);
    for (const id of ids) {
      while (!(await ask(`/${id}`)).outcome) await sleep(100);
      const { result } = await ask(`/${id}`);
      if (result.outcome !== 'verified') throw new Error(`A run went wrong: ${JSON.stringify(result)}`);
    }
  }

  const [workers, rows] = [[], []];
  const cpuMs = () => sum(workers.map(({ pid }) => cpuMsOf(pid())));
  while (workers.length < 3) {
    workers.push(await fleet.startWorker(`worker-${workers.length + 1}`, ['--concurrency', String(SLOTS)]));
    // A worker's first run loads its code.
    await runAll(SLOTS * workers.length);
    const [runs, startMs, cpuBefore] = [ROUNDS * SLOTS * workers.length, performance.now(), cpuMs()];
    await runAll(runs);
    const perMinute = (60_000 * runs) / (performance.now() - startMs);
    const atBest = (60_000 * SLOTS * workers.length) / (LATENCY_MS * (CALLS.length + 1));
    rows.push([workers.length, perMinute, atBest, (cpuMs() - cpuBefore) / runs]);
  }
  return rows;
}

async function storedPerRun(url) {
  const client = new pg.Client(url);
  await client.connect();
  const sql = `select round(count(*)::numeric / count(distinct run)) as events, sum(octet_length(line)) / count(distinct run) as bytes from pawl_events`;
  const [{ events, bytes }] = (await client.query(sql).finally(() => client.end())).rows;
  return `A run's journal: ${events} events, ${Math.round(bytes / 1000)} kB.`;
}

async function inFleet(place) {
  const model = await startScriptedServer(({ toolResults: { length } }) => ({
    ...(CALLS[length] ? { calls: [CALLS[length]] } : { text: 'Done.' }),
    delayMs: LATENCY_MS,
  }));
  const fleet = await startFleet(place.folder, place.env);
  try {
    printTable(
      `Workers with ${SLOTS} slots, on runs of ${CALLS.length + 1} requests that take ${LATENCY_MS} ms each.`,
      ['Workers', 'Runs a minute', 'At best', "Workers' CPU for a run, ms"],
      await measure(place, fleet, model.url),
    );
    console.log(await storedPerRun(fleet.postgres.url));
  } finally {
    await Promise.all([fleet.stop(), model.close()]);
  }
}

if (process.platform === 'linux' && areInstalled()) await inNewPlace(inFleet);
else console.log("The fleet's benchmark needs Linux, and: bash scripts/install-fleet-servers.sh");
