export const PLAN_STATUSES = ['pending', 'in_progress', 'done'] as const;

export interface PlanItem {
  text: string;
  status: (typeof PLAN_STATUSES)[number];
}

const MARKS = { pending: '[ ]', in_progress: '[>]', done: '[x]' };

export const describePlan = (plan: readonly PlanItem[]) =>
  plan.map(({ text, status }) => `${MARKS[status]} ${text}`).join('\n');
