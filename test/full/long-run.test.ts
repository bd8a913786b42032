// 5,000 steps of the built command in a 16,000-token window. Linux reports the memory.
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { startScriptedServer } from '../../src/testing/index.ts';
import { pawl, startPawl } from '../support/command.ts';
import { logOf } from '../support/crash.ts';
import { page, SUMMARY } from '../support/long.ts';
import { bash, DONE, read, write } from '../support/play.ts';
import { project } from '../support/project.ts';
import { UNATTENDED_FLAGS } from '../support/walls.ts';

const STEPS = 5000;
const WINDOW = 16_000;
const CEILING_MIB = 200;
const [PROJECT_RULE, FIRST_RULE] = ['Never touch vendor/.', 'Keep every log in English.'];

function stepAt(n: number) {
  const text = `Step ${n}: on to the next part of the work.`;
  if (n % 25 === 12) return { text, ...bash(`seq ${n} ${n + 200}`) };
  if (n % 2 === 0) return { text, ...write(`notes/${n % 100}.txt`, page(n, 1500)) };
  return { text, ...read(`book/${n % 10}.txt`, { offset: 1 + Math.floor(n / 10), limit: 5 + (n % 37) }) };
}

const bytesIn = (folder: string) =>
  readdirSync(folder, { recursive: true }).reduce((sum, name) => sum + statSync(join(folder, String(name))).size, 0);

test('memory leak: 5,000 steps keep the first rule, with level memory and a record that grows linearly', async () => {
  const book = Array.from({ length: 10 }, (_, n) => [`book/${n}.txt`, page(n, 24_000)]);
  const p = project({ 'AGENTS.md': PROJECT_RULE, ...Object.fromEntries(book) });
  const samples: { mib: number; bytes: number; atMs: number }[] = [];
  let [step, summaries, last] = [0, 0, ''];
  function sample() {
    const mib = Number(/VmRSS:\s+(\d+)/.exec(readFileSync(`/proc/${child.pid}/status`, 'utf8'))[1]) / 1024;
    samples.push({ mib, bytes: bytesIn(dirname(logOf(p))), atMs: performance.now() });
  }
  const server = await startScriptedServer(
    (request) => {
      // The server's own record of every request would take hundreds of megabytes.
      server.requests.length = 0;
      if (!request.text.includes('"tools"')) return { text: `${SUMMARY.text} ${page(summaries++, 1500)}` };
      last = request.text;
      if (step % 1000 === 0) sample();
      return step < STEPS ? stepAt(step++) : DONE;
    },
    { contextLimit: WINDOW },
  );
  onTestFinished(server.close);
  const model = ['--model', 'openai-compatible/scripted', '--base-url', `${server.url}/v1`];
  const limits = ['--context-window', String(WINDOW), '--max-steps', '9999', '--json'];
  const { child, finished } = startPawl(p, [
    'run',
    `Read the book. ${FIRST_RULE}`,
    ...model,
    ...limits,
    ...UNATTENDED_FLAGS,
  ]);
  const { lines } = await finished;

  const compactions = lines.filter(({ type }) => type === 'compaction');
  console.log(`${compactions.length} compactions, ${summaries} of them summaries.`);
  console.table(
    samples.map(({ mib, bytes, atMs }, n) => ({
      step: 1000 * n,
      mib: Math.round(mib),
      bytes,
      ms: Math.round(atMs - samples[0].atMs),
    })),
  );
  expect(lines.at(-1)).toMatchObject({ outcome: 'unverified', steps: STEPS + 1 });
  expect(new Set(compactions.map(({ cause, method }) => `${cause} ${method}`))).toEqual(
    new Set(['near_limit hid_outputs', 'near_limit summary']),
  );
  for (const kept of [PROJECT_RULE, FIRST_RULE, 'notes/0.txt']) expect(last).toContain(kept);

  expect(Math.max(...samples.map(({ mib }) => mib))).toBeLessThan(CEILING_MIB);
  expect(samples[5].mib).toBeLessThan(1.2 * Math.max(samples[1].mib, samples[2].mib));
  expect(samples[5].bytes - samples[4].bytes).toBeLessThan(1.2 * (samples[2].bytes - samples[1].bytes));
  const replayed = await pawl(p, ['replay', '--last', '--json']);
  expect(replayed.lines).toMatchObject([{ same_requests: STEPS + 1, compared: 'bytes', difference: null }]);
});
