// What only the user can settle.
import { listed } from '../core/format.ts';
import type { Question } from '../core/guard.ts';
import type { Check, CheckResult, Ending } from '../core/outcome.ts';
import type { Evidence } from '../core/proof.ts';
import type { Run } from '../loop/run.ts';
import { describeChangedTests, describeDoubt, inDoubt } from './verdicts.ts';

/** Also the name under which a yes is saved for the project. */
export const OLD_FAILURES = 'old-failures';

const withoutStop = (sentence: string) => sentence.replace(/\.$/, '');

export const changedTestsQuestion = (evidence: Evidence): Question => ({
  action: inDoubt(evidence).length ? 'Accept these changes to the tests' : 'Accept the work as it is',
  detail: evidence.diff || describeChangedTests(evidence) || 'Pawl cannot tell whether it changed any test.',
  why: withoutStop(describeDoubt(evidence)),
  rules: [],
  accepts: inDoubt(evidence).length ? inDoubt(evidence).map(({ key }) => key) : [`unseen:${evidence.obstacle}`],
});

export function oldFailuresQuestion(failures: CheckResult[], { atStart }: Evidence): Question {
  const namesOf = (command: string) => atStart.find((start) => start.command === command)?.old ?? [];
  return {
    action: 'Let failures that were there at the start stand',
    detail: failures.map(({ command }) => [command, listed(namesOf(command))].filter(Boolean).join(': ')).join('\n'),
    why: 'Nothing new broke. With a yes, such a run is unverified and not failed',
    rules: [OLD_FAILURES],
    accepts: [OLD_FAILURES],
  };
}

export const ownCheckQuestion = ({ command }: Check): Question => ({
  action: "Accept the agent's own check as proof",
  detail: command,
  why: 'It passed, but the agent chose it. Without a yes, the run is unverified',
  rules: [],
  accepts: [`check:${command}`],
});

export const keepGoingQuestion = ({ message }: Ending): Question => ({
  action: 'Keep going',
  detail: message,
  why: 'The run is stuck. After a no, you can resume it with a hint',
  rules: [],
  accepts: [],
});

/** `standing` is what the settings accept in every run. */
export async function askOnce(run: Run, question: Question, standing: readonly string[], mayAsk: boolean) {
  const { accepted, declined } = run.state.proof;
  const keys = question.accepts ?? [];
  if (keys.length && keys.every((key) => accepted.includes(key) || standing.includes(key))) return 'allowed';
  if (keys.length && keys.every((key) => declined.includes(key))) return 'denied';
  if (!mayAsk) return 'unanswered';
  const answer = run.interruption() ?? (await run.ask(question));
  return typeof answer === 'string' ? answer : 'unanswered';
}
