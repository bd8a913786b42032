import { cpSync, mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { listen } from '../models/support.ts';
import { serve, start } from '../support/command.ts';
import { edit } from '../support/play.ts';
import { project, REPOSITORY } from '../support/project.ts';
import { HAS_SANDBOX } from '../support/walls.ts';

/** The demo rebuilds dist/, which other tests are using, so it runs in a checkout whose build does nothing. */
function demo(env: object) {
  const p = project({ 'package.json': '{"type":"module","scripts":{"build":"true"}}' });
  mkdirSync(p.at('scripts'));
  cpSync(join(REPOSITORY, 'scripts/demo.mjs'), p.at('scripts/demo.mjs'));
  for (const name of ['dist', 'examples', 'node_modules']) symlinkSync(join(REPOSITORY, name), p.at(name));
  return start(p, [process.execPath, 'scripts/demo.mjs'], {
    env: { ...env, ...(!HAS_SANDBOX && { PAWL_SANDBOX: 'off' }) },
  }).finished;
}

test('with no model to be had, the demo says why and plays scripted replies through the real check', async () => {
  const hub = await listen((_, response) => response.writeHead(403).end());
  const { code, stderr } = await demo({ HF_ENDPOINT: hub.url });
  expect(stderr).toMatch(/403.*No model could be had.*SCRIPTED.*Exit code 1.*verified: `npm test` passed/s);
  expect(code).toBe(0);
});

test("a real model's failure stands, and is not replaced by the script", async () => {
  const { server } = await serve([edit('src/dates.js', 'year % 4', 'year % 5')]);
  const { code, stderr } = await demo({
    PAWL_MODEL: 'openai-compatible/x',
    PAWL_BASE_URL: `${server.url}/v1`,
    PAWL_MAX_FIXES: '0',
  });
  expect(code).toBe(1);
  expect(stderr).not.toContain('SCRIPTED');
});
