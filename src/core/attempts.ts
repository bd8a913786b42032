// One finished call, boiled down to what tells progress from going round.
import type { EventOf } from './events.ts';
import { fingerprintCall, fingerprintResult } from './fingerprint.ts';
import { clip } from './format.ts';
import { isObject, parseJson } from './json.ts';
import { type ToolCall, textOf } from './messages.ts';

export interface Attempt {
  readonly step: number;
  readonly call: number;
  readonly result: number;
  /** The snapshot that it left. */
  readonly files: string;
  /** How many waits for a job came before it. After one, the same question may well get another answer. */
  readonly waits: number;
  /** 1 the first time that this call has this result on these files. */
  readonly times: number;
  /** `probe`: it ran a script of the model's own, which exited with 0 and printed something other than a pass. */
  readonly kind: 'failure' | 'probe' | 'other';
  /** The call and its result, in a line each. */
  readonly label: string;
  readonly gist: string;
}

/** What an attempt is seen against. */
export interface Surroundings {
  /** Replies received. */
  readonly step: number;
  readonly files: string;
  readonly waits: number;
  /** The names of the latest files that the file tools created. */
  readonly created: readonly string[];
  /** The latest attempts, oldest first. */
  readonly recent: readonly Attempt[];
}

const LINE_CHARS = 120;
/** Programs sum up at the end. */
const TAIL_CHARS = 600;

export function attemptOf(made: ToolCall, finished: EventOf<'call_finished'>, around: Surroundings): Attempt {
  const { step, files, waits, created, recent } = around;
  const [call, result] = [fingerprintCall(made), fingerprintResult(finished)];
  const last = recent.findLast((a) => a.call === call && a.result === result && a.files === files && a.waits === waits);
  const command = commandOf(made);
  const lines = textOf(finished.content).slice(-TAIL_CHARS).trim().split('\n');
  // Lines in brackets are Pawl's own notes.
  const printed = lines.filter((line) => /\w/.test(line) && !/^\[.*\]$/.test(line));
  const isProbe = command?.split(/[^\w.-]+/).some((word) => created.includes(word)) && !readsAsPass(printed.join('\n'));
  return {
    step,
    call,
    result,
    files,
    waits,
    times: (last?.times ?? 0) + 1,
    kind: finished.status !== 'ok' ? 'failure' : isProbe ? 'probe' : 'other',
    label: oneLine(`${made.name} ${command ?? made.arguments}`),
    gist: oneLine(printed.at(-1) ?? lines.at(-1) ?? ''),
  };
}

export function commandOf(call: ToolCall): string | undefined {
  const input = parseJson(call.arguments);
  return isObject(input) && typeof input.command === 'string' ? input.command : undefined;
}

const readsAsPass = (printed: string) => !printed || /\b(ok|pass|passed|passing)\b/i.test(printed);

function oneLine(text: string): string {
  const start = text.slice(0, 4 * LINE_CHARS).replace(/[\s\p{Cc}]+/gu, ' ');
  return clip(start.trim().toWellFormed(), LINE_CHARS);
}
