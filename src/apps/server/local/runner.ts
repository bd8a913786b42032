// The process in which all runs of one machine work. When the server goes, however it does, they are paused.
import { EventEmitter, once, setMaxListeners } from 'node:events';
import { readdirSync } from 'node:fs';
import { getPriority, setPriority } from 'node:os';
import { join } from 'node:path';
import { foldersFor } from '../../../agent/setup.ts';
import { attempt, messageOf } from '../../../core/errors.ts';
import type { Variables } from '../../../core/folders.ts';
import { sleep } from '../../../core/timing.ts';
import { fileStore } from '../../../journal/file-store.ts';
import { removeTree } from '../../../workspace/files/remove-tree.ts';
import { settle } from '../../common/service/budgets.ts';
import { continueRun } from '../../common/service/continue-run.ts';
import { openRepositories } from '../../common/service/repositories.ts';
import type { Site } from '../../common/service/site.ts';
import { fileRegistry } from './file-registry.ts';
import { placesIn } from './places.ts';
import { createQueue } from './queue.ts';
import { claimRole } from './sole.ts';

export interface Message {
  type: 'wake' | 'cancel';
  id: string;
}

export interface RunnerOptions {
  env: Variables;
  concurrency: number;
  signal: AbortSignal;
  log(line: string): void;
}

export async function runRunner({ env, concurrency, signal: outer, log }: RunnerOptions): Promise<void> {
  const stopping = new AbortController();
  const { signal } = stopping;
  setMaxListeners(0, signal);
  const stopped = once(signal, 'abort');
  outer.addEventListener('abort', () => stopping.abort());
  process.on('disconnect', () => stopping.abort());
  if (!process.connected) stopping.abort();

  // Commands inherit this, so a busy machine answers the API first.
  attempt(() => setPriority(getPriority() + 5));

  const places = placesIn(foldersFor(env));
  const commanded = new EventEmitter();
  const site = localSite(env, commanded);
  // That of a server that was killed may still be pausing its runs.
  const isSole = (async () => {
    while (!signal.aborted && 'holder' in (await claimRole(places.lockOf('runner'), signal))) await sleep(100, signal);
    // No request is on its way now. Money held for a run that has no slot yet would hold up those that have.
    if (!signal.aborted) for (const [key] of await site.registry.list('holds')) await settle(site.registry, key);
  })();

  const faults = new Map<string, string>();
  const queue = createQueue(concurrency, async (id) => {
    try {
      await isSole;
      const ending = await continueRun(site, id, signal);
      if (ending) log(`Run ${id}: ${ending.outcome} (${ending.reason})`);
      faults.delete(id);
    } catch (error) {
      const fault = messageOf(error);
      if (!signal.aborted && faults.get(id) !== fault) log(`Run ${id} is held up, and will be tried again: ${fault}`);
      faults.set(id, fault);
    }
  });
  process.on('message', ({ type, id }: Message) => {
    if (signal.aborted) return;
    commanded.emit(id);
    queue.add(id, { needsSlot: type === 'wake' });
  });

  await isSole;
  // A crash may have come between a run's end and the removal of its clone.
  for (const id of attempt(() => readdirSync(places.clones)) ?? []) {
    const task = await site.registry.get('tasks', id);
    if (task?.ending && !signal.aborted) await site.release?.(task, task.ending);
  }
  await stopped;
  await queue.drain();
  if (process.connected) process.disconnect();
}

function localSite(env: Variables, commanded: EventEmitter): Site {
  const folders = foldersFor(env);
  const places = placesIn(folders);
  const { checkOut } = openRepositories(places.mirrors, env);
  return {
    store: fileStore(folders.data),
    registry: fileRegistry(places.registry),
    env,
    projectOf: ({ repository }) => places.projectOf(repository.name),
    prepare: async ({ id, repository, commit }, stored, signal) =>
      stored?.root ?? checkOut(repository.source, commit, join(places.clones, id), signal),
    async release({ id }, { outcome }) {
      // The patch comes from the snapshots.
      if (outcome !== 'needs_user') await removeTree(join(places.clones, id));
    },
    watch(id, look) {
      commanded.on(id, look);
      return () => commanded.off(id, look);
    },
  };
}
