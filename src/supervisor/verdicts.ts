// What the supervisor says of checks.
import { count, formatDuration } from '../core/format.ts';
import type { CheckResult, Ending } from '../core/outcome.ts';
import { nameDenials } from '../tools/shell/shell-command.ts';

export const failuresIn = (results: readonly CheckResult[]) =>
  results.filter(({ status }) => status === 'failed' || status === 'timed_out');

export function describeFailure({ command, status, exitCode, ms }: CheckResult): string {
  return `\`${command}\` ${status === 'timed_out' ? `timed out after ${formatDuration(ms)}` : `exited with code ${exitCode}`}`;
}

export const unverified = (reason: string, why: string): Ending => ({
  outcome: 'unverified',
  reason,
  message: `Nothing checked this work: ${why}`,
});

export function stillFailing(failures: CheckResult[], fixes: number): Ending {
  const tried = fixes > 0 ? `, after ${count(fixes, 'attempt')} to fix that` : '';
  const denials = [...new Set(failures.flatMap((failure) => failure.denials ?? []))];
  const denied = denials.length ? ` The sandbox denied it ${nameDenials(denials)}.` : '';
  const message = `The model said it was done, but ${failures.map(describeFailure).join(' and ')}${tried}.${denied}`;
  return { outcome: 'failed', reason: 'checks_failed', message };
}
