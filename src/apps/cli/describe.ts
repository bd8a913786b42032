// Wording that live progress and `pawl show` share.

import type { AgentEvent, RunResult } from '../../agent/events/event-schema.ts';
import { count, formatCost, formatDuration, oneLine } from '../../core/format.ts';
import type { Outcome } from '../../core/outcome.ts';
import type { Store } from '../../core/store.ts';
import { nextCommand } from '../common/next-step.ts';
import { describeStatus, describeTotals, listChanged, sectionsOf } from '../common/receipt.ts';
import { describeCompaction, describeTakeover, failuresAndEnd, PURPOSES, type Public } from '../common/steps.ts';
import { indented } from '../common/text.ts';
import type { Screen, Style } from './terminal.ts';

export function styleOf(outcome: Outcome | string): Style {
  if (outcome === 'verified') return 'green';
  return outcome === 'failed' || outcome === 'error' ? 'red' : 'yellow';
}

export type Start = Public<'run_started' | 'run_resumed'>;

/** What is as it was at the `earlier` start is left out. */
export function printStart(screen: Screen, event: Start, earlier?: Start): void {
  screen.line(`${event.type === 'run_started' ? 'Run' : 'Resumed'} ${event.run_id} in ${event.workspace}`, 'bold');
  const known = earlier ? describeTerms(earlier) : [];
  for (const term of describeTerms(event)) if (!known.includes(term)) screen.line(term);
}

function describeTerms({ model, checks, limits, sandbox, approve }: Start): string[] {
  const tokens = limits.token_budget === null ? [] : [count(limits.token_budget, 'token')];
  const budget = [
    count(limits.max_steps, 'step'),
    formatCost(limits.max_cost_usd),
    ...tokens,
    formatDuration(limits.max_time_ms),
  ];
  const named = checks.map(({ command, source }) => `${command}${source === 'given' ? '' : ` (${source})`}`);
  const walls = sandbox.by ? `sandbox ${sandbox.mode} (${sandbox.by}), network ${sandbox.network}` : 'no sandbox';
  return [
    `Model:  ${model}`,
    `Checks: ${named.join('\n        ') || 'none, so the result will be unverified'}`,
    `Limits: ${budget.join(', ')}`,
    `Safety: ${walls}, approve ${approve}`,
  ];
}

/** The events that read the same live and afterwards. */
export function printOuterLoop(screen: Screen, event: AgentEvent, outputLines: number) {
  switch (event.type) {
    case 'check_started':
      screen.line('');
      return screen.line(`Check: ${event.command}`, 'bold');
    case 'check_finished':
      return printCheck(screen, event, outputLines);
    case 'extra_check_started':
      return screen.line(`${PURPOSES[event.purpose]}: ${event.command}`, 'dim');
    case 'extra_check_finished':
      if (event.purpose === 'original_tests') return printCheck(screen, event, outputLines);
      return screen.line(`  ${describeStatus(event)} (${formatDuration(event.duration_ms)})`, 'dim');
    case 'review':
      screen.line(`Review: ${event.status}`, event.status === 'clean' ? 'green' : 'yellow');
      return event.status === 'findings' ? screen.line(indented(event.text, '    ')) : undefined;
    case 'compaction':
      return screen.line(describeCompaction(event), 'dim');
    case 'model_changed':
      return screen.line(describeTakeover(event), 'yellow');
    case 'warning':
      return screen.line(`Warning: ${event.message}`, 'yellow');
    default:
      return;
  }
}

function printCheck(screen: Screen, check: Omit<Public<'check_finished'>, 'type'>, lines: number): void {
  const passed = check.status === 'passed';
  if (!passed && check.output) screen.line(indented(failuresAndEnd(check.output, lines), '    '), 'dim');
  screen.line(`  ${describeStatus(check)} (${formatDuration(check.duration_ms)})`, passed ? 'green' : 'red');
}

/** The receipt. */
export function printResult(screen: Screen, result: RunResult): void {
  const { outcome, message, changed_files: files } = result;
  screen.line('');
  screen.line(`${outcome}: ${message}`, styleOf(outcome));
  for (const { title, rows } of sectionsOf(result, oneLine)) {
    screen.line(`${title}: ${rows.join(`\n${' '.repeat(title.length + 2)}`)}`);
  }
  if (files.length) screen.line(`Changed: ${listChanged(files)}`);
  if (result.steps) screen.line(describeTotals(result), 'dim');
}

export async function printNextStep(screen: Screen, result: RunResult, store: Store): Promise<void> {
  const next = nextCommand(result);
  if (next) screen.line(next);
  const plan =
    result.reason === 'question' && (await (await import('./plan-file.ts')).waitingPlanFile(store, result.run_id));
  if (plan) screen.line(`Or first edit ${plan}`);
}
