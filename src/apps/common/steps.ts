// Words for the things that happen in a run.
import type { AgentEvent } from '../../agent/events/event-schema.ts';
import { clip, count, formatDuration, oneLine } from '../../core/format.ts';
import { isObject, parseJson } from '../../core/json.ts';
import { grouped } from './spend.ts';

export type Public<Type extends AgentEvent['type']> = Extract<AgentEvent, { type: Type }>;

const MAIN_ARGUMENTS = new Map([
  ['skill', ['name']],
  ['note', ['text']],
  ['stop', ['question', 'reason']],
  ['run_code', ['code']],
  ['delegate', ['task']],
]);

/** The tool's name and the argument that says most about the call. */
export function describeCall({ name, arguments: text }: { name: string; arguments: string }): string {
  const args = parseJson(text);
  if (name === 'mcp_call' && isObject(args) && String(args.name).startsWith('mcp__')) {
    const inner = typeof args.arguments === 'string' ? args.arguments : JSON.stringify(args.arguments ?? {});
    return describeCall({ name: String(args.name), arguments: inner });
  }
  if (name === 'job' && isObject(args))
    return clip(oneLine(['job', args.id, args.action].filter(Boolean).join(' ')), 200);
  // Nobody knows which argument of a server's tool matters.
  const isKnown = isObject(args) && !name.startsWith('mcp__');
  const keys = MAIN_ARGUMENTS.get(name) ?? ['command', 'pattern', 'path', 'query', 'url'];
  const main = isKnown ? keys.map((key) => args[key]).find((value) => value != null) : undefined;
  const isPlain = text === '{}' || name === 'todo';
  return clip(oneLine(`${name} ${typeof main === 'string' ? main : isPlain ? '' : text}`), 200);
}

/** The end of an output, where programs sum up. */
export function lastLines(output: string, most: number): string {
  const lines = output.trimEnd().split('\n');
  const hidden = lines.length > most ? [`… ${count(lines.length - most, 'earlier line')}`] : [];
  return [...hidden, ...lines.slice(-most).map((line) => clip(line, 200))].join('\n');
}

const MOST_FAILURES = 5;

/** Of the lines that are folded away, those that name a failed test. `node --test` and Cargo end on mere counts. */
export const failuresAmong = (folded: string[]) =>
  folded.filter((line) => /^\s*not ok \d|^test .* \.\.\. FAILED$/.test(line)).slice(0, MOST_FAILURES);

/** What a person is shown of a command's output. */
export function failuresAndEnd(output: string, most: number): string {
  const failures = failuresAmong(output.trimEnd().split('\n').slice(0, -most));
  return [...failures.map((line) => clip(line, 200)), lastLines(output, most)].join('\n');
}

/** Their output is for the model. A person needs only to know how much there was. */
export const isLookup = (name: string) => ['read', 'search', 'list'].includes(name);

/** What stands for the output of a lookup that found more than a line. */
export const describeLookup = ({ name, status, output }: Public<'tool_finished'>) =>
  status === 'ok' && isLookup(name) && output.includes('\n')
    ? count(output.trimEnd().split('\n').length, 'line')
    : undefined;

export const CUT_OFF = 'The reply was cut off at the output limit.';

export const describeRetry = ({ message, delay_ms }: Public<'retry'>) =>
  `${message}\nRetrying in ${formatDuration(delay_ms)}.`;

export const describeTakeover = ({ model, why }: Public<'model_changed'>) => `${model} takes over. ${why}`;

export const PURPOSES = {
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

const CAUSES = {
  overflow: 'The provider found the context too long',
  requested: 'As you asked',
  near_limit: 'The context is nearly full',
};

export function describeCompaction(event: Public<'compaction'>): string {
  const sizes = `${grouped(event.tokens_before)} to ${grouped(event.tokens_after)} tokens`;
  return `${CAUSES[event.cause]}: ${METHODS[event.method]}, from ${sizes}.`;
}
