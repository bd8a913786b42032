// Whether Pawl keeps its speed in a very large repository, and after a very long run. docs/measurements.md has the method.
import { rmSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { format, formatRatio, median, mediansOf, printTable, times } from './common/figures.mjs';
import { readOptions } from './common/options.mjs';
import { call, inNewPlace, writeFiles } from './common/place.mjs';
import { pawl, timeRun } from './common/timed-run.mjs';
import { LONG_RUN_FLAGS, pathOf, repositoryOf, runOf } from './growth/projects.mjs';

const [SMALL, LARGE, LONG_RUN] = [100, 100_000, 5000];
const [MOST_RATIO, MOST_RESUME_MS] = [2, 1000];
const STEPS = 30;
/** About what a hosted model takes over a short reply. */
const THINKING_MS = 3000;

const shell = (command, shows) => ({ call: call('bash', { command }), shows });
const FIRST_STEP = shell('expr 6000 + 7', '6007');

/** The kinds of step, over files that are spread through the repository. */
const KINDS = {
  'A shell step that changes nothing, ms': (_, n) => shell(`true ${n}`),
  'A shell step that changes a file, ms': (path) => shell(`echo // More. >> ${path} && tail -1 ${path}`, 'More.'),
  'A read, ms': (path) => ({ call: call('read', { path }), shows: 'More.' }),
  'An edit, ms': (path) => ({ call: call('edit', { path, old_text: 'More.', new_text: 'Less.' }), shows: 'Edited' }),
};
const LAUNCH = 'Launch to first request, ms';

async function round(place, files) {
  const paths = times(STEPS, (n) => pathOf(Math.floor((n * files) / STEPS)));
  writeFiles(
    place.cwd,
    paths.map((path) => [path, `// ${path}\n`.repeat(20)]),
  );
  const run = await timeRun(pawl(), place, [FIRST_STEP, ...Object.values(KINDS).flatMap((kind) => paths.map(kind))]);
  const thoughtOver = await timeRun(pawl(), place, [{ ...FIRST_STEP, delayMs: THINKING_MS }]);
  const [first, ...later] = run.stepMs;
  return {
    [LAUNCH]: median([run.firstRequestMs, thoughtOver.firstRequestMs]),
    ...Object.fromEntries(Object.keys(KINDS).map((label) => [label, median(later.splice(0, STEPS))])),
    'The first step of a run, if the model answers at once, ms': first,
    [`The same, if the model takes ${THINKING_MS / 1000} s, ms`]: thoughtOver.stepMs[0],
    'From the last reply to the exit, ms': run.endingMs,
    'Peak memory of all processes, MB': run.peakMb,
  };
}

async function measureRepositories(folder, rounds) {
  const sides = [];
  for (const files of [SMALL, LARGE]) {
    const place = await repositoryOf(files, folder);
    rmSync(join(place.home, '.pawl'), { recursive: true, force: true });
    const [firstEver] = (await timeRun(pawl(), place, [FIRST_STEP])).stepMs;
    sides.push({ files, place, firstEver, taken: [] });
  }
  for (let n = 1; n <= rounds; n++) {
    console.error(`Repositories, round ${n}`);
    for (const { place, files, taken } of sides) taken.push(await round(place, files));
  }
  const [small, large] = sides.map(({ taken, firstEver }) => ({
    ...mediansOf(taken),
    'The first step ever, which stores every file, ms': firstEver,
  }));
  return Object.keys(small).map((label) => {
    const ratio = large[label] / small[label];
    const target = label === LAUNCH || label in KINDS ? verdict(`${MOST_RATIO}x`, ratio <= MOST_RATIO) : '';
    return [label, small[label], large[label], formatRatio(ratio), target];
  });
}

async function measureResume(folder, rounds) {
  const place = await runOf(LONG_RUN, folder);
  const launches = [];
  while (launches.length < rounds) {
    launches.push((await timeRun(pawl(LONG_RUN_FLAGS, ['resume', '--last', 'Go on.']), place, [], {})).firstRequestMs);
  }
  return median(launches);
}

const verdict = (target, isMet) => `${target}, ${isMet ? 'met' : 'missed'}`;

const { rounds, keep } = readOptions();
await inNewPlace(async (scratch) => {
  const folder = keep ? resolve(process.env.INIT_CWD ?? '.', keep) : scratch.folder;
  const head = ['', `${format(SMALL)} files`, `${format(LARGE)} files`, 'Ratio', 'Target'];
  printTable(
    `Medians over rounds: ${rounds}. The home has been used.`,
    head,
    await measureRepositories(folder, rounds),
  );
  const ms = await measureResume(folder, rounds);
  const row = ['Launch to first request, ms', ms, verdict(format(MOST_RESUME_MS), ms < MOST_RESUME_MS)];
  printTable(`Resuming a run of ${format(LONG_RUN)} steps.`, ['', 'Result', 'Target'], [row]);
});
