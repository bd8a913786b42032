// What an evaluation has done so far, a line for each step, so that a kill at any moment loses nothing.

import { appendFileSync, closeSync, fsyncSync, openSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { usageError } from '../../core/errors.ts';
import { isObject, parseJson } from '../../core/json.ts';
import { ofKnownFormat, STORED } from '../../core/stored-format.ts';
import { VERSION } from '../../core/version.ts';
import { claimRun } from '../../journal/lock.ts';
import type { Ran, Verdict } from './verdict.ts';

export const LOG_NAME = 'log.jsonl';

export interface Finished extends Verdict {
  ran: Ran;
  ms: number;
  /** Of a task that another program grades. */
  patch?: string;
}

export type Entry = { key: string } & (
  | { type: 'started'; workspace: string; runId: string }
  | { type: 'spent'; usd?: number; ms?: number }
  /** From here on the workspace may hold the hidden tests, so the agent never gets it again. */
  | { type: 'ran'; ran: Ran; patch?: string }
  | { type: 'finished'; finished: Finished }
  | { type: 'validated' }
);

/** One attempt, as far as it has come. */
export interface Standing {
  /** Over all its starts. */
  usd: number;
  open?: { workspace: string; runId: string; ms: number; usd: number; ran?: Ran; patch?: string };
  finished?: Finished;
  isValidated?: boolean;
}

export type Log = ReturnType<typeof openLog>;

export function openLog(folder: string) {
  const path = join(folder, LOG_NAME);
  const claim = claimRun(folder, path);
  if ('holder' in claim) {
    throw usageError(`Process ${claim.holder} is evaluating into ${folder}. Wait for it, or give another --output.`);
  }
  const file = openSync(path, 'a', 0o600);
  const write = (line: object) => appendFileSync(file, `${JSON.stringify(line)}\n`);
  const standings = new Map<string, Standing>();
  const versions: string[] = [];
  const standingOf = (key: string): Standing => standings.get(key) ?? { usd: 0 };
  const apply = (entry: Entry) => standings.set(entry.key, next(standingOf(entry.key), entry));

  const text = readFileSync(path, 'utf8');
  // A line that a crash cut short is passed over, and what it told of is done again.
  for (const line of text.split('\n').map(parseJson)) {
    if (!isObject(line)) continue;
    if (ofKnownFormat(line, path).type === 'header') versions.push(String(line.pawlVersion));
    else apply(line as unknown as Entry);
  }
  if (text && !text.endsWith('\n')) appendFileSync(file, '\n');

  return {
    standingOf,
    /** The releases of Pawl that have written here, in order. */
    versions: () => (versions.length ? versions : [VERSION]),
    openWorkspaces: () => [...standings.values()].flatMap(({ open }) => open?.workspace ?? []),
    append(entry: Entry): void {
      if (!versions.includes(VERSION)) {
        write({ type: 'header', ...STORED, pawlVersion: VERSION });
        versions.push(VERSION);
      }
      write(entry);
      if (entry.type !== 'spent') fsyncSync(file);
      apply(entry);
    },
    close(): void {
      closeSync(file);
      claim.release();
    },
  };
}

function next(standing: Standing, entry: Entry): Standing {
  const { usd, open } = standing;
  switch (entry.type) {
    case 'started':
      return { usd, open: { workspace: entry.workspace, runId: entry.runId, ms: 0, usd: 0 } };
    case 'spent': {
      const more = entry.usd ?? 0;
      const stint = open && { ...open, ms: open.ms + (entry.ms ?? 0), usd: open.usd + more };
      return { ...standing, usd: usd + more, open: stint };
    }
    case 'ran':
      return { ...standing, open: open && { ...open, ran: entry.ran, patch: entry.patch } };
    case 'finished':
      return { usd, finished: entry.finished };
    case 'validated':
      return { ...standing, isValidated: true };
    default:
      return standing;
  }
}
