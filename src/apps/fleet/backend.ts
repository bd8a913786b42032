// `pawl serve` in a fleet. It runs nothing itself: it reads the database, and tells Temporal which runs are due.
import { join } from 'node:path';
import { snapshotsOf } from '../../agent/places.ts';
import { foldersFor } from '../../agent/setup.ts';
import { isEnvFile } from '../../extensions/secrets.ts';
import { newRunId } from '../../journal/file-store.ts';
import { dayOf, dropDayIfUnused, postgresArchive } from '../../journal/postgres/archive.ts';
import { postgresStore } from '../../journal/postgres/store.ts';
import { removeTree } from '../../workspace/files/remove-tree.ts';
import type { Backend } from '../common/service/backend.ts';
import { continueRun } from '../common/service/continue-run.ts';
import { readProgress } from '../common/service/progress.ts';
import type { Registry } from '../common/service/registry.ts';
import { openFleetDatabase } from './database.ts';
import type { DatabaseOptions, FleetOptions } from './options.ts';
import { postgresRegistry } from './registry.ts';
import { temporalWaker } from './waker.ts';

/** A request rides out a restart of the database, and is refused in a longer outage. */
const REQUEST_WAIT_MS = 5000;

/** For managing tokens, which needs no Temporal. */
export async function fleetRegistry(options: DatabaseOptions): Promise<Registry> {
  const patience = { waitMs: REQUEST_WAIT_MS };
  const { session, close } = await openFleetDatabase({ ...options, log() {} }, patience);
  return { ...postgresRegistry(session(patience)), close };
}

/** Waits until the database answers, or `signal` is aborted. */
export async function fleetBackend(options: FleetOptions, failoverMs: number, signal: AbortSignal): Promise<Backend> {
  const { env } = options;
  const folders = foldersFor(env);
  const database = await openFleetDatabase(options, { signal });
  const session = database.session({ waitMs: REQUEST_WAIT_MS });
  const store = postgresStore(session, { folder: join(folders.data, 'fleet-server') });
  const registry = postgresRegistry(session);
  const { wake, close } = temporalWaker(options, registry, database.queue, failoverMs);

  /** A run that no worker holds needs only its ending recorded. One that has not begun may be in a worker's hands. */
  async function endIfIdle(id: string): Promise<void> {
    if (!(await readProgress(store, id)) || (await store.isLive(id))) return;
    const prepare = () => Promise.reject(new Error('The server has no workspaces.'));
    await continueRun({ store, registry, env, prepare }, id, new AbortController().signal);
    await removeTree(store.folderOf(id));
  }

  return {
    store,
    registry,
    dispatcher: {
      wake,
      async cancel(id) {
        // Where that fails, a worker does it.
        await endIfIdle(id).catch(() => {});
        await wake(id);
      },
    },
    tail(id) {
      let seen = 0;
      return async function* () {
        for await (const [position, event] of store.readAfter(id, seen)) {
          seen = position;
          if (event) yield event;
        }
      };
    },
    async snapshots({ header, state }) {
      // The viewer redacts diffs by the run's .env files.
      const archive = { ...postgresArchive(session, await store.rootOf(header.id)), forDiffs: { needs: isEnvFile } };
      return snapshotsOf({ workspace: header.workspace, folders, env, store: { ...store, archive } }, state);
    },
    async discard(id) {
      if ((await store.lengthOf(id)) !== undefined) await store.remove(id);
      const day = dayOf(id);
      const isOver =
        day < dayOf(newRunId(new Date())) && !(await registry.list('due', { prefix: day, limit: 1 })).length;
      if (isOver) await dropDayIfUnused(session, day);
    },
    async close() {
      await close();
      await database.close();
    },
  };
}
