import { expect, test } from 'vitest';
import { bash, DONE, edit, lastText, play, read, write } from '../support/play.ts';
import { BUGGY, project } from '../support/project.ts';

const checks = ['node check.js'];

test('a real fix is verified by the detected check, which is shown before the first step', async () => {
  const { result, events } = await play(project(BUGGY, { git: true }), [
    bash("echo 'module.exports = (a, b) => a + b' > add.js"),
  ]);
  expect(events[0]).toMatchObject({ type: 'run_started', checks: [{ command: 'npm test', source: 'detected' }] });
  expect(result).toMatchObject({
    outcome: 'verified',
    changed_files: ['add.js'],
    checks: [{ status: 'passed', exit_code: 0 }],
  });
});

test('a false claim goes back to the model up to --max-fixes times, and then the run has failed', async () => {
  const { result, requests } = await play(project(BUGGY), [edit('add.js', 'a - b', 'a * b')], { checks, maxFixes: 2 });
  expect(requests).toHaveLength(4);
  expect(lastText(requests[2])).toMatch(/`node check.js` exited with code 1.*6 == 5/s);
  expect(result).toMatchObject({ outcome: 'failed', reason: 'checks_failed', answer: DONE.text });
  expect(result.message).toContain('said it was done, but');
});

test('every check runs again after a fix, not just the one that failed', async () => {
  const replies = [DONE, bash('touch b; rm a')];
  const { result } = await play(project({ a: '' }), replies, { checks: ['test -e a', 'test -e b'], maxFixes: 1 });
  expect(result).toMatchObject({ outcome: 'failed', checks: [{ status: 'failed' }, { status: 'passed' }] });
});

test('detected checks run only if files changed; given ones always do', async () => {
  const noChange = [read('add.js'), bash('touch add.js'), edit('add.js', '-', '*'), edit('add.js', '*', '-')];
  expect((await play(project(BUGGY), noChange)).result).toMatchObject({ outcome: 'unverified', reason: 'no_changes' });
  expect((await play(project(BUGGY), [], { checks, maxFixes: 0 })).result.outcome).toBe('failed');
});

test('putting the files back is no way out of a failed check', async () => {
  const replies = [edit('add.js', '-', '*'), DONE, edit('add.js', '*', '-')];
  expect((await play(project(BUGGY), replies, { maxFixes: 1 })).result.outcome).toBe('failed');
});

test('the checks are fixed at the start', async () => {
  expect((await play(project(BUGGY), [bash('rm package.json')], { maxFixes: 0 })).result.outcome).toBe('failed');
  const added = await play(project(), [write('package.json', '{"scripts":{"test":"true"}}')]);
  expect(added.result).toMatchObject({ outcome: 'unverified', reason: 'no_checks' });
});

test('an empty list of checks means none', async () => {
  expect((await play(project(BUGGY), [write('x', '')], { checks: [] })).result).toMatchObject({
    outcome: 'unverified',
    checks: [],
  });
});

test('no job is left to change files during or after the checks', async () => {
  const replies = [bash('sleep 600 & echo $! > pid')];
  const { result } = await play(project(), replies, {
    checks: ['! ps -o stat= -p "$(cat pid)" | grep -v Z'],
    maxFixes: 0,
  });
  expect(result.outcome).toBe('verified');
});

test('a check that hangs or does not exist fails, with the cause', async () => {
  const { result } = await play(project(), [], {
    checks: ['sleep 600', 'no-such-program'],
    checkTimeout: '1s',
    maxFixes: 0,
  });
  expect(result.checks).toMatchObject([
    { status: 'timed_out' },
    { exit_code: 127, output: expect.stringContaining('not found') },
  ]);
  expect(result.message).toMatch(/timed out.*code 127/);
});

test('from a subfolder, a change elsewhere in the repository makes the detected check run', async () => {
  const p = project({ ...BUGGY, 'sub/x': '' }, { git: true });
  const { result } = await play(p, [bash('echo >> ../add.js')], { cwd: p.at('sub'), maxFixes: 0, sandbox: 'off' });
  expect(result).toMatchObject({ outcome: 'failed' });
});

test('when a check changes or adds a file, the others run again', async () => {
  const after = async (...checks: string[]) => (await play(project({ a: 'good' }), [], { checks, maxFixes: 0 })).result;
  expect((await after('grep good a', 'echo bad > a')).outcome).toBe('failed');
  expect((await after('grep good a', 'echo very good > a')).outcome).toBe('verified');
  expect((await after('! test -e made', 'touch made')).outcome).toBe('failed');
  expect((await after('! test -e made || echo bad > a', 'grep good a && touch made')).outcome).toBe('failed');
  expect((await after('echo x >> one.log', 'echo x >> two.log')).outcome).toBe('verified');
  expect((await after('echo 1 > a', 'echo 2 > a')).reason).toBe('checks_unsettled');
});

test('a listener cannot change the checks', async () => {
  const onEvent = (event: any) => event.type === 'run_started' && Object.assign(event.checks[0], { command: 'true' });
  expect((await play(project(), [], { checks: ['false'], maxFixes: 0, onEvent })).result.outcome).toBe('failed');
});

test.runIf(process.platform === 'linux')('a check that dies of a real-time signal has failed', async () => {
  const { result } = await play(project(), [], { checks: ["sh -c 'kill -35 $$'"], maxFixes: 0 });
  expect(result).toMatchObject({ outcome: 'failed', checks: [{ exit_code: 163 }] });
});
