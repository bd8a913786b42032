// When two calls, or two results, count as the same.
import { attempt } from './errors.ts';
import type { Observation } from './events.ts';
import { isObject } from './json.ts';
import type { ToolCall } from './messages.ts';

const anyOf = (patterns: RegExp[]) => new RegExp(patterns.map(({ source }) => source).join('|'), 'g');

/** The numbers that Pawl itself gives to jobs and saved outputs. */
const OWN_NUMBERS = anyOf([/ as job \d+\.\]|\[Job \d+ \(/, /\/outputs\/\d+\.txt/]);

export const DURATION = /\b(?:\d{1,4}m ?)?\d{1,9}(?:\.\d{1,9})? ?(?:[nµum]?s|secs?|seconds?)\b|\bduration_ms:? [\d.]+/;

/** Times and ids, which differ between two runs of a command that did the same. Other numbers may show progress. */
const VOLATILE = anyOf([
  /\b\d{4}-\d\d-\d\d[T ]\d\d[:_-]\d\d(?:[:_-]\d\d(?:[.,_]\d{1,9})?)?/,
  /\b\d\d?:\d\d:\d\d(?:[.,]\d{1,9})?/,
  DURATION,
  /\b0x[\da-f]{8,16}\b/,
  /\b[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}\b/,
  /\b(?:pid|PID|[Tt]hread|goroutine|[Ss]eed)[ =:-]{1,3}\d+|\(node:\d+\)|==\d+==/,
  // Rust's thread id, and the pid in bash's report of a signal.
  /\(\d+\) panicked|: line \d+: +\d+ /,
  /\/tmp\/tmp[\w.]+|\/pytest-\d+|\/go-build\d+/,
  // An edit moves the lines of a failure that it does not mend.
  /, line \d+|\.[a-z]{1,4}:\d+(?::\d+)?/,
]);

function inOrder(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(inOrder)}]`;
  if (!isObject(value)) return JSON.stringify(value);
  const keys = Object.keys(value).sort();
  return `{${keys.map((key) => `${JSON.stringify(key)}:${inOrder(value[key])}`)}}`;
}

/** The order and spacing of the arguments do not matter. Broken ones are taken as written. */
export function fingerprintCall({ name, arguments: written }: ToolCall): number {
  const tidy = attempt(() => inOrder(JSON.parse(written.trim() || '{}')));
  return hash(`${name} ${tidy ?? written}`);
}

/** `loose` leaves out times and ids. */
export function fingerprintResult({ status, content }: Observation): { exact: number; loose: number } {
  const printed = content.map((part) => (part.type === 'text' ? part.text.replace(OWN_NUMBERS, '#') : part.data));
  const masked = printed.map((words, index) =>
    content[index]?.type === 'text' ? words.replace(VOLATILE, '#') : words,
  );
  const [whole, rest] = [`${status} ${printed.join('\n')}`, `${status} ${masked.join('\n')}`];
  const exact = hash(whole);
  return { exact, loose: rest === whole ? exact : hash(rest) };
}

/** Two multiplicative hashes in one safe integer. It only has to tell a few dozen texts apart. */
function hash(text: string): number {
  let low = 0x811c9dc5 | 0;
  let high = text.length;
  for (let index = 0; index < text.length; index++) {
    const unit = text.charCodeAt(index);
    low = Math.imul(low ^ unit, 0x01000193);
    high = Math.imul((high ^ (high >>> 15)) + unit, 0x5bd1e995);
  }
  return (high >>> 11) * 2 ** 32 + (low >>> 0);
}
