// Whether the checks' results hold with the tests as they were before the agent changed them.
import { clip, count } from '../core/format.ts';
import type { CheckResult, TestReport } from '../core/outcome.ts';
import type { Evidence } from '../core/proof.ts';
import { sha256 } from '../journal/blobs.ts';
import type { Run } from '../loop/run.ts';
import { patchBetween } from '../workspace/changes/changed-versions.ts';
import type { Examining, Inquiry, Surveyed } from './inquiry.ts';
import { ageOfFailures } from './old-failures.ts';
import { asRun } from './run-check.ts';
import { NOT_LOADED, SEPARATOR } from './tests/output/findings.ts';
import { hashOf } from './trials/run-trial.ts';
import { areAllOld, describeFailure, failuresIn } from './verdicts.ts';

const MAX_DIFF_CHARS = 40_000;

type Found = Pick<Evidence, 'changedTests' | 'diff' | 'withOriginals' | 'contradiction' | 'obstacle'>;
type Touched = ReturnType<typeof touchedIn>[number];

/** They are tried only where the results `wouldStand` otherwise. */
export async function examineOriginals(run: Run, world: Examining, inquiry: Inquiry, wouldStand: boolean) {
  const { checks, proof } = run.state;
  const isAllowed = ({ key }: Touched) => world.allowTestChanges || proof.accepted.includes(key);
  const sinceStart = touchedIn(inquiry);
  const sets = [sinceStart, await touchedInThisTurn(run, inquiry, sinceStart)];
  const doubtful = sets.map((set) => set.filter((change) => !isAllowed(change)));
  const patches = doubtful
    .flat()
    .filter(({ original, now }) => hashOf(original.version) !== hashOf(now))
    .map(({ path, original, now }) => patchBetween(path, original.version, now));
  const found: Found = {
    changedTests: sets.flat().map((it) => ({ path: it.path, why: it.why, key: it.key, isAllowed: isAllowed(it) })),
    diff: clip(world.parts.redactor.text(patches.join('')), MAX_DIFF_CHARS),
    withOriginals: [],
  };
  if (!wouldStand || world.allowTestChanges) return found;
  if (inquiry.blindSpot) return { ...found, obstacle: inquiry.blindSpot };

  for (const changes of doubtful.filter((set) => set.length > 0)) {
    const results = await inquiry.tryWith(
      'original_tests',
      changes.map(({ original }) => original),
      checks,
    );
    if (results.length < checks.length) return { ...found, obstacle: inquiry.obstacle() };
    found.withOriginals = results.map(({ report: _, ...result }) => result);
    const mayGoUnrun = changes.some((change) => change.mayGoUnrun);
    const contradiction =
      (await newFailureIn(inquiry, results, checks)) ??
      (mayGoUnrun ? await lossIn(inquiry, results, checks) : undefined);
    if (contradiction) return { ...found, contradiction };
  }
  return found;
}

const touchedIn = ({ touched, changes }: Surveyed) =>
  touched.map((change) => {
    const { path, original } = change;
    const now = changes.find((file) => file.path === path)?.after;
    return {
      ...change,
      now,
      key: `tests:${sha256(`${path} ${hashOf(original.version)} ${hashOf(now)}`).slice(0, 16)}`,
    };
  });

/** A test that the agent wrote in an unfinished turn is the user's too, once they have seen it and answered. */
async function touchedInThisTurn(
  { state: { proof } }: Run,
  inquiry: Inquiry,
  sinceStart: Touched[],
): Promise<Touched[]> {
  if (!proof.turnAt || proof.turnAt === proof.settledAt) return [];
  const known = sinceStart.map(({ key }) => key);
  const isPutBack = ({ path, now }: Touched) => now && !inquiry.changes.some((change) => change.path === path);
  return touchedIn(await inquiry.since(proof.turnAt)).filter(
    (change) => !known.includes(change.key) && !isPutBack(change),
  );
}

/** Where the final tests pass, any failure counts. Beside old failures, only one that is not old as well. */
async function newFailureIn(inquiry: Inquiry, results: CheckResult[], checks: readonly CheckResult[]) {
  const failures = failuresIn(results);
  const failsAnyway = ({ command }: CheckResult) => failuresIn(checks).some((check) => check.command === command);
  if (failures.every(failsAnyway) && areAllOld(failures, await ageOfFailures(inquiry, failures))) return undefined;
  return failures.map(describeFailure).join(' and ');
}

/** A test that is back in its file proves nothing if no runner reaches that file any more. */
async function lossIn(inquiry: Inquiry, results: CheckResult[], checks: readonly CheckResult[]) {
  for (const [index, result] of results.entries()) {
    const check = checks[index];
    const start = check && (await inquiry.atStart(check));
    const lost = start ? missingTests(asRun(start).report, asRun(result).report) : 0;
    if (lost > 0) return `\`${result.command}\` no longer runs ${count(lost, 'test')} that it ran at the start`;
  }
  return undefined;
}

/** By their own names, since a module may have moved, and by their number where a runner names none. */
export function missingTests(earlier: TestReport, now: TestReport): number {
  const namesIn = ({ passed, failed }: TestReport) =>
    [...passed, ...failed].filter((name) => !name.endsWith(NOT_LOADED)).map((name) => name.split(SEPARATOR).at(-1));
  const total = ({ passedCount = 0, failed }: TestReport) => passedCount + failed.length;
  const left = namesIn(now);
  let unmatched = 0;
  for (const name of namesIn(earlier)) {
    if (left.includes(name)) left.splice(left.indexOf(name), 1);
    else unmatched++;
  }
  const namesAll = now.passed.length >= (now.passedCount ?? 0);
  return Math.max(total(earlier) - total(now), namesAll ? unmatched : 0);
}
