// Runs on disk: one folder each, holding an append-only log and its blobs. docs/journal.md describes the format.
import * as fs from 'node:fs';
import { join } from 'node:path';
import { codeOf, messageOf, PawlError } from '../core/errors.ts';
import type { Recorded } from '../core/events.ts';
import { isObject, parseJson } from '../core/json.ts';
import type { Journal, RunHeader, Store } from '../core/store.ts';
import { fromLine, putBlob, toLine } from './blobs.ts';
import { createOutputFiles } from './output-files.ts';

const FORMAT = 1;
const RUN_ID = /^\d{8}-\d{6}-[0-9a-z]+$/;

/** Sorts by time, and is still short enough to type. */
export function newRunId(now: Date): string {
  const [date, time] = now.toISOString().replace(/[-:]/g, '').split(/[T.]/);
  const milliseconds = now.getUTCMilliseconds().toString(36).padStart(2, '0');
  return `${date}-${time}-${milliseconds}${Math.random().toString(36).slice(2, 6).padEnd(4, '0')}`;
}

export function fileStore(dataFolder: string): Store {
  const runs = join(dataFolder, 'runs');
  const logOf = (id: string) => join(runs, id, 'journal.jsonl');

  return {
    create: async (header) => explained(runs, () => createJournal(join(runs, header.id), header)),

    async ids() {
      const names = fs.existsSync(runs) ? fs.readdirSync(runs) : [];
      return names
        .filter((name) => RUN_ID.test(name))
        .sort()
        .reverse();
    },

    async header(id) {
      for await (const line of linesOf(logOf(id))) return parseHeader(line, logOf(id));
      return parseHeader('', logOf(id));
    },

    async *read(id, onDamage) {
      let number = 0;
      for await (const line of linesOf(logOf(id))) {
        if (++number === 1) {
          parseHeader(line, logOf(id));
          continue;
        }
        const event = parseEvent(line, join(runs, id, 'blobs'));
        if (event) yield event;
        else onDamage?.(number);
      }
    },

    async isLive(id) {
      try {
        const pid = Number(fs.readFileSync(join(runs, id, 'lock'), 'utf8'));
        return pid > 0 && process.kill(pid, 0);
      } catch {
        return false;
      }
    },
  };
}

function createJournal(folder: string, header: RunHeader): Journal {
  const [lock, blobs] = [join(folder, 'lock'), join(folder, 'blobs')];
  fs.mkdirSync(folder, { recursive: true, mode: 0o700 });
  fs.writeFileSync(lock, String(process.pid), { flag: 'wx', mode: 0o600 });
  const fd = fs.openSync(join(folder, 'journal.jsonl'), 'ax', 0o600);
  let size = 0;

  function append(record: object): void {
    const line = Buffer.from(toLine(record, blobs));
    try {
      fs.writeFileSync(fd, line);
      size += line.length;
    } catch (error) {
      // Half a line would spoil the next one, should the disk find room again.
      fs.ftruncateSync(fd, size);
      throw error;
    }
  }

  append({ type: 'header', format: FORMAT, ...header });
  return {
    append: async (event) => explained(folder, () => append({ ...event, at: new Date().toISOString() })),
    flush: async () => explained(folder, () => fs.fdatasyncSync(fd)),
    files: {
      openOutput: createOutputFiles(join(folder, 'outputs')),
      keep: async (bytes) => explained(folder, () => join(blobs, putBlob(blobs, bytes))),
    },
    async close() {
      fs.closeSync(fd);
      fs.rmSync(lock, { force: true });
    },
  };
}

function explained<T>(folder: string, write: () => T): T {
  try {
    return write();
  } catch (error) {
    const isFull = ['ENOSPC', 'EDQUOT', 'EFBIG'].includes(codeOf(error) ?? '');
    const advice = isFull
      ? 'The disk is full. Free some space, or set PAWL_HOME to a folder on another disk.'
      : 'Make that folder writable, or set PAWL_HOME to one that is.';
    throw new PawlError('environment', `Cannot write the journal in ${folder} (${messageOf(error)}). ${advice}`);
  }
}

function parseHeader(line: string, path: string): RunHeader {
  const header = parseJson(line);
  if (!isObject(header) || header.type !== 'header' || typeof header.format !== 'number') {
    throw new PawlError('environment', `${path} is not a journal: its first line is damaged.`);
  }
  if (header.format > FORMAT) {
    const writer = `Pawl ${header.pawlVersion} in format ${header.format}`;
    throw new PawlError('environment', `${path} was written by ${writer}. Upgrade Pawl to read it.`);
  }
  return header as unknown as RunHeader;
}

function parseEvent(line: string, blobFolder: string): Recorded | undefined {
  try {
    const event = fromLine(line, blobFolder);
    return isObject(event) && typeof event.type === 'string' ? (event as unknown as Recorded) : undefined;
  } catch {
    return undefined;
  }
}

/** Splits on LF alone: JSON strings may hold the other characters that `readline` takes for line ends. */
async function* linesOf(path: string): AsyncIterable<string> {
  let rest = '';
  try {
    for await (const chunk of fs.createReadStream(path, 'utf8')) {
      const lines = (rest + chunk).split('\n');
      rest = lines.pop() ?? '';
      yield* lines;
    }
  } catch (error) {
    throw new PawlError('environment', `Cannot read the journal ${path}: ${messageOf(error)}`);
  }
  if (rest) yield rest;
}
