import { readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test, vi } from 'vitest';
import { createAgent } from '../../src/index.ts';
import { scriptedModel } from '../../src/testing/index.ts';
import { EVERY_PROVIDER } from '../models/support.ts';
import { PAWL, pawl, serve, start, startPawl } from '../support/command.ts';
import { eventsOf, expectGrowingPrefix, killedAfter, logOf } from '../support/crash.ts';
import { musings, playLong } from '../support/long.ts';
import { bash, DONE, edit, lastText, play, read, thenDone, together, write } from '../support/play.ts';
import { BUGGY, project } from '../support/project.ts';
import { UNATTENDED_FLAGS } from '../support/walls.ts';

const RESUME = ['resume', '--last', '--json'];
const killed = (p: any, args: string[], pattern: string, nth = 1) =>
  start(p, [process.execPath, ...killedAfter(nth, pattern), PAWL, ...args]).finished;

test('a command that was cut off is not run again, and the model hears what it changed', async () => {
  const p = project();
  const { run, server } = await serve([together(bash('echo x >> log; sleep 60; touch late'), bash('touch next'))]);
  const first = startPawl(p, run);
  await vi.waitFor(() => expect(p.text('log')).toBe('x\n'), { timeout: 30_000 });
  expect(await pawl(p, RESUME)).toMatchObject({
    code: 2,
    stderr: expect.stringContaining(`process ${first.child.pid}`),
  });
  expect((await pawl(p, ['undo', '--last'])).code).toBe(2);
  first.child.kill('SIGKILL');
  await first.finished;
  await sleep(400);
  p.write({ mine: 'after the crash' });

  expect((await pawl(p, ['diff', '--last', '--stat'])).stdout).toMatch(/^\w+ .* log\n$/);
  const { lines } = await pawl(p, RESUME);
  expect(server.requests[1].toolResults.map(({ text }) => text)).toEqual([
    expect.stringMatching(/outcome is unknown.*Files that changed: log\./),
    expect.stringContaining('Not run'),
  ]);
  expect(lines.at(-1).changed_files).toEqual(['log']);
  expect([p.text('log'), p.text('next')]).toEqual(['x\n', undefined]);
});

test.each([
  ['write_started', 'Edited'],
  ['"by":"agent"', 'was written as you asked'],
])('an edit that is cut off after %s is settled by hash, and lands once', async (moment, told) => {
  const p = project({ a: 'x' });
  const { run, server } = await serve([edit('a', 'x', 'x+')]);
  await killed(p, run, moment);
  expect((await pawl(p, RESUME)).lines.at(-1).changed_files).toEqual(['a']);
  expect(p.text('a')).toBe('x+');
  expect(server.requests[1].toolResults[0].text).toContain(told);
});

test('a command that was cut off after its snapshot is still told what it changed', async () => {
  const p = project();
  const { run, server } = await serve([bash('touch made')]);
  await killed(p, run, '"by":"agent"');
  await pawl(p, RESUME);
  expect(server.requests[1].toolResults[0].text).toContain('Files that changed: made.');
});

test('bad options of agent.resume are refused, and neither they nor an aborted signal use up the question', async () => {
  const p = project();
  const options = { cwd: p.dir, env: p.env, model: scriptedModel(thenDone([bash('touch made')])), approve: 'ask' };
  const agent = createAgent(options as any);
  const { run_id: id, reason } = await agent.run('Go.');
  expect(reason).toBe('approval_needed');
  for (const bad of [
    'More.',
    { mesage: 'More.' },
    { answer: 'allow' },
    { answer: null },
    { answer: { for: 'ever' } },
  ]) {
    await expect(agent.resume(id, bad as any)).rejects.toThrow('must be');
  }
  expect((await agent.resume(id, { answer: true, signal: AbortSignal.abort() })).outcome).toBe('cancelled');
  expect((await agent.resume(id, { answer: true })).changed_files).toEqual(['made']);
});

