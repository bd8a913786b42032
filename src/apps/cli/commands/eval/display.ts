// What `pawl eval` prints: progress on stderr, and the report on stdout.
import { count, formatCost, formatDuration, oneLine } from '../../../../core/format.ts';
import { asColumns } from '../../../common/text.ts';
import type { Progress } from '../../../eval/evaluate.ts';
import type { Report } from '../../../eval/report/report.ts';
import { describeResult, failureTable, notesOn, summaryTable } from '../../../eval/report/words.ts';
import type { Skipped, Task } from '../../../eval/tasks/task.ts';
import { printJson, type Style, stderr, stdout } from '../../terminal.ts';

const BAR_WIDTH = 20;

export type Display = ReturnType<typeof createDisplay>;

export function createDisplay(isJson: boolean) {
  const warned = new Set<string>();
  let first: { done: number; at: number } | undefined;
  let timeLeft = '';
  let hasBar = false;

  function clear(): void {
    if (!hasBar) return;
    stderr.redraw('');
    stderr.lineEnded();
    hasBar = false;
  }

  function note(text: string, style?: Style): void {
    clear();
    stderr.line(text, style);
  }

  function progress({ total, done, solved, running, spentUsd, result }: Progress): void {
    if (!first && done) note(`${done} of ${count(total, 'attempt')} are kept from an earlier start.`);
    first ??= { done, at: performance.now() };
    if (result) {
      const { task, variant, repeat, blame, detail } = result;
      const why = blame && blame !== 'model' && blame !== 'limit' ? `. ${oneLine(detail)}` : '';
      const line = `[${done}/${total}] ${task}, ${variant}${repeat > 1 ? ` #${repeat}` : ''}: ${describeResult(result)}${why}`;
      note(line, result.solved === false ? 'red' : 'green');
      if (isJson) printJson(result);
      const leftMs = ((performance.now() - first.at) / (done - first.done)) * (total - done);
      timeLeft = leftMs ? `, about ${formatDuration(Math.ceil(leftMs / 1000) * 1000)} left` : '';
    }
    if (!stderr.canRedraw()) return;
    const bar = '█'.repeat(Math.floor((BAR_WIDTH * done) / total)).padEnd(BAR_WIDTH, '░');
    const spent = spentUsd ? `, ${formatCost(spentUsd)}` : '';
    stderr.redraw(`${bar} ${done}/${total}, ${solved} solved, ${running} running${spent}${timeLeft}`);
    hasBar = true;
  }

  function report(it: Report): void {
    clear();
    const blocks = [asColumns(summaryTable(it)), asColumns(failureTable(it)), notesOn(it), it.files];
    if (isJson) printJson(it);
    else stdout.line(blocks.flatMap((lines) => (lines.length ? ['', ...lines] : [])).join('\n'));
  }

  return {
    clear,
    progress,
    report,
    note: (text: string) => note(text),
    answer: (text: string) => (isJson ? stderr : stdout).line(text),
    skipped: ({ task, why }: Skipped) => note(`Skipped ${task}: ${why}`, 'yellow'),
    warning(message: string) {
      if (!warned.has(message)) note(`Warning: ${message}`, 'yellow');
      warned.add(message);
    },
    validated: ({ id }: Task, problem: string | null) =>
      isJson ? printJson({ type: 'eval_task', task: id, problem }) : stdout.line(`${id}: ${problem ?? 'ok'}`),
    saved: (task: string, path: string) => (isJson ? printJson({ type: 'eval_task', task, path }) : stdout.line(path)),
  };
}
