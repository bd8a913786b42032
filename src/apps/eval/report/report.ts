// The report as data. This is report.json, and the terminal and the page show nothing else.
import type { Outcome } from '../../../core/outcome.ts';
import type { Attempt } from '../attempt.ts';
import type { Finished } from '../log.ts';
import type { Variant } from '../matrix.ts';
import type { Sample } from '../tasks/choose.ts';
import type { Skipped, Task } from '../tasks/task.ts';
import type { Blame, Verdict } from '../verdict.ts';
import { passRate } from './interval.ts';

export interface Made {
  attempt: Attempt;
  finished: Finished;
}

export interface Result extends Verdict {
  type: 'eval_result';
  task: string;
  variant: string;
  repeat: number;
  run_id: string | null;
  outcome: Outcome;
  reason: string;
  steps: number;
  tokens: number;
  cost_usd: number | null;
  duration_ms: number;
  link: string | null;
}

export interface Summary {
  variant: string;
  attempts: number;
  solved: number;
  /** These two are null where no task is graded here. */
  pass_rate: number | null;
  interval: [number, number] | null;
  cost_usd: number | null;
  /** All that was used, failures included, over the number solved. */
  cost_per_solved_usd: number | null;
  steps_per_solved: number | null;
  tokens_per_solved: number | null;
  false_done: number;
  false_done_caught: number;
  failures: { cause: string; blame: Blame; count: number }[];
}

export interface Report {
  type: 'eval_report';
  pawl_version: string;
  tasks: string[];
  sample: Sample | null;
  repeats: number;
  /** Whether the hidden tests and the solutions were out of the agent's reach. */
  contained: boolean;
  planned: number;
  spent_usd: number;
  variants: Summary[];
  results: Result[];
  skipped: Skipped[];
  /** Where it was written. */
  files: string[];
}

interface Facts {
  tasks: Task[];
  variants: Variant[];
  repeats: number;
  skipped: Skipped[];
  sample?: Sample;
  isContained: boolean;
  spentUsd: number;
  versions: string[];
}

export function reportOn({ tasks, variants, repeats, ...facts }: Facts, made: Made[]): Omit<Report, 'files'> {
  const ungraded = new Set(tasks.filter(({ grading }) => !grading).map(({ id }) => id));
  const results = made.map(resultOf);
  const ofVariant = (label: string) => results.filter(({ variant }) => variant === label);
  return {
    type: 'eval_report',
    pawl_version: facts.versions.join(', '),
    tasks: tasks.map(({ id }) => id),
    sample: facts.sample ?? null,
    repeats,
    contained: facts.isContained,
    planned: tasks.length * variants.length * repeats,
    spent_usd: facts.spentUsd,
    variants: variants.map(({ label }) => summaryOf(label, ofVariant(label), ungraded)),
    results,
    skipped: facts.skipped,
  };
}

export function resultOf({ attempt: { task, variant, repeat }, finished }: Made): Result {
  const { ran, ms, patch: _, ...verdict } = finished;
  return {
    type: 'eval_result',
    task: task.id,
    variant: variant.label,
    repeat,
    ...verdict,
    run_id: ran.runId,
    outcome: ran.outcome,
    reason: ran.reason,
    steps: ran.steps,
    tokens: ran.tokens,
    cost_usd: ran.costUsd,
    duration_ms: ms,
    link: ran.link ?? null,
  };
}

export function groupBy<Item>(items: Item[], keyOf: (item: Item) => string): Map<string, Item[]> {
  const groups = new Map<string, Item[]>();
  for (const item of items) groups.get(keyOf(item))?.push(item) ?? groups.set(keyOf(item), [item]);
  return groups;
}

function summaryOf(variant: string, results: Result[], ungraded: Set<string>): Summary {
  const graded = results.filter(({ task }) => !ungraded.has(task));
  const byTask = [...groupBy(graded, ({ task }) => task).values()];
  const rate = passRate(byTask.map((own) => own.map(({ solved }) => solved === true)));
  const solved = graded.filter((result) => result.solved).length;
  const total = (of: Result[], field: 'steps' | 'tokens' | 'cost_usd') =>
    of.some((result) => result[field] === null) ? null : of.reduce((sum, result) => sum + (result[field] ?? 0), 0);
  const perSolved = (sum: number | null) => (sum === null || solved === 0 ? null : sum / solved);
  const failed = results.flatMap(({ cause, blame }) => (cause && blame ? [{ cause, blame }] : []));
  const failures = [...groupBy(failed, ({ cause }) => cause).values()].flatMap((same) =>
    same.slice(0, 1).map((first) => ({ ...first, count: same.length })),
  );
  return {
    variant,
    attempts: results.length,
    solved,
    pass_rate: rate?.rate ?? null,
    interval: rate ? [rate.low, rate.high] : null,
    cost_usd: total(results, 'cost_usd'),
    cost_per_solved_usd: perSolved(total(graded, 'cost_usd')),
    steps_per_solved: perSolved(total(graded, 'steps')),
    tokens_per_solved: perSolved(total(graded, 'tokens')),
    false_done: results.filter(({ false_done }) => false_done).length,
    false_done_caught: results.filter(({ false_done }) => false_done === 'caught').length,
    failures: failures.sort((a, b) => b.count - a.count || a.cause.localeCompare(b.cause)),
  };
}
