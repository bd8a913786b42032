// The report's tables and notes as text, for the terminal and for the page.
import { count, formatCost } from '../../../core/format.ts';
import { grouped } from '../../common/spend.ts';
import type { Report, Result, Summary } from './report.ts';

const NONE = '-';

export const percent = (rate: number) => `${Math.round(rate * 100)}%`;

export const describeRate = ({ pass_rate, interval }: Summary) =>
  pass_rate === null || !interval ? 'not graded' : `${percent(pass_rate)} (${interval.map(percent).join(' to ')})`;

export function summaryTable({ variants }: Report): string[][] {
  const rowOf = (it: Summary) => [
    it.variant,
    it.pass_rate === null ? `${NONE} of ${it.attempts}` : `${it.solved} of ${it.attempts}`,
    describeRate(it),
    it.cost_per_solved_usd === null ? (it.solved ? 'unknown' : NONE) : formatCost(it.cost_per_solved_usd),
    it.steps_per_solved?.toFixed(1) ?? NONE,
    it.tokens_per_solved === null ? NONE : grouped(Math.round(it.tokens_per_solved)),
    it.false_done ? `${it.false_done} (${it.false_done_caught} caught)` : '0',
  ];
  const head = ['Variant', 'Solved', 'Pass rate (95%)', 'Cost/solved', 'Steps/solved', 'Tokens/solved', 'False done'];
  return [head, ...variants.map(rowOf)];
}

/** Empty where nothing failed. */
export function failureTable({ variants }: Report): string[][] {
  const rows = variants.flatMap(({ variant, failures }) =>
    failures.map(({ cause, blame, count }) => [variant, cause, blame, String(count)]),
  );
  return rows.length ? [['Variant', 'Failed by', 'Blame', 'Attempts'], ...rows] : [];
}

export const describeResult = ({ solved, cause, outcome }: Result) =>
  solved ? 'solved' : solved === null ? `not graded (${outcome})` : `failed: ${cause}`;

export function notesOn(report: Report): string[] {
  const { tasks, repeats, sample, planned, results, skipped, spent_usd, contained } = report;
  const drawn = sample ? ` (places ${sample.from} to ${sample.to} with seed ${sample.seed})` : '';
  const isCostKnown = results.every(({ cost_usd }) => cost_usd !== null);
  const spent = isCostKnown ? `${formatCost(spent_usd)} spent.` : 'Not every price is known.';
  return [
    `${count(tasks.length, 'task')}${drawn}, ${repeats === 1 ? 'once' : `${repeats} times`} each. ${spent}`,
    ...(results.length < planned ? [`Unfinished: ${results.length} of ${count(planned, 'attempt')} were made.`] : []),
    ...(skipped.length ? [`${count(skipped.length, 'task')} skipped.`] : []),
    ...(contained ? [] : ['There was no sandbox, so the agent could have read the hidden tests.']),
  ];
}
