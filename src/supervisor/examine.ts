// Looks behind the checks' results: which failures are old, whether the original tests agree, what new tests prove.
// Each of these costs a run of the checks, so it is made only where tests changed or a check failed.
import { messageOf, PawlError } from '../core/errors.ts';
import { clip } from '../core/format.ts';
import type { Clearance } from '../core/guard.ts';
import { type Check, type CheckResult, couldNotStart, type Ending } from '../core/outcome.ts';
import type { Evidence, Fate } from '../core/proof.ts';
import type { ChangedFile } from '../core/versions.ts';
import { sha256 } from '../journal/blobs.ts';
import type { Run } from '../loop/run.ts';
import { patchBetween } from '../workspace/changed-versions.ts';
import { asRun } from './run-check.ts';
import { compareFailures, fateOf } from './tests/report.ts';
import { type Survey, surveyTests } from './tests/survey.ts';
import { hashOf, runTrial, startOf, type Trial, type TrialGround } from './trials.ts';
import { areAllOld, failuresIn } from './verdicts.ts';

const MAX_DIFF_CHARS = 40_000;
const MAX_NAMES = 50;

export interface Examining extends TrialGround {
  allowTestChanges: boolean;
  clearanceOf(check: Check): Clearance;
  /** A text file that the run has not changed. */
  readUnchanged(run: Run, path: string): Promise<string | undefined>;
}

/** Undefined where no trial could be had. */
type Try = (check: CheckResult, trial: Trial) => Promise<CheckResult | undefined>;

export async function examine(run: Run, world: Examining, isLastChance: boolean): Promise<Evidence | Ending> {
  const { checks, proof } = run.state;
  const isUnchanged = !proof.hasChangedSinceTold;
  let obstacle = '';
  async function noteObstacle(error: unknown): Promise<undefined> {
    if (run.signal.aborted) return;
    if (!(error instanceof PawlError)) throw error;
    obstacle = messageOf(error);
    await run.warnOnce(`The checks could not be tried on other files than the final ones. ${obstacle}`);
  }
  const known = await world.changes(run).catch(noteObstacle);
  const changes = known ?? [];
  const tryOn: Try = async (check, trial) => {
    if (obstacle || run.signal.aborted) return undefined;
    if (trial.overrides.length === 0) return check;
    return runTrial(run, world, check, world.clearanceOf(check), trial).catch(noteObstacle);
  };

  const survey = await surveyOf(run, world, changes);
  const touched = survey.touched.map(({ path, why, original }) => {
    const now = changes.find((change) => change.path === path)?.after;
    const key = `tests:${sha256(`${path} ${hashOf(original.version)} ${hashOf(now)}`).slice(0, 16)}`;
    return { path, why, key, isAllowed: world.allowTestChanges || proof.accepted.includes(key), original, now };
  });
  const doubtful = touched.filter(({ isAllowed }) => !isAllowed);
  const patches = doubtful.map(({ path, original, now }) => patchBetween(path, original.version, now));

  const failures = failuresIn(checks);
  const atStart = await ageOfFailures(failures, changes, tryOn);
  const wouldStand = failures.length === 0 || (areAllOld(failures, atStart) && (isUnchanged || isLastChance));
  const needsOriginals = wouldStand && (doubtful.length > 0 || (!known && !world.allowTestChanges));
  const trial: Trial = { variant: 'original_tests', changes, overrides: doubtful.map(({ original }) => original) };
  const withOriginals = needsOriginals ? await tryAll(checks, trial, tryOn) : [];
  const hiddenFailures = failuresIn(withOriginals);

  const evidence: Evidence = {
    changedTests: touched.map(({ path, why, key, isAllowed }) => ({ path, why, key, isAllowed })),
    diff: clip(world.parts.redactor.text(patches.join('')), MAX_DIFF_CHARS),
    withOriginals: withOriginals.map(({ report: _, ...result }) => result),
    // Where the final tests pass, any failure counts. Beside old failures, only one that is not old as well.
    isContradicted: failures.length
      ? !areAllOld(hiddenFailures, await ageOfFailures(hiddenFailures, changes, tryOn)) ||
        hiddenFailures.some(({ command }) => !failures.some((failure) => failure.command === command))
      : hiddenFailures.length > 0,
    obstacle: needsOriginals && withOriginals.length < checks.length ? obstacle : undefined,
    newTests: await fatesOfNewTests(checks, survey, changes, tryOn),
    atStart,
    isUnchanged,
  };
  if (run.interruption()) return run.interruption() as Ending;
  await run.record({ type: 'evidence', evidence });
  return evidence;
}

async function surveyOf(run: Run, world: Examining, changes: readonly ChangedFile[]): Promise<Survey> {
  const byPath = new Map(changes.map((change) => [change.path, change]));
  async function readAtStart(path: string): Promise<string | undefined> {
    const change = byPath.get(path);
    return change ? change.before && Buffer.from(change.before.bytes).toString() : world.readUnchanged(run, path);
  }
  const commands = run.state.checks.map(({ command }) => command);
  return surveyTests(changes, commands, readAtStart);
}

async function tryAll(checks: readonly CheckResult[], trial: Trial, tryOn: Try): Promise<CheckResult[]> {
  const results: CheckResult[] = [];
  for (const check of checks) {
    const result = await tryOn(check, trial);
    if (result) results.push(result);
  }
  return results;
}

async function ageOfFailures(failures: CheckResult[], changes: readonly ChangedFile[], tryOn: Try) {
  const ages: Evidence['atStart'] = [];
  // A check that hung or never started says nothing of what else is broken, whatever it did at the start.
  for (const failure of failures.filter((result) => result.status === 'failed' && !couldNotStart(result))) {
    const start = await tryOn(failure, startOf(changes));
    if (!start) continue;
    const { old, fresh, isAllOld } =
      start.status === 'failed'
        ? compareFailures(asRun(start), asRun(failure))
        : { old: [], fresh: start.status === 'passed' ? asRun(failure).report.failed : [], isAllOld: false };
    const names = { old: old.slice(0, MAX_NAMES), fresh: fresh.slice(0, MAX_NAMES) };
    ages.push({ command: failure.command, status: start.status, ...names, isAllOld });
  }
  return ages;
}

async function fatesOfNewTests(
  checks: readonly CheckResult[],
  { added, codeAtStart }: Survey,
  changes: readonly ChangedFile[],
  tryOn: Try,
): Promise<Evidence['newTests']> {
  const finished = checks.filter(({ status }) => status !== 'timed_out');
  const trial: Trial = { variant: 'start_with_new_tests', changes, overrides: codeAtStart };
  const onOldCode = added.length ? await tryAll(finished, trial, tryOn) : [];

  async function fateIn(results: CheckResult[], file: Survey['added'][number]): Promise<Fate> {
    const fates: Fate[] = [];
    for (const result of results.filter(({ exitCode }) => exitCode !== null)) {
      const fate = fateOf(file, asRun(result));
      const check = checks.find(({ command }) => command === result.command);
      // A failure that names no test may be an old one.
      const start = fate === 'unknown' && result.status === 'failed' && check && (await tryOn(check, startOf(changes)));
      fates.push(start ? fateOf(file, asRun(result), asRun(start)) : fate);
    }
    return (['failed', 'passed'] as const).find((fate) => fates.includes(fate)) ?? 'unknown';
  }

  const tests: Evidence['newTests'] = [];
  for (const file of added) {
    const [before, after] = [await fateIn(onOldCode, file), await fateIn(finished, file)];
    tests.push({ path: file.path, names: file.names.slice(0, MAX_NAMES), before, after });
  }
  return tests;
}
