// Wording that live progress and `pawl show` share.
import type { AgentEvent, RunResult } from '../../agent/event-schema.ts';
import { clip, count, formatCost, formatDuration, listed } from '../../core/format.ts';
import { isObject, parseJson } from '../../core/json.ts';
import type { Outcome } from '../../core/outcome.ts';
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
  return clip(oneLine(`${name} ${typeof main === 'string' ? main : text === '{}' ? '' : text}`), 200);
}

/** The end of an output, where programs sum up. */
export function lastLines(output: string, most: number): string {
  const lines = output.trimEnd().split('\n');
  const hidden = lines.length > most ? [`… ${count(lines.length - most, 'earlier line')}`] : [];
  return [...hidden, ...lines.slice(-most).map((line) => clip(line, 200))].join('\n');
}

export function describeSpend(usage: RunResult['usage'], costUsd: number | null): string {
  const number = (n: number) => String(n).replace(/\B(?=(\d{3})+$)/g, ',');
  const part = (n: number, what: string) => (n ? ` (${number(n)} ${what})` : '');
  const input = `${number(usage.input_tokens)} tokens in${part(usage.cache_read_tokens, 'cached')}`;
  return `${input}, ${number(usage.output_tokens)} out${part(usage.reasoning_tokens, 'reasoning')}, ${formatCost(costUsd)}`;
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

export function printCheck(screen: Screen, check: Public<'check_finished'>, lines: number): void {
  const passed = check.status === 'passed';
  const how = check.status === 'failed' ? `failed with exit code ${check.exit_code}` : check.status.replace('_', ' ');
  if (!passed && check.output) screen.line(indented(lastLines(check.output, lines), '    '), 'dim');
  screen.line(`  ${how} (${formatDuration(check.duration_ms)})`, passed ? 'green' : 'red');
}

export function printResult(screen: Screen, result: RunResult): void {
  const { outcome, message, changed_files: files } = result;
  screen.line('');
  screen.line(`${outcome}: ${message}`, styleOf(outcome));
  if (files.length) screen.line(`Changed: ${listed(files, 10)}`);
  if (result.steps)
    screen.line(`${count(result.steps, 'step')}, ${describeSpend(result.usage, result.cost_usd)}`, 'dim');
}
