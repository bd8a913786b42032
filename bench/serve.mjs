// One `pawl serve` under 100 concurrent runs. docs/service.md explains the figures. Linux only, for /proc.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { isMainThread, parentPort, Worker, workerData } from 'node:worker_threads';
import { printFigures, quantile, times } from './common/figures.mjs';
import { call, inNewPlace, MODEL, makeRepository, PAWL } from './common/place.mjs';
import { familyOf, proportionalKibOf, sum } from './common/processes.mjs';

const RUNS = 100;
const STEPS = Number(process.argv[2] ?? 20);
const LATENCY_MS = 1000;
const READS_PER_SECOND = 50;

const clientOf = ({ url, token }) =>
  async function ask(path, body) {
    const headers = { authorization: `Bearer ${token}`, 'content-type': 'application/json' };
    const response = await fetch(url + path, { headers, ...(body && { method: 'POST', body: JSON.stringify(body) }) });
    const text = await response.text();
    if (!response.ok) throw new Error(`${path}: ${text}`);
    return text;
  };

/** In a thread of its own, and by the clock: a slow answer does not put off the next read. Every fifth is a list. */
async function readAndTime(access) {
  const [ask, reads] = [clientOf(access), []];
  await ask('/health');
  parentPort.postMessage('ready');
  let ids = [];
  const timer = setInterval(() => {
    const [startMs, n] = [performance.now(), reads.length];
    const path = n % 5 === 4 || ids.length === 0 ? '/v1/runs' : `/v1/runs/${ids[(n * 7) % ids.length]}`;
    reads.push(ask(path).then(() => performance.now() - startMs));
  }, 1000 / READS_PER_SECOND);
  [ids] = await once(parentPort, 'message');
  await once(parentPort, 'message');
  clearInterval(timer);
  parentPort.postMessage(await Promise.all(reads));
}

function memoryOf(pid) {
  const family = familyOf(pid);
  return { mb: (sum(family.map(proportionalKibOf)) * 1024) / 1e6, processes: family.length };
}

/** Half of the steps are commands in the sandbox. */
function replyAt(step) {
  const path = `src/file${step}.js`;
  const calls = [
    call('bash', { command: `grep -c value ${path}` }),
    call('read', { path: `src/file${step + 1}.js` }),
    call('edit', { path, old_text: 'first', new_text: 'changed' }),
    call('bash', { command: `echo // ${step} >> ${path}` }),
  ];
  return step < STEPS - 1 ? { calls: [calls[step % calls.length]] } : { text: 'Done.' };
}

async function measure(place, cleanUp) {
  const { startScriptedServer } = await import('../dist/lib/testing/index.js');
  const { home, cwd: source, env } = place;
  makeRepository(
    place,
    times(50, (n) => [`src/file${n}.js`, `// first\n${`let value = ${n};\n`.repeat(40)}`]),
  );

  const model = await startScriptedServer(({ toolResults }) => ({
    ...replyAt(toolResults.length),
    delayMs: LATENCY_MS,
  }));
  cleanUp.push(() => model.close());
  const priced = { model: MODEL, baseUrl: `${model.url}/v1`, prices: { [MODEL]: { input: 3, output: 15 } } };
  const settings = { ...priced, maxOutputTokens: 4096, approve: 'auto', checks: ['grep -q changed src/file2.js'] };
  const config = join(home, 'serve.json');
  writeFileSync(config, JSON.stringify({ repositories: { app: { source } }, settings, requestsPerMinute: 100_000 }));
  const create = [PAWL, 'serve', 'token', 'create', 'bench', '--budget', '1000/day', '--json'];
  const { token } = JSON.parse(execFileSync(process.execPath, create, { env }));
  const args = [PAWL, 'serve', '--config', config, '--port', '0', '--concurrency', String(RUNS), '--json'];
  const server = spawn(process.execPath, args, { env, stdio: ['ignore', 'pipe', 'pipe'] });
  createInterface(server.stderr).on('line', (line) => line.includes(': verified') || console.error(line));
  const closed = once(server, 'close');
  cleanUp.push(() => server.kill() && closed);
  const { url } = JSON.parse((await once(server.stdout, 'data'))[0]);
  const ask = clientOf({ url, token });

  const reader = new Worker(new URL(import.meta.url), { workerData: { url, token } });
  cleanUp.push(() => reader.terminate());
  await once(reader, 'message');

  const startMs = performance.now();
  const ids = await Promise.all(times(RUNS, async () => JSON.parse(await ask('/v1/runs', { task: 'Go.' })).id));
  reader.postMessage(ids);
  let ended;
  const streams = Promise.all(ids.map((run) => ask(`/v1/runs/${run}/events`))).finally(() => {
    ended = performance.now();
  });
  let [peak, together] = [{ mb: 0 }, 0];
  while (!ended) {
    const now = memoryOf(server.pid);
    if (now.mb > peak.mb) peak = now;
    const { runs } = JSON.parse(await ask(`/v1/runs?status=running&limit=${RUNS}`));
    together = Math.max(together, runs.filter(({ steps }) => steps > 0).length);
    await sleep(1000);
  }
  reader.postMessage('stop');
  const [reads] = await once(reader, 'message');
  const wrong = (await streams).find(
    (text) => !text.includes('"outcome":"verified"') || /"status":"(?!ok|passed)/.test(text),
  );
  if (wrong) throw new Error(`A run went wrong:\n${wrong.slice(-3000)}`);
  return {
    'Runs under way at once': together,
    'Peak memory of all processes, MB': peak.mb,
    'Processes at that moment': peak.processes,
    'A read, median, ms': quantile(reads, 0.5),
    'A read, 99th percentile, ms': quantile(reads, 0.99),
    [`Until all have ended (${STEPS} s at best), s`]: (ended - startMs) / 1000,
  };
}

if (!isMainThread) await readAndTime(workerData);
else if (process.platform !== 'linux') console.log("The service's benchmark needs Linux.");
else {
  await inNewPlace(async (place) => {
    const cleanUp = [];
    try {
      const title = `pawl serve, with ${RUNS} runs of ${STEPS} steps on a model that takes ${LATENCY_MS} ms.`;
      printFigures(title, await measure(place, cleanUp));
    } finally {
      for (const step of cleanUp.reverse()) await step();
    }
  });
}
