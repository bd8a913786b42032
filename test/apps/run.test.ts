import { existsSync, mkdirSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Validator } from '@cfworker/json-schema';
import { expect, test, vi } from 'vitest';
import { PAWL, pawl, serve, start, startPawl } from '../support/command.ts';
import { bash, call, DONE, edit, read, together } from '../support/play.ts';
import { BUGGY, project, REPOSITORY, stillRuns, writeFiles } from '../support/project.ts';
import { UNATTENDED_FLAGS } from '../support/walls.ts';

const FIX = edit('add.js', 'a - b', 'a + b');
const STACK_TRACE = /\n\s+at .*:\d+/;
const until = (condition: () => unknown) => vi.waitUntil(condition, { timeout: 30_000 });

test('progress goes to stderr and the answer alone to stdout, and nothing is written into the project', async () => {
  const p = project(BUGGY, { git: true });
  const { run } = await serve([{ ...read('add.js'), reasoning: 'Let me look.' }, FIX, { text: 'Fixed the sign.' }]);
  const { code, stdout, stderr } = await pawl(p, run);
  expect([code, stdout]).toEqual([0, 'Fixed the sign.\n']);
  expect(stderr).toMatch(/Checks: npm test \(detected\).*Let me look.*> read add.js.*> edit add.js.*passed.*verified/s);
  expect(p.sh('git status --porcelain --ignored')).toBe(' M add.js\n');
});

test.each([
  ['anthropic/claude-sonnet-5-5', 'v1', 'ANTHROPIC_API_KEY'],
  ['openai/gpt-6.1-sol', 'v1', 'OPENAI_API_KEY'],
  ['google/gemini-3.8-flash', 'v1beta', 'GEMINI_API_KEY'],
  ['openrouter/anthropic/claude-sonnet-5.5', 'v1', 'OPENROUTER_API_KEY'],
  ['deepseek/deepseek-v4-pro', 'v1', 'DEEPSEEK_API_KEY'],
  ['ollama/qwen3', 'api', 'OLLAMA_API_KEY'],
])('%s gets through faults to a verified fix, and each request can be shown as it was sent', async (id, path, key) => {
  const p = project(BUGGY);
  const thinking = (reply: object) => ({ ...reply, reasoning: 'Hm.' });
  const cutOff = { calls: [{ name: 'write', arguments: { path: 'a', content: 'half' } }], stop: 'cut_off' };
  const dropped = { ...bash('echo x >> log'), cut: true };
  const replies = [thinking(read('add.js')), dropped, thinking(cutOff), bash('echo >> add.js'), thinking(DONE), FIX];
  const { server } = await serve(replies);
  const flags = ['--model', id, '--base-url', `${server.url}/${path}`, ...UNATTENDED_FLAGS, '--check', 'node check.js'];
  const { lines } = await pawl(p, ['run', 'Fix it.', ...flags, '--json'], { env: { [key]: 'dummy-key' } });

  expect(server.requests.flatMap(({ rejected }) => rejected ?? [])).toEqual([]);
  expect(lines.at(-1)).toMatchObject({ outcome: 'verified', changed_files: ['add.js'], cost_usd: expect.any(Number) });
  for (const n of [1, 3, 7]) {
    expect((await pawl(p, ['show', '--last', '--request', `${n}`])).stdout).toBe(server.requests[n - 1].text);
  }
  expect(readFileSync(join(p.pawlHome, 'runs', lines[0].run_id, 'journal.jsonl'), 'utf8')).not.toContain('dummy-key');
});

test('every --json line fits the published schema, and the last is the result', async () => {
  const schema = new Validator(
    JSON.parse(readFileSync(join(REPOSITORY, 'schemas/events.schema.json'), 'utf8')),
    '2020-12',
  );
  const { run } = await serve([{ status: 500 }, { ...bash('echo hi; echo >> add.js'), reasoning: 'Hm.' }, DONE, FIX]);
  const { lines } = await pawl(project(BUGGY), [...run, '--json']);
  expect(lines.filter((line) => !schema.validate(line).valid)).toEqual([]);
  expect(schema.validate({ ...lines.at(-1), outcome: 'fine' }).valid).toBe(false);
  expect(new Set(lines.map(({ type }) => type)).size).toBe(16);
  expect(lines.at(-1)).toMatchObject({
    type: 'result',
    outcome: 'verified',
    steps: 4,
    cost_usd: null,
    answer: DONE.text,
  });
});

test.each([
  ['verified', 0, [], ['--check', 'true']],
  ['unverified', 0, [], []],
  ['unverified', 1, [], ['--require-check']],
  ['failed', 1, [], ['--check', 'true', '--check', 'false', '--max-fixes', '0']],
  ['stuck', 3, Array(9).fill({ text: '' }), []],
  ['over_budget', 4, [bash('true')], ['--max-steps', '9', '--max-steps=1']],
  ['needs_user', 5, [bash('git push')], ['--approve', 'risky']],
  ['error', 6, [{ status: 401 }], []],
])('%s exits with %i', async (outcome, exitCode, replies, flags) => {
  const { run } = await serve(replies);
  const { code, lines, stderr } = await pawl(project(), [...run, ...flags, '--json']);
  const { outcome: ended, message, run_id: id } = lines.at(-1);
  expect([ended, code]).toEqual([outcome, exitCode]);
  // The message also goes to the service's clients, into exports and to a worker's parent.
  expect(message).not.toMatch(/pawl resume| --[a-z]/);
  expect(stderr.includes(`pawl resume ${id}`)).toBe(!outcome.endsWith('verified'));
});

