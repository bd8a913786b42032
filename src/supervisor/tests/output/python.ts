import { ALL_TESTS, type Format, firsts, NOT_LOADED, nameOf, rows, total } from './findings.ts';

/** Parameters, in brackets, may hold anything. */
function fromNodeId(id: string): string {
  const at = id.includes('::') ? id.indexOf('[', id.indexOf('::')) : -1;
  return at < 0 ? nameOf(...id.split('::')) : nameOf(...id.slice(0, at).split('::')) + id.slice(at);
}

export const pytest: Format = (text) => {
  const summary = firsts(text, /^(?:=+ )?((?:\d+ [a-z ]+(?:, )?){1,9}|no tests ran) in [\d.]+s\b.*$/gm).join();
  const conftest = /^ImportError while loading conftest/m.test(text);
  if (!summary) return conftest ? { failed: [NOT_LOADED], passed: [], isComplete: false } : undefined;
  const failed = firsts(text, /^(?:FAILED|ERROR) ([^\s[(]\S*?(?:\[.*?\])?)(?: - .*)?$/gm).map((id) =>
    id.includes('::') ? fromNodeId(id) : nameOf(id, NOT_LOADED),
  );
  const ids = [...firsts(text, /^(\S+::.*) PASSED\b/gm), ...firsts(text, /^(?:\[gw.*\] )?PASSED (\S+::.*?) ?$/gm)];
  const hasStopped = /^!{3,} .* !{3,}$|^FAIL Required test coverage/m.test(text);
  const files = Array.from(rows(text, /^(\S+\.py) ([.FEsxX]+(?: +\[ *\d+%\]\n[.FEsxX]+)*) +\[ *\d+%\]$/gm));
  const clean = hasStopped ? [] : files.filter(([, marks]) => !/[FEsxX]/.test(marks));
  return {
    failed,
    passed: [...new Set(ids.map(fromNodeId)), ...clean.map(([file]) => nameOf(file, ALL_TESTS))],
    passedCount: total(summary, /(\d+) passed/g),
    isComplete: !hasStopped && failed.length === total(summary, /(\d+) (?:failed|error)/g),
  };
};

/** Python 3.11 began to repeat the test's name after its class. */
function fromDotted(test: string, place: string, subtest = ''): string {
  const steps = (place.endsWith(`.${test}`) ? place.slice(0, -test.length - 1) : place).split('.');
  if (steps.at(-1) === '_FailedTest') return nameOf(`${test.replaceAll('.', '/')}.py`, NOT_LOADED);
  const owner = test.endsWith('Module') ? '' : steps.pop();
  const file = steps[0] === '__main__' || !steps[0] ? '' : `${steps.join('/')}.py`;
  return nameOf(file, owner, /^setUp(Class|Module)$/.test(test) ? NOT_LOADED : test + subtest);
}

export const unittest: Format = (text) => {
  if (!/^Ran \d+ tests? in [\d.]+s$/m.test(text)) return undefined;
  const failed = Array.from(rows(text, /^={70}\n(?:FAIL|ERROR): (\S+) \(([\w.]+)\)(.*)$/gm), ([test, place, subtest]) =>
    fromDotted(test, place, subtest),
  );
  const passed = Array.from(rows(text, /^(\w+) \(([\w.]+)\)(?:\n.*)?? \.\.\. (\w+).*$/gm))
    .filter(([, , verdict]) => verdict === 'ok')
    .map(([test, place]) => fromDotted(test, place));
  const summary = firsts(text, /^(?:FAILED|OK) (\(.*\))$/gm).join();
  const notPassed = total(summary, /=(\d+)/g);
  return {
    failed,
    passed,
    passedCount: Math.max(0, total(text, /^Ran (\d+) tests? in/gm) - notPassed),
    isComplete: failed.length === total(summary, /(?:[(,] ?failures|errors|successes)=(\d+)/g),
  };
};
