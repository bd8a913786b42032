// When two calls, or two results, count as the same.
import { attempt } from './errors.ts';
import type { Observation } from './events.ts';
import { isObject } from './json.ts';
import type { ToolCall } from './messages.ts';

/** What differs between two runs of a command that did the same. Other numbers stay: they may show progress. */
const VOLATILE = new RegExp(
  [
    /\b\d{4}-\d\d-\d\d[T ]\d\d:\d\d(?::\d\d(?:[.,]\d{1,9})?)?/,
    /\b\d\d?:\d\d:\d\d(?:[.,]\d{1,9})?/,
    /\b(?:\d{1,4}m ?)?\d{1,9}(?:\.\d{1,9})? ?(?:[nµum]?s|secs?|seconds?)\b/,
    /\bduration_ms:? [\d.]+/,
    /\b0x[\da-f]{8,16}\b/,
    /\b(?:pid|PID|as job)[ =:]\d+|\(node:\d+\)/,
    /\/outputs\/\d+\.txt|\/tmp\/tmp[\w.]+|\/pytest-\d+/,
    // An edit moves the lines of a failure that it does not mend.
    /, line \d+|\.[a-z]{1,4}:\d+(?::\d+)?/,
  ]
    .map(({ source }) => source)
    .join('|'),
  'g',
);

const sortKeys = (_: string, value: unknown) =>
  isObject(value) ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))) : value;

/** The order and spacing of the arguments do not matter. Broken ones are taken as written. */
export function fingerprintCall({ name, arguments: written }: ToolCall): number {
  const tidy = attempt(() => JSON.stringify(JSON.parse(written.trim() || '{}'), sortKeys));
  return hash(`${name} ${tidy ?? written}`);
}

export function fingerprintResult({ status, content }: Observation): number {
  const parts = content.map((part) => (part.type === 'text' ? part.text.replace(VOLATILE, '#') : part.data));
  return hash(`${status} ${parts.join('\n')}`);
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
