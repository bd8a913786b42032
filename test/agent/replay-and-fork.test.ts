import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { pawl, serve } from '../support/command.ts';
import { logOf } from '../support/crash.ts';
import { bash, call, DONE, edit, play, read, together, write } from '../support/play.ts';
import { BUGGY, project, writeFiles } from '../support/project.ts';

const replay = (p: any) => pawl(p, ['replay', '--last', '--json']);
const tamper = (p: any, from: RegExp | string, to: string) =>
  writeFileSync(logOf(p), readFileSync(logOf(p), 'utf8').replace(from, to));

test('every kind of turn replays, with no request and no side effect', async () => {
  const p = project({ a: '1', '.pawl/config.json': '{"permissions":{"deny":["run:forbidden"]}}' });
  const { run, server } = await serve([
    together(read('a'), call('nonsense'), call('read', { wrong: 1 })),
    { status: 400, body: { error: { message: 'Conversation roles must alternate' } } },
    bash('echo x >> log; echo 2 > a; seq 100000'),
    together(bash('forbidden'), bash('true')),
    { ...write('b', 'x'), stop: 'cut_off' },
    { text: '{"name":"bash","arguments":{"command":"sleep 60 &"}}' },
    DONE,
    bash('touch fixed'),
  ]);
  expect((await pawl(p, [...run, '--check', 'test -e fixed'])).code).toBe(0);
  await pawl(p, ['resume', '--last', 'And now?']);
  const [sent, journal] = [server.requests.length, readFileSync(logOf(p), 'utf8')];
  expect(await replay(p)).toMatchObject({
    code: 0,
    lines: [{ same_requests: sent, compared: 'bytes', difference: null }],
  });
  expect([server.requests.length, p.text('log'), readFileSync(logOf(p), 'utf8')]).toEqual([sent, 'x\n', journal]);
});

test('a replay fails at the first request that differs, and shows where', async () => {
  const p = project();
  await pawl(p, (await serve([bash('true'), bash('expr 40000 + 1'), bash('true')])).run);
  tamper(p, /("call_finished".*)40001/, '$140002');
  const { code, lines } = await replay(p);
  expect([code, lines[0].same_requests]).toEqual([1, 2]);
  expect(lines[0].difference).toMatchObject({
    request: 3,
    recorded: expect.stringContaining('40001'),
    replayed: expect.stringContaining('40002'),
  });
});

test("the harness's own decisions are made again, not read back", async () => {
  const p = project();
  await pawl(p, [...(await serve([])).run, '--check', 'false', '--max-fixes', '1']);
  tamper(p, '"status":"failed"', '"status":"passed"');
  expect((await pawl(p, ['replay', '--last'])).stdout).toMatch(/Request 2 .*differs.*the harness stopped before it/s);
});

test("a run on a program's own model replays as a conversation, and says so", async () => {
  const p = project();
  await play(p, [call('nonsense'), bash('true')]);
  expect((await replay(p)).lines).toMatchObject([{ same_requests: 3, compared: 'conversations' }]);
  tamper(p, 'There is no tool', 'There was no tool');
  expect((await replay(p)).lines[0].difference.request).toBe(2);
});

