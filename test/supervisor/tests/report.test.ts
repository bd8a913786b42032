import { spawnSync } from 'node:child_process';
import { mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { type CheckRun, compareFailures, createReportReader, fateOf } from '../../../src/supervisor/tests/report.ts';

/** Printed by the real programs, with paths replaced and stack frames left out. */
const sample = (name: string) =>
  readFileSync(new URL(`../../fixtures/runner-output/${name}.txt`, import.meta.url), 'utf8');

function runOf(output: string, exitCode: number | null = 1, root?: string): CheckRun {
  const reader = createReportReader(root);
  reader.push(Buffer.from(output));
  return { exitCode, output, report: reader.finish() };
}

function nodeTest(files: Record<string, string>, reporter: string): CheckRun {
  const cwd = realpathSync(mkdtempSync(join(tmpdir(), 'report-')));
  const prelude = "const { test, describe } = require('node:test'), { equal } = require('node:assert');\n";
  for (const [name, text] of Object.entries(files)) writeFileSync(join(cwd, name), prelude + text);
  const { stdout, status } = spawnSync(process.execPath, ['--test', `--test-reporter=${reporter}`], {
    cwd,
    encoding: 'utf8',
  });
  rmSync(cwd, { recursive: true });
  return runOf(stdout, status, cwd);
}

const JS = ['a.test.js > two > deep > same'];
const PY = ['test_a.py > test_many[a - b]', 'test_a.py > TestTwo > test_same'];
const TS = "a.ts > TS2322: Type 'string' is not assignable to type 'number'.";

describe('reading a report', () => {
  it.each<[string, string[], number?]>([
    ['jest', JS, 3],
    ['jest-v', JS, 3],
    ['vitest', JS, 3],
    ['vitest-v', JS, 3],
    ['mocha', ['two > deep > same'], 3],
    ['pytest', PY, 5],
    ['pytest-q', PY, 5],
    ['pytest-v', PY, 5],
    ['unittest', PY.slice(1), 2],
    ['unittest-v', PY.slice(1), 2],
    ['go', ['demo/a > TestSame/sub_one']],
    ['go-v', ['demo/a > TestSame/sub_one']],
    ['cargo-all', ['demo > tests > same'], 2],
    ['cargo-q', ['tests > same'], 2],
    ['maven', ['demo.ATest > boom', 'demo.ATest > same'], 2],
    ['tsc', [TS, `${TS} #2`]],
    ['tsc-pretty', [TS, `${TS} #2`]],
    ['biome', ['a.ts > lint/suspicious/noDebugger: This is an unexpected use of the debugger statement.']],
    [
      'eslint',
      ["a.js > error Unexpected 'debugger' statement no-debugger", "a.js > warning 'x' is not defined no-undef"],
    ],
    ['ruff', ['a.py > I001 [*] Import block is un-sorted or un-formatted', 'a.py > F401 [*] `os` imported but unused']],
    ['mypy', [expect.stringMatching(/^a\.py > error: Incompatible types/)]],
  ])('names every failure of %s', (name, failed, passedCount) => {
    const { report } = runOf(sample(name));
    expect([report.failed, report.passedCount, report.isComplete]).toEqual([failed, passedCount, true]);
  });

  it.each([
    'pytest-x',
    'cargo',
    'go-panic',
    ...['jest', 'vitest', 'mocha', 'pytest', 'unittest', 'go', 'cargo', 'maven'].map((it) => `${it}-load`),
  ])('knows that tests may not have run in %s', (name) => {
    const { failed, isComplete } = runOf(sample(name)).report;
    expect([failed.length > 0, isComplete]).toEqual([true, false]);
  });

  it("reads Gradle's lines", () => {
    const output =
      '> Task :test FAILED\n\nATest > same() FAILED\n    Error\n\n3 tests completed, 1 failed\n\nBUILD FAILED in 2s\n';
    expect(runOf(output).report).toEqual({ failed: ['ATest > same'], passed: [], passedCount: 2, isComplete: true });
  });

  it('reads the same whatever the chunks, colours and line ends', () => {
    const property = fc.property(
      fc.constantFrom('vitest', 'jest', 'mocha', 'go-v'),
      fc.integer({ min: 1, max: 50 }),
      (name, size) => {
        const bytes = Buffer.from(sample(name).replace(/^(.*)\n/gm, '\x1b[31m$1\x1b[0m\r\n'));
        const reader = createReportReader();
        for (let at = 0; at < bytes.length; at += size) reader.push(bytes.subarray(at, at + size));
        expect(reader.finish()).toEqual(runOf(sample(name)).report);
      },
    );
    fc.assert(property, { seed: 4, numRuns: 40 });
  });

  it('finds a failure in the middle of a flood', () => {
    const reader = createReportReader();
    const noise = Buffer.from(`${'noise '.repeat(20)}\n`.repeat(60_000));
    const parts = ['TAP version 13\n', noise, 'not ok 1 - adds\n', noise, '# pass 0\n# fail 1\n'];
    for (const part of parts) reader.push(Buffer.from(part));
    expect(reader.finish()).toMatchObject({ failed: ['adds'], isComplete: true, digest: null });
  });
});

describe.each(['tap', 'spec'])('with the real node:test, as %s', (reporter) => {
  const old = `describe('one', () => test('same', () => {}));
    describe('two', () => test('same', () => equal(1, 2)));
    test('later', { todo: true }, () => equal(1, 2));`;

  it('tells old failures from new ones, and how added tests fare', () => {
    const atStart = nodeTest({ 'a.test.js': old }, reporter);
    expect(atStart.report).toMatchObject({ failed: ['a.test.js > two > same'], passedCount: 1, isComplete: true });
    const gained = nodeTest({ 'a.test.js': `\n\n${old}`, 'b.test.js': "test('new # one', () => {})" }, reporter);
    expect(compareFailures(atStart, gained).isAllOld).toBe(true);
    expect(fateOf({ path: 'b.test.js', names: ['new # one'] }, gained)).toBe('passed');

    const files = {
      'b.test.js': "describe('two', () => test('same', () => equal(1, 2)))",
      'c.test.js': "require('./missing')",
    };
    const broken = nodeTest({ 'a.test.js': old, ...files }, reporter);
    expect(compareFailures(atStart, broken)).toEqual({
      old: ['a.test.js > two > same'],
      fresh: ['b.test.js > two > same', 'c.test.js > (failed to load)'],
      isAllOld: false,
    });
    expect(fateOf({ path: 'b.test.js', names: ['same'] }, broken)).toBe('failed');
    expect(fateOf({ path: 'c.test.js', names: ['any'] }, broken)).toBe('failed');
  });
});

describe('comparing failures', () => {
  const isAllOld = (before: string, now: string) => compareFailures(runOf(before), runOf(now)).isAllOld;

  it.each([
    ['took 12ms', 'took 340ms'],
    ['step: 1.5 s', 'step: 2 s'],
    ['2026-01-01T10:00:00.123Z boom', '2026-01-02T11:30:09.456Z boom'],
    ['assert <A object at 0x7f01aa00>', 'assert <A object at 0x7f02bb10>'],
    ['no /tmp/a1b2/x', 'no /tmp/c3d4/x'],
    ['at f (app.js:3:1)\n  File "a.py", line 3', 'at f (app.js:9:5)\n  File "a.py", line 8'],
    [
      '[The whole output (9 lines, 2 KB) is in /r/outputs/1.txt.',
      '[The whole output (9 lines, 3 KB) is in /r/outputs/2.txt.',
    ],
  ])('takes %j for %j', (before, now) => expect(isAllOld(before, now)).toBe(true));

  it.each([
    ['-1 == 5', '6 == 5'],
    ['expected 5s', 'expected 6s'],
    ['bad: cases/1.txt', 'bad: cases/2.txt'],
    ['a\nb', 'b\na'],
  ])('tells %j from %j', (before, now) => expect(isAllOld(before, now)).toBe(false));

  it('wants the same ending, and an ending at all', () => {
    expect(compareFailures(runOf('no', 1), runOf('no', 2)).isAllOld).toBe(false);
    expect(compareFailures(runOf('no', null), runOf('no', null)).isAllOld).toBe(false);
    expect(compareFailures(runOf(sample('jest')), runOf(sample('jest'), 139)).isAllOld).toBe(false);
  });

  it('sees a difference in the part that the model does not', () => {
    const cut = (middle: string) => ({ ...runOf(`${'a\n'.repeat(2000)}${middle}\nend`), output: 'a … end' });
    expect(compareFailures(cut('1'), cut('1')).isAllOld).toBe(true);
    expect(compareFailures(cut('1'), cut('2')).isAllOld).toBe(false);
  });

  it('goes by names only where every test ran', () => {
    const otherMessage = (name: string) =>
      isAllOld(sample(name), sample(name).replaceAll("a - b' ==", "z' ==").replaceAll('-1', '6'));
    expect(['pytest', 'cargo-all', 'pytest-x', 'cargo', 'jest-load'].map(otherMessage)).toEqual([
      true,
      true,
      false,
      false,
      false,
    ]);
    expect(isAllOld(sample('pytest'), sample('pytest').replace('5 passed', '4 passed'))).toBe(false);
    expect(isAllOld(sample('go'), sample('go').replace(/^ok.*\n/m, ''))).toBe(false);
  });

  it('ignores lines that shift, but not one more finding or the tests that findings hide', () => {
    const [start, shifted] = [sample('tsc'), sample('tsc').replace('(1,', '(7,')];
    expect(isAllOld(start, shifted)).toBe(true);
    expect(isAllOld(start, start + shifted)).toBe(false);
    expect(isAllOld(start, `> tsc && vitest\n${shifted}`)).toBe(false);
    expect(compareFailures(runOf(start), { ...runOf(shifted), command: 'tsc && vitest' }).isAllOld).toBe(false);
  });
});

describe('the fate of added tests', () => {
  it.each([
    ['jest', 'a.test.js', 'same', 'failed'],
    ['jest', 'b.test.js', 'same', 'passed'],
    ['jest', 'z.test.js', 'same', 'unknown'],
    ['jest-load', 'c.test.js', 'x', 'failed'],
    ['vitest', 'a.test.js', 'sa%s', 'failed'],
    ['vitest-load', 'c.test.js', 'x', 'failed'],
    ['mocha', 'test/b.test.js', 'other', 'passed'],
    ['mocha-load', 'test/c.test.js', 'x', 'failed'],
    ['mocha-load', 'test/b.test.js', 'other', 'unknown'],
    ['pytest', 'test_a.py', 'test_many', 'failed'],
    ['pytest', 'test_b.py', 'test_b', 'passed'],
    ['pytest-v', 'test_a.py', 'TestOne::test_same', 'passed'],
    ['pytest-load', 'test_c.py', 'test_c', 'failed'],
    ['pytest-load', 'test_b.py', 'test_b', 'unknown'],
    ['unittest', 'test_a.py', 'TestTwo::test_same', 'failed'],
    ['unittest-load', 'test_c.py', 'A::test_c', 'failed'],
    ['go', 'a/a_test.go', 'TestSame', 'failed'],
    ['go', 'b/b_test.go', 'TestSame', 'passed'],
    ['go-load', 'b/c_test.go', 'TestNew', 'failed'],
    ['cargo-all', 'src/lib.rs', 'adds', 'passed'],
    ['cargo-all', 'src/lib.rs', 'same', 'failed'],
    ['cargo-all', 'tests/it.rs', 'same', 'passed'],
    ['cargo-load', 'tests/new.rs', 'new', 'failed'],
    ['maven', 'src/test/java/demo/ATest.java', 'same', 'failed'],
    ['maven', 'src/test/java/demo/BTest.java', 'same', 'passed'],
    ['maven-load', 'src/test/java/demo/CTest.java', 'n', 'failed'],
    ['tsc', 'a.ts', 'x', 'failed'],
    ['biome', 'a.ts', 'x', 'unknown'],
  ])('%s: %s, %s: %s', (name, path, test, fate) => {
    expect(fateOf({ path, names: [test] }, runOf(sample(name)))).toBe(fate);
  });

  it('goes by the counts where no test is named', () => {
    const added = { path: 'test_b.py', names: ['test_b'] };
    const passing = (count: number) => runOf(`${count} passed in 0.01s\n`, 0);
    expect(fateOf(added, passing(2))).toBe('unknown');
    expect(fateOf(added, passing(2), passing(1))).toBe('passed');
    expect(fateOf(added, passing(1), passing(1))).toBe('unknown');
    expect(fateOf(added, runOf('boom'), runOf('fine', 0))).toBe('failed');
    expect(fateOf(added, runOf('boom'), runOf('boom'))).toBe('unknown');
  });

  it('does not put the failure of a sibling down to a test', () => {
    const fate = (path: string, name: string, output: string) => fateOf({ path, names: [name] }, runOf(output));
    const pytest = (failure: string, rest = '') => `FAILED test_a.py::${failure}\n1 failed, 1 passed${rest} in 0.01s\n`;
    expect(fate('test_a.py', 'test_b', pytest('test_c'))).toBe('passed');
    expect(fate('test_a.py', 'test_b', pytest('TestC::test_b'))).toBe('passed');
    expect(fate('test_a.py', 'test_b', pytest('test_c', ', 1 skipped'))).toBe('unknown');
    expect(fate('a_test.go', 'TestB', '--- FAIL: TestC (0.00s)\nFAIL\tdemo\t0.01s\n')).toBe('passed');
    const tap = 'TAP version 13\nok 1 - adds\nnot ok 2 - adds (negative)\n';
    expect([fate('a.test.js', 'adds', tap), fate('a.test.js', 'adds (negative)', tap)]).toEqual(['passed', 'failed']);
    const aborted = (name: string) =>
      fateOf({ path: 'all.c', names: [name] }, runOf('all.c:3: test_c: Assertion failed.'), runOf('', 0));
    expect([aborted('test_b'), aborted('test_c')]).toEqual(['unknown', 'failed']);
  });

  it('goes by the exit code where the new file is the whole check', () => {
    const fate = (command: string, exitCode: number, output = '') =>
      fateOf({ path: 'test.js', names: [] }, { ...runOf(output, exitCode), command });
    expect([fate('node test.js', 0), fate('./test.js', 1)]).toEqual(['passed', 'failed']);
    expect(fate('npm test', 0, '\n> a@1.0.0 test\n> node test.js\n')).toBe('passed');
    expect([fate('node test.js || true', 0), fate('cat test.js', 0)]).toEqual(['unknown', 'unknown']);
  });

  it('finds a test in the file that was built from its own', () => {
    const run = runOf('TAP version 13\nnot ok 1 - dist/a.test.js\n');
    expect(fateOf({ path: 'src/a.test.ts', names: ['adds'] }, run)).toBe('failed');
  });

  it("knows the package at a Go module's root", () => {
    expect(fateOf({ path: 'a_test.go', names: ['TestA'] }, runOf('ok  \tdemo\t0.01s\n', 0))).toBe('passed');
  });
});
