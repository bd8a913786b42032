// What the supervisor says to the user when a run ends.
import { clip, count, formatDuration, listed } from '../core/format.ts';
import { type Check, type CheckResult, commandsOf, couldNotStart, type Ending } from '../core/outcome.ts';
import type { Evidence } from '../core/proof.ts';
import { nameDenials } from '../tools/shell/shell-command.ts';

type Result = Evidence['withOriginals'][number];

const SHOWN_DIFF_CHARS = 6000;

export const failuresIn = <Kind extends Result>(results: readonly Kind[]) =>
  results.filter(({ status }) => status === 'failed' || status === 'timed_out');

export const areAllOld = (failures: readonly Result[], atStart: Evidence['atStart']) =>
  failures.every(({ command }) => atStart.some((start) => start.command === command && start.isAllOld));

export const inDoubt = ({ changedTests }: Evidence) => changedTests.filter(({ isAllowed }) => !isAllowed);

export const describeChangedTests = (evidence: Evidence) =>
  listed([...new Set(inDoubt(evidence).map(({ path, why }) => `${path} (${why})`))]);

export function describeFailure(result: Result): string {
  const { command, status, exitCode, ms } = result;
  if (status === 'timed_out') return `\`${command}\` timed out after ${formatDuration(ms)}`;
  const cause = couldNotStart(result) ? ' (a program was not found, or cannot be run)' : '';
  return `\`${command}\` exited with code ${exitCode}${cause}`;
}

export const verified = (checks: readonly Check[]): Ending => ({
  outcome: 'verified',
  reason: 'checks_passed',
  message: `${commandsOf(checks)} passed on the final files.`,
});

export const unverified = (reason: string, why: string): Ending => ({
  outcome: 'unverified',
  reason,
  message: `Nothing checked this work: ${why}`,
});

/** A receipt covers the earlier turns too, whose work may well have been checked. */
export function nothingToCheck(checks: readonly CheckResult[]): Ending {
  const ending = unverified('no_changes', 'no file changed in this turn.');
  if (checks.every(({ status }) => status === 'not_run')) return ending;
  return { ...ending, message: 'No file changed in this turn, so the checks did not run again.' };
}

export const ownCheckOnly = ({ command }: Check): Ending => ({
  outcome: 'unverified',
  reason: 'own_check',
  message: `\`${command}\` passed, but the agent chose that check itself.`,
});

/** `isClaim`: the checks ran because the model said that it was done. */
const leadFor = (isClaim: boolean) => (isClaim ? 'The model said it was done, but ' : '');

export function stillFailing(failures: CheckResult[], isClaim: boolean, fixes = 0, evidence?: Evidence): Ending {
  const tried = fixes > 0 ? `, after ${count(fixes, 'attempt')} to fix that` : '';
  const denials = [...new Set(failures.flatMap((failure) => failure.denials ?? []))];
  const fresh = evidence?.atStart.flatMap((start) => start.fresh) ?? [];
  const passed = evidence?.atStart.filter(({ status }) => status === 'passed') ?? [];
  const sentences = [
    `${leadFor(isClaim)}${failures.map(describeFailure).join(' and ')}${tried}.`,
    denials.length > 0 && `The sandbox denied it ${nameDenials(denials)}.`,
    passed.length > 0 && `${commandsOf(passed)} passed at the start.`,
    fresh.length > 0 && `New failures: ${listed(fresh, 10)}.`,
  ];
  return { outcome: 'failed', reason: 'checks_failed', message: sentences.filter(Boolean).join(' ') };
}

export function alreadyFailing(failures: CheckResult[], isClaim: boolean, isAllowed: boolean): Ending {
  const fact = `${failures.map(describeFailure).join(' and ')}, as at the start. Nothing new broke.`;
  const reason = 'already_failing';
  if (isAllowed) return { outcome: 'unverified', reason, message: `${fact} Old failures are allowed.` };
  return { outcome: 'failed', reason, message: `${leadFor(isClaim)}${fact}` };
}

export function describeDoubt({ obstacle, contradiction }: Evidence): string {
  if (obstacle) return `The checks could not be run with the original tests. ${obstacle}`;
  return `With the originals, ${contradiction}.`;
}

export function testsAwaitUser(evidence: Evidence): Ending {
  const lines = [
    inDoubt(evidence).length > 0 && `The agent changed tests, or what runs them: ${describeChangedTests(evidence)}.`,
    describeDoubt(evidence),
    clip(evidence.diff.trimEnd(), SHOWN_DIFF_CHARS),
  ];
  return { outcome: 'needs_user', reason: 'tests_changed', message: lines.filter(Boolean).join('\n') };
}

export const testsRejected = (evidence: Evidence): Ending => ({
  outcome: 'failed',
  reason: 'tests_changed',
  message: `The changes to the tests were not accepted: ${describeChangedTests(evidence)}. ${describeDoubt(evidence)}`,
});

export const PLAN_PROPOSED: Ending = {
  outcome: 'needs_user',
  reason: 'plan_proposed',
  message: 'Nothing can change until the plan is accepted.',
};

/** Empty where none has failed. */
export const describeFailures = (results: readonly Result[]) =>
  failuresIn(results)
    .map((failure) => `${describeFailure(failure)}.\n${failure.output}`.trim())
    .join('\n\n');
