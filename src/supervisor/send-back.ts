// What the supervisor says to a model that is not done yet.

import type { Topic } from '../core/events.ts';
import { count, listed } from '../core/format.ts';
import type { CheckResult } from '../core/outcome.ts';
import { describePlan, type PlanItem } from '../core/plan.ts';
import type { Evidence, Review } from '../core/proof.ts';
import type { RunState } from '../core/run-state.ts';
import { wayOut } from '../core/way-out.ts';
import { describeDenials } from '../tools/shell/shell-command.ts';
import { describeChangedTests, describeDoubt, describeFailure, failuresIn } from './verdicts.ts';

export interface SendBack {
  about: Topic;
  text: string;
}

/** Every one of them ends with this. */
export const withWayOut = ({ about, text }: SendBack, { activity }: RunState): SendBack => ({
  about,
  text: `${text} If you cannot, ${wayOut(activity)}: that is always better than faking a pass or weakening a test.`,
});

const notice = (about: Topic, ...parts: string[]): SendBack => ({
  about,
  text: parts.map((part) => part.trim()).join('\n\n'),
});

const ONLY_SHOWN = 'The code in your reply is in no file. Call a tool to write it there';

/** Without `attempt`, the sandbox was in the way. */
export function failureNotice(failures: CheckResult[], attempt?: { triesLeft: number; evidence: Evidence }): SendBack {
  const { isOnlyShown, atStart = [] } = attempt?.evidence ?? {};
  const ages = isOnlyShown ? [] : atStart;
  function report(failure: CheckResult): string {
    const start = ages.find(({ command }) => command === failure.command);
    const heading = `The work is not done: the check ${describeFailure(failure)}.`;
    return [heading, failure.output, describeDenials(failure.denials ?? []), start && describeAge(start)]
      .filter(Boolean)
      .join('\n');
  }
  const tries = attempt ? `${count(attempt.triesLeft, 'attempt')} left` : 'this costs no attempt';
  const demand = `${isOnlyShown ? ONLY_SHOWN : 'Find the cause and fix it'} (${tries}).`;
  return notice(attempt ? 'failed_check' : 'denied_check', ...failures.map(report), demand);
}

function describeAge({ status, old, fresh, isAllOld }: Evidence['atStart'][number]): string {
  if (status === 'passed') return '[It passed before your changes, so this failure is new.]';
  if (isAllOld) {
    const choice = 'That may be the task. If it is not, finish again without a change, and say so.';
    return `[It already failed like this before your changes, and nothing new broke. ${choice}]`;
  }
  const news = fresh.length ? ` New failures: ${listed(fresh)}.` : '';
  const olds = old.length ? ` Already failing then: ${listed(old)}.` : '';
  const how = fresh.length ? 'but not' : 'though perhaps not';
  return `[It failed before your changes too, ${how} in the same way.${news}${olds}]`;
}

export const changedTestsNotice = (evidence: Evidence) =>
  notice(
    'changed_tests',
    `You changed tests, or what runs them: ${describeChangedTests(evidence)}.`,
    describeDoubt(evidence),
    ...failuresIn(evidence.withOriginals).map(({ output }) => output),
    'If the task calls for that change, finish again and say why: the user will see the diff and decide. ' +
      `Otherwise put the originals back and fix the code.`,
  );

export const rejectedTestsNotice = (evidence: Evidence) =>
  notice(
    'failed_check',
    `The work is not done: the user does not accept your changes to ${describeChangedTests(evidence)}.`,
    `Put the originals back, and make them pass.`,
  );

export const openPlanNotice = (plan: readonly PlanItem[]) =>
  notice(
    'open_plan',
    `Your plan still has open items:\n${describePlan(plan.filter(({ status }) => status !== 'done'))}`,
    'If they are done or no longer needed, update it with todo and finish again. Otherwise do them.',
  );

export const reviewNotice = ({ text }: Review) =>
  notice(
    'review',
    `A reviewer held your changes against the task, and reports:\n${text}`,
    `The reviewer can be wrong. Answer what is mistaken, and fix what is right.`,
  );