test('progress says each thing once, names failed tests, and says why a finished model goes on', async () => {
  const p = project({ a: '1\n2\n' });
  const { run } = await serve([
    together(read('a'), call('propose_check', { command: 'true' }), call('todo', { items: ['Tidy up'] })),
    bash('echo not ok 2 - sums; seq 20; false'),
    DONE,
    call('stop', { question: 'Which one?' }),
  ]);
  const { stderr } = await pawl(p, run);
  expect(stderr.match(/^> \w+/gm)).toEqual(['> read', '> propose_check', '> todo', '> bash']);
  expect(stderr).toMatch(/^ {4}not ok 2 - sums\n {4}… \d+ earlier lines$/m);
  expect(stderr).toContain('Told the model: Your plan still has open items: [ ] Tidy up\n');
  expect(stderr.match(/Which one/g)).toHaveLength(1);

  await pawl(p, ['resume', '--last', 'That one.', '--max-steps', '7']);
  const { stdout } = await pawl(p, ['show']);
  expect(stdout).toMatch(/^Resumed .*\nChecks: true \(agent\)\nLimits: 7 steps.*\nMessage:/m);
  expect(stdout).toContain('> stop Which one? (ok');
});

test('a stalled stream is tried again, and spent quota is not', async () => {
  const quota = { status: 429, body: { error: { code: 'insufficient_quota', message: 'Out of credit' } } };
  const { run, server } = await serve([{ text: 'Half a rep', stall: true }, quota]);
  const { code, stderr } = await pawl(project(), [...run, '--idle-timeout', '1s']);
  expect([code, server.requests.length]).toEqual([6, 2]);
  expect(stderr).toMatch(/Retrying in.*error: .*Out of credit/s);
});

test('a task can come from stdin, or have stdin attached', async () => {
  const { model, server } = await serve([]);
  await pawl(project(), ['run', '-', ...model], { input: Buffer.from('\ufefffrom\r\nstdin\r\n', 'utf16le') });
  await pawl(project(), ['run', 'Explain', 'this', '--stdin', ...model], { input: 'a log' });
  expect(server.requests.map(({ body }: any) => body.messages[1].content)).toEqual([
    'from\nstdin',
    'Explain this\n\nAttached input:\na log',
  ]);
});

test('-C chooses the workspace, before or after the command', async () => {
  const p = project({ 'sub/x': '' });
  const { run } = await serve([bash('touch made')]);
  await pawl(p, ['-C', 'sub', ...run]);
  expect(p.text('sub/made')).toBe('');
});

test('escape sequences from the model and from commands reach the screen only as text', async () => {
  const evil = '\x1b]0;title\x07\x1b[2J\u009b2J\u202e';
  const p = project();
  const { run } = await serve([{ ...bash(`echo '${evil}'; touch '${evil}'`), text: evil }, { text: evil }]);
  const outputs = [
    await pawl(p, run),
    await pawl(p, ['show', '--last', '--full']),
    await pawl(p, ['show', '--last', '--json']),
  ];
  for (const { stdout, stderr } of outputs) {
    expect(stdout).toContain('\\u001b[2J');
    expect([...(stdout + stderr)].filter((character) => '\x1b\x07\u009b\u202e'.includes(character))).toEqual([]);
  }
  expect(outputs[2].lines.at(-1).answer).toBe(evil);
});

test.each([
  [['run', 'x', '--max-stpes', '3'], /Unknown flag --max-stpes. Did you mean --max-steps\?/],
  [['run', 'x', '--max-steps', 'many'], /--max-steps must be a whole number.*"many"/],
  [['run', 'x', '--max-time', '30'], /--max-time must be a time with a unit/],
  [['run', 'x', '--check', 'pytest', '-v'], /Unknown flag -v/],
  [['--max-steps', 'many', 'run', 'x'], /--max-steps must be/],
  [['run', 'x', '--model'], /--model needs a value/],
  [['run', 'x', '--model', 'claude-sonnet-5-6'], /Did you mean anthropic\/claude-sonnet-5-6/],
  [['run', 'x', '--model', 'anthropic/claude-sonnet-5-6'], /ANTHROPIC_API_KEY/],
  [['run', 'x', '--model', 'local/absent.gguf'], /absent\.gguf/],
  [['run', 'x', '--model', 'local/default', '--tools', 'bsh'], /no tool named "bsh"/],
  [['run', 'x', '--check', 'true', '--no-check'], /not both/],
  [['run', 'x', '-C', 'nowhere'], /no such folder/],
  [['run', 'x'], /No model is set.*--model local\/default.*about \d/s],
  [['run'], /Give a task/],
  [['fix the tests'], /pawl run "TASK"/],
  [['show', 'a', 'b'], /Give one run id, or --last/],
  [['show', '--last'], /no runs yet/],
  [['view', '--port', '70000'], /--port must be a whole number from 0 to 65535, but it is "70000"/],
  [['mcp', 'list', '--env', 'A=b'], /--env belongs to: pawl mcp add/],
  [['permissions', 'forget'], /forget and a saved rule/],
  [['export', '-C', '/', '--output', 'absent/run.md'], /Cannot write \/absent\/run.md/],
  [['show', '../x'], /There is no run/],
  [[], /needs a terminal.*pawl run "TASK"/],
])('pawl %j is bad usage, and says why', async (args, message) => {
  const p = project();
  const { code, stdout, stderr } = await pawl(p, args);
  expect([code, stdout]).toEqual([2, '']);
  expect(stderr).toMatch(message);
  expect(stderr).not.toMatch(STACK_TRACE);
  expect(existsSync(p.pawlHome)).toBe(false);
});

