// One run of an agent as a black box: it is launched, told by the model what to do, and timed from outside.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { dirname, join } from 'node:path';
import { call, modelFlags, PAWL, writeFiles } from './place.mjs';
import { familyOf, peakKibOf, sum } from './processes.mjs';
import { startTimedModel } from './timed-model.mjs';

export const TASK = 'Do the task.';
export const DUMMY_KEY = 'dummy-key';
export const LARGE_WINDOW = 1_000_000;

const PATIENCE_MS = 1_800_000;
const SAMPLE_MS = 100;
/** So that the last of the memory is sampled. */
const LAST_REPLY_MS = 250;

// An exit, unlike death by the signal, ends the agent and removes its folders.
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => process.exit(130));

/** With its sandbox, snapshots and journal, as by default. Later flags win. */
export const pawl = (flags = [], command = ['run', TASK]) => ({
  name: 'Pawl',
  command: (url) => [
    ...[process.execPath, PAWL, ...command, ...modelFlags(url), '--context-window', String(LARGE_WINDOW)],
    ...['--max-steps', '1000', '--approve', 'auto', '--json', ...flags],
  ],
  env: (_, home) => ({ PAWL_HOME: join(home, '.pawl'), OPENAI_COMPATIBLE_API_KEY: DUMMY_KEY }),
  shell: (command) => call('bash', { command }),
  read: (path) => call('read', { path }),
});

/** The peaks of all its processes, added up. One counts from its second sample, since a fresh fork mirrors its parent. */
function watchMemory(pid) {
  let [known, peakKib] = [[pid], 0];
  const timer = setInterval(() => {
    const family = familyOf(pid);
    peakKib = Math.max(peakKib, sum(family.filter((member) => known.includes(member)).map(peakKibOf)));
    known = family;
  }, SAMPLE_MS);
  return () => {
    clearInterval(timer);
    return peakKib / 1024;
  };
}

async function launch(agent, { home, cwd, tmp }, url) {
  writeFiles(home, Object.entries(agent.files?.(url) ?? {}));
  const PATH = `${agent.nodeFolder ?? dirname(process.execPath)}:/usr/bin:/bin`;
  const env = { PATH, HOME: home, TMPDIR: tmp, SHELL: '/bin/bash', LANG: 'C.UTF-8', ...agent.env?.(url, home) };
  const [program, ...args] = agent.command(url);
  const launchedAt = performance.now();
  const child = spawn(program, args, { cwd, env, stdio: ['ignore', 'pipe', 'pipe'], detached: true });
  await once(child, 'spawn');
  function killGroup() {
    try {
      process.kill(-child.pid, 'SIGKILL');
    } catch (error) {
      if (error.code !== 'ESRCH') throw error;
    }
  }
  process.prependOnceListener('exit', killGroup);
  let said = '';
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (data) => (said = said.slice(-400) + data));
  const [timer, peakMemory] = [setTimeout(killGroup, PATIENCE_MS), watchMemory(child.pid)];
  const [code] = await once(child, 'exit');
  const ended = { code, said: said.slice(-800), launchedAt, exitedAt: performance.now(), peakMb: peakMemory() };
  clearTimeout(timer);
  process.off('exit', killGroup);
  killGroup();
  for (const stream of [child.stdout, child.stderr]) stream.destroy();
  return ended;
}

/**
 * Each step is a reply with one `call`, whose result must hold the text in `shows`. Its time runs from that reply's
 * last byte to the next request's, so it includes the tool. The usage is fixed by default, so that nobody compacts.
 */
export async function timeRun(agent, place, steps = [], usage = { input: 1000 }) {
  const model = await startTimedModel((turn) => {
    const step = steps[turn];
    return {
      usage,
      ...(step ? { calls: [step.call], delayMs: step.delayMs } : { text: 'Done.', delayMs: LAST_REPLY_MS }),
    };
  });
  const { code, said, launchedAt, exitedAt, peakMb } = await launch(agent, place, model.url).finally(model.close);
  const { exchanges } = model;
  if (code !== 0 || exchanges.length <= steps.length) {
    throw new Error(
      `${agent.name} exited with ${code} after ${exchanges.length} of ${steps.length + 1} requests: ${said}`,
    );
  }
  for (const [n, { shows = '' }] of steps.entries()) {
    const { result } = exchanges[n + 1];
    if (!result?.includes(shows)) throw new Error(`Step ${n + 1} of ${agent.name} lacks "${shows}": ${result}`);
  }
  return {
    firstRequestMs: exchanges[0].arrivedAt - launchedAt,
    firstRequestBytes: exchanges[0].bytes,
    stepMs: steps.map((_, n) => exchanges[n + 1].arrivedAt - exchanges[n].answeredAt),
    endingMs: exitedAt - exchanges.at(-1).answeredAt,
    peakMb,
  };
}
