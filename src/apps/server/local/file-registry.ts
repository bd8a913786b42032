// The registry of one machine: a log with a line for each transaction, and its rows in memory. Writers take turns by a
// lock, and readers catch up with the log first, so `pawl serve token` works beside a running server.

import * as fs from 'node:fs';
import { join } from 'node:path';
import { setImmediate as breathe } from 'node:timers/promises';
import { promisify } from 'node:util';
import { messageOf, PawlError } from '../../../core/errors.ts';
import { isObject, parseJson } from '../../../core/json.ts';
import { ofKnownFormat, STORED } from '../../../core/stored-format.ts';
import { sleep, takeTurns } from '../../../core/timing.ts';
import { claimRun } from '../../../journal/lock.ts';
import { readRange } from '../../../journal/tail.ts';
import type { Range, Reader, Registry, Table, Writer } from '../../common/service/registry.ts';

/** With no row, a deletion. */
type Change = [table: Table, key: string, row?: unknown];
type Tables = Map<Table, Map<string, unknown>>;

const HEADER = `${JSON.stringify(STORED)}\n`;
const LOCK_WAIT_MS = 15_000;
/** The log is rewritten once it has this many lines more than twice its rows. */
const SLACK_LINES = 2000;
/** Of a table's rows, until a key comes or goes. */
const sortedKeys = new WeakMap<object, string[]>();
const sync = promisify(fs.fdatasync);

export function fileRegistry(folder: string): Registry {
  const path = join(folder, 'registry.jsonl');
  const inTurn = takeTurns();
  let log = { tables: new Map() as Tables, file: '', bytes: 0, lines: 0 };

  function catchUp(): Tables {
    const stat = fs.statSync(path, { throwIfNoEntry: false });
    const file = stat ? `${stat.ino} ${stat.birthtimeMs}` : '';
    if (file !== log.file) log = { tables: new Map(), file, bytes: 0, lines: 0 };
    if (!stat || stat.size <= log.bytes) return log.tables;
    const added = readRange(path, log.bytes, stat.size);
    // What follows the last line's end is being written, or was torn by a crash.
    for (let start = 0, end = added.indexOf(10); end >= 0; start = end + 1, end = added.indexOf(10, start)) {
      const line = ofKnownFormat(parseJson(added.toString('utf8', start, end)), path);
      const changes = isObject(line) && line.format ? [] : line;
      if (!Array.isArray(changes)) throw damaged(path, log.lines + 1);
      for (const [table, key, row] of changes as Change[]) {
        const rows = rowsOf(log.tables, table);
        if (row === undefined || !rows.has(key)) sortedKeys.delete(rows);
        if (row === undefined) rows.delete(key);
        else rows.set(key, row);
      }
      log.bytes += end + 1 - start;
      log.lines++;
    }
    return log.tables;
  }

  async function lock(): Promise<() => void> {
    fs.mkdirSync(folder, { recursive: true, mode: 0o700 });
    for (const until = Date.now() + LOCK_WAIT_MS; ; await sleep(1 + Math.random() * 10)) {
      const claim = claimRun(folder, path);
      if ('release' in claim) return claim.release;
      if (Date.now() > until) throw new PawlError('environment', `Process ${claim.holder} does not let go of ${path}.`);
    }
  }

  function append(changes: Change[]): number {
    const fd = fs.openSync(path, 'a', 0o600);
    try {
      fs.ftruncateSync(fd, log.bytes);
      fs.writeFileSync(fd, `${log.bytes ? '' : HEADER}${JSON.stringify(changes)}\n`);
      return fd;
    } catch (error) {
      fs.closeSync(fd);
      throw new PawlError('environment', `Cannot write ${path}: ${messageOf(error)}`);
    }
  }

  function compact(): void {
    const rows = [...log.tables.values()].reduce((sum, { size }) => sum + size, 0);
    if (log.lines < 2 * rows + SLACK_LINES) return;
    const fd = fs.openSync(`${path}.new`, 'w', 0o600);
    try {
      fs.writeFileSync(fd, HEADER);
      for (const [table, all] of log.tables)
        for (const [key, row] of all) fs.writeFileSync(fd, `${JSON.stringify([[table, key, row]])}\n`);
      fs.fdatasyncSync(fd);
    } finally {
      fs.closeSync(fd);
    }
    fs.renameSync(`${path}.new`, path);
  }

  /** Gives the file that is still to be synced: that takes long, and the next transaction need not wait for it. */
  async function commit<T>(work: (rows: Writer) => Promise<T>): Promise<{ result: T; fd?: number }> {
    // A queue of transactions would otherwise run to its end before any read is answered.
    await breathe();
    const release = await lock();
    try {
      catchUp();
      compact();
      const draft: Tables = new Map();
      const write = async (table: Table, key: string, row?: unknown) => void rowsOf(draft, table).set(key, row);
      const result = await work({ ...readerOf(catchUp, draft), put: write, delete: write });
      const changes = [...draft].flatMap(([table, rows]) =>
        [...rows].map(([key, row]): Change => (row === undefined ? [table, key] : [table, key, row])),
      );
      catchUp();
      return { result, fd: changes.length ? append(changes) : undefined };
    } finally {
      release();
    }
  }

  return {
    ...readerOf(catchUp, new Map()),
    async transaction(work) {
      const { result, fd } = await inTurn(() => commit(work));
      if (fd !== undefined) await sync(fd).finally(() => fs.closeSync(fd));
      return result;
    },
    close: () => inTurn(() => {}),
  };
}

function readerOf(stored: () => Tables, draft: Tables): Reader {
  const rowAt = (tables: Tables, table: Table, key: string) =>
    (draft.get(table)?.has(key) ? draft : tables).get(table)?.get(key) as never;
  return {
    get: async (table, key) => rowAt(stored(), table, key),
    async list(table, { prefix = '', after, isDescending, limit }: Range = {}) {
      const tables = stored();
      const isLater = (key: string) => after === undefined || (isDescending ? key < after : key > after);
      const [rows, drafted] = [rowsOf(tables, table), draft.get(table)];
      const known = sortedKeys.get(rows) ?? [...rows.keys()].sort();
      sortedKeys.set(rows, known);
      const keys = drafted ? [...new Set([...known, ...drafted.keys()])].sort() : known;
      const found: [string, never][] = [];
      for (const key of isDescending ? keys.toReversed() : keys) {
        if (found.length === limit) break;
        const row = key.startsWith(prefix) && isLater(key) ? rowAt(tables, table, key) : undefined;
        if (row !== undefined) found.push([key, row]);
      }
      return found;
    },
  };
}

function rowsOf(tables: Tables, table: Table): Map<string, unknown> {
  const rows = tables.get(table) ?? new Map();
  tables.set(table, rows);
  return rows;
}

/** Passing over the line could bring a revoked token back. */
const damaged = (path: string, line: number) =>
  new PawlError('environment', `Line ${line} of ${path} is damaged. Restore the file, or remove that line.`);
