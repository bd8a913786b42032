// The outer loop. The model's "done" is a claim; the outcome comes from checks that run here, on the final files.
import { count } from '../core/format.ts';
import type { CheckResult, Ending } from '../core/outcome.ts';
import { runLoop } from '../loop/loop.ts';
import type { LoopParts } from '../loop/parts.ts';
import type { Run } from '../loop/run.ts';
import { describeDenials } from '../tools/shell/shell-command.ts';
import { describeFailure, failuresIn, stillFailing, unverified } from './verdicts.ts';

/** What the supervisor works with. All that it knows of the world comes through these. */
export interface Supervision {
  maxFixes: number;
  /** Gives how many were still running. */
  stopJobs(run: Run): Promise<number>;
  mayHaveChangedFiles(run: Run): Promise<boolean>;
  /** Leaves the results in the run's state. `mayWait` lets a question that nobody answers end the run. */
  runChecks(run: Run, mayWait: boolean): Promise<Ending | undefined>;
}

export async function supervise(run: Run, parts: LoopParts, supervision: Supervision): Promise<Ending> {
  const { maxFixes } = supervision;
  while (true) {
    const stopped = await runLoop(run, parts);
    if (stopped) return stopped;
    const { checks, told } = run.state;
    const { failed_check: fixes = 0, denied_check: deniedRounds = 0 } = told;
    if (checks.length === 0) return unverified('no_checks', 'no check is set. Give one with --check.');

    // A job could change files after they were checked, or be the only reason that a check passes.
    if (await supervision.stopJobs(run)) {
      await run.record({ type: 'notice', about: 'news', text: 'Your background jobs were stopped for the checks.' });
    }
    // Once a check has failed, putting the files back must not be a way out of it.
    const isOptional = checks.every(({ source }) => source === 'detected') && failuresIn(checks).length === 0;
    if (isOptional && !(await supervision.mayHaveChangedFiles(run))) {
      return unverified('no_changes', 'no file changed, so the detected checks did not run.');
    }

    // Rounds that the sandbox spoils are counted apart, so that they cost no attempt and still come to an end.
    const isLastDeniedRound = deniedRounds >= Math.max(1, maxFixes);
    const cutShort = await supervision.runChecks(run, isLastDeniedRound);
    if (cutShort) return cutShort;
    const failures = failuresIn(run.state.checks);
    if (failures.length === 0) {
      const commands = checks.map(({ command }) => `\`${command}\``).join(', ');
      return { outcome: 'verified', reason: 'checks_passed', message: `${commands} passed on the final files.` };
    }
    const wasDenied = failures.some(({ denials }) => denials?.length);
    if (wasDenied ? isLastDeniedRound : fixes >= maxFixes) return stillFailing(failures, fixes);
    const about = wasDenied ? 'denied_check' : 'failed_check';
    await run.record({ type: 'notice', about, text: fixRequest(failures, wasDenied ? undefined : maxFixes - fixes) });
  }
}

function fixRequest(failures: CheckResult[], triesLeft: number | undefined): string {
  const report = (failure: CheckResult) =>
    `The work is not done: the check ${describeFailure(failure)}.\n${failure.output}\n${describeDenials(failure.denials ?? [])}`;
  const tries = triesLeft === undefined ? 'this costs no attempt' : `${count(triesLeft, 'attempt')} left`;
  return [
    ...failures.map((failure) => report(failure).trimEnd()),
    `Find the cause and fix it (${tries}). Do not weaken the checks; if you cannot fix it, say why.`,
  ].join('\n\n');
}
