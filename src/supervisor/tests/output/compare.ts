import type { TestReport } from '../../../core/outcome.ts';
import { plainText } from './excerpt.ts';
import { firsts } from './findings.ts';
import { comparable } from './reader.ts';

export type CheckRun = {
  exitCode: number | null;
  /** The shortened text that the model sees. */
  output: string;
  report: TestReport;
  /** Shows what the output cannot: that the check was told to stop at its first failure. */
  command?: string;
};

const STOPS_EARLY = /\s(--bail|--?fail-?fast|--maxfail)\b|\b(unittest\b.* -f|mocha\b.* -b)\b/;

/** Both failed. `isAllOld` only where it is safe to tell the user that nothing new broke. */
export function compareFailures(
  atStart: CheckRun,
  now: CheckRun,
): { old: string[]; fresh: string[]; isAllOld: boolean } {
  const known = new Set(atStart.report.failed);
  const old = now.report.failed.filter((name) => known.has(name));
  const fresh = now.report.failed.filter((name) => !known.has(name));
  const passes = ({ report }: CheckRun) => report.passedCount ?? report.passed.length;
  // A check that never ended has not shown all that fails.
  const mayBeOld =
    now.exitCode !== null && atStart.exitCode !== null && !fresh.length && passes(now) >= passes(atStart);
  // A higher exit code is a crash after the summary, or one more failure.
  const isNoWorse = (now.exitCode ?? 0) <= (atStart.exitCode ?? 0);
  const agreeByName = old.length > 0 && isNoWorse && now.report.isComplete && !mayHaveStopped(now);
  return { old, fresh, isAllOld: mayBeOld && (agreeByName || haveSameOutput(atStart, now)) };
}

/** In `lint && test`, a failure of the first hides the second. Package managers print the scripts that they run. */
function mayHaveStopped({ command = '', output, report }: CheckRun): boolean {
  const scripts = [command, ...firsts(output, /^[>$] (?!\S+@\S+ \S+$| *\d+ \|)(\S.*)$/gm)];
  const hasRunTests = report.passedCount !== undefined || report.passed.length > 0;
  if (!hasRunTests && /^> (\S+@\S+ )?pretest\b/m.test(output)) return true;
  return scripts.some((script) => {
    const earlier = script.split('&&').slice(0, -1);
    const steps = earlier.filter((step) => !/^\s*(cd|export|source|\.) /.test(step));
    return STOPS_EARLY.test(script) || steps.some((step) => !hasRunTests || /test|jest|mocha|spec/.test(step));
  });
}

export function haveSameOutput(a: CheckRun, b: CheckRun): boolean {
  if (a.exitCode !== b.exitCode || a.report.digest === null || b.report.digest === null) return false;
  if (a.report.digest && b.report.digest) return a.report.digest === b.report.digest;
  const text = ({ output, report }: CheckRun) => comparable(plainText(output), report.failed.length > 0);
  return text(a) === text(b);
}