test('a read that was cut off is repeated', async () => {
  const p = project({ a: 'content' });
  const { run, server } = await serve([read('a')]);
  await killed(p, run, 'call_started');
  await pawl(p, RESUME);
  expect(server.requests[1].toolResults[0].text).toBe('1\tcontent');
});

test('news does not rewrite a request that was already sent', async () => {
  const p = project({ a: '1' });
  const { run, server } = await serve([read('a'), { status: 401 }]);
  expect((await pawl(p, run)).code).toBe(6);
  p.write({ a: '2' });
  expect((await pawl(p, RESUME)).code).toBe(0);
  expect(server.requests[2].text).toContain('Changed or removed since you read it: a');
  expectGrowingPrefix(server.requests);
});

test('a changed file is told once, across resumes and whatever its name', async () => {
  const p = project({ 'a, b': '1' });
  const { run, server } = await serve([read('a, b'), bash('echo 2 > a,*')]);
  await pawl(p, run);
  await pawl(p, [...RESUME, 'Go on']);
  expect(JSON.stringify(server.requests.at(-1).body).match(/since you read it: a, b/g)).toHaveLength(1);
});

test.each(EVERY_PROVIDER)('%s: a resume keeps the cached prefix, and all of it replays', async (model) => {
  const p = project({ a: '1', 'AGENTS.md': 'First rules.' });
  const { server } = await serve([{ reasoning: 'Hm.', ...read('a') }, { status: 500 }, bash('echo hi'), DONE]);
  const keys = ['ANTHROPIC', 'OPENAI', 'GEMINI', 'OPENROUTER', 'DEEPSEEK'].map((name) => [
    `${name}_API_KEY`,
    'made-up',
  ]);
  const env = Object.fromEntries(keys);
  const url = `${server.url}/${model.startsWith('google/') ? 'v1beta' : 'v1'}`;
  await pawl(p, ['run', 'Go.', '--model', model, '--base-url', url, ...UNATTENDED_FLAGS], { env });
  p.write({ 'AGENTS.md': 'Other rules.' });
  expect((await pawl(p, ['resume', '--last', 'More.'], { env })).code).toBe(0);

  const [before, after] = server.requests.slice(-2).map(({ text }) =>
    // The marks that say where to cache move on with the conversation.
    JSON.parse(text, (key, value) => (/^(cache_control|prompt_cache_breakpoint)$/.test(key) ? undefined : value)),
  );
  const list = ['messages', 'input', 'contents'].find((key) => key in before) ?? '';
  expect(after[list].length).toBe(before[list].length + 2);
  expect(JSON.stringify({ ...after, [list]: after[list].slice(0, before[list].length) })).toBe(JSON.stringify(before));
  expect((await pawl(p, ['replay', '--last'])).stdout).toBe('5 requests came out the same, byte for byte.\n');
  expect(server.requests).toHaveLength(5);
});

test('budgets go on counting until the user speaks; flags change settings, and the change is kept', async () => {
  const p = project();
  const { run } = await serve(Array(20).fill(bash('true')));
  const stepsAfter = async (args: string[]) => (await pawl(p, args)).lines.at(-1).steps;
  expect(await stepsAfter([...run, '--max-steps', '2', '--json'])).toBe(2);
  expect(await stepsAfter(RESUME)).toBe(2);
  expect(await stepsAfter([...RESUME, '--max-steps', '3'])).toBe(3);
  expect(await stepsAfter([...RESUME, 'Go on.'])).toBe(6);
});

test('working time carries over too', async () => {
  const p = project();
  const { id, result } = await play(p, [bash('sleep 30')], { maxTime: '500ms' });
  expect(result.reason).toBe('max_time');
  expect((await play(p, [{ ...DONE, delayMs: 400 }], { resume: id })).result.reason).toBe('max_time');
  expect((await play(p, [], { resume: id, message: 'Again.', maxTime: '1m' })).result.outcome).toBe('unverified');
});

