// What a run proved, in a few lines: for the terminal, and as Markdown for a pull request.
import type { RunResult } from '../../agent/events/event-schema.ts';
import { count, formatDuration, listed, oneLine } from '../../core/format.ts';
import { nameUnder } from '../../core/tree.ts';
import { isInCache } from '../../workspace/git/ignore-rules.ts';
import { code, fenced } from './markdown.ts';
import { describeSpend } from './spend.ts';
import { describeOutcome, describeUse } from './team-words.ts';

/** Sets off text that comes from the user, the model or the project. */
type Quote = (text: string) => string;

export interface Section {
  title: string;
  rows: string[];
}

const MAX_ROWS = 10;

/** A project without a `.gitignore` would otherwise show more of Python's caches than of the work. */
export function listChanged(files: readonly string[]): string {
  const work = files.filter((file) => !isInCache(file));
  const cached = files.length - work.length;
  const caches = cached ? `${count(cached, 'file')} in cache folders` : '';
  return [listed(work.map(oneLine), MAX_ROWS), caches].filter(Boolean).join('; ');
}

export function sectionsOf(result: RunResult, quote: Quote): Section[] {
  const { checks, new_tests: added, changed_tests: changed, plan, review } = result;
  const open = plan.filter(({ status }) => status !== 'done');
  const verdict = { clean: 'no findings', findings: 'findings that still stand', incomplete: 'did not finish' };
  const sections = [
    { title: 'Checks', rows: checks.map((check) => `${quote(check.command)}: ${describeCheck(check)}`) },
    { title: 'New tests', rows: added.map((file) => describeNewTests(file, quote)) },
    {
      title: 'Changed tests',
      rows: changed.map(({ path, why, accepted }) => `${quote(path)}: ${why}${accepted ? ' (accepted)' : ''}`),
    },
    { title: 'Workers', rows: describeWorkers(result, quote) },
    { title: 'Left open', rows: open.map(({ text }) => quote(text)) },
    {
      title: 'Review',
      rows: review ? [`${verdict[review.status]} (${quote(review.model)}, run ${review.run_id})`] : [],
    },
  ];
  return sections.flatMap(({ title, rows }) => (rows.length ? [{ title, rows: firstOf(rows, MAX_ROWS) }] : []));
}

/** Where there are more than can be listed, those that used most come first. */
function describeWorkers({ workers }: RunResult, quote: Quote): string[] {
  type Worker = RunResult['workers'][number];
  const byRun = new Map(workers.map((worker) => [worker.run_id, worker]));
  const nameOf = (worker: Worker | undefined): string | undefined =>
    worker && nameUnder(nameOf(byRun.get(worker.parent)), worker.name);
  const tokensOf = ({ usage }: Worker) => usage.input_tokens + usage.output_tokens;
  const byUse = (a: Worker, b: Worker) => (b.cost_usd ?? 0) - (a.cost_usd ?? 0) || tokensOf(b) - tokensOf(a);
  return (workers.length > MAX_ROWS ? workers.toSorted(byUse) : workers).map((worker) => {
    const facts = [describeOutcome(worker.outcome), ...describeUse(worker)];
    return `${quote(nameOf(worker) ?? '')}: ${facts.join(', ')}`;
  });
}

const firstOf = (rows: string[], most: number) =>
  rows.length > most ? [...rows.slice(0, most), `and ${rows.length - most} more`] : rows;

export const describeStatus = ({ status, exit_code }: Pick<RunResult['checks'][number], 'status' | 'exit_code'>) =>
  status === 'failed' ? `failed with exit code ${exit_code}` : status.replace('_', ' ');

function describeCheck(check: RunResult['checks'][number]): string {
  const { status, at_start: start, with_original_tests: originals } = check;
  const age = start?.status === 'passed' ? 'passed' : start?.same_failures ? 'failed the same way' : 'failed otherwise';
  const notes = [
    status === 'not_run' ? 'not run' : `${describeStatus(check)} (${formatDuration(check.duration_ms)})`,
    check.outdated && 'files have changed since',
    start && `${age} at the start`,
    originals && `${originals.replace('_', ' ')} with the original tests`,
    check.source === 'agent' && "the agent's own check",
  ];
  return notes.filter(Boolean).join('; ');
}

function describeNewTests({ path, names, before, after }: RunResult['new_tests'][number], quote: Quote): string {
  const which = names.length ? ` (${listed(names.map(quote), 3)})` : '';
  const now = { passed: 'passes now', failed: 'fails now', unknown: 'not seen to run now' }[after];
  const then = { passed: 'passed before', failed: 'failed before', unknown: 'result before unknown' }[before];
  const moral = before === 'passed' && after === 'passed' ? ', so it proves nothing about this change' : '';
  return `${quote(path)}${which}: ${then}, ${now}${moral}`;
}

export const describeTotals = (result: RunResult) =>
  `${count(result.steps, 'step')}, ${describeSpend(result.usage, result.cost_usd)}`;

const block = (text: string) => fenced(text.trimEnd());

export function markdownReceipt(result: RunResult): string {
  const files = { title: 'Files changed', rows: firstOf(result.changed_files.map(code), 50) };
  const sections = [...sectionsOf(result, code), ...(files.rows.length ? [files] : [])];
  const parts = [
    `## Pawl: ${result.outcome.replace('_', ' ')}`,
    block(result.message),
    ...sections.flatMap(({ title, rows }) => [
      `### ${title}\n\n${rows.map((row) => `- ${row}`).join('\n')}`,
      ...(title === 'Review' && result.review?.text ? [block(result.review.text)] : []),
    ]),
    `Run ${code(result.run_id)}: ${describeTotals(result)}.`,
  ];
  return parts.join('\n\n');
}
