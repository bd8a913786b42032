// The outer loop. The model's "done" is a claim; the outcome comes from checks that run here, on the final files.
import { count } from '../core/format.ts';
import type { ApprovalMode } from '../core/guard.ts';
import type { Check, CheckResult, Ending } from '../core/outcome.ts';
import { questionForCheck } from '../guards/permission.ts';
import { runLoop } from '../loop/loop.ts';
import type { LoopParts } from '../loop/parts.ts';
import type { Run } from '../loop/run.ts';
import type { Jobs } from '../tools/shell/jobs.ts';
import type { Changes } from '../workspace/follow-changes.ts';
import { describeFailure, runCheck } from './run-check.ts';

export interface Supervision {
  checks: readonly Check[];
  checkTimeoutMs: number;
  maxFixes: number;
  approve: ApprovalMode;
  jobs: Jobs;
  changes: Changes;
}

const unverified = (reason: string, why: string): Ending => ({
  outcome: 'unverified',
  reason,
  message: `Nothing checked this work: ${why}`,
});

export async function supervise(run: Run, parts: LoopParts, supervision: Supervision): Promise<Ending> {
  const { checks, maxFixes, jobs } = supervision;
  for (let fixes = 0; ; fixes++) {
    const stopped = await runLoop(run, parts);
    if (stopped) return stopped;
    if (checks.length === 0) return unverified('no_checks', 'no check is set. Give one with --check.');

    // A job could change files after they were checked, or be the only reason that a check passes.
    const stoppedJobs = await jobs.stopAll();
    // Once a check has failed, putting the files back must not be a way out of it.
    if (fixes === 0 && checks.every(({ source }) => source === 'detected')) {
      const { files, isComplete } = await supervision.changes.list(run.state.written);
      if (isComplete && files.length === 0)
        return unverified('no_changes', 'no file changed, so the detected checks did not run.');
    }

    const results = await runChecks(run, parts, supervision);
    if (!Array.isArray(results)) return results;
    const failures = results.filter(({ status }) => status !== 'passed');
    if (failures.length === 0) {
      const commands = checks.map(({ command }) => `\`${command}\``).join(', ');
      return { outcome: 'verified', reason: 'checks_passed', message: `${commands} passed on the final files.` };
    }
    if (fixes >= maxFixes) return stillFailing(failures, fixes);
    await run.record({ type: 'notice', text: fixRequest(failures, maxFixes - fixes, stoppedJobs.length) });
  }
}

async function runChecks(run: Run, parts: LoopParts, supervision: Supervision): Promise<CheckResult[] | Ending> {
  const { checks, changes } = supervision;
  if (checks.length === 1) return runEach(checks, run, parts, supervision);

  const rewritten = await changes.watch();
  const first = await runEach(checks.slice(0, 1), run, parts, supervision);
  if (!Array.isArray(first)) return first;
  const rewrittenByFirst = new Set(await rewritten());
  const rest = await runEach(checks.slice(1), run, parts, supervision);
  if (!Array.isArray(rest)) return rest;
  const results = [...first, ...rest];
  if (results.some(({ status }) => status !== 'passed')) return results;
  // After a check such as `lint --fix`, those before it have not seen the final files.
  const isStale = (await rewritten()).some((name) => !rewrittenByFirst.has(name));
  return isStale ? runEach(checks.slice(0, -1), run, parts, supervision) : results;
}

async function runEach(
  checks: readonly Check[],
  run: Run,
  parts: LoopParts,
  supervision: Supervision,
): Promise<CheckResult[] | Ending> {
  const results: CheckResult[] = [];
  for (const check of checks) {
    // Asked each time: what the command does depends on files that the model has changed since.
    const question = questionForCheck(supervision.approve, check);
    const answer = run.interruption() ?? (question ? await run.ask(question) : 'allowed');
    if (answer === 'denied') {
      const failures = run.state.checks.filter(({ status }) => status === 'failed' || status === 'timed_out');
      if (failures.length) return stillFailing(failures, 0);
      return unverified('check_declined', `\`${check.command}\` was not allowed to run.`);
    }
    if (answer !== 'allowed') return answer;
    await parts.beforeChange();
    results.push(await runCheck(run, parts, check, supervision.checkTimeoutMs));
  }
  const wasCutShort = results.some(({ status }) => status === 'not_run');
  return (wasCutShort && run.interruption()) || results;
}

function stillFailing(failures: CheckResult[], fixes: number): Ending {
  const tried = fixes > 0 ? `, after ${count(fixes, 'attempt')} to fix that` : '';
  const message = `The model said it was done, but ${failures.map(describeFailure).join(' and ')}${tried}.`;
  return { outcome: 'failed', reason: 'checks_failed', message };
}

function fixRequest(failures: CheckResult[], triesLeft: number, stoppedJobs: number): string {
  return [
    ...failures.map((failure) => `The work is not done: the check ${describeFailure(failure)}.\n${failure.output}`),
    ...(stoppedJobs ? ['Your background jobs were stopped before the checks ran.'] : []),
    `Find the cause and fix it (${count(triesLeft, 'attempt')} left). Do not weaken the checks; if you cannot fix it, say why.`,
  ].join('\n\n');
}
