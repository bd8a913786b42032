// What a snapshot costs on 20,000 files. docs/undo.md has the figures.
import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { cpus, tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { build } from 'esbuild';

const [FOLDERS, FILES_EACH] = [200, 100];

const home = mkdtempSync(join(tmpdir(), 'pawl-bench-'));
const root = join(home, 'work');
const env = { PATH: process.env.PATH, HOME: home };
const git = (...args) => execFileSync('git', args, { cwd: root, env });

/** `prepare` is not timed, and what it gives is passed on. */
async function report(name, rounds, work, prepare = () => {}, tidy = () => {}) {
  const times = [];
  for (let round = 0; round < rounds; round++) {
    const prepared = await prepare(round);
    const start = performance.now();
    await work(prepared);
    times.push(performance.now() - start);
    await tidy(prepared);
  }
  const median = times.sort((a, b) => a - b)[rounds >> 1];
  console.log(`${name.padEnd(36)}${median.toFixed(2).padStart(9)} ms`);
}

try {
  const outfile = join(home, 'snapshots.mjs');
  const entryPoints = [resolve(import.meta.dirname, '../src/workspace/snapshots.ts')];
  await build({ entryPoints, outfile, bundle: true, platform: 'node', format: 'esm' });
  const { openSnapshots } = await import(pathToFileURL(outfile));

  for (let folder = 0; folder < FOLDERS; folder++) {
    mkdirSync(join(root, `d${folder}`), { recursive: true });
    for (let file = 0; file < FILES_EACH; file++) {
      writeFileSync(
        join(root, `d${folder}/f${file}.js`),
        `export const value = ${folder * FILES_EACH + file};\n`.repeat(40),
      );
    }
  }
  writeFileSync(join(root, '.gitignore'), 'node_modules/\n*.log\n');
  mkdirSync(join(root, 'node_modules'));
  git('init', '-q');
  git('add', '-A');
  git('-c', 'user.name=Bench', '-c', 'user.email=bench@example.invalid', '-c', 'gc.auto=0', 'commit', '-qm', 'Start');

  const open = (store) => openSnapshots({ root, folder: join(home, `store-${store}`), skip: [], env });
  const [take, close] = [(snapshots) => snapshots.take(), (snapshots) => snapshots.close()];
  const changeOne = () => writeFileSync(join(root, 'd7/f7.js'), `${Math.random()}\n`);

  console.log(
    `${FOLDERS * FILES_EACH} files; ${cpus().length} x ${cpus()[0]?.model}; Node ${process.version}; medians`,
  );
  await report('first ever', 3, take, open, close);
  await report('first of a later run', 7, take, () => open(0), close);
  const snapshots = open(0);
  await snapshots.take();
  await report('nothing changed', 201, () => snapshots.take());
  await report('one file changed', 101, () => snapshots.take(), changeOne);
  await report('thorough, or without a watcher', 7, () => snapshots.take({ thorough: true }));
  await snapshots.close();
  await report('git add -A, one file changed', 15, () => git('add', '-A'), changeOne);
} finally {
  rmSync(home, { recursive: true, force: true });
}