test('a finished run is checked again without a request; a failed one gets new attempts, at its own checks', async () => {
  const p = project(BUGGY);
  const { id, result } = await play(p, [edit('add.js', 'a - b', 'a * b')], { maxFixes: 1 });
  expect(result.outcome).toBe('failed');
  const fixed = await play(p, [edit('add.js', 'a * b', 'a + b')], { resume: id });
  expect(lastText(fixed.requests[0])).toContain('1 attempt left');
  expect(fixed.result).toMatchObject({ outcome: 'verified', changed_files: ['add.js'] });
  p.write({ 'Cargo.toml': '' });
  const again = await play(p, [], { resume: id });
  expect([again.requests.length, again.ofType('check_started').length, again.result.outcome]).toEqual([
    0,
    1,
    'verified',
  ]);
});

test.each([
  ['refused', [{ text: 'No.', stop: 'refused' }]],
  ['unusable_replies', Array(4).fill({ text: '' })],
  ['quota_exhausted', [{ failure: { kind: 'quota', message: 'Spent.' } }]],
])('a run that ended as %s goes on', async (reason, replies) => {
  const p = project();
  const { id, result } = await play(p, replies);
  expect(result.reason).toBe(reason);
  expect((await play(p, [bash('touch made')], { resume: id })).result.changed_files).toEqual(['made']);
});

test('what the model had read still counts, and job numbers and saved outputs go on', async () => {
  const p = project({ a: '1', b: '1' });
  const earlier = [read('a'), bash('sleep 60', { background: true }), bash('seq 100000')];
  const { id, outputs } = await play(p, earlier);
  const saved = /is in (\S+)\. /.exec(outputs[2])?.[1] ?? '';
  const later = [write('a', '2'), write('b', '2'), earlier[1], earlier[2], read(saved, { limit: 1 })];
  const resumed = await play(p, later, { resume: id, message: 'More.' });
  expect(resumed.statuses).toEqual(['ok', 'error', 'ok', 'ok', 'ok']);
  expect(resumed.outputs.slice(2, 4).join()).toMatch(/job 2.*outputs\/2\.txt/s);
  expect(resumed.ofType('notice')[0].text).toContain('background jobs have ended');
});

test.each([
  ['a run of NULs', (line: string) => '\0'.repeat(line.length)],
  ['half a record', (line: string) => line.slice(0, 30)],
])('with %s in place of any one line, the rest opens and resumes, and the original stays', async (_, damage) => {
  const p = project();
  const { id } = await play(p, [bash('echo a >> log'), bash('echo b >> log')]);
  const lines = readFileSync(logOf(p), 'utf8').split('\n');
  for (const index of lines.slice(0, -1).keys()) {
    const damaged = lines.with(index, damage(lines[index])).join('\n');
    writeFileSync(logOf(p), damaged);
    const resuming = play(p, [], { resume: id, message: 'Go on.', sandbox: 'off' });
    if (index === 1) await expect(resuming).rejects.toThrow('does not hold the start');
    else expect((await resuming).warnings).toContain(`1 damaged line, the first at line ${index + 1}`);
    expect(readFileSync(logOf(p), 'utf8').startsWith(damaged)).toBe(true);
  }
  expect(p.text('log')).toBe('a\nb\n');
});

test('a command whose start is lost to damage is not taken for one that never began', async () => {
  const p = project();
  const { run } = await serve([bash('echo x >> log')]);
  await killed(p, run, '"by":"agent"');
  writeFileSync(logOf(p), readFileSync(logOf(p), 'utf8').replace(/^.*"call_started".*$/m, '\0\0\0'));
  expect((await pawl(p, RESUME)).code).toBe(0);
  expect(p.text('log')).toBe('x\n');
});

