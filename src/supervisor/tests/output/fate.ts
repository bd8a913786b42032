import { posix } from 'node:path';
import type { Fate } from '../../../core/proof.ts';
import type { Survey } from '../survey.ts';
import { type CheckRun, compareFailures, haveSameOutput } from './compare.ts';
import { ALL_TESTS, firsts, NOT_LOADED, SEPARATOR } from './findings.ts';

type Added = Survey['added'][number];

const JAVASCRIPT = /\.[cm]?[jt]sx?$/;
const LEAVES_OUT =
  /\b[1-9]\d* (skipped|deselected|xfailed|todo|ignored|pending)|Skipped: [1-9]|skipped=|--- SKIP| -(run|k|t)[ =]/;

/** How the added tests of one file fared in a run of a check. `atStart` is the same check without any added test. */
export function fateOf(added: Added, run: CheckRun, atStart?: CheckRun): Fate {
  const { path, names } = added;
  // The package at the root of a Go module has the shortest name of all.
  const units = [...run.report.failed, ...run.report.passed].map((name) => name.split(SEPARATOR)[0] ?? '');
  const [rootPackage] = units.sort((a, b) => a.length - b.length);
  const here = (reported: string[]) =>
    reported.map((name) => locate(name, path, rootPackage)).filter((it) => it.isHere !== false);
  const [failed, passed] = [here(run.report.failed), here(run.report.passed)];
  const isBroken = ({ isHere, test, suites }: Located) =>
    test === NOT_LOADED
      ? (suites.length === 0 || names.length === 0) && (isHere ?? run.output.includes(posix.basename(path)))
      : isHere && /^TS\d+: /.test(test);
  function hasFailed(name: string): boolean {
    const own = failed.filter((it) => isCalled(it, name, path));
    // A suite of the same name, or one that failed to start, says nothing of a test that is known to have passed.
    if (passed.some(({ test }) => test === name)) return own.some(({ test }) => test.startsWith(name));
    return own.length > 0 || failed.some((it) => mayHaveKeptFromRunning(it, name, path));
  }
  if (failed.some(isBroken) || names.some(hasFailed)) return 'failed';
  if (passed.some(({ isHere, test }) => isHere && test === ALL_TESTS)) return 'passed';
  if (names.length > 0 && names.every((name) => passed.some((it) => isCalled(it, name, path)))) return 'passed';
  if (names.length === 0 && run.exitCode !== null && isTheCheck(path, run))
    return run.exitCode === 0 ? 'passed' : 'failed';
  // The file ran, every failure has a name, and the runner names no passes.
  const ranBesideFailure = failed.some(({ isHere }) => isHere) && passed.length === 0 && run.report.isComplete;
  const countsPasses = Boolean(run.report.passedCount) || path.endsWith('_test.go');
  const isPlain = names.length > 0 && countsPasses && !LEAVES_OUT.test(`${run.command} ${run.output}`);
  if (ranBesideFailure && isPlain) return 'passed';
  if (!atStart || run.exitCode === null || atStart.exitCode === null) return 'unknown';

  const { fresh } = compareFailures(atStart, run);
  const [before, after] = [atStart.report.passedCount, run.report.passedCount];
  const hasMorePasses = after !== undefined && after - (before ?? 0) >= Math.max(names.length, 1);
  if (run.exitCode === 0) {
    // Without a sign of the new tests, the check may never have run them.
    return hasMorePasses || (after === undefined && !haveSameOutput(atStart, run)) ? 'passed' : 'unknown';
  }
  // Names that are built at run time cannot be matched, but their file can.
  if (names.length === 0 && here(fresh).some(({ isHere }) => isHere) && after !== undefined) return 'failed';
  if (run.report.failed.length === 0) {
    const mentioned = firsts(run.output, /(?<![\w/])(test_\w+)(?![\w./])/g).filter((it) => !path.includes(it));
    const isAnothers = names.length > 0 && mentioned.length > 0 && !names.some((name) => mentioned.includes(name));
    return atStart.exitCode === 0 && !isAnothers ? 'failed' : 'unknown';
  }
  return run.report.isComplete && hasMorePasses && here(fresh).length === 0 ? 'passed' : 'unknown';
}

