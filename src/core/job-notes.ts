// What calls and their results say about background jobs.
import type { EventOf } from './events.ts';
import { isObject, parseJson } from './json.ts';
import { type ToolCall, textOf } from './messages.ts';

export interface StartedJob {
  readonly id: number;
  /** The fingerprint of the call that started it. */
  readonly call: number;
}

/** How the `job` tool tells a job's state. */
const RUNNING = /^\[Job \d+ \(.{0,101}?\) is running/ms;
const FAILED = /has ended; its shell's exit code was [1-9]\d*\.\]$/m;

/** A pause, or a program that asks whether something is ready, at the start of a command. */
const WAIT_OR_PROBE =
  /\bsleep\s|(?:^|[;&(\n]|\|\||\b(?:if|until|while) ) *(?:test|\[\[?|curl|wget|nc|ping|pg_isready|tail|ps|pgrep|lsof|ss|netstat)\s/;

export const waitsOrProbes = (command: string | undefined) => WAIT_OR_PROBE.test(command ?? '');

const wordsOfJobTool = ({ name, status, content }: EventOf<'call_finished'>) =>
  name === 'job' && status === 'ok' ? textOf(content) : '';

export const showsRunningJob = (finished: EventOf<'call_finished'>) => RUNNING.test(wordsOfJobTool(finished));
export const showsFailedJob = (finished: EventOf<'call_finished'>) => FAILED.test(wordsOfJobTool(finished));
export const showsNewOutput = (finished: EventOf<'call_finished'>) =>
  !/^\[(No new output|Job \d)/.test(wordsOfJobTool(finished));

/** Names a job by what started it. Its number is new each time, and would make the same wait a new call. */
export function withoutJobNumber(call: ToolCall, jobs: readonly StartedJob[]): ToolCall {
  const input = call.name === 'job' ? parseJson(call.arguments) : undefined;
  if (!isObject(input)) return call;
  const job = jobs.find(({ id }) => id === Number(input.id));
  return job ? { ...call, arguments: JSON.stringify({ ...input, id: job.call }) } : call;
}
