// Work that one release has stopped, a later one takes up.
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { pawl } from '../support/command.ts';
import { bash, DONE } from '../support/play.ts';
import { serveTeam } from '../support/team.ts';
import { HAS_SANDBOX, UNATTENDED_FLAGS } from '../support/walls.ts';
import { thaw } from './archive.ts';

async function open(script: Record<string, any[]>) {
  const { server } = await serveTeam(script);
  const stored = thaw('0.1-stopped', { model: server.url });
  async function lastLine(workspace: string, ...args: string[]) {
    const ended = await pawl(stored.at(workspace), [...args, '--json']);
    expect(ended.code, ended.stdout + ended.stderr).toBe(0);
    return ended.lines.at(-1);
  }
  return { ...stored, server, lastLine };
}

// This fails when a strategy's key changes.
test('a run that was stopped in any strategy goes on within the same conversation', async () => {
  const mend = bash('echo "a + b" > add.txt');
  const { lastLine, at, server } = await open({ 'Stop in orchestrate': [DONE, DONE, mend], 'Stop in': [DONE, mend] });
  for (const [strategy, calls] of Object.entries({ reflexion: 1, ralph: 1, orchestrate: 2, plan: 1 })) {
    const [workspace, before] = [`stopped-${strategy}`, server.requests.length];
    const result = await lastLine(workspace, 'resume', '--last', ...(HAS_SANDBOX ? [] : UNATTENDED_FLAGS));
    expect(result, strategy).toMatchObject({ outcome: 'verified' });
    const resultsSent = server.requests.slice(before).map(({ toolResults }) => toolResults.length);
    expect([resultsSent, at(workspace).text('once.txt')], strategy).toEqual([[calls, calls + 1], 'once\n']);
  }
});

test('so does one whose prompts were worded otherwise', async () => {
  const { lastLine, at, server } = await open({ 'Stop in': [DONE, bash('echo "a + b" > add.txt')] });
  const runs = join(at('stopped-reflexion').env.PAWL_HOME, 'runs');
  const logs = readdirSync(runs).map((id) => join(runs, id, 'journal.jsonl'));
  const log = logs.find((path) => readFileSync(path, 'utf8').includes('"key":"feasibility"')) as string;
  const reworded = readFileSync(log, 'utf8').replace(/"input":"[0-9a-f]{16}"/g, '"input":"other"');
  expect(reworded).toContain('"input":"other"');
  writeFileSync(log, reworded);
  const result = await lastLine('stopped-reflexion', 'resume', '--last', ...(HAS_SANDBOX ? [] : UNATTENDED_FLAGS));
  expect([result.outcome, server.requests[0].toolResults.length]).toEqual(['verified', 1]);
});

test('an interrupted evaluation keeps its results and its spending, takes up its run, and makes the rest', async () => {
  const { facts, lastLine, server } = await open({
    'Task halted': [DONE, bash('printf answer >> answer.txt')],
    'Task later': [bash('printf later-answer > answer.txt')],
  });
  const { args, results: kept, spent_usd: spentBefore } = facts.interrupted;
  expect(kept.map(({ task }: any) => task)).toEqual(['Made/0', 'made__app-1', 'javascript/one', 'good']);
  const { results, files, spent_usd, variants } = await lastLine('eval-stopped', ...args);
  expect(results).toMatchObject([...kept, { task: 'halted', solved: true, steps: 3 }, { task: 'later', solved: true }]);
  expect(server.requests).toHaveLength(4);
  expect(spent_usd).toBeGreaterThan(spentBefore);
  expect(spent_usd).toBeCloseTo(variants[0].cost_usd, 9);
  expect(JSON.parse(readFileSync(files.at(-1), 'utf8')).model_patch).toContain('-broken\n+mended\n');
});
