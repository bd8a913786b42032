// Runners of compiled languages, where a build error hides the tests.
import { ALL_TESTS, type Format, firsts, NOT_LOADED, nameOf, rows, stablePath, total } from './findings.ts';

const notLoaded = (files: string[]) => [...new Set(files.map((file) => nameOf(stablePath(file), NOT_LOADED)))];

export const goTest: Format = (text) => {
  if (!/^(ok {2}|FAIL)\t\S/m.test(text)) return undefined;
  const [failed, passed] = [[], []] as [string[], string[]];
  let isComplete = !/^(panic|fatal error): /m.test(text);
  // A package is named after its tests.
  let tests: { name: string; verdict: string }[] = [];
  const lines = /^(?: *--- (PASS|FAIL): (\S+) \(.*|(ok {2}|FAIL)\t(\S+)(.*))$/gm;
  for (const [verdict, name, outcome, unit, rest] of rows(text, lines)) {
    if (verdict) {
      tests.push({ name, verdict });
      continue;
    }
    const failures = tests.filter((test) => test.verdict === 'FAIL');
    const parents = new Set(failures.map((test) => test.name.replace(/\/?[^/]*$/, '')));
    for (const test of tests) {
      if (!parents.has(test.name)) (test.verdict === 'FAIL' ? failed : passed).push(nameOf(unit, test.name));
    }
    if (outcome !== 'FAIL' && !rest.includes('no tests to run')) passed.push(nameOf(unit, ALL_TESTS));
    if (outcome === 'FAIL' && failures.length === 0) failed.push(nameOf(unit, NOT_LOADED));
    tests = [];
  }
  if (tests.length > 0) isComplete = false;
  return { failed, passed, isComplete };
};

export const cargoTest: Format = (text) => {
  if (/^error: could not compile /m.test(text)) {
    const files = firsts(text, /^error(?:\[E\d+\])?: .*\n +--> (.*):\d+:\d+$/gm);
    return { failed: files.length ? notLoaded(files) : [NOT_LOADED], passed: [], isComplete: false };
  }
  if (!/^running \d+ tests?$/m.test(text)) return undefined;
  const [failed, passed] = [[], []] as [string[], string[]];
  const stable = (test: string) => test.replace(/ \(line \d+\)| - should panic$/g, '').split('::');
  let target = '';
  const lines =
    /^(?: +Running (?:unittests \S+ \(.*\/([^/\n]+)-\w+\)|(\S+) \(.*)| +Doc-tests .*|test (.*) \.\.\. ok|failures:((?:\n {4}\S.*)+)\n\ntest result.*)$/gm;
  for (const [crate, file, pass, failures] of rows(text, lines)) {
    if (pass) passed.push(nameOf(target, ...stable(pass)));
    else if (!failures) target = crate || file;
    else for (const test of firsts(failures, /^ {4}(.*)$/gm)) failed.push(nameOf(target, ...stable(test)));
  }
  // Cargo stops at the first target that fails, unless told otherwise. Doc tests come last.
  const ranAll = failed.length === 0 || /^error: \d+ targets? failed:|^error: doctest failed/m.test(text);
  const hasCrashed = firsts(text, /^running \d+ tests?$/gm).length !== firsts(text, /^test result: /gm).length;
  return {
    failed,
    passed,
    passedCount: total(text, /^test result: \w+\. (\d+) passed/gm),
    isComplete: ranAll && !hasCrashed && failed.length === total(text, /^test result: .* (\d+) failed;/gm),
  };
};

export const surefire: Format = (text) => {
  if (/^\[ERROR\] COMPILATION ERROR/m.test(text)) {
    return { failed: notLoaded(firsts(text, /^\[ERROR\] (.*\.\w+):\[\d+,\d+\]/gm)), passed: [], isComplete: false };
  }
  const totals = /^(?:\[\w+\] )?(Tests run: \d+, Failures: \d+, Errors: \d+, Skipped: \d+)(?:, Flakes: \d+)?$/gm;
  const summary = firsts(text, totals).join();
  if (!summary) return undefined;
  const failures = /^(?:\[ERROR\] )?(?!Tests run)(\S.*?) (?:--)? Time elapsed: .*<<< (?:FAILURE|ERROR)!$/gm;
  const failed = firsts(text, failures).map((title) => {
    const [, oldTest, oldClass] = /^(.*)\(([\w$]+(?:\.[\w$]+)+|[A-Z][\w$]*)\)$/.exec(title) ?? [];
    if (oldTest && !oldTest.includes('.')) return nameOf(oldClass, oldTest);
    const [, owner, test] = /^([\w.$]+)\.([a-z_].*)$/.exec(title.replace(/\.[A-Z][\w$]*$/, '')) ?? [];
    return owner && !/\.[A-Z][\w$]*$/.test(title) ? nameOf(owner, test) : nameOf(title, NOT_LOADED);
  });
  const clean = /Tests run: [1-9]\d*, Failures: 0, Errors: 0, Skipped: 0, Time .* in (\S+)$/gm;
  const hasStopped = /^\[INFO\] .* SKIPPED$|The forked VM terminated/m.test(text);
  return {
    failed,
    passed: firsts(text, clean).map((owner) => nameOf(owner, ALL_TESTS)),
    passedCount: total(summary, /run: (\d+)/g) - total(summary, /(?:Failures|Errors|Skipped): (\d+)/g),
    isComplete: !hasStopped && failed.length === total(summary, /(?:Failures|Errors): (\d+)/g),
  };
};

export const gradle: Format = (text) => {
  if (!/^BUILD (FAILED|SUCCESSFUL) in /m.test(text)) return undefined;
  const named = (verdict: string) =>
    firsts(text, new RegExp(`^([^\\s>].* > .*) ${verdict}$`, 'gm')).map((name) => name.replace(/\(\)$/, ''));
  const broken = notLoaded(firsts(text, /^(?:e: )?(\S+\.(?:java|kt)):\d+(?:: error:|:\d+ )/gm));
  const failed = [...named('FAILED'), ...broken];
  const summary = firsts(text, /^(\d+ tests? completed, .*)$/gm).join();
  // Gradle does not say which tasks it left out after a failure. With one project, the tests are the last.
  const tasks = firsts(text, /^> Task (\S+)/gm);
  const isComplete = tasks.every((task) => task.lastIndexOf(':') === 0);
  return {
    failed,
    passed: named('PASSED'),
    ...(summary && { passedCount: total(summary, /(\d+) tests?/g) - total(summary, /(\d+) (?:failed|skipped)/g) }),
    isComplete: isComplete && failed.length === total(summary, /(\d+) failed/g),
  };
};
