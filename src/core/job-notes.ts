// What a call says about background jobs.
import { isObject, parseJson } from './json.ts';
import type { ToolCall } from './messages.ts';

export interface StartedJob {
  readonly id: number;
  /** The fingerprint of the call that started it. */
  readonly call: number;
}

/** A pause, or a program that asks whether something is ready, at the start of a command. */
const WAIT_OR_PROBE =
  /\bsleep\s|(?:^|[;&(\n]|\|\||\b(?:if|until|while) ) *(?:test|\[\[?|curl|wget|nc|ping|pg_isready|tail|ps|pgrep|lsof|ss|netstat)\s/;

export const waitsOrProbes = (command: string | undefined) => WAIT_OR_PROBE.test(command ?? '');

/** Names a job by what started it. Its number is new each time, and would make the same wait a new call. */
export function withoutJobNumber(call: ToolCall, jobs: readonly StartedJob[]): ToolCall {
  const input = call.name === 'job' ? parseJson(call.arguments) : undefined;
  if (!isObject(input)) return call;
  const job = jobs.find(({ id }) => id === Number(input.id));
  return job ? { ...call, arguments: JSON.stringify({ ...input, id: job.call }) } : call;
}
