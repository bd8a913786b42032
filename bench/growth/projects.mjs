// The projects that growth.mjs works in. Each is made once, so that a kept folder serves again.
import { existsSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { times } from '../common/figures.mjs';
import { call, makeRepository, placeAt } from '../common/place.mjs';
import { pawl, timeRun } from '../common/timed-run.mjs';

/** Twenty files to a folder, three folders deep. */
export const pathOf = (n) =>
  `package${Math.floor(n / 5000)}/part${Math.floor(n / 200) % 25}/unit${Math.floor(n / 20) % 10}/file${n}.js`;

function* sourceFiles(count) {
  // With something ignored, Pawl must also learn what git tracks.
  yield* Object.entries({ '.gitignore': 'node_modules/\n*.log\n', 'node_modules/any/index.js': '' });
  for (let n = 0; n < count; n++) yield [pathOf(n), `// File ${n}.\n${`export const value = ${n};\n`.repeat(40)}`];
}

async function madeOnce(folder, make) {
  const mark = join(folder, 'made');
  if (existsSync(mark)) return placeAt(folder);
  console.error(`Making ${folder}`);
  rmSync(folder, { recursive: true, force: true });
  const place = placeAt(folder);
  await make(place);
  writeFileSync(mark, '');
  return place;
}

export const repositoryOf = (files, within) =>
  madeOnce(join(within, `pawl-${files}-files`), (place) => makeRepository(place, sourceFiles(files)));

/** A usual window, which such a run fills several times. */
export const LONG_RUN_FLAGS = ['--context-window', '200000', '--max-steps', '100000', '--token-budget', '10000000000'];

/** Of every four steps, two read a file of 1 kB, one edits a file and one runs a command. */
function stepAt(n) {
  const path = pathOf(Math.floor(n / 4));
  if (n % 4 === 0) return call('read', { path });
  if (n % 4 === 1) return call('edit', { path, old_text: '// File', new_text: '// Edited file' });
  if (n % 4 === 2) return call('bash', { command: `seq -f 'test %g of step ${n} passed' 20` });
  return call('read', { path });
}

export const runOf = (steps, within) =>
  madeOnce(join(within, `pawl-${steps}-steps`), async (place) => {
    makeRepository(place, sourceFiles(steps / 4));
    const script = times(steps, (n) => ({ call: stepAt(n) }));
    await timeRun(pawl(LONG_RUN_FLAGS), place, script, {});
  });
