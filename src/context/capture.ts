// Turns output of any size into an observation of bounded size, in bounded memory.
import { formatBytes, KIB, MIB } from '../core/format.ts';
import type { OutputFile, RunFiles } from '../core/store.ts';
import { abbreviateJson } from './abbreviate-json.ts';
import { createErrorScanner, type NumberedLine } from './error-lines.ts';
import { plainText } from './plain-text.ts';

/** Up to this size, output is held whole. JSON can be abbreviated only then. */
export const WHOLE_BYTES = 8 * MIB;
const EDGE_BYTES = 256 * KIB;
/** Room for the tags that say what was left out. */
const TAG_CHARS = 500;

/** One result may take about an eighth of a small window, and never more than about 6,000 tokens. */
export function observationLimit(contextWindow: number | undefined): number {
  return Math.max(2000, Math.min(24_000, Math.floor((contextWindow ?? Infinity) / 2)));
}

export interface Capture {
  push(chunk: Uint8Array): void;
  /** The observation. Call it once. */
  finish(): string;
}

export function createCapture(files: RunFiles, maxChars: number): Capture {
  const scanner = createErrorScanner();
  let head: Uint8Array[] = [];
  let tail: Uint8Array[] = [];
  let tailBytes = 0;
  let total = 0;
  let file: OutputFile | undefined;
  let fileIsWhole = true;

  function push(chunk: Uint8Array): void {
    const before = total;
    total += chunk.length;
    scanner.push(chunk);
    if (before <= WHOLE_BYTES) head.push(chunk);
    tail.push(chunk);
    tailBytes += chunk.length;
    if (tailBytes > 2 * EDGE_BYTES) {
      tail = [Buffer.concat(tail).subarray(-EDGE_BYTES)];
      tailBytes = EDGE_BYTES;
    }
    if (total <= maxChars) return;
    const isFirstOverflow = before <= maxChars;
    if (isFirstOverflow) file = files.openOutput();
    fileIsWhole &&= file?.write(isFirstOverflow ? Buffer.concat(head) : chunk) ?? false;
  }

  function whereabouts(): string {
    const size = `${scanner.lineCount()} lines, ${formatBytes(total)}`;
    if (!file) return `[The whole output (${size}) could not be saved.]`;
    const part = fileIsWhole ? 'The whole output' : 'The start of the output';
    return `[${part} (${size}) is in ${file.path}. Read it in parts, or search it.]`;
  }

  function finish(): string {
    file?.close();
    const start = Buffer.concat(head);
    head = [];
    const room = maxChars - TAG_CHARS;
    const whole = total <= WHOLE_BYTES ? plainText(start.toString('utf8')) : undefined;
    if (whole !== undefined && whole.length <= maxChars) return whole;

    const json = whole && abbreviateJson(whole, room);
    if (json) return `${json}\n[This JSON is abbreviated: "…" marks what was left out.]\n${whereabouts()}`;

    const first = whole ?? plainText(start.toString('utf8', 0, EDGE_BYTES));
    const last = whole ?? plainText(Buffer.concat(tail).toString('utf8'));
    return `${excerpt(first, last, scanner.found, scanner.lineCount(), room)}\n${whereabouts()}`;
  }

  return { push, finish };
}

/** The same for text that is already in memory. Text that fits comes back untouched. */
export function shapeText(text: string, files: RunFiles, maxChars: number): string {
  if (text.length <= maxChars) return text;
  const capture = createCapture(files, maxChars);
  capture.push(Buffer.from(text));
  return capture.finish();
}

/** The tail gets the largest share: that is where programs sum up. */
function excerpt(first: string, last: string, errors: NumberedLine[], lineCount: number, room: number): string {
  const head = wholeLines(first.slice(0, Math.floor(room * 0.25)), 'start');
  const tail = wholeLines(last.slice(-Math.floor(room * 0.45)).replace(/\n$/, ''), 'end');
  const from = head.text.split('\n').length + (head.isCutMidLine ? 0 : 1);
  const to = lineCount - tail.text.split('\n').length + (tail.isCutMidLine ? 1 : 0);

  const between = errors.filter(({ number }) => number >= from && number <= to);
  const shown: string[] = [];
  let left = room - head.text.length - tail.text.length;
  for (const { number, text } of between) {
    const line = `${number}: ${text}`;
    left -= line.length + 1;
    if (left < 0) break;
    shown.push(line);
  }
  const gap = `[… output omitted, lines ${from} to ${to}`;
  const middle = shown.length
    ? [
        `${gap}. Lines there that look like errors:]`,
        ...shown,
        `[… ${shown.length < between.length ? 'and more. ' : ''}The output ends with:]`,
      ]
    : [`${gap} …]`];
  return [head.text, ...middle, tail.text].join('\n').toWellFormed();
}

/** Drops the broken line at the cut, unless that would cost most of the text. */
function wholeLines(text: string, keep: 'start' | 'end'): { text: string; isCutMidLine: boolean } {
  const cut = keep === 'start' ? text.lastIndexOf('\n') : text.indexOf('\n');
  const kept = keep === 'start' ? text.slice(0, cut) : text.slice(cut + 1);
  const isCutMidLine = cut < 0 || kept.length < text.length / 2;
  return { text: isCutMidLine ? text : kept, isCutMidLine };
}
