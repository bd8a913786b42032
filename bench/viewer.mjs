// How fast the viewer opens and scrolls a long run, in the Chromium on PATH. docs/viewer.md explains the figures.
import { mkdirSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createAgent } from '../dist/lib/index.js';
import { scriptedModel } from '../dist/lib/testing/index.js';
import { inBrowser, startViewer } from '../scripts/viewer-lab.mjs';
import { mediansOf, printFigures, quantile, timed } from './common/figures.mjs';

const [STEPS, ROUNDS, FRAMES] = [5000, 7, 300];

/** Of every four steps, two read a file of 1.5 kB, one runs a command and one edits a file. */
function callAt(step) {
  const path = `part${step % 50}/file${step}.txt`;
  if (step % 4 === 3) return { name: 'bash', arguments: { command: `seq -f 'test %g of step ${step} passed' 20` } };
  if (step % 4 === 2)
    return {
      name: 'edit',
      arguments: { path: `part${(step - 1) % 50}/file${step - 1}.txt`, old_text: 'line 7 ', new_text: 'row 7 ' },
    };
  return { name: 'read', arguments: { path } };
}

async function makeRun(cwd, env) {
  for (let step = 0; step < STEPS; step++) {
    mkdirSync(join(cwd, `part${step % 50}`), { recursive: true });
    const lines = Array.from({ length: 30 }, (_, line) => `line ${line} of file ${step}`.padEnd(49, '.'));
    if (step % 4 < 2) writeFileSync(join(cwd, callAt(step).arguments.path), `${lines.join('\n')}\n`);
  }
  let step = 0;
  const model = scriptedModel(
    ({ tools }) => {
      model.requests.length = 0;
      if (!tools.length) return { text: 'A summary of the work so far.' };
      if (++step === STEPS) return { text: 'Done.' };
      return { reasoning: `Step ${step} comes next, and then the one after it.`, calls: [callAt(step - 1)] };
    },
    { contextWindow: 64_000, prices: { input: 0.01, output: 0.01 } },
  );
  const options = { model, cwd, env, approve: 'auto', sandbox: 'off', checks: [], maxSteps: 2 * STEPS };
  const { run_id, steps, message } = await createAgent(options).run('Go through the files.');
  if (steps !== STEPS) throw new Error(`The run ended after ${steps} steps: ${message}`);
  return run_id;
}

/** Settles once the frame that shows `selector` has been drawn. */
const drawn = (page, selector) =>
  page.evaluate(async (wanted) => {
    while (!document.querySelector(wanted)) await new Promise(requestAnimationFrame);
    await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
  }, selector);

/** From the first step to the last, so that every frame needs new rows. Gives the time of each frame. */
const scroll = (page) =>
  page.evaluate(async (frames) => {
    const rows = document.querySelector('.rows');
    const times = [await new Promise(requestAnimationFrame)];
    for (let frame = 1; frame <= frames; frame++) {
      rows.scrollTop = (frame / frames) * rows.scrollHeight;
      times.push(await new Promise(requestAnimationFrame));
    }
    return times.slice(1).map((time, n) => time - times[n]);
  }, FRAMES);

/** With a new server, which has read nothing yet. */
async function round(browser, id, env) {
  const page = await browser.newPage();
  const startedAt = performance.now();
  const { url, stop } = await startViewer(id, env);
  const visit = (path, selector) =>
    timed(async () => {
      await page.evaluate((hash) => location.assign(hash), `#/runs/${id}/${path}`);
      await drawn(page, selector);
    });
  try {
    await page.goto(url);
    await drawn(page, '.verdict');
    const open = performance.now() - startedAt;
    const frames = await scroll(page);
    await drawn(page, `.row[href$="/${STEPS}"]`);
    return {
      'From the command to the receipt, ms': open,
      'A frame while scrolling, median, ms': quantile(frames, 0.5),
      'A frame while scrolling, 95th percentile, ms': quantile(frames, 0.95),
      'The first step with a diff, ms': await visit('steps/4999', '.patch'),
      'What the model saw, ms': await visit('steps/4999/seen', '.message'),
      'Search, ms': await visit('search?text=file+4001', '.hit'),
      'The charts, ms': await visit('charts', 'canvas'),
    };
  } finally {
    await page.close();
    stop();
  }
}

await inBrowser(async ({ browser, home, env }) => {
  const id = await makeRun(join(home, 'work'), env);
  const megabytes = statSync(join(env.PAWL_HOME, 'runs', id, 'journal.jsonl')).size / 1e6;
  const rounds = [];
  for (let n = 0; n < ROUNDS; n++) rounds.push(await round(browser, id, env));
  const title = `The viewer on ${STEPS} steps, a journal of ${megabytes.toFixed(1)} MB. Medians of ${ROUNDS} rounds.`;
  printFigures(title, mediansOf(rounds));
});
