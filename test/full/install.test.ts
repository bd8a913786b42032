// Pawl as a user gets it: installed outside the checkout.
import { execFileSync } from 'node:child_process';
import { cpSync, existsSync, readdirSync } from 'node:fs';
import { userInfo } from 'node:os';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { freePort } from '../../scripts/fleet/servers.mjs';
import { IS_BRIEF } from '../support/brief.ts';
import { serve, start } from '../support/command.ts';
import { call, edit } from '../support/play.ts';
import { project, REPOSITORY } from '../support/project.ts';

const FIX = edit('src/dates.js', 'year % 4 === 0', 'year % (year % 100 ? 4 : 400) === 0');
const npmEnv = {
  NODE_EXTRA_CA_CERTS: process.env.NODE_EXTRA_CA_CERTS,
  npm_config_cache: join(userInfo().homedir, '.npm'),
  npm_config_prefer_offline: 'true',
  npm_config_audit: 'false',
};

async function succeed(p: any, argv: string[], env = {}) {
  const { code, stdout, stderr } = await start(p, argv, { env: { ...npmEnv, ...env } }).finished;
  expect(code, stdout + stderr).toBe(0);
  return stdout;
}

let source: any;

beforeAll(() => {
  source = project();
  const names = execFileSync('git', ['ls-files', '-z', '-co', '--exclude-standard'], {
    cwd: REPOSITORY,
    encoding: 'utf8',
  });
  for (const name of names.split('\0').filter((file) => file && existsSync(join(REPOSITORY, file)))) {
    cpSync(join(REPOSITORY, name), source.at(name));
  }
  source.sh('git init -q && git add -A && git commit -qm Source');
});

async function packed() {
  await succeed(source, ['npm', 'run', 'demo', '--', '--scripted']);
  // The demo has just built it, and the install from git shows that packing builds.
  await succeed(source, ['npm', 'pack', '--ignore-scripts']);
  return source.at(readdirSync(source.dir).find((name) => name.endsWith('.tgz')));
}

test.each([
  ['npm pack, after the demo on a fresh clone', packed],
  ...(IS_BRIEF ? [] : [['a git URL', async () => `git+file://${source.dir}`] as const]),
])('from %s, the command, the library and its types work, in at most 60 MB', async (_, specifier) => {
  const user = project({ 'package.json': '{"private":true,"type":"module"}' });
  await succeed(user, ['npm', 'install', await specifier()]);
  expect(Number.parseInt(user.sh('du -sk node_modules'), 10) * 1024).toBeLessThan(60e6);
  const example = () => {
    const copy = project();
    cpSync(join(REPOSITORY, 'examples/dates'), copy.dir, { recursive: true });
    return copy;
  };

  const command = await serve([call('search', { pattern: 'isLeapYear' }), FIX]);
  const priced = ['--model', 'deepseek/deepseek-v4-pro', '--json'];
  const key = { DEEPSEEK_API_KEY: 'dummy-key' };
  const printed = await succeed(example(), [user.at('node_modules/.bin/pawl'), ...command.run, ...priced], key);
  expect(JSON.parse(printed.trim().split('\n').at(-1))).toMatchObject({
    outcome: 'verified',
    cost_usd: expect.any(Number),
  });
  expect(command.server.requests[1].toolResults[0].text).toContain('src/dates.js:1:');

  const { server } = await serve([call('ticket', { id: 42 }), FIX]);
  cpSync(join(REPOSITORY, 'examples/custom-tool.mjs'), user.at('custom-tool.mjs'));
  const model = { PAWL_MODEL: 'openai-compatible/x', PAWL_BASE_URL: `${server.url}/v1` };
  expect(await succeed(example(), [process.execPath, user.at('custom-tool.mjs')], model)).toContain(
    "outcome: 'verified'",
  );
  expect(server.requests[1].toolResults[0].text).toContain('isLeapYear(1900)');

  const nowhere = `127.0.0.1:${await freePort()}`;
  const fleet = ['worker', '--temporal', nowhere, '--database', `postgres://${nowhere}/pawl`];
  const lacking = await start(user, [user.at('node_modules/.bin/pawl'), ...fleet]).finished;
  expect(lacking).toMatchObject({ code: 2, stderr: expect.stringContaining('npm install pg @temporalio/activity') });

  // These run on bundles, whose packages a user does not have.
  const installed = user.at('node_modules/pawl/dist');
  const bundles = [
    'pi-tui.js',
    'marked.js',
    'highlight.js',
    'unbash.js',
    ...readdirSync(`${installed}/vendor`).map((name) => `vendor/${name}`),
  ];
  await succeed(user, [process.execPath, '-e', bundles.map((name) => `import('${installed}/${name}');`).join('')]);
  const files = { command: process.execPath, args: [join(REPOSITORY, 'node_modules/.bin/mcp-server-filesystem'), '.'] };
  const plugged = project({ '.mcp.json': JSON.stringify({ mcpServers: { files } }), 'seen.txt': '' });
  const mcp = await serve([call('mcp_search', { query: 'list' }), call('mcp__files__list_directory', { path: '.' })]);
  await succeed(plugged, [user.at('node_modules/.bin/pawl'), ...mcp.run, '--trust']);
  expect(mcp.server.requests[2].toolResults.map(({ text }) => text)).toEqual([
    expect.stringContaining('mcp__files__list_directory'),
    expect.stringContaining('seen.txt'),
  ]);

  user.write({
    'typed.ts': `import { createAgent, defineTool, localEnvironment, type Outcome } from 'pawl';
      import { scriptedModel } from 'pawl/testing';
      import * as z from 'zod';
      const input = z.object({ n: z.int() });
      // @ts-expect-error: n is a number
      const tool = defineTool({ name: 'a', description: 'a', input, run: ({ n }) => n.trim() });
      const agent = createAgent({ model: scriptedModel([{ text: 'Hi.' }]), tools: [tool] });
      export const outcome: Outcome = (await agent.run('x')).outcome;
      // @ts-expect-error: no such field
      (await agent.run('x')).verdict;
      // @ts-expect-error: internal
      tool.accept;
      // @ts-expect-error: internal
      scriptedModel([]).prepare;
      // @ts-expect-error: internal
      localEnvironment().start;`,
  });
  await succeed(user, [
    join(REPOSITORY, 'node_modules/.bin/tsc'),
    '--strict',
    '--noEmit',
    '--module',
    'nodenext',
    'typed.ts',
  ]);
});
