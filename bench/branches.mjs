// What workers' worktrees cost to make, merge and remove.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { mediansOf, printTable, timed, times } from './common/figures.mjs';
import { inNewPlace, makeRepository } from './common/place.mjs';
import { importSource } from './common/source.mjs';

const FILES_EACH = 10;
const CASES = [
  { sources: 50, packages: 0, workers: 1, rounds: 15 },
  { sources: 50, packages: 0, workers: 4, rounds: 15 },
  { sources: 5000, packages: 0, workers: 1, rounds: 3 },
  { sources: 50, packages: 30_000, workers: 1, rounds: 3 },
  { sources: 50, packages: 30_000, workers: 4, rounds: 3 },
];

const { openBranch, openSnapshots } = await importSource(
  'src/workspace/branch/branch.ts',
  'src/workspace/snapshots.ts',
);

const filesIn = (folder, count) =>
  times(count, (n) => [
    join(folder, `d${Math.floor(n / FILES_EACH)}/f${n}.js`),
    `export const value = ${n};\n`.repeat(100),
  ]);

async function round(main, folders, text) {
  const from = await main.take();
  let branches;
  const make = await timed(async () => {
    branches = await Promise.all(folders.map((folder) => openBranch(main, folder, from)));
  });
  for (const [n, { workspace }] of branches.entries()) writeFileSync(join(workspace, `d0/f${n}.js`), text);
  const merge = await timed(async () => {
    for (const branch of branches) if ((await branch.merge()).merged?.length !== 1) throw new Error('not merged');
  });
  return { make, merge, remove: await timed(() => Promise.all(branches.map((branch) => branch.remove()))) };
}

const rows = [];
for (const { sources, packages, workers, rounds } of CASES) {
  await inNewPlace(async (place) => {
    const { cwd: root, home, env } = place;
    makeRepository(place, [
      ['.gitignore', 'node_modules/\n'],
      ...filesIn('.', sources),
      ...filesIn('node_modules', packages),
    ]);
    const main = openSnapshots({ root, folder: join(home, 'store'), skip: [], env });
    const folders = times(workers, (n) => join(home, `worktrees/${n}`));
    const taken = [];
    while (taken.length < rounds) taken.push(await round(main, folders, String(taken.length)));
    await main.close();
    rows.push([sources, packages, workers, ...Object.values(mediansOf(taken))]);
  });
}
printTable('Worktrees. Medians, in ms.', ['Files', 'In node_modules', 'Workers', 'Make', 'Merge', 'Remove'], rows);
