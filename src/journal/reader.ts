// Reads what can be read of a log, a line at a time.
import { createReadStream } from 'node:fs';
import { basename, join } from 'node:path';
import { messageOf, PawlError } from '../core/errors.ts';
import type { Recorded, RunEvent } from '../core/events.ts';
import { isObject, parseJson } from '../core/json.ts';
import type { RunHeader } from '../core/store.ts';
import { fromLine, getBlob } from './blobs.ts';
import { logIn } from './writer.ts';

export const FORMAT = 1;

export class NewerFormatError extends PawlError {
  /** As far as it is still spelled the same. */
  readonly header: Partial<RunHeader>;

  constructor(message: string, header: Partial<RunHeader>) {
    super('environment', message);
    this.header = header;
  }
}

/** The fields that the folds rely on. A line that is still JSON but has lost one of them is damaged all the same. */
const NEEDED: Record<RunEvent['type'], string[]> = {
  run_started: ['task', 'model', 'system', 'tools', 'checks', 'limits'],
  run_resumed: ['model', 'tools', 'checks', 'limits', 'walls', 'settings'],
  run_forked: ['from'],
  run_branched: ['from', 'spend.usage'],
  user_message: ['text'],
  notice: ['text'],
  warning: ['message'],
  request: ['number', 'step', 'sha256', 'keep', 'add'],
  reply: ['step', 'stop', 'usage', 'message.text', 'message.calls'],
  request_failed: ['kind', 'message'],
  side_request: ['number', 'body'],
  side_reply: ['number'],
  compaction: ['cause', 'method'],
  model_changed: ['role', 'model'],
  images_withdrawn: ['reason'],
  approval: ['question.action', 'question.detail', 'answer'],
  inner_call: ['outer', 'call.id', 'call.name', 'call.arguments'],
  call_started: ['callId', 'name'],
  write_started: ['callId', 'path', 'after'],
  call_finished: ['callId', 'name', 'status', 'content'],
  checkpoint: ['id', 'by', 'step'],
  undo_started: ['by', 'step', 'paths'],
  check_started: ['command'],
  check_finished: ['result.command', 'result.status'],
  extra_check_started: ['purpose', 'command'],
  extra_check_finished: ['purpose', 'result.command', 'result.status'],
  evidence: [
    'evidence.changedTests',
    'evidence.withOriginals',
    'evidence.newTests',
    'evidence.droppedTests',
    'evidence.atStart',
  ],
  review: ['review.status', 'review.spend.usage'],
  workflow_started: ['name', 'task'],
  workflow_finished: ['answer'],
  flow_started: ['key', 'op', 'step', 'input', 'title'],
  flow_waiting: ['key', 'question'],
  flow_finished: ['key'],
  worker_started: ['runId', 'parent', 'name', 'role', 'place', 'task'],
  worker_progress: ['runId', 'steps', 'spend.usage'],
  worker_finished: ['runId', 'ending.outcome', 'answer', 'changedFiles'],
  merge_started: ['runId', 'step', 'paths'],
  run_finished: ['ending.outcome', 'changedFiles'],
};

export const EVENT_TYPES = Object.keys(NEEDED);

const NEEDED_PATHS = new Map(Object.entries(NEEDED).map(([type, paths]) => [type, paths.map((it) => it.split('.'))]));

const RECORD_START = '{"type":"';
const MAX_SALVAGE_TRIES = 100;
const LF = 10;
/** A header is all that a list of runs wants of each. For a long run, every read is a trip to another thread. */
const READ_BYTES = { header: 16 * 1024, events: 512 * 1024 };

/** Where the first line is damaged, the start of the run says much the same. */
export async function readHeader(folder: string): Promise<RunHeader> {
  const id = basename(folder);
  const lost = () =>
    new PawlError('environment', `${logIn(folder)} has lost its start, so nothing says whose run it was.`);
  for await (const lines of linesOf(logIn(folder), READ_BYTES.header)) {
    for (const line of lines) {
      const header = parseHeader(line, folder);
      if (header) return { ...header, id };
      const event = parseEvent(line, folder) ?? salvage(line, folder);
      const workspace = event?.type === 'run_started' && event.prompt?.workspace;
      if (event && workspace) return { id, startedAt: event.at, workspace, pawlVersion: 'unknown' };
      if (event) throw lost();
    }
  }
  throw lost();
}

export async function* readEvents(folder: string, onDamage?: (line: number) => void): AsyncIterable<Recorded> {
  let number = 0;
  for await (const lines of linesOf(logIn(folder), READ_BYTES.events)) {
    for (const line of lines) {
      if (++number === 1 && parseHeader(line, folder)) continue;
      const whole = parseEvent(line, folder);
      if (!whole) onDamage?.(number);
      const event = whole ?? salvage(line, folder);
      if (event) yield event;
    }
  }
}

function parseHeader(line: string, folder: string): RunHeader | undefined {
  const header = parseJson(line);
  if (!isObject(header) || header.type !== 'header' || typeof header.format !== 'number') return undefined;
  if (header.format > FORMAT) {
    const writer = `Pawl ${header.pawlVersion} in format ${header.format}`;
    throw new NewerFormatError(`${logIn(folder)} was written by ${writer}. Upgrade Pawl to read it.`, header);
  }
  return typeof header.workspace === 'string' ? (header as unknown as RunHeader) : undefined;
}

const parseEvent = (line: string, folder: string) => eventIn(line, (name) => getBlob(join(folder, 'blobs'), name));

/** Undefined for a damaged line. */
export function eventIn(line: string, loadBlob: (name: string) => Buffer): Recorded | undefined {
  try {
    const event = fromLine(line, loadBlob) as Recorded;
    return NEEDED_PATHS.get(event.type)?.every((path) => has(event, path)) ? event : undefined;
  } catch {
    return undefined;
  }
}

function has(event: Recorded, path: string[]): boolean {
  let value: unknown = event;
  for (const key of path) value = isObject(value) ? value[key] : undefined;
  return value != null;
}

/** Damage that took a line's end leaves the next record whole, at the end of the same line. */
function salvage(line: string, folder: string): Recorded | undefined {
  let at = line.length;
  for (let tries = 0; tries < MAX_SALVAGE_TRIES; tries++) {
    at = line.lastIndexOf(RECORD_START, at - 1);
    if (at <= 0) return undefined;
    const event = parseEvent(line.slice(at), folder);
    if (event) return event;
  }
  return undefined;
}

/** As many as each read completes. It splits on LF alone: JSON strings may hold what else `readline` takes for a line's end. */
async function* linesOf(path: string, highWaterMark: number): AsyncIterable<Iterable<string>> {
  let rest: Buffer = Buffer.alloc(0);
  try {
    for await (const chunk of createReadStream(path, { highWaterMark })) {
      const bytes = Buffer.concat([rest, chunk]);
      const end = bytes.lastIndexOf(LF) + 1;
      rest = bytes.subarray(end);
      yield linesIn(bytes.subarray(0, end));
    }
  } catch (error) {
    throw new PawlError('environment', `Cannot read the journal ${path}: ${messageOf(error)}`);
  }
  if (rest.length) yield [rest.toString()];
}

/** Each is decoded by itself, so that one wide character does not double the size of all. */
function* linesIn(bytes: Buffer): Iterable<string> {
  for (let from = 0, to = 0; from < bytes.length; from = to + 1) {
    to = bytes.indexOf(LF, from);
    yield bytes.toString('utf8', from, to);
  }
}