test('endless input is refused at the limit', async () => {
  const { code, stderr } = await start(project(), ['bash', '-c', 'yes | "$0" "$1" run -', process.execPath, PAWL])
    .finished;
  expect([code, stderr]).toEqual([2, expect.stringContaining('limit of 256 KiB')]);
});

test('broken settings are reported with their place, as JSON too, and left as they are', async () => {
  const broken = '{\n  "maxSteps": 5,,\n}\n';
  const p = project({ '.pawl/config.json': broken });
  const { code, lines } = await pawl(p, ['run', 'x', '--json']);
  expect(code).toBe(2);
  expect(lines).toEqual([{ type: 'error', message: expect.stringContaining(`${p.at('.pawl/config.json')}:2:17`) }]);
  expect(p.text('.pawl/config.json')).toBe(broken);
});

test('an unwritable home stops the run before anything is sent', async () => {
  const p = project({ file: '' });
  const { run, server } = await serve([]);
  const { code, stderr } = await pawl(p, run, { env: { PAWL_HOME: p.at('file/pawl') } });
  expect([code, server.requests.length]).toEqual([6, 0]);
  expect(stderr).toMatch(/Cannot write the journal.*set PAWL_HOME/);
  expect(stderr).not.toMatch(STACK_TRACE);
});

test('when the journal can take no more, nothing unrecorded runs and what was recorded still reads', async () => {
  const p = project();
  const { run } = await serve([bash('touch first'), { ...bash('touch second'), text: 'x'.repeat(60_000) }]);
  const limited = ['bash', '-c', 'ulimit -f 40; exec "$@"', 'bash', process.execPath, PAWL, ...run, '--json'];
  const { code, lines } = await start(p, limited).finished;
  expect(code).toBe(6);
  expect(lines.at(-1)).toMatchObject({
    changed_files: ['first'],
    message: expect.stringContaining('The disk is full'),
  });
  expect(await pawl(p, ['show', '--last'])).toMatchObject({
    stdout: expect.stringContaining('touch first'),
    stderr: '',
  });
});

test.each(['SIGINT', 'SIGTERM', 'SIGQUIT'])(
  '%s ends the run as cancelled, with its command stopped',
  async (signal: any) => {
    const p = project();
    const { run } = await serve([bash('echo $$ > pid; exec sleep 600')]);
    const { child, finished } = startPawl(p, [...run, '--json']);
    await until(() => p.text('pid'));
    await vi.waitFor(() => expect(stillRuns(p, 'pid')).toBe(true));
    child.kill(signal);
    const { code, lines } = await finished;
    expect([code, lines.at(-1).outcome, stillRuns(p, 'pid')]).toEqual([130, 'cancelled', false]);
    expect((await pawl(p, ['runs'])).stdout).toContain('cancelled');
  },
);

test('a reader that goes away does not stop the run', async () => {
  const p = project();
  const { run } = await serve([bash('sleep 0.1'), bash('touch made')]);
  const { child, finished } = startPawl(p, [...run, '--json']);
  child.stdout.destroy();
  expect((await finished).code).toBe(0);
  expect(p.text('made')).toBe('');
});

test('prices from the settings give the cost budget its sight', async () => {
  const p = project();
  writeFiles(p.pawlHome, { 'config.json': '{"prices": {"openai-compatible/scripted": {"input": 2, "output": 10}}}' });
  const { run } = await serve([{ ...bash('true'), usage: { input: 1_000_000, output: 100_000 } }]);
  const { lines } = await pawl(p, [...run, '--max-cost', '2.5', '--json']);
  expect(lines.at(-1)).toMatchObject({ reason: 'max_cost', cost_usd: 3 });
});

test('the first request is under 8,000 bytes, and the run leaves no temp files', async () => {
  const p = project(BUGGY);
  const temp = join(p.base, 'temp');
  mkdirSync(temp);
  const { run, server } = await serve([bash('true')]);
  await pawl(p, run, { env: { TMPDIR: temp } });
  expect(Buffer.byteLength(server.requests[0].text)).toBeLessThan(8000);
  expect(readdirSync(temp)).toEqual([]);
});
