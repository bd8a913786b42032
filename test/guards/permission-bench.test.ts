import { spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { gzipSync } from 'node:zlib';
import { expect, onTestFinished, test } from 'vitest';

const SCRIPT = fileURLToPath(new URL('../../bench/recorded.mjs', import.meta.url));

function benchRuns(runs?: unknown[]) {
  const folder = mkdtempSync(join(tmpdir(), 'pawl-recorded-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  if (runs)
    writeFileSync(join(folder, 'made-up.jsonl.gz'), gzipSync(runs.map((run) => JSON.stringify(run)).join('\n')));
  const { status, stdout, stderr } = spawnSync(process.execPath, [SCRIPT, folder], { encoding: 'utf8', env: {} });
  return { status, stderr, figures: JSON.parse(stdout.trim().split('\n').at(-1) || 'null') };
}

const shell = (command: string, exit = 0, output = '') => ({ tool: 'bash', args: { command }, exit, output });

function bench(commands: string[]) {
  const others = [
    { tool: null, args: null },
    { tool: 'str_replace_editor', args: { command: 'view' } },
  ];
  return benchRuns([{ steps: [...commands.map((command) => shell(command)), ...others] }]);
}

test('the benchmark passes at 2% and fails above', () => {
  const quiet = Array<string>(49).fill('ls');
  const asks = 'rm -rf /testbed/build';
  expect(bench([...quiet, asks])).toMatchObject({ status: 0, figures: { commands: 50, asked: 1 } });
  expect(bench([...quiet, asks, asks])).toMatchObject({ status: 1, figures: { commands: 51, asked: 2 } });
});

test('a folder with no runs is bad usage, not a pass', () => {
  expect(benchRuns()).toMatchObject({ status: 2, stderr: expect.stringContaining('no *.jsonl.gz') });
});

test('a line that is no run is bad usage, and is named', () => {
  expect(benchRuns([{}, 7])).toMatchObject({ status: 2, stderr: expect.stringContaining('line 2 of made-up') });
});

const failing = shell('pytest', 1, '1 failed');
const looping = Array(12).fill(failing);
const editor = (args: object) => ({ tool: 'str_replace_editor', args: { path: 'a.py', ...args }, output: 'Edited.' });
const failingAfter = (change: (n: number) => object) => [1, 2, 3, 4, 5, 6].flatMap((n) => [change(n), failing]);

test('a loop is stopped, edits of any kind make it a warning, and odd runs are counted', () => {
  const edits = [
    (n: number) => shell(`sed -i 's/${n}/x/' a.py`),
    (n: number) => shell(`cat <<'EOF' > a.py\nprint(${n})\nEOF`),
    (n: number) => editor({ command: 'str_replace', old_str: `${n}`, new_str: 'x' }),
  ];
  const failed = [looping, ...edits.map(failingAfter)].map((steps) => ({ resolved: false, steps }));
  const odd = [undefined, [], [null, {}, { tool: null }, { tool: 'bash' }]].map((steps) => ({ resolved: true, steps }));
  expect(benchRuns([...failed, ...odd])).toMatchObject({
    status: 0,
    figures: {
      cost_ratio: 1,
      resolved: 3,
      resolved_warned: 0,
      unresolved: 4,
      unresolved_stopped: 1,
      unresolved_warned: 4,
    },
  });
});

test.each([
  ['stops a successful run', { resolved: true, steps: looping }, { resolved_stopped: 1, resolved_warned: 1 }],
  ['warns no failed run', { resolved: false, steps: [failing] }, { unresolved: 1, unresolved_warned: 0 }],
])('the benchmark fails where the guard %s', (_, run, figures) => {
  expect(benchRuns([run])).toMatchObject({ status: 1, figures });
});
