// What Pawl itself costs, against a scripted model that answers at once. docs/measurements.md explains the figures.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { cpus, tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { startScriptedServer } from '../dist/lib/testing/index.js';

const ROUNDS = 15;
const STEPS = 50;
const PAWL = resolve(import.meta.dirname, '../dist/pawl.js');

const BARE_REQUEST = `require('node:http')
  .request(process.argv[1] + '/chat/completions', { method: 'POST', agent: false }, (response) => response.resume())
  .end(JSON.stringify({ model: 'x', messages: [{ role: 'user', content: 'Go.' }] }))`;
const bareNode = (url) => ['-e', BARE_REQUEST, url];
const pawl = (url) => [PAWL, 'run', 'Go.', '--model', 'openai-compatible/x', '--base-url', url, '--approve', 'auto'];

/** The milliseconds from launch to each request, and the size of the first. */
async function measure(argsFor, callAt) {
  const home = mkdtempSync(join(tmpdir(), 'pawl-bench-'));
  const cwd = join(home, 'work');
  mkdirSync(cwd);
  // Each step differs: a model that repeats one call with one result is stopped.
  for (let n = 0; n < STEPS; n++) writeFileSync(join(cwd, `file${n}`), `text ${n}\n`);
  const arrivals = [];
  const server = await startScriptedServer((_, turn) => {
    arrivals.push(performance.now());
    return callAt && turn < STEPS ? { calls: [callAt(turn)] } : { text: 'Done.' };
  });
  try {
    const env = { PATH: process.env.PATH, HOME: home };
    const launchedAt = performance.now();
    const child = spawn(process.execPath, argsFor(`${server.url}/v1`), { cwd, env, stdio: 'ignore' });
    const [code] = await once(child, 'exit');
    if (code !== 0 || arrivals.length !== (callAt ? STEPS + 1 : 1))
      throw new Error(`A run went wrong: exit code ${code}.`);
    return { times: arrivals.map((at) => at - launchedAt), bytes: Buffer.byteLength(server.requests[0].text) };
  } finally {
    await server.close();
    rmSync(home, { recursive: true });
  }
}

const perStep = ({ times }) => (times.at(-1) - times[0]) / STEPS;
const CASES = {
  'Bare Node, launch to first request, ms': async () => (await measure(bareNode)).times[0],
  'Launch to first request, ms': async () => (await measure(pawl)).times[0],
  'First request, bytes': async () => (await measure(pawl)).bytes,
  'A step that runs true, ms': async () =>
    perStep(await measure(pawl, (n) => ({ name: 'bash', arguments: { command: `true ${n}` } }))),
  'A step that reads a file, ms': async () =>
    perStep(await measure(pawl, (n) => ({ name: 'read', arguments: { path: `file${n}` } }))),
};

// The cases take turns, so that a busy moment does not fall on one alone.
const samples = Object.fromEntries(Object.keys(CASES).map((name) => [name, []]));
for (let round = 0; round < ROUNDS; round++) {
  for (const [name, sample] of Object.entries(CASES)) samples[name].push(await sample());
}
console.log(`Medians of ${ROUNDS} rounds. Node ${process.versions.node}, ${cpus().length} x ${cpus()[0]?.model}.`);
for (const [name, values] of Object.entries(samples)) {
  console.log(
    `${name.padEnd(42)}${values
      .sort((a, b) => a - b)
      [ROUNDS >> 1].toFixed(1)
      .padStart(8)}`,
  );
}