/** Whether the check, or the package script that it prints, does nothing but run this file. */
function isTheCheck(path: string, { command = '', output }: CheckRun): boolean {
  const scripts = /^(npm|pnpm|yarn) [\w: -]+$/.test(command)
    ? firsts(output, /^[>$] (?!\S+@\S+ )(\S+ .*|\.\/.*)$/gm)
    : [command];
  const alone = /^(?:(?:node|tsx|python[\d.]*|ruby|php|perl|(?:ba|z|da)?sh) (?:-\S+ )*)?(?:\.\/)?(\S+)$/;
  return scripts.length === 1 && alone.exec(scripts.join().trim())?.[1] === path;
}

/** A suite that failed to start. Only Python's names tell which suite a test is in. */
const mayHaveKeptFromRunning = ({ isHere, test, suites }: Located, name: string, path: string) =>
  test === NOT_LOADED && isHere && (!path.endsWith('.py') || name.startsWith(`${suites[0]}::`));

interface Located {
  /** Whether the runner puts it in the file, or its package. Absent where the runner does not say. */
  isHere?: boolean;
  /** The suites and the test. */
  steps: string;
  /** What stands between the file and the test. */
  suites: string[];
  test: string;
}

function locate(reported: string, path: string, rootPackage?: string): Located {
  const name = reported.replace(/ #\d+$/, '');
  const [first = '', ...rest] = name.split(SEPARATOR);
  const located = { steps: SEPARATOR + name, suites: rest.slice(0, -1), test: rest.at(-1) ?? first };
  const endsWith = (long: string, short: string) => `/${long}`.endsWith(`/${short}`);
  if (/\.([cm]?[jt]sx?|py|rs|java|kt)$/.test(first)) {
    const stem = (file: string) => posix.basename(file).replace(JAVASCRIPT, '');
    const isBuiltFromIt = /(^|\/)(dist|build|out)\//.test(first) && stem(first) === stem(path);
    const isHere = endsWith(path, first) || endsWith(first, path) || isBuiltFromIt;
    // Node reports a file without tests of its own kind as one test.
    return { ...located, isHere, test: rest.length ? located.test : ALL_TESTS };
  }
  if (rest.length === 0) return located;
  // Cargo puts the tests of a crate's own sources under the crate's name, and others under their file's.
  if (/^tests\/[^/]+\.rs$/.test(path)) return { ...located, isHere: false };
  if (path.endsWith('.go')) {
    const folder = posix.dirname(path);
    return { ...located, isHere: folder === '.' ? first === rootPackage : endsWith(first, posix.basename(folder)) };
  }
  if (/\.(java|kt|scala|groovy)$/.test(path)) {
    return { ...located, isHere: endsWith(path.replace(/\.\w+$/, ''), first.replace(/\$.*/, '').replaceAll('.', '/')) };
  }
  return located;
}

/** Parameters and subtests follow the name. In a title, `%s` and `${x}` stand for anything. */
function isCalled({ steps, suites, isHere }: Located, name: string, path: string): boolean {
  // A method may have the name of a function in the same file.
  if (isHere && path.endsWith('.py') && suites.length > 0 && !name.includes('::')) return false;
  const title = name.replaceAll('::', SEPARATOR);
  const [start = '', ...pieces] = title.split(/%[sdifjop#]|\$\{[^}]*\}|\$[a-z][\w.]*/);
  if (pieces.length === 0) {
    const whole = SEPARATOR + title;
    const isIdentifier = /^[\w:]+$/.test(name) && !JAVASCRIPT.test(path);
    const follows = isIdentifier
      ? [SEPARATOR, '[', '(', ...(/^Test|^Fuzz/.test(name) ? ['/'] : []), ' (']
      : [SEPARATOR];
    return steps.endsWith(whole) || follows.some((next) => steps.includes(whole + next));
  }
  let at = steps.indexOf(SEPARATOR + start);
  for (const piece of pieces) if (at >= 0) at = steps.indexOf(piece, at);
  return at >= 0 && /\w/.test(start + pieces.join(''));
}
