// How much longer four workers take than one, on a scripted model that needs a second for each reply.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { startScriptedServer } from '../dist/lib/testing/index.js';
import { formatRatio, mediansOf, printTable, times } from './common/figures.mjs';
import { call, inNewPlace, makeRepository, modelFlags, PAWL } from './common/place.mjs';

const ROUNDS = 3;
const LATENCY_MS = 1000;
const FILES = times(200, (n) => [`file${n}`, `text ${n}\n`]);

const repliesFor = (task, workers) =>
  task === 'Lead.'
    ? [{ calls: times(workers, (n) => call('delegate', { task: `file${n}` })) }]
    : [{ calls: [call('read', { path: task })] }, { calls: [call('bash', { command: `echo more >> ${task}` })] }];

async function secondsWith(workers, place) {
  makeRepository(place, FILES);
  const server = await startScriptedServer(({ body: { messages } }) => {
    const task = /^\S+/.exec(messages.find(({ role }) => role === 'user').content)[0];
    const reply = repliesFor(task, workers)[messages.filter(({ role }) => role === 'assistant').length];
    return { ...(reply ?? { text: 'Done.' }), delayMs: LATENCY_MS };
  });
  try {
    const check = ['--check', `test $(cat file* | grep -c more) = ${workers}`];
    const start = performance.now();
    const args = [PAWL, 'run', 'Lead.', ...modelFlags(server.url), ...check, '--approve', 'auto'];
    const [code] = await once(
      spawn(process.execPath, args, { cwd: place.cwd, env: place.env, stdio: 'ignore' }),
      'exit',
    );
    if (code !== 0 || server.requests.length !== 2 + 3 * workers)
      throw new Error(`A run went wrong: exit code ${code}.`);
    return (performance.now() - start) / 1000;
  } finally {
    await server.close();
  }
}

const measure = (workers) => inNewPlace((place) => secondsWith(workers, place));
const rounds = [];
while (rounds.length < ROUNDS) rounds.push({ one: await measure(1), four: await measure(4) });
const { one, four } = mediansOf(rounds);
const head = ['One worker, s', 'Four workers, s', 'Ratio'];
printTable(`Medians of ${ROUNDS} rounds.`, head, [[one, four, formatRatio(four / one)]]);
