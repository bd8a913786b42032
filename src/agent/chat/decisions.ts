// What a person is asked in a conversation, and what each answer means.
import { listed } from '../../core/format.ts';
import type { Answer, Question } from '../../core/guard.ts';
import type { Check } from '../../core/outcome.ts';
import type { Wanted } from '../settings/trust.ts';
import type { Choice, Decision } from './chat.ts';

/** A decision whose choices each stand for a value. */
export type Asking<Value> = Omit<Decision, 'choices'> & { choices: (Choice & { value: Value })[] };

const GRANT_MINUTES = 15;

const yes = <Value>(label: string, value: Value, key = 'y') => ({ key, label, value, means: 'allow_once' }) as const;
const always = <Value>(key: string, label: string, value: Value) =>
  ({ key, label, value, means: 'allow_always' }) as const;
const no = <Value>(label: string, value: Value) => ({ key: 'n', label, value, means: 'reject_once' }) as const;
const noBut = <Value>(label: string, value: Value, asksFor: string) => ({ ...no(label, value), key: 't', asksFor });

export function aboutQuestion({ action, detail, why, rules, accepts }: Question): Asking<Answer> {
  const what = listed(rules, rules.length);
  const lasting: Asking<Answer>['choices'] = accepts
    ? [always('p', 'Yes, and always in this project', { for: 'project' })]
    : [
        always('m', `Yes, and allow ${what} for ${GRANT_MINUTES} minutes`, { minutes: GRANT_MINUTES }),
        always('c', `Yes, and allow ${what} in this conversation`, { for: 'run' }),
        always('p', `Yes, and always allow ${what} in this project`, { for: 'project' }),
      ];
  const isPatch = accepts && /^(diff|---) /.test(detail);
  return {
    about: accepts ? 'outcome' : 'approval',
    title: `${action}?`,
    detail,
    detailIs: isPatch ? 'patch' : action.startsWith('Run ') ? 'command' : 'text',
    why: `${why}.`,
    choices: [
      yes(accepts ? 'Yes' : 'Yes, once', true),
      ...(rules.length ? lasting : []),
      no('No', false),
      noBut('No, and tell Pawl what to do instead', false, 'What should Pawl do instead?'),
    ],
  };
}

export const aboutBudget = (cause: string, more: string): Asking<boolean> => ({
  about: 'budget',
  title: 'Extend the budget?',
  detail: cause,
  detailIs: 'text',
  why: 'Nothing is lost either way: any message of yours starts a new budget.',
  choices: [yes(`Yes, go on for up to ${more} more`, true), no('No, stop here', false)],
});

export const aboutPlan = (asksAlways: boolean): Asking<'accept' | 'accept_and_ask' | 'refuse'> => ({
  about: 'plan',
  title: 'Accept this plan?',
  detail: '',
  detailIs: 'text',
  why: 'Nothing can be changed until you do.',
  choices: [
    yes('Yes, carry it out', 'accept'),
    ...(asksAlways ? [] : [yes('Yes, but ask before each change', 'accept_and_ask' as const, 'a')]),
    no('No, stay in plan mode', 'refuse'),
    noBut('No, and say what to change', 'refuse', 'What should change in the plan?'),
  ],
});

/** A plan that cannot run as it stands gets no yes. */
export const aboutSubtasks = (
  { subtasks, problem }: { subtasks?: string; problem?: string },
  edits: Choice['edits'],
  file: string,
): Asking<'yes' | 'no' | 'edit' | 'change' | 'look_again'> => ({
  about: 'subtasks',
  title: problem ? 'The plan cannot run as it is. Mend it?' : 'Run this plan?',
  detail: problem ?? subtasks ?? '',
  detailIs: 'text',
  why: `None of it runs until you say yes. It is in ${file}`,
  file,
  choices: [
    problem ? yes('Read the file again', 'look_again', 'r') : yes('Yes, run it', 'yes'),
    { ...yes('Edit it in your editor', 'edit' as const, 'e'), edits },
    noBut('Tell the planner what to change', 'change', 'What should change in the plan?'),
    no('No, stop here', 'no'),
  ],
});

export const aboutChecks = (found: Check[]): Asking<'these' | 'none' | 'other'> => ({
  about: 'checks',
  title: `Check the work with ${found.length > 1 ? 'these' : 'this'}?`,
  detail: found.map(({ command }) => command).join('\n'),
  detailIs: 'command',
  why: 'Pawl found that in the project, and would run it after each turn that changes files. Your choice is kept.',
  choices: [
    always('y', 'Yes', 'these'),
    {
      ...always('o', 'Use another command', 'other' as const),
      asksFor: 'Which command passes only if the work is sound?',
    },
    { ...no('No, run no checks in this project', 'none' as const), means: 'reject_always' },
  ],
});

export const aboutTrust = (wanted: Wanted[]): Asking<boolean> => ({
  about: 'trust',
  title: 'Trust this project?',
  detail: wanted.map(({ path, asks }) => [path, ...asks.map((line) => `  ${line}`)].join('\n')).join('\n'),
  detailIs: 'text',
  why: 'These come with the project, and would run programs with your rights or allow more than your own settings do. Pawl asks again when they change.',
  choices: [always('y', 'Yes, trust them', true), { ...no('No, work without them', false), means: 'reject_always' }],
});
