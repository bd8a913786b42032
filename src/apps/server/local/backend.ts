// The back end of one machine. Runs work in a second process, the runner: their parsing, hashing and syncing then never
// delay an answer, and a crash among them leaves the API up.
import { type ChildProcess, fork } from 'node:child_process';
import { join } from 'node:path';
import { snapshotsOf, workspaceFolder } from '../../../agent/places.ts';
import { removeWorktrees } from '../../../agent/runs/prune.ts';
import { foldersFor } from '../../../agent/setup.ts';
import { usageError } from '../../../core/errors.ts';
import type { Variables } from '../../../core/folders.ts';
import { sleep } from '../../../core/timing.ts';
import { fileStore } from '../../../journal/file-store.ts';
import { tailOf } from '../../../journal/tail.ts';
import { removeTree } from '../../../workspace/files/remove-tree.ts';
import { readTree, runsOf } from '../../common/export/run-tree.ts';
import type { Backend } from '../../common/service/backend.ts';
import { isStored } from '../../common/service/progress.ts';
import { fileRegistry } from './file-registry.ts';
import { placesIn } from './places.ts';
import type { Message } from './runner.ts';
import { claimRole } from './sole.ts';

const RESTART_MS = 1000;

export interface LocalOptions {
  env: Variables;
  /** The script and the arguments that lead to `runRunner`. */
  runner: [script: string, ...args: string[]];
  log(line: string): void;
}

export const localRegistry = (env: Variables) => fileRegistry(placesIn(foldersFor(env)).registry);

export async function localBackend({ env, runner: [script, ...args], log }: LocalOptions): Promise<Backend> {
  const folders = foldersFor(env);
  const places = placesIn(folders);
  const claim = await claimRole(places.lockOf('server'));
  if ('holder' in claim)
    throw usageError(`Process ${claim.holder} already serves ${folders.data}. Stop it, or set another PAWL_HOME.`);
  const [store, registry] = [fileStore(folders.data), localRegistry(env)];

  const closing = new AbortController();
  let runner: ChildProcess | undefined;
  async function keepRunner(): Promise<void> {
    for (; !closing.signal.aborted; await sleep(RESTART_MS, closing.signal)) {
      // Detached, so that Ctrl+C reaches only the server, and Linux shares the cores out between the two.
      const started = fork(script, args, { env, detached: true, stdio: ['ignore', 'ignore', 'inherit', 'ipc'] });
      runner = started;
      const end = await new Promise((ended) => started.on('error', ended).on('exit', (code, by) => ended(by ?? code)));
      if (end !== 0 && !closing.signal.aborted) log(`The runner stopped (${end}). Its runs go on in a new one.`);
    }
  }
  const kept = keepRunner();
  // A message that is lost is made up for by the server's next round.
  const tell = (type: Message['type']) => async (id: string) => void runner?.send({ type, id }, () => {});

  return {
    store,
    registry,
    dispatcher: { wake: tell('wake'), cancel: tell('cancel') },
    tail: (id) => tailOf(join(folders.data, 'runs', id)),
    snapshots: async ({ header, state }) => snapshotsOf({ workspace: header.workspace, folders, env }, state),
    async discard(id) {
      const tree = (await isStored(store, id)) ? await readTree(store, id).catch(() => undefined) : undefined;
      if (tree) await removeWorktrees(store, folders, tree.header);
      for (const { header } of tree ? runsOf(tree).reverse() : []) {
        await removeTree(workspaceFolder(folders, header.workspace));
        await store.remove(header.id);
      }
      await removeTree(join(places.clones, id));
    },
    async close() {
      closing.abort();
      if (runner?.connected) runner.disconnect();
      await kept;
      await registry.close();
      claim.release();
    },
  };
}