test('a full disk stops the run before a side effect that it could not record, and the run resumes', async () => {
  const p = project();
  const { run } = await serve(Array.from({ length: 30 }, (_, n) => bash(`echo ${n} >> log; seq 300`)));
  const full = await start(p, ['bash', '-c', 'ulimit -f 40; exec "$@"', 'bash', process.execPath, PAWL, ...run])
    .finished;
  expect(full).toMatchObject({ code: 6, stderr: expect.stringMatching(/disk is full.*resume/) });
  const ran = () => p.text('log')?.trim().split('\n') ?? [];
  expect(ran()).toHaveLength(eventsOf(p).filter(({ type }) => type === 'call_started').length);
  expect((await pawl(p, RESUME)).code).toBe(0);
  expect(ran()).toEqual([...new Set(ran())]);
  expect(ran()).toContain('29');
});

test('an image is stored once and the log grows evenly, over 50 compactions and resumes', async () => {
  const header = Buffer.from('89504e470d0a1a0a0000000d4948445200000001000000010806000000', 'hex');
  const p = project({ 'a.png': Buffer.concat([header, Buffer.alloc(20_000, 7)]) });
  const { id } = await playLong(p, [read('a.png'), ...musings(7)]);
  const sizes = [];
  for (let round = 0; round < 50; round++) {
    const { sent, methods } = await playLong(p, [read('a.png'), ...musings(6)], { resume: id, message: 'More.' });
    expect(sent[1]).toContain('"type":"image"');
    expect(methods).toContain('summary');
    sizes.push(statSync(logOf(p)).size);
  }
  expect(readdirSync(join(dirname(logOf(p)), 'blobs'))).toHaveLength(1);
  expect(sizes[49] - sizes[39]).toBeLessThan(1.2 * (sizes[10] - sizes[0]));
});

test('a credential in the base URL is not stored, so a resume needs it again', async () => {
  const p = project();
  const { server } = await serve([]);
  const url = `${server.url}/v1?api-version=1&key=made-up-key`;
  await pawl(p, ['run', 'Go.', '--model', 'openai-compatible/x', '--base-url', url]);
  expect(readFileSync(logOf(p), 'utf8')).not.toContain('made-up-key');
  expect(await pawl(p, [...RESUME, 'More.'])).toMatchObject({ code: 2, stderr: expect.stringContaining('--base-url') });
  await pawl(p, [...RESUME, 'More.'], { env: { PAWL_BASE_URL: url } });
  expect(server.requests[1].path).toContain('made-up-key');
});

test('bad usage is named, and leaves the journal as it was', async () => {
  const p = project();
  const { run } = await serve([]);
  await pawl(p, run);
  const original = readFileSync(logOf(p), 'utf8');
  const id = eventsOf(p)[0].id;
  const complaint = async (...args: string[]) => {
    const { code, stderr } = await pawl(p, args, { cwd: p.home });
    return `${code} ${stderr}`;
  };
  expect(await complaint('resume', id, '--allow')).toMatch(/^2 .*not waiting for an approval/);
  expect(await complaint('resume', id, '--allow', '--deny')).toMatch(/^2 .*not both/);
  expect(await complaint('resume', id, '--model', 'anthropic/claude-opus-5-5')).toMatch(/^2 .*No API key/);
  expect(await complaint('resume', 'mistyped')).toMatch(/^2 .*no run "mistyped"/);
  rmSync(p.dir, { recursive: true });
  expect(await complaint('resume', id)).toMatch(/^2 .*no longer exists/);
  expect(readFileSync(logOf(p), 'utf8')).toBe(original);
});

test.each(['resume', 'undo', 'replay', 'fork', 'diff', 'show'])(
  '%s refuses a newer format by name',
  async (command) => {
    const p = project();
    await play(p, []);
    await play(p, []);
    const newer = readFileSync(logOf(p), 'utf8').replace(
      /"format":1(.*)"pawlVersion":"[^"]+"/,
      '"format":2$1"pawlVersion":"9.0.0"',
    );
    writeFileSync(logOf(p), newer);
    expect(await pawl(p, [command, '--last'])).toMatchObject({
      code: 6,
      stderr: expect.stringContaining('Pawl 9.0.0 in format 2'),
    });
    expect(readFileSync(logOf(p), 'utf8')).toBe(newer);
  },
);
