// What a snapshot costs on 20,000 files. docs/undo.md has the figures.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { format, median, printFigures, timed, times } from './common/figures.mjs';
import { git, inNewPlace, makeRepository } from './common/place.mjs';
import { importSource } from './common/source.mjs';

const [FILES, FILES_EACH] = [20_000, 100];

const { openSnapshots } = await importSource('src/workspace/snapshots.ts');

/** `prepare` is not timed, and what it gives is passed on. */
async function medianMs(rounds, work, prepare = () => {}, tidy = () => {}) {
  const samples = [];
  for (let round = 0; round < rounds; round++) {
    const prepared = await prepare(round);
    samples.push(await timed(() => work(prepared)));
    await tidy(prepared);
  }
  return median(samples);
}

await inNewPlace(async (place) => {
  const { cwd: root, home, env } = place;
  makeRepository(place, [
    ...times(FILES, (n) => [`d${Math.floor(n / FILES_EACH)}/f${n}.js`, `export const value = ${n};\n`.repeat(40)]),
    ...Object.entries({ '.gitignore': 'node_modules/\n*.log\n', 'node_modules/any.js': '' }),
  ]);
  const open = (store) => openSnapshots({ root, folder: join(home, `store-${store}`), skip: [], env });
  const [take, close] = [(snapshots) => snapshots.take(), (snapshots) => snapshots.close()];
  const changeOne = () => writeFileSync(join(root, 'd0/f7.js'), `${Math.random()}\n`);

  const figures = {
    'The first ever': await medianMs(3, take, open, close),
    'The first of a later run': await medianMs(7, take, () => open(0), close),
  };
  const snapshots = open(0);
  await snapshots.take();
  Object.assign(figures, {
    'Nothing changed': await medianMs(201, () => snapshots.take()),
    'One file changed': await medianMs(101, () => snapshots.take(), changeOne),
    'A walk of the whole tree': await medianMs(7, () => snapshots.take({ thorough: true })),
    'For comparison, `git add -A` with one file changed': await medianMs(15, () => git(place, 'add', '-A'), changeOne),
  });
  await snapshots.close();
  printFigures(`Snapshots of ${format(FILES)} files. Medians, in ms.`, figures);
});
