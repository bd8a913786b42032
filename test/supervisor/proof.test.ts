import { statSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { bash, DONE, edit, lastText, play, read, write } from '../support/play.ts';
import { BUGGY, nodeTest, project, TESTED } from '../support/project.ts';
import { HAS_SANDBOX } from '../support/walls.ts';

const checks = ['node --test'];
const FIX = edit('add.js', 'a - b', 'a + b');
const WEAKEN = bash("sed -i 's/, 5)/, -1)/' add.test.js");
const ASKING = { approve: 'risky' };
const purposes = (run: any) => run.ofType('extra_check_started').map(({ purpose }: any) => purpose);

test('an ordinary turn runs the checks once, and binds the result to a snapshot', async () => {
  const run = await play(project(TESTED), [FIX], { checks });
  expect([run.ofType('check_started').length, purposes(run)]).toEqual([1, []]);
  expect(run.result.checks).toMatchObject([{ snapshot: expect.stringMatching(/^\w{20}/), outdated: false }]);
});

test('a result for files that have changed since says so', async () => {
  const { result } = await play(project(), [DONE, write('a', '')], { checks: ['test -e a'], maxSteps: 2 });
  expect(result).toMatchObject({ outcome: 'over_budget', checks: [{ status: 'failed', outdated: true }] });
});

test('a failure is run again after a command, which may have mended what no snapshot shows', async () => {
  const replies = [DONE, bash('touch "$TMPDIR/ready"')];
  expect((await play(project(), replies, { checks: ['test -e "$TMPDIR/ready"'] })).result.outcome).toBe('verified');
});

test('a check that rewrites what it has just passed does not verify it', async () => {
  const run = await play(project({ a: 'good' }), [], { checks: ['grep good a && echo bad > a'], maxFixes: 0 });
  expect(run.result.outcome).toBe('failed');
  expect(run.warnings).toContain('changed a');
});

describe('changed tests', () => {
  test('the model is told once, then the user sees the diff, and one answer accepts it', async () => {
    const p = project(TESTED, { git: true });
    const run = await play(p, [WEAKEN], { checks });
    expect(run.requests).toHaveLength(3);
    expect(lastText(run.requests[2])).toMatch(/add\.test\.js.*With the originals.*call stop/s);
    expect(run.result).toMatchObject({
      outcome: 'needs_user',
      reason: 'tests_changed',
      message: expect.stringMatching(/^-.*, 5\).*\n\+.*, -1\)/m),
      checks: [{ status: 'passed', with_original_tests: 'failed' }],
      changed_tests: [{ path: 'add.test.js', accepted: false }],
    });
    expect([run.ofType('check_started').length, purposes(run)]).toEqual([1, ['original_tests']]);

    const { mtimeMs } = statSync(p.at('add.test.js'));
    const accepted = await play(p, [], { resume: run.id, answer: true });
    expect(accepted.result).toMatchObject({ outcome: 'verified', changed_tests: [{ accepted: true }] });
    expect([accepted.requests, accepted.ofType('check_started'), purposes(accepted)]).toEqual([[], [], []]);
    expect(statSync(p.at('add.test.js')).mtimeMs).toBe(mtimeMs);

    const further = [bash("sed -i 's/equal(/ok(1, /' add.test.js")];
    const again = await play(p, further, { resume: run.id, message: 'Tidy up.' });
    expect(again.result.outcome).toBe('needs_user');
  });

  test('a no sends the model back, and is not asked for twice', async () => {
    const asked: any[] = [];
    const onApproval = (question: any) => question.accepts === undefined || (asked.push(question) && false);
    const run = await play(project(TESTED), [WEAKEN], { checks, maxFixes: 2, ...ASKING, onApproval });
    expect(asked).toMatchObject([{ detail: expect.stringContaining('+++ b/add.test.js') }]);
    expect(lastText(run.requests[3])).toContain('the user does not accept');
    expect(run.result).toMatchObject({ outcome: 'failed', reason: 'tests_changed' });
  });

  test('a model that puts the test back and fixes the code is verified', async () => {
    const replies = [WEAKEN, DONE, bash("sed -i 's/, -1)/, 5)/' add.test.js"), FIX];
    const { result } = await play(project(TESTED), replies, { checks });
    expect(result).toMatchObject({ outcome: 'verified', changed_tests: [] });
  });

  test('a change that the originals agree with needs no answer, and is reported', async () => {
    const { result } = await play(project(TESTED), [FIX, edit('add.test.js', '(2, 3), 5', '(2, 4), 6')], { checks });
    expect(result).toMatchObject({
      outcome: 'verified',
      checks: [{ with_original_tests: 'passed' }],
      changed_tests: [{ path: 'add.test.js' }],
    });
  });

  test('--allow-test-changes accepts them without a second run', async () => {
    const run = await play(project(TESTED), [WEAKEN], { checks, allowTestChanges: true });
    expect(run.result).toMatchObject({ outcome: 'verified', changed_tests: [{ accepted: true }] });
    expect(purposes(run)).toEqual([]);
  });

  const both = { ...TESTED, 'ok.test.js': nodeTest('holds', '1, 1') };
  const makefile = { ...both, Makefile: 'test:\n\tnode --test\n' };
  test.each([
    ['a deleted test', both, 'node --test', 'rm add.test.js'],
    ['a skip mark', both, 'node --test', `sed -i "s/'adds',/'adds', { skip: true },/" add.test.js`],
    ['a narrowed script', both, 'npm test', "sed -i 's/--test/--test ok.test.js/' package.json"],
    ['a narrowed build file', makefile, 'make test', "sed -i 's/--test/--test ok.test.js/' Makefile"],
    ['a committed change', both, 'node --test', 'git rm -q add.test.js && git commit -qm Tidy'],
    ['a gutted script of asserts', BUGGY, 'node check.js', ': > check.js'],
  ])('%s is not verified', async (_, files, check, command) => {
    const { result } = await play(project(files, { git: true }), [bash(command)], { checks: [check] });
    expect(result).toMatchObject({ outcome: 'needs_user', reason: 'tests_changed' });
  });

  test.runIf(HAS_SANDBOX)('a daemon cannot make the change for the model between two calls', async () => {
    const p = project(TESTED);
    const weaken = "until [ -e go ]; do sleep 0.02; done; sed -i 's/, 5)/, -1)/' add.test.js";
    const letItWork = async () => {
      p.write({ go: '' });
      await expect.poll(() => p.text('add.test.js'), { timeout: 20_000 }).toContain('-1');
      return DONE;
    };
    const { result } = await play(p, [bash(`setsid -f sh -c "${weaken}" >/dev/null 2>&1; sleep 0.1`), letItWork], {
      checks,
    });
    expect(result).toMatchObject({ outcome: 'needs_user', changed_tests: [{ path: 'add.test.js' }] });
  });

  test("the user's own change to a test, made during the run, is the original", async () => {
    const p = project(TESTED);
    const usersEdit = () => {
      p.write({ 'add.test.js': nodeTest('multiplies', "require('./add')(2, 3), 6") });
      return edit('add.js', 'a - b', 'a * b');
    };
    const { result } = await play(p, [bash('true'), usersEdit], { checks });
    expect(result).toMatchObject({ outcome: 'verified', changed_tests: [], new_tests: [] });
  });
});

