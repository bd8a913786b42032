// One finished call, boiled down to what tells progress from going round.
import type { EventOf } from './events.ts';
import { DURATION, fingerprintCall, fingerprintResult } from './fingerprint.ts';
import { clip } from './format.ts';
import { type StartedJob, withoutJobNumber } from './job-notes.ts';
import { isObject, parseJson } from './json.ts';
import { type ToolCall, textOf } from './messages.ts';

export interface Attempt {
  readonly step: number;
  readonly call: number;
  /** The result as it was, and without its times and ids. */
  readonly exact: number;
  readonly loose: number;
  /** `loose` for a failure, and otherwise `exact`: what a success prints may be a measure, or a countdown. */
  readonly result: number;
  /** The snapshot that it left. */
  readonly files: string;
  /** 1 the first time that this call has this result on these files. */
  readonly times: number;
  /** How often in a row this call has failed on these files, whatever it printed. */
  readonly failures: number;
  /** A compaction has since taken the result from the model. */
  readonly isHidden?: true;
  /** `probe`: it ran a script of the model's own, which exited with 0 and printed something other than a pass or a timing. */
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
  /** The last step that brought a result or a state of the files not seen before. */
  readonly learnedAt: number;
  /** The latest that were started. */
  readonly jobs: readonly StartedJob[];
  /** The names of the latest files that the file tools created. */
  readonly created: readonly string[];
  /** The latest attempts, oldest first. */
  readonly recent: readonly Attempt[];
}

const LINE_CHARS = 120;
/** Programs sum up at the end. */
const TAIL_CHARS = 600;

/** As in `pytest | tail` and `./a.out; echo $?`. Then only the output can tell of a failure. */
const HIDES_EXIT_CODE = /\||\$\?/;
const FAILURE =
  /\b[1-9]\d* (?:failed|failing|failures?)\b|\bfail [1-9]|\bFAIL(?:ED)?\b|^npm (?:error|ERR!)|^\w*Error: |: line \d+: +\d+ [A-Z]/m;
const PASS =
  /\b(?:ok|pass|passed|passing|all .{0,30}succeeded)\b|\b(?:0|no) (?:failures|failed|errors|issues|problems)\b/im;
/** These exit with 1 when they find nothing, which is often the hope. */
const SEARCH = /\b(?:[efp]?grep|rg)\s/;

export function attemptOf(made: ToolCall, finished: EventOf<'call_finished'>, around: Surroundings): Attempt {
  const { step, files, created, recent, jobs, learnedAt } = around;
  const command = commandOf(made) ?? '';
  const output = textOf(finished.content);
  const lines = output.slice(-TAIL_CHARS).trim().split('\n');
  // Lines in brackets are Pawl's own notes.
  const printed = lines.filter((line) => /\w/.test(line) && !/^\[.*\]$/.test(line));
  const tail = printed.join('\n');
  const hasFailed = finished.status !== 'ok' || finished.jobState === 'failed';
  const isFailure = hasFailed || (HIDES_EXIT_CODE.test(command) && FAILURE.test(tail));
  const foundNothing = !tail && SEARCH.test(command);
  const isOwnScript = command.split(/[^\w.-]+/).some((word) => created.includes(word));
  const isProbe = isOwnScript && tail && !PASS.test(tail) && !DURATION.test(output);

  const call = fingerprintCall(withoutJobNumber(made, jobs));
  const { exact, loose } = fingerprintResult(finished);
  const result = isFailure ? loose : exact;
  const earlier = recent.filter((a) => a.call === call && a.files === files);
  const last = earlier.findLast((a) => a.result === result);
  // Fetching a hidden result again is fair, unless the run has done nothing else since it last did so.
  const isRepeat = last && !(last.isHidden && learnedAt > last.step);
  return {
    step,
    call,
    exact,
    loose,
    result,
    files,
    times: isRepeat ? last.times + 1 : 1,
    failures: hasFailed ? (earlier.at(-1)?.failures ?? 0) + 1 : 0,
    kind: isFailure && !foundNothing ? 'failure' : isProbe ? 'probe' : 'other',
    label: shortLine(`${made.name} ${command || made.arguments}`),
    gist: shortLine(printed.at(-1) ?? lines.at(-1) ?? ''),
  };
}

export function commandOf(call: ToolCall): string | undefined {
  const input = parseJson(call.arguments);
  return isObject(input) && typeof input.command === 'string' ? input.command : undefined;
}

function shortLine(text: string): string {
  const start = text.slice(0, 4 * LINE_CHARS).replace(/[\s\p{Cc}]+/gu, ' ');
  return clip(start.trim().toWellFormed(), LINE_CHARS);
}
