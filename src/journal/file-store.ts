// Runs on disk: one folder each, holding an append-only log and its blobs. docs/journal.md describes the format.
import { existsSync, readdirSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { usageError } from '../core/errors.ts';
import type { Store } from '../core/store.ts';
import { isClaimed } from './lock.ts';
import { FORMAT, readEvents, readHeader } from './reader.ts';
import { holdRun, logIn, openWriter, outputsIn } from './writer.ts';

const RUN_ID = /^\d{8}-\d{6}-[0-9a-z]+$/;

/** Sorts by time, and is still short enough to type. */
export function newRunId(now: Date): string {
  const [date, time] = now.toISOString().replace(/[-:]/g, '').split(/[T.]/);
  const milliseconds = now.getUTCMilliseconds().toString(36).padStart(2, '0');
  return `${date}-${time}-${milliseconds}${Math.random().toString(36).slice(2, 6).padEnd(4, '0')}`;
}

export function fileStore(dataFolder: string): Store {
  const runs = join(dataFolder, 'runs');

  function folderOf(id: string): string {
    if (RUN_ID.test(id) && existsSync(join(runs, id))) return join(runs, id);
    throw usageError(`There is no run "${id}" in ${runs}.`);
  }

  return {
    create: async (header) => openWriter(join(runs, header.id), { type: 'header', format: FORMAT, ...header }),
    reopen: async (id) => openWriter(folderOf(id)),
    async ids() {
      const names = existsSync(runs) ? readdirSync(runs) : [];
      return names
        .filter((name) => RUN_ID.test(name))
        .sort()
        .reverse();
    },
    header: async (id) => readHeader(folderOf(id)),
    read: (id, onDamage) => readEvents(folderOf(id), onDamage),
    isLive: async (id) => isClaimed(folderOf(id), logIn(folderOf(id))),
    lastAliveMs: async (id) =>
      (statSync(logIn(folderOf(id)), { throwIfNoEntry: false }) ?? statSync(folderOf(id))).mtimeMs,
    outputFolder: (id) => outputsIn(join(runs, id)),
    async remove(id) {
      holdRun(folderOf(id));
      rmSync(folderOf(id), { recursive: true, force: true });
    },
  };
}
