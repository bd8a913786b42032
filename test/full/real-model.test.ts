// A real model drives the example. It need not solve it, but the outcome must be true.
// PAWL_TEST_GGUF names a larger model than the one that is installed for these tests.
import { spawnSync } from 'node:child_process';
import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { pawl } from '../support/command.ts';
import { project, REPOSITORY } from '../support/project.ts';
import { dataDirWithRuntime, smallModel, startLlamaServer } from './components.ts';

const gguf = () => process.env.PAWL_TEST_GGUF ?? smallModel();

async function throughLlamaServer() {
  const server = await startLlamaServer(gguf());
  onTestFinished(server.stop);
  return ['--model', 'openai-compatible/local', '--base-url', server.url, '--context-window', '8192'];
}

test.each([
  ['embedded', async () => ['--model', `local/${gguf()}`]],
  ['through llama-server', throughLlamaServer],
])('%s, the outcome agrees with the tests', async (_, modelFlags) => {
  const p = project();
  cpSync(join(REPOSITORY, 'examples/dates'), p.dir, { recursive: true });
  dataDirWithRuntime(p.pawlHome);
  // There is no sandbox, so a model whose commands nobody can foresee gets no shell.
  const bounds = '--tools read,edit,write,search,list --max-steps 3 --max-fixes 1 --max-output-tokens 100'.split(' ');
  const { lines } = await pawl(p, [
    'run',
    'make the date tests pass',
    ...(await modelFlags()),
    '--check',
    'npm test',
    ...bounds,
    '--json',
  ]);

  const result = lines.at(-1);
  expect(result.outcome, result.message).not.toMatch(/^(error|unverified)$/);
  expect(result.usage.input_tokens).toBeGreaterThan(500);
  expect(result.usage.output_tokens).toBeGreaterThan(0);
  const testsPass = spawnSync('npm', ['test'], { cwd: p.dir, env: p.env }).status === 0;
  if (result.outcome === 'verified' || result.reason === 'checks_failed') {
    expect(testsPass).toBe(result.outcome === 'verified');
  }
});
