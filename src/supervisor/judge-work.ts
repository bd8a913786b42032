// From the checks and the evidence to an outcome, or to what the model must hear first.
import type { Ending } from '../core/outcome.ts';
import type { Evidence } from '../core/proof.ts';
import type { Run } from '../loop/run.ts';
import { changedTestsQuestion, oldFailuresQuestion } from './questions.ts';
import { changedTestsNotice, failureNotice, rejectedTestsNotice, type SendBack } from './send-back.ts';
import type { Supervision } from './supervision.ts';
import * as verdicts from './verdicts.ts';

type Verdict = Ending | SendBack;

/** Without `maySendBack`, what would go back to the model ends the run instead. */
export function judgeWork(run: Run, supervision: Supervision, maySendBack: false): Promise<Ending>;
export function judgeWork(run: Run, supervision: Supervision): Promise<Verdict>;
export async function judgeWork(run: Run, supervision: Supervision, maySendBack = true): Promise<Verdict> {
  const maxFixes = maySendBack ? supervision.maxFixes : 0;
  const { checks, told } = run.state;
  const { failed_check: fixes = 0, denied_check: deniedRounds = 0 } = told;
  if (checks.length === 0) return verdicts.unverified('no_checks', 'no check is set.');

  // A job could change files after they were checked, or be the only reason that a check passes.
  if (await supervision.stopJobs(run)) {
    await run.record({ type: 'notice', about: 'news', text: 'Your background jobs were stopped for the checks.' });
  }
  // Once a check has failed, putting the files back must not be a way out of it.
  const isOptional = checks.every(({ source }) => source === 'detected') && verdicts.failuresIn(checks).length === 0;
  if (isOptional && !(await supervision.mayHaveChangedFiles(run))) {
    return verdicts.unverified('no_changes', 'no file changed, so the detected checks did not run.');
  }

  // Rounds that the sandbox spoils are counted apart, so that they cost no attempt and still come to an end.
  const isLastDeniedRound = !maySendBack || deniedRounds >= Math.max(1, maxFixes);
  const cutShort = await supervision.runChecks(run, isLastDeniedRound);
  if (cutShort) return cutShort;
  const failures = verdicts.failuresIn(run.state.checks);
  if (failures.some(({ denials }) => denials?.length)) {
    return isLastDeniedRound ? verdicts.stillFailing(failures, maySendBack, fixes) : failureNotice(failures);
  }

  const triesLeft = maxFixes - fixes;
  const evidence = await supervision.examine(run, triesLeft <= 0);
  if ('outcome' in evidence) return evidence;
  if (failures.length === 0) {
    return (await judgeChangedTests(run, supervision, evidence, maySendBack)) ?? verdicts.verified(run.state.checks);
  }

  // Old failures go back like any others, since they may be the task. But only once, unless the model goes on working.
  if (!verdicts.areAllOld(failures, evidence.atStart) || (triesLeft > 0 && !evidence.isUnchanged)) {
    if (triesLeft > 0) return failureNotice(failures, { triesLeft, evidence });
    return verdicts.stillFailing(failures, maySendBack, fixes, evidence);
  }
  const doubt = await judgeChangedTests(run, supervision, evidence, maySendBack);
  if (doubt) return doubt;
  const answer = await supervision.ask(run, oldFailuresQuestion(failures, evidence), maySendBack);
  return run.interruption() ?? verdicts.alreadyFailing(failures, maySendBack, answer === 'allowed');
}

/** Undefined where the result holds with the original tests too, or the user has accepted the new ones. */
async function judgeChangedTests(
  run: Run,
  supervision: Supervision,
  evidence: Evidence,
  maySendBack: boolean,
): Promise<Verdict | undefined> {
  if (!evidence.contradiction && !evidence.obstacle) return undefined;
  const { told } = run.state;
  if (maySendBack && evidence.contradiction && !told.changed_tests) return changedTestsNotice(evidence);

  const answer = await supervision.ask(run, changedTestsQuestion(evidence));
  if (answer === 'allowed') return undefined;
  if (answer === 'unanswered') return run.interruption() ?? verdicts.testsAwaitUser(evidence);
  const mayFix = maySendBack && (told.failed_check ?? 0) < supervision.maxFixes;
  return mayFix ? rejectedTestsNotice(evidence) : verdicts.testsRejected(evidence);
}