test.each([true, false])('a fork has the files and the conversation of its step (git: %s)', async (git) => {
  const p = project({ a: '0', untouched: 'u' }, { git });
  p.write({ uncommitted: 'mine' });
  const first = await serve([edit('a', '0', '1'), bash('echo 2 > b'), bash('echo three > c; rm untouched')]);
  const parent = (await pawl(p, [...first.run, '--json'])).lines.at(-1);

  const second = await serve([bash('echo fork > d')]);
  const model = ['--model', 'openai-compatible/other', '--base-url', `${second.server.url}/v1`];
  const { lines, stderr } = await pawl(p, ['fork', '--last', '--at', '2', ...model, '--json']);
  const [{ workspace }, result] = [lines[0], lines.at(-1)];
  expect(result, stderr).toMatchObject({ changed_files: ['a', 'b', 'd'], steps: 4 });
  const inFork = (name: string) => existsSync(join(workspace, name)) && readFileSync(join(workspace, name), 'utf8');
  expect(['a', 'b', 'c', 'untouched', 'uncommitted'].map(inFork)).toEqual(['1', '2\n', false, 'u', 'mine']);
  expect([p.text('c'), p.text('d')]).toEqual(['three\n', undefined]);
  if (git) expect(p.sh('git worktree list')).toContain(workspace);

  const [then, now] = [first.server.requests[2].body, second.server.requests[0].body] as any[];
  expect([now.model, now.messages.slice(0, -1)]).toEqual(['other', then.messages.slice(0, -1)]);
  expect(JSON.stringify(now.messages.at(-1))).toContain(`The workspace is now ${workspace}`);
  expect((await pawl(p, ['runs', '--json'])).lines.map(({ run_id }) => run_id)).toEqual([result.run_id, parent.run_id]);
  expect((await replay(p)).code).toBe(0);
  await pawl(p, ['undo', '--last']);
  expect(['a', 'd'].map(inFork)).toEqual(['1', false]);
});

test('a fork at 0 starts over, even after an undo; a step that does not exist leaves nothing behind', async () => {
  const p = project({ a: '0' });
  const { run, server } = await serve([bash('printf 1 > a')]);
  await pawl(p, run);
  await pawl(p, ['undo', '--last']);
  const [{ run_id: id }] = (await pawl(p, ['runs', '--json'])).lines;
  expect(await pawl(p, ['fork', id, '--at', '9'])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('only 2 steps'),
  });
  expect(existsSync(join(p.pawlHome, 'worktrees'))).toBe(false);
  await pawl(p, ['fork', id, '--at', '0', '--into', '../start']);
  expect(server.requests.at(-1)?.toolResults).toEqual([]);
  const end = await pawl(p, ['fork', id, '--into', '../end']);
  expect(end.stderr).toMatch(/The fork's files are in .*\/end\n.*pawl diff \S+\n$/);
  expect([p.text('../start/a'), p.text('../end/a')]).toEqual(['0', '1']);
});

test('a fork of broken work is checked, though it changes nothing itself', async () => {
  const p = project({ ...BUGGY, 'add.js': 'module.exports = (a, b) => a + b;' });
  await pawl(p, [...(await serve([edit('add.js', '+', '*')])).run, '--max-fixes', '0']);
  expect((await pawl(p, ['fork', '--at', '1'])).code).toBe(1);
});

test('a denied path is denied in the fork too', async () => {
  const p = project({ hidden: 'hidden-text' });
  const { run, server } = await serve([DONE, read('hidden')]);
  writeFiles(p.pawlHome, { 'config.json': JSON.stringify({ permissions: { deny: [`read:${p.at('hidden')}`] } }) });
  await pawl(p, run);
  await pawl(p, ['fork', 'Go on.']);
  expect(server.requests[2].toolResults[0].text).toContain('denies reading');
});

test('a fork has what an undo and the user had changed before its step, and nothing from after it', async () => {
  const p = project({ a: '0' });
  await pawl(p, (await serve([bash('touch made'), DONE, read('a')])).run);
  await pawl(p, ['undo']);
  p.write({ a: 'mine' });
  const id = (await pawl(p, ['resume', 'Look again.', '--json'])).lines[0].run_id;
  for (const step of ['2', '3']) await pawl(p, ['fork', id, '--at', step, '--into', `../${step}`]);
  expect(['../2/made', '../2/a', '../3/made', '../3/a'].map(p.text)).toEqual(['', '0', undefined, 'mine']);
});

test.each([
  ['--tools', 'nope'],
  ['--model', 'anthropic/claude-opus-5-5'],
])('a fork that cannot start (%s %s) leaves no run and no worktree', async (...flags) => {
  const p = project();
  await pawl(p, (await serve([])).run);
  expect((await pawl(p, ['fork', ...flags])).code).toBe(2);
  expect([(await pawl(p, ['runs', '--json'])).lines.length, existsSync(join(p.pawlHome, 'worktrees'))]).toEqual([
    1,
    false,
  ]);
});
