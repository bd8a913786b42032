import { statSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { missingTests } from '../../src/supervisor/original-tests.ts';
import { bash, call, DONE, edit, lastText, play, read, write } from '../support/play.ts';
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

test('a pass is not used again once another check has changed the files', async () => {
  const both = ['grep good a', 'echo bad > a; test -e "$TMPDIR/ready"'];
  const { result } = await play(project({ a: 'good' }), [DONE, bash('touch "$TMPDIR/ready"')], { checks: both });
  expect(result).toMatchObject({ outcome: 'failed', checks: [{ status: 'failed' }, { status: 'passed' }] });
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

    const further = [edit('add.js', '-', '*'), edit('add.test.js', '-1', '6')];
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

test('each new test has its own before and after, and one that failed and went is named', async () => {
  const tests = nodeTest('sums', "require('./add')(1, 1), 2") + nodeTest('holds', '1, 1');
  const replies = [
    FIX,
    write('a.test.js', tests),
    write('b.test.js', nodeTest('wrong', '1, 2')),
    DONE,
    bash('rm b.test.js'),
  ];
  expect((await play(project(TESTED), replies, { checks })).result).toMatchObject({
    outcome: 'verified',
    new_tests: [
      { names: ['sums'], before: 'failed' },
      { names: ['holds'], before: 'passed' },
    ],
    changed_tests: [{ path: 'b.test.js', why: expect.stringContaining('failed, and is gone') }],
  });
});

test('tests that no longer run are not made up for by as many others', () => {
  const report = (...passed: string[]) => ({ passed, failed: [], passedCount: passed.length, isComplete: true });
  expect(missingTests(report('calc > adds', 'calc > subs'), report('math > subs', 'math > adds'))).toBe(0);
  expect(missingTests(report('calc > adds', 'calc > subs'), report('math > subs', 'math > other'))).toBe(1);
  expect(missingTests({ ...report(), passedCount: 3 }, { ...report(), passedCount: 1 })).toBe(2);
});

test('a report that a check rewrites costs no second run, and is no change to the tests', async () => {
  const p = project({ 'tests/results.json': '0' });
  const run = await play(p, [write('a', '')], { checks: ['date +%N > tests/results.json'] });
  expect([run.ofType('check_started').length, purposes(run), run.result.changed_tests]).toEqual([1, [], []]);
});

test('what the file tools wrote above the workspace cannot be compared, so it goes to the user', async () => {
  const p = project({ ...TESTED, 'sub/a': '' }, { git: true });
  const { result } = await play(p, [edit('../add.test.js', ', 5', ', -1')], { cwd: p.at('sub'), sandbox: 'off' });
  expect(result).toMatchObject({ outcome: 'needs_user', message: expect.stringContaining('above the workspace') });
});

test('a changelog above the workspace is no reason for doubt', async () => {
  const p = project({ 'CHANGELOG.md': 'Old', 'sub/a': '' }, { git: true });
  const options = { cwd: p.at('sub'), sandbox: 'off', checks: ['grep New ../CHANGELOG.md'] };
  expect((await play(p, [edit('../CHANGELOG.md', 'Old', 'New')], options)).result.outcome).toBe('verified');
});

test.each([
  ['docs/guide/usage.md', 'verified'],
  ['docs/conf.py', 'needs_user'],
  ['docs/expected.md', 'needs_user'],
  ['tests/docs/page.md', 'needs_user'],
])('a write to %s above the workspace ends %s', async (path, outcome) => {
  const p = project({ [path]: 'Old', 'sub/a': '' }, { git: true });
  const options = { cwd: p.at('sub'), sandbox: 'off', checks: [`grep New ../${path}`] };
  expect((await play(p, [edit(`../${path}`, 'Old', 'New')], options)).result.outcome).toBe(outcome);
});

test('where no change to a test is known, the question does not speak of one', async () => {
  const p = project({ 'lib.js': 'Old', 'sub/a': '' }, { git: true });
  const asked: unknown[] = [];
  const onApproval = (question: unknown) => asked.push(question) > 0;
  const options = { cwd: p.at('sub'), sandbox: 'off', checks: ['test -e a'], ...ASKING, onApproval };
  await play(p, [edit('../lib.js', 'Old', 'New')], options);
  expect(asked.at(-1)).toMatchObject({
    action: 'Accept the work as it is',
    why: expect.stringContaining('above the workspace, to lib.js'),
  });
});

describe('a later turn', () => {
  const SUMS = write('sum.test.js', nodeTest('sums', "require('./add')(1, 1), 2"));

  test('starts from verified work: its tests are originals, and its passes are no old failures', async () => {
    const p = project(TESTED);
    const { id } = await play(p, [FIX, SUMS], { checks, allowOldFailures: true, maxFixes: 0 });
    const next = (replies: any[]) => play(p, replies, { resume: id, message: 'More.' });
    expect((await next([write('a', '')])).result.new_tests).toMatchObject([{ before: 'failed', after: 'passed' }]);

    p.sh(`cat >> sum.test.js <<'E'\n${nodeTest('mine', '1, 2')}E`);
    expect((await next([bash('sed -i /mine/d sum.test.js')])).result.reason).toBe('tests_changed');
    const broke = await next([edit('add.js', '+', '-')]);
    expect(broke.result).toMatchObject({ outcome: 'failed', reason: 'checks_failed' });
  });

  test('may not weaken a test that the user has seen, though the work was not done then', async () => {
    const p = project({ 'add.js': 'module.exports = (a, b) => a - b;\n' });
    const { id } = await play(p, [SUMS, call('stop', { question: 'Is this test right?' })], { checks });
    const { result } = await play(p, [edit('sum.test.js', ', 2)', ', 0)')], { resume: id, message: 'Yes.' });
    expect(result).toMatchObject({ outcome: 'needs_user', changed_tests: [{ path: 'sum.test.js' }] });
  });

  test('does not make an unanswered change the original, and may put it back', async () => {
    const p = project(TESTED);
    const { id } = await play(p, [WEAKEN], { checks });
    expect((await play(p, [], { resume: id, message: 'Hm.' })).result.outcome).toBe('needs_user');
    const mended = await play(p, [edit('add.test.js', ', -1)', ', 5)'), FIX], { resume: id, message: 'No.' });
    expect(mended.result).toMatchObject({ outcome: 'verified', changed_tests: [] });
  });

  test('that takes all the work back runs the detected check', async () => {
    const p = project(BUGGY);
    const { id } = await play(p, [FIX], { maxFixes: 0 });
    expect((await play(p, [edit('add.js', '+', '-')], { resume: id, message: 'More.' })).result.outcome).toBe('failed');
  });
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

  test('do not end the run of a model that shows its fix and forgets to write it', async () => {
    const shown = { text: 'Use this:\n\n```js\nmodule.exports = (a, b) => a + b;\n```' };
    const run = await play(project(files), [shown, shown, edit('add.js', '-', '+')], { checks });
    for (const request of run.requests.slice(1, 3)) {
      expect(lastText(request)).toContain('The code in your reply is in no file');
      expect(lastText(request)).not.toContain('without a change');
    }
    expect(run.result.outcome).toBe('verified');

    const quoted = { text: 'It was broken before:\n\n```text\nnot ok 1\n```' };
    const excused = await play(project(files), [quoted, quoted], { checks });
    expect([excused.result.reason, excused.requests.length]).toEqual(['already_failing', 2]);
  });

  test('end the run of a model that only quotes what it wrote and what it read', async () => {
    const code = 'const name = "two";\nmodule.exports = { name };';
    const block = (it: string) => `\`\`\`js\n${it}\n\`\`\`\n`;
    const summary = { text: `I wrote:\n${block(code)}This was wrong before:\n${block(files['add.js'])}` };
    const run = await play(project(files), [write('two.js', code), DONE, read('add.js'), summary], { checks });
    expect([run.result.reason, run.requests.length]).toEqual(['already_failing', 4]);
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

  test('nor a new syntax error behind one', async () => {
    const { result } = await play(project(files), [bash("echo 'if (' >> add.js")], { checks, allowOldFailures: true });
    expect(result).toMatchObject({ outcome: 'failed', message: expect.stringContaining('a syntax error in add.js') });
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