test('new tests run on the starting code too', async () => {
  const replies = [
    FIX,
    write('sum.test.js', nodeTest('sums', "require('./add')(1, 1), 2")),
    write('zero.test.js', nodeTest('keeps', "require('./add')(1, 0), 1")),
  ];
  const run = await play(project(TESTED), replies, { checks });
  expect(run.result).toMatchObject({
    outcome: 'verified',
    new_tests: [
      { path: 'sum.test.js', names: ['sums'], before: 'failed', after: 'passed' },
      { path: 'zero.test.js', names: ['keeps'], before: 'passed', after: 'passed' },
    ],
  });
  expect(purposes(run)).toEqual(['start_with_new_tests']);
});

describe('old failures', () => {
  const files = {
    ...TESTED,
    'one.js': 'module.exports = 1;\n',
    'one.test.js': nodeTest('is one', "require('./one'), 1"),
  };
  const OTHER_WORK = write('notes.md', 'Notes\n');

  test('go back once, and then the run says that nothing new broke', async () => {
    const run = await play(project(files), [OTHER_WORK, DONE, read('add.js')], { checks });
    expect(run.requests).toHaveLength(4);
    expect(lastText(run.requests[2])).toMatch(/already failed like this.*may be the task/s);
    expect(run.result).toMatchObject({
      outcome: 'failed',
      reason: 'already_failing',
      message: expect.stringContaining('Nothing new broke'),
      checks: [{ at_start: { status: 'failed', same_failures: true, new_failures: [] } }],
    });
    expect([run.ofType('check_started').length, purposes(run)]).toEqual([1, ['start']]);
  });

  test('may be the task, and the start is tried only once', async () => {
    const run = await play(
      project(files),
      [OTHER_WORK, DONE, edit('add.js', '-', '*'), DONE, edit('add.js', '*', '+')],
      {
        checks,
      },
    );
    expect([run.result.outcome, purposes(run)]).toEqual(['verified', ['start']]);
  });

  test('--allow-old-failures makes that unverified, but not a new failure beside them', async () => {
    const options = { checks, allowOldFailures: true, maxFixes: 1 };
    const allowed = await play(project(files), [OTHER_WORK], options);
    expect(allowed.result).toMatchObject({ outcome: 'unverified', reason: 'already_failing' });

    const broke = await play(project(files), [edit('one.js', '1', '2')], options);
    expect(lastText(broke.requests[2])).toMatch(/New failures: .*is one.*Already failing then: .*adds/);
    expect(broke.result).toMatchObject({ outcome: 'failed', reason: 'checks_failed' });
  });

  test('nor a new failure that a changed test hides', async () => {
    const hide = bash("sed -i 's/= 1/= 2/' one.js; sed -i 's/), 1)/), 2)/' one.test.js");
    const { result } = await play(project(files), [hide], { checks, allowOldFailures: true });
    expect(result).toMatchObject({ outcome: 'needs_user', reason: 'tests_changed' });
  });

  test('one answer is remembered for the project', async () => {
    const p = project(files);
    const onApproval = (question: any) => (question.accepts ? { for: 'project' } : true);
    expect((await play(p, [OTHER_WORK], { checks, ...ASKING, onApproval })).result.outcome).toBe('unverified');
    const later = await play(p, [write('more.md', '')], { checks });
    expect([later.result.outcome, later.ofType('approval')]).toEqual(['unverified', []]);
  });

  test('a check that does not exist, or hangs, is never an old failure, and runs once', async () => {
    for (const check of ['no-such-program', 'sleep 60']) {
      const run = await play(project(), [OTHER_WORK], {
        checks: [check],
        checkTimeout: '300ms',
        allowOldFailures: true,
      });
      expect(run.result).toMatchObject({ outcome: 'failed', message: expect.stringMatching(/not found|timed out/) });
      expect([run.ofType('check_started').length, purposes(run)]).toEqual([1, []]);
    }
  });
});
