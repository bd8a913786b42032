import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { bash, call, lastText, play, read } from '../support/play.ts';
import { project, stillRuns } from '../support/project.ts';

const job = (args = {}) => call('job', args);

test('each command gets a fresh shell in the workspace', async () => {
  const p = project({ 'sub/x': '' });
  const { outputs } = await play(p, [bash('cd sub; export A=1'), bash('echo "$PWD [$A]"')]);
  expect(outputs).toEqual(['[Exit code 0, no output.]', `${p.dir} []`]);
});

test('both streams arrive in order, with the exit code', async () => {
  const { outputs, statuses } = await play(project(), [
    bash('echo 1; echo 2 > /dev/stderr; echo 3; exit 7'),
    bash('kill -9 $$'),
  ]);
  expect(outputs).toEqual(['1\n2\n3\n[Exit code 7.]', '[Exit code 137, no output.]']);
  expect(statuses).toEqual(['error', 'error']);
});

test('a question gets the end of input at once, and there is no terminal to fall back on', async () => {
  const { outputs } = await play(project(), [bash('read -p "Name? " x; echo "read gave $?"; read y < /dev/tty')]);
  expect(outputs[0]).toMatch(/read gave 1\n.*\/dev\/tty/);
});

test('no pager or editor opens, whatever the user has set', async () => {
  const p = project({}, { git: true });
  p.sh('git config core.pager "sleep 600"; git config core.editor "sleep 600;"');
  p.sh('for i in $(seq 20); do git commit -q --allow-empty -m "change $i"; done');
  const { outputs } = await play(p, [bash('git --paginate log'), bash('git commit --allow-empty'), bash('echo own')]);
  expect(outputs).toEqual([expect.stringMatching(/change 20.*Start/s), expect.stringContaining('-m'), 'own']);
});

test("providers' keys are not passed to commands", async () => {
  const p = project();
  const env = { ...p.env, ANTHROPIC_API_KEY: 'dummy-key', OTHER: 'kept' };
  expect((await play(p, [bash('echo "[$ANTHROPIC_API_KEY] $OTHER"')], { env })).outputs).toEqual(['[] kept']);
});

test('a timeout ends the whole pipeline, even what ignores SIGTERM, and keeps the output so far', async () => {
  const p = project();
  const stubborn = `sh -c 'trap "" TERM; echo $$ > b; exec cat - /dev/zero > /dev/null'`;
  const replies = [
    bash(`echo begun; sh -c 'echo $$ > a; exec sleep 600' | ${stubborn}`, { timeout_seconds: 1 }),
    () => ({ text: ['a', 'b'].map((file) => stillRuns(p, file)).join() }),
  ];
  const { outputs, result } = await play(p, replies);
  expect(outputs[0]).toMatch(/^begun\n.*Timed out after 1 s/s);
  expect(result.answer).toBe('false,false');
});

test('a survivor becomes a job that can be listed, read and stopped', async () => {
  const p = project();
  const { outputs } = await play(p, [
    bash('while :; do echo tick; sleep 0.02; done & echo $! > pid; echo up'),
    job(),
    job({ id: 1, action: 'wait', timeout_seconds: 0.3 }),
    job({ id: '1', action: 'stop' }),
    job({ id: 9 }),
  ]);
  expect(outputs[0]).toMatch(/up.*as job 1/s);
  expect(outputs[1]).toMatch(/^\[Job 1 \(while.*is running/);
  expect(outputs[2]).toMatch(/^tick\n.*is running/s);
  expect(outputs[3]).toContain('was stopped');
  expect(outputs[4]).toContain('Give the id');
  expect(stillRuns(p, 'pid')).toBe(false);
});

test('a background command can be waited for, and its output is given once', async () => {
  const replies = [
    bash('sleep 0.2; echo late; exit 3', { background: true }),
    job({ id: 1, action: 'wait' }),
    job({ id: 1 }),
  ];
  const { outputs } = await play(project(), replies);
  expect(outputs[1]).toMatch(/^late\n.*exit code was 3/);
  expect(outputs[2]).toMatch(/^\[No new output/);
});

test('the user is told of the jobs that the end of the run stops, and of no others', async () => {
  const [ended, lasting] = [bash('true', { background: true }), bash('sleep 600', { background: true })];
  const { warnings } = await play(project(), [ended, job({ id: 1, action: 'wait' }), lasting]);
  expect(warnings).toContain('so Pawl stopped `sleep 600`. To keep');
});

test.runIf(process.platform === 'linux')('a silent survivor in another process group ends with the run', async () => {
  const p = project();
  const start =
    "timeout 600 sh -c 'echo $$ > pid; exec sleep 600' > /dev/null 2>&1 & until [ -s pid ]; do sleep 0.01; done";
  const { outputs } = await play(p, [bash(start), { failure: { kind: 'quota', message: 'spent' } }]);
  expect(outputs[0]).toContain('job 1');
  expect(stillRuns(p, 'pid')).toBe(false);
});

test('the model gets the final text of a redrawn line, without colours, and bad bytes are replaced', async () => {
  const { outputs } = await play(project(), [
    bash(String.raw`printf '10%%\r50%%\r\033[K\033[32mdone\033[0m\r\na\377b\n'`),
  ]);
  expect(outputs).toEqual(['done\na\ufffdb']);
});

test('long output keeps its head, its tail and the error between, and the whole can be paged', async () => {
  const command = 'seq -f "ok %g" 20000; echo "Error: widget broke"; seq -f "ok %g" 20000; echo end; exit 1';
  let path = '';
  const pageToTheError = (request: any) => {
    path = /is in (\S+)\. Read/.exec(lastText(request))[1];
    return read(path, { offset: 20_001, limit: 1 });
  };
  const { outputs } = await play(project(), [bash(command), pageToTheError]);
  expect(outputs[0]).toMatch(/^ok 1\n.*omitted.*\n20001: Error: widget broke\n.*ok 20000\nend\n.*Exit code 1/s);
  expect(outputs[0].length).toBeLessThanOrEqual(24_000);
  expect(outputs[1]).toMatch(/^20001\tError: widget broke/);
  expect(readFileSync(path, 'utf8').split('\n')).toHaveLength(40_003);
});

test('a command can empty the temp folder without breaking the next one', async () => {
  const { outputs } = await play(project(), [bash('rm -rf "$TMPDIR"/pawl-*'), bash('echo a'), bash('echo b')]);
  expect(outputs.slice(1)).toEqual(['a', 'b']);
});

test('a command that cannot be started is an observation', async () => {
  const { outputs, statuses } = await play(project(), [bash(`: ${'x'.repeat(130_000)}`), bash('echo \0')]);
  expect(statuses).toEqual(['error', 'error']);
  expect(outputs).toEqual([expect.stringContaining('at most 120 KiB'), expect.stringContaining('null bytes')]);
});
