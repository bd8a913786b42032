// Wording that live progress and `pawl show` share.
import type { AgentEvent, RunResult } from '../../agent/event-schema.ts';
import { clip, count, formatCost, formatDuration, listed } from '../../core/format.ts';
import { isObject, parseJson } from '../../core/json.ts';
import type { Outcome } from '../../core/outcome.ts';
import { describeStatus, describeTotals, sectionsOf } from './receipt.ts';
import { grouped } from './spend.ts';
import { indented, oneLine, type Screen, type Style } from './terminal.ts';

export type Public<Type extends AgentEvent['type']> = Extract<AgentEvent, { type: Type }>;

export function styleOf(outcome: Outcome | string): Style {
  if (outcome === 'verified') return 'green';
  return outcome === 'failed' || outcome === 'error' ? 'red' : 'yellow';
}

/** The tool's name and the argument that says most about the call. */
export function describeCall({ name, arguments: text }: { name: string; arguments: string }): string {
  const args = parseJson(text);
  const main = isObject(args) ? (args.command ?? args.pattern ?? args.path) : undefined;
  const isPlain = text === '{}' || name === 'todo';
  return clip(oneLine(`${name} ${typeof main === 'string' ? main : isPlain ? '' : text}`), 200);
}

/** The end of an output, where programs sum up. */
export function lastLines(output: string, most: number): string {
  const lines = output.trimEnd().split('\n');
  const hidden = lines.length > most ? [`… ${count(lines.length - most, 'earlier line')}`] : [];
  return [...hidden, ...lines.slice(-most).map((line) => clip(line, 200))].join('\n');
}

export function printStart(screen: Screen, event: Public<'run_started' | 'run_resumed'>): void {
  const { run_id, model, workspace, checks, limits, sandbox, approve } = event;
  const tokens = limits.token_budget === null ? [] : [count(limits.token_budget, 'token')];
  const budget = [
    count(limits.max_steps, 'step'),
    formatCost(limits.max_cost_usd),
    ...tokens,
    formatDuration(limits.max_time_ms),
  ];
  const named = checks.map(({ command, source }) => `${command}${source === 'given' ? '' : ` (${source})`}`);
  screen.line(`${event.type === 'run_started' ? 'Run' : 'Resumed'} ${run_id} in ${workspace}`, 'bold');
  screen.line(`Model:  ${model}`);
  screen.line(`Checks: ${named.join('\n        ') || 'none, so the result will be unverified'}`);
  screen.line(`Limits: ${budget.join(', ')}`);
  const walls = sandbox.by ? `sandbox ${sandbox.mode} (${sandbox.by}), network ${sandbox.network}` : 'no sandbox';
  screen.line(`Safety: ${walls}, approve ${approve}`);
}

const PURPOSES = {
  start: 'On the starting code',
  original_tests: 'With the original tests',
  start_with_new_tests: 'New tests on the starting code',
  after_edit: 'After the edit',
};

const METHODS = {
  hid_outputs: 'hid old outputs',
  summary: 'summarised the conversation',
  digest: 'put a digest in place of the conversation',
};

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
    case 'compaction': {
      const cause =
        event.cause === 'overflow' ? 'The provider found the context too long' : 'The context is nearly full';
      const sizes = `${grouped(event.tokens_before)} to ${grouped(event.tokens_after)} tokens`;
      return screen.line(`${cause}: ${METHODS[event.method]}, from ${sizes}.`, 'dim');
    }
    case 'model_changed':
      return screen.line(`${event.model} takes over. ${event.why}`, 'yellow');
    case 'warning':
      return screen.line(`Warning: ${event.message}`, 'yellow');
    default:
      return;
  }
}

function printCheck(screen: Screen, check: Omit<Public<'check_finished'>, 'type'>, lines: number): void {
  const passed = check.status === 'passed';
  if (!passed && check.output) screen.line(indented(lastLines(check.output, lines), '    '), 'dim');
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
  if (files.length) screen.line(`Changed: ${listed(files, 10)}`);
  if (result.steps) screen.line(describeTotals(result), 'dim');
}
