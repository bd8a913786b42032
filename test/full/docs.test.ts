// The manual's shell blocks, run by bash in a copy of the example project. Only the model is scripted.
import { chmodSync, cpSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { freePort } from '../../scripts/fleet/servers.mjs';
import { taskFiles } from '../apps/eval/support.ts';
import { until } from '../apps/service/support.ts';
import { BLOCKS, blocksIn, linesOf } from '../docs/pages.ts';
import { remoteServer } from '../extensions/mcp/remote-server.ts';
import { startCollector } from '../support/collector.ts';
import { PAWL, serve, start } from '../support/command.ts';
import { bash, DONE } from '../support/play.ts';
import { project, REPOSITORY, writeFiles } from '../support/project.ts';
import { json, taskOf } from '../support/team.ts';

/** test/docs/examples.test.ts still parses these. Any other line must be one of `RUNNABLE`. */
const NOT_RUN: [line: RegExp, why: string][] = [
  [/^(npm (ci|cit|install|link|pack)|git clone|cd) ?/, 'It installs. install.test.ts does that.'],
  [
    /^(\w+=\S+ )*(npm (run|test *(#|$))|node (scripts|bench|evals)\/|npx vitest)/,
    "It is one of the repository's own scripts, which the parser looks up.",
  ],
  [/^pawl *(#|$)/, 'It needs a terminal. first-run.test.ts has one.'],
  [/--temporal|PAWL_DATABASE_URL/, 'It needs a fleet. The tests in fleet/ start one with these flags.'],
  [/^docker |harbor run|--container /, 'It needs images from the network. container.test.ts builds its own.'],
  [/^llama-server |^python3 evals\/peers/, 'It takes a real model hours.'],
  [/--computer /, 'It needs a browser. browser.test.ts has one.'],
  [/^pawl mcp (add files|login)/, 'It downloads a server, or waits for a browser. The tests of MCP do both locally.'],
  [/^(\w+=\S+ )?pawl eval .*(HumanEval|--from-git|--repeats|--server)/, 'It needs a data set, a server or many runs.'],
];
const RUNNABLE = /^(pawl|export|npm test 2>&1 \| pawl) /;

/** What a line takes for granted, where the lines before it have not seen to that. */
const BEFORE: [line: RegExp, command: string][] = [
  [/resume .*--allow/, 'pawl run "Ask first." --approve ask --no-check || test $? = 5'],
  [/--at 12 +#/, 'pawl run "Take twelve steps."'],
];
const ENDS_ON_A_QUESTION = /^pawl run .*(--strategy plan|# exits with 5)/;
const FIRST_RUN = 'pawl run "make the date tests pass" --no-check';

const MEND = bash("sed -i 's/% 4 === 0;/% 4 === 0 \\&\\& (year % 100 !== 0 || year % 400 === 0);/' src/dates.js");

function reply(request: any) {
  const [task, last] = [taskOf(request), request.body.messages.at(-1)];
  const steps = request.toolResults.length;
  if (task.includes('Make the plan')) return json({ subtasks: [{ id: 'all', task: 'All of it.' }] });
  if (task.includes('Could this lose data')) return json({ risky: true });
  if (request.text.includes('No findings.')) return { text: 'No findings.' };
  if (task.includes('twelve')) return steps < 12 ? bash(`echo ${'abcdefghijkl'[steps]}`) : DONE;
  if (task.includes('Ask first')) return steps ? DONE : bash('touch asked');
  const canMend = request.body.tools?.some((tool: any) => tool.function.name === 'bash') && !task.includes('speed up');
  return canMend && last.role === 'user' ? MEND : DONE;
}

async function openShell() {
  const [{ server }, collector, mcp] = await Promise.all([
    serve(Array(200).fill(reply)),
    startCollector(),
    remoteServer(),
  ]);
  const [workflow] = blocksIn('docs/workflows.md', 'js');
  const task = Object.entries(taskFiles('a')).map(([path, text]) => [`evals/${path}`, text]);
  const where = project({
    'task.md': 'Fix it.',
    'careful.mjs': workflow,
    'my.ts': 'export default () => "Done.";',
    ...Object.fromEntries(task),
  });
  cpSync(join(REPOSITORY, 'examples/dates'), where.dir, { recursive: true });
  where.sh('git init -q && git add -A && git commit -q -m Start');
  writeFiles(where.base, { 'bin/pawl': `#!/bin/sh\nexec '${process.execPath}' '${PAWL}' "$@"\n` });
  chmodSync(join(where.base, 'bin/pawl'), 0o755);
  writeFiles(where.pawlHome, {
    'config.json': JSON.stringify({
      ...{ model: 'openai-compatible/scripted', baseUrl: `${server.url}/v1`, maxOutputTokens: 1000 },
      prices: { 'openai-compatible/scripted': { input: 1, output: 1 } },
    }),
    'serve.json': JSON.stringify({ repositories: { app: { source: where.dir } } }),
  });
  const port = await freePort();

  /** Examples name providers, addresses and toolchains. Ours take their places. */
  function ours(text: string): string {
    const local = text
      .replace(/(--(?:[a-z]+-)?model) \S+/g, '$1 openai-compatible/scripted')
      .replace(/--base-url \S+/g, `--base-url ${server.url}/v1`)
      .replace('http://localhost:4318', collector.url)
      .replace('https://tracker.example/mcp', mcp.url)
      .replace(/(--port |127\.0\.0\.1:)(7400|7295)/g, `$1${port}`)
      .replace(/pawl serve(?! token)/, `$& --port ${port}`)
      .replaceAll('/srv/app', where.dir)
      .replace(/"(cargo test|npx [^"]+)"/g, 'true')
      .replace(/ ID /, ' --last ');
    const addresses = local.match(/\w+:\/\/[^/\s"]+/g) ?? [];
    const known = [server.url, collector.url, mcp.base, `http://127.0.0.1:${port}`];
    expect(
      addresses.filter((address) => !known.includes(address)),
      'No example may be run against these.',
    ).toEqual([]);
    return local;
  }
  // Should an example name a provider in another way, its request ends at this proxy, which is none.
  const env = { PATH: `${where.base}/bin:${where.env.PATH}`, BROWSER: 'true', HTTPS_PROXY: collector.url };
  const startShell = (script: string) => start(where, ['bash', '-c', ours(script)], { env });
  return { where, startShell, collector };
}

const SERVICE = BLOCKS.find(({ page, lang }) => page === 'docs/service.md' && lang === 'sh');
const isRun = (line: string) => !NOT_RUN.some(([pattern]) => pattern.test(line.trim()));
const SHELL_BLOCKS = BLOCKS.filter((block) => block.lang === 'sh' && block !== SERVICE)
  .map(({ page, text }) => ({ page, lines: linesOf(text).filter(isRun) }))
  .filter(({ lines }) => lines.some((line) => !line.startsWith('export ')));

test.each(SHELL_BLOCKS.map(({ page, lines }) => [page, lines[0], lines] as const))('%s: %s', async (_, __, lines) => {
  const strange = lines.filter((line) => !RUNNABLE.test(line));
  expect(strange, 'Make this runnable, or add it to NOT_RUN with a reason.').toEqual([]);
  const { startShell, collector } = await openShell();
  const exports = lines.filter((line) => line.startsWith('export '));
  const commands = lines.filter((line) => !exports.includes(line));
  const needsRun = commands.findIndex((line) => / (--last|ID)\b/.test(line));
  if (needsRun >= 0 && !commands.slice(0, needsRun).some((line) => line.includes('pawl run')))
    commands.unshift(FIRST_RUN);

  for (const line of commands.flatMap((line) => [
    ...BEFORE.filter(([it]) => it.test(line)).map(([, it]) => it),
    line,
  ])) {
    const isServer = /^pawl (view|serve(?! token))/.test(line);
    const command = isServer ? `exec ${line}` : line.startsWith('pawl') ? `set -o pipefail; ${line}` : line;
    const { child, seen, finished } = startShell([...exports, command].join('\n'));
    if (isServer) {
      const url = await until(() => /http:\/\/127\.0\.0\.1:\S+/.exec(seen.stdout + seen.stderr)?.[0] ?? child.exitCode);
      expect((await fetch(String(url))).status, line).toBe(200);
      child.kill();
    }
    const { code, stdout, stderr } = await finished;
    const wanted = ENDS_ON_A_QUESTION.test(line) ? 5 : 0;
    if (!isServer) expect(code, `${line}\n${stdout}${stderr}`).toBe(wanted);
  }
  if (exports.some((line) => line.includes('OTEL_'))) expect(collector.posts).not.toEqual([]);
});

test("the service's first steps end with the patch applied", async () => {
  const { where, startShell } = await openShell();
  const { code, stdout, stderr } = await startShell(`set -eo pipefail; trap 'kill %1' EXIT\n${SERVICE?.text}`).finished;
  expect([code, stdout], stderr).toEqual([0, expect.stringContaining('"outcome":"verified"')]);
  expect(where.text('src/dates.js')).toContain('% 400');
});
