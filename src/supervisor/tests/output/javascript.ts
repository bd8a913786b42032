import { ALL_TESTS, type Format, firsts, NOT_LOADED, nameOf, rows, stablePath, total } from './findings.ts';

const withoutTime = (name: string) => name.replace(/ \(?[\d.]+ ?m?s\)?$/, '');

export const jest: Format = (text) => {
  const summary = firsts(text, /^Tests: +(.*\d+ total)$/gm).join();
  if (!summary) return undefined;
  const [failed, passed] = [[], []] as [string[], string[]];
  let file = '';
  const once = text.replace(/^Summary of all failing tests\n[\s\S]*?(?=^Test Suites:|$(?![\s\S]))/gm, '');
  for (const [verdict, path, failure, pass] of rows(once, /^(?: ?(PASS|FAIL) +(.*)| {2}● (.*)| +✓ (.*))$/gm)) {
    if (verdict) file = stablePath(withoutTime(path));
    if (verdict === 'PASS') passed.push(nameOf(file, ALL_TESTS));
    else if (pass) passed.push(nameOf(file, withoutTime(pass)));
    else if (failure === 'Test suite failed to run') failed.push(nameOf(file, NOT_LOADED));
    else if (failure && failure !== 'Console') failed.push(nameOf(file, ...failure.split(' › ')));
  }
  const count = total(summary, /(\d+) failed/g);
  // A test is listed once for each of its errors.
  const names = failed.length > count ? [...new Set(failed)] : failed;
  const hasStopped = /^Test Suites:.*\d+ of \d+ total|^Jest: .*threshold/m.test(text) && !/skipped, .* of /.test(text);
  const passedCount = total(summary, /(\d+) passed/g);
  return { failed: names, passed, passedCount, isComplete: !hasStopped && names.length === count };
};

export const vitest: Format = (text) => {
  const summary = firsts(text, /^ +Tests {2}(.*\(\d+\)|no tests)$/gm).join();
  if (!summary) return undefined;
  const listed = firsts(text, /^ FAIL {2}(?:\|[^|\n]*\| )?(.*)$/gm).map((name) =>
    name.replace(/ \[ .* \]$/, ` > ${NOT_LOADED}`),
  );
  const passed: string[] = [];
  let file = '';
  for (const [indent, mark, title] of rows(text, /^( +)([✓❯]) (?:\|[^|\n]*\| )?(.*)$/gm)) {
    const [, path, counts] = /^(\S+) \((\d+ tests?[^)]*)\)/.exec(title) ?? [];
    if (path) file = path;
    if (mark !== '✓' || counts?.includes('|')) continue;
    passed.push(path ? nameOf(path, ALL_TESTS) : nameOf(indent === ' ' ? '' : file, withoutTime(title)));
  }
  const count = total(summary, /(\d+) failed/g);
  const failed = listed.length > count ? [...new Set(listed)] : listed;
  const ranAll = [summary, firsts(text, /^ Test Files {2}(.*)$/gm).join()].every(
    (line) => total(line, /(\d+) [a-z]/g) === total(line, /\((\d+)\)/g),
  );
  const isComplete = ranAll && failed.length === count && !/^ +Errors {2}\d|^ERROR: Coverage/m.test(text);
  return { failed, passed, passedCount: total(summary, /(\d+) passed/g), isComplete };
};

export const mocha: Format = (text) => {
  if (/^ Exception during run: /m.test(text)) return { failed: [NOT_LOADED], passed: [], isComplete: false };
  const start = text.search(/^ {2}\d+ passing \(\w+\)$/m);
  if (start < 0) return undefined;
  const failed = firsts(text.slice(start), /^ {2}\d+\) (.*(?:\n {7,}.*){0,20}?):$/gm).map((title) =>
    nameOf(...title.split('\n').map((step) => step.trim())),
  );
  // A hook that fails keeps the rest of its suite from running.
  const hasStopped = failed.some((name) => /"(before|after) (all|each)" hook|Uncaught error outside/.test(name));
  return {
    failed,
    passed: firsts(text, /^ {2,}[✔✓] (.*)$/gm).map(withoutTime),
    passedCount: total(text, /^ {2}(\d+) passing \(/gm),
    isComplete: !hasStopped && failed.length === total(text, /^ {2}(\d+) failing$/gm),
  };
};
