import { spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { gzipSync } from 'node:zlib';
import { expect, onTestFinished, test } from 'vitest';

const SCRIPT = fileURLToPath(new URL('../../scripts/bench-recorded.mjs', import.meta.url));

function bench(commands?: string[]) {
  const folder = mkdtempSync(join(tmpdir(), 'pawl-recorded-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  if (commands) {
    const others = [
      { tool: null, args: null },
      { tool: 'str_replace_editor', args: { command: 'view' } },
    ];
    const steps = [...commands.map((command) => ({ tool: 'bash', args: { command } })), ...others];
    writeFileSync(join(folder, 'made-up.jsonl.gz'), gzipSync(`${JSON.stringify({ steps })}\n`));
  }
  const { status, stdout, stderr } = spawnSync(process.execPath, [SCRIPT, folder], { encoding: 'utf8', env: {} });
  return { status, stderr, figures: JSON.parse(stdout.trim().split('\n').at(-1) || 'null') };
}

test('the benchmark passes at 2% and fails above', () => {
  const quiet = Array<string>(49).fill('ls');
  const asks = 'rm -rf /testbed/build';
  expect(bench([...quiet, asks])).toMatchObject({ status: 0, figures: { commands: 50, asked: 1 } });
  expect(bench([...quiet, asks, asks])).toMatchObject({ status: 1, figures: { commands: 51, asked: 2 } });
});

test('a folder with no runs is bad usage, not a pass', () => {
  expect(bench()).toMatchObject({ status: 2, stderr: expect.stringContaining('no *.jsonl.gz') });
});
