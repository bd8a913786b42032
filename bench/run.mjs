// `npm run bench [-- NAME... ARGUMENT...]`. Each benchmark is a program beside this one, and gets the arguments.
import { spawnSync } from 'node:child_process';
import { join } from 'node:path';

const BENCHMARKS = {
  peers: 'Pawl beside pi, Claude Code and a bare loop    [--rounds N] [--no-size]',
  growth: '100,000 files, and resuming 5,000 steps        [--rounds N] [--keep FOLDER]',
  terminal: 'Launch, and the echo of a key',
  snapshots: 'Snapshots of 20,000 files',
  workers: 'Four workers against one',
  branches: "Making, merging and removing workers' worktrees",
  viewer: 'Opening and scrolling a long run',
  serve: 'One server with 100 runs at once               [STEPS]',
  fleet: 'Runs a minute, by the number of workers',
  memory: 'How well and how fast notes are found          [EMBEDDING-MODEL]',
  recorded: "Pawl's policies on other agents' runs          FOLDER [--verbose]",
};
const DEFAULT = ['peers', 'growth'];

const args = process.argv.slice(2);
const names = [];
while (Object.hasOwn(BENCHMARKS, args[0])) names.push(args.shift());

const isUnknown = names.length === 0 && /^[^-]/.test(args[0] ?? '');
if (isUnknown || args.includes('--help')) {
  if (isUnknown) console.error(`No benchmark is called ${args[0]}.`);
  console.error(`Usage: npm run bench [-- NAME... ARGUMENT...]. The default is ${DEFAULT.join(' and ')}.\n`);
  for (const [name, what] of Object.entries(BENCHMARKS)) console.error(`  ${name.padEnd(11)}${what}`);
  process.exit(isUnknown ? 2 : 0);
}

for (const name of names.length ? names : DEFAULT) {
  const { status } = spawnSync(process.execPath, [join(import.meta.dirname, `${name}.mjs`), ...args], {
    stdio: 'inherit',
  });
  if (status !== 0) process.exitCode = status ?? 1;
  // Bad usage, or Ctrl-C, would be the same for the next.
  if (status !== 0 && status !== 1) break;
}
