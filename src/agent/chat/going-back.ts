// Turning a conversation to another run, or to an earlier point of its own.
import { usageError } from '../../core/errors.ts';
import { spendSince } from '../../core/run-state.ts';
import { newHeader } from '../../journal/new-header.ts';
import { mayBeBehind } from '../../loop/trail.ts';
import { readLedger } from '../../workspace/changes/history.ts';
import type { Snapshots } from '../../workspace/snapshots.ts';
import { snapshotsOf } from '../places.ts';
import { forkRun } from '../runs/fork-run.ts';
import { storeDescendant } from '../runs/inherit.ts';
import { runDiff } from '../runs/run-diff.ts';
import { holding, loadRun, type StoredRun } from '../runs/stored-run.ts';
import { type Undone, undoRun } from '../runs/undo-run.ts';
import { termsOf } from '../set-up-again.ts';
import type { Turn } from './chat.ts';
import { turnsOf } from './looking-back.ts';
import { gauge, isStored, setUpFor, type Thread, unbegun } from './thread.ts';

const NOTHING: Undone = { actions: [], conflicts: [], uncovered: [] };

export async function turnTo(thread: Thread, id: string): Promise<void> {
  const { header, trail, state } = await loadRun(thread.store, id);
  const isPlanning = termsOf(trail).isPlanning === true;
  const setup = setUpFor({ options: thread.options, header, trail });
  const fresh = unbegun(setup);
  for await (const event of thread.store.read(id)) gauge(fresh, event);
  Object.assign(thread, fresh, { header, trail, state });
  // A plan that was never accepted must not be carried out by a look at it.
  thread.isPlanning ||= isPlanning;
}

async function withSnapshots<Result>(
  thread: Thread,
  stored: StoredRun,
  work: (snapshots: Snapshots) => Promise<Result>,
) {
  const snapshots = snapshotsOf({ ...thread.setup, workspace: stored.root }, stored.state);
  return work(snapshots).finally(() => snapshots.close());
}

export async function patchOf(thread: Thread): Promise<string> {
  return isStored(thread) ? (await runDiff(thread.store, thread.header.id, thread.setup)).patch : '';
}

export async function undo(thread: Thread, what: 'last_turn' | 'redo'): Promise<Undone> {
  if (!isStored(thread)) return NOTHING;
  const { store, header } = thread;
  return holding(store, header.id, (stored, journal) =>
    withSnapshots(thread, stored, async (snapshots) => {
      const to = what === 'redo' ? what : await startOfLastChange(thread, stored, snapshots);
      return undoRun(stored, snapshots, { store, to, journal });
    }),
  );
}

/** The steps before the last turn whose changes still stand. */
async function startOfLastChange({ store }: Thread, { header, state, trail }: StoredRun, snapshots: Snapshots) {
  const { standing } = await readLedger(snapshots, state.checkpoints, () => {});
  let last = mayBeBehind(trail) ? state.steps : 0;
  for (const changes of standing.values()) last = Math.max(last, changes.at(-1)?.step ?? 0);
  return (await turnsOf(store, header.id)).findLast(({ step }) => step < last)?.step ?? 0;
}

export async function rewind(thread: Thread, { index }: Turn): Promise<Undone> {
  const { store, header } = thread;
  const turn = isStored(thread) ? (await turnsOf(store, header.id)).find((it) => it.index === index) : undefined;
  if (!turn) throw usageError('That message is not in this conversation.');

  let branch: string | undefined;
  let mayDiffer = false;
  const undone = await holding(store, header.id, async (stored, journal) => {
    mayDiffer = stored.state.checkpoints.some(({ by }) => by === 'undo');
    // First, since it can be dropped without a trace if the files will not go back.
    branch = turn.index === 0 ? undefined : await branchOff(thread, stored, turn.position);
    return withSnapshots(thread, stored, (snapshots) => undoRun(stored, snapshots, { store, to: turn.step, journal }));
  }).catch(async (error) => {
    if (branch) await store.remove(branch);
    throw error;
  });

  if (branch) await turnTo(thread, branch);
  else {
    const fresh = { ...unbegun(thread.setup), replaces: { header, trail: thread.trail } };
    Object.assign(thread, fresh, { setup: setUpFor({ ...fresh, options: thread.options }) });
  }
  if (branch && (mayDiffer || undone.conflicts.length)) thread.news.push('Files have changed since you last saw them.');
  return undone;
}

export async function fork(thread: Thread, files: 'same' | 'copy'): Promise<string[]> {
  if (!isStored(thread)) throw usageError('There is no conversation to fork yet.');
  const { store, setup, news, isPlanning } = thread;
  const { id, notes } = await holding(store, thread.header.id, async (parent) => {
    if (files === 'same') return { id: await branchOff(thread, parent, Infinity), notes: [] };
    const { header, notes } = await withSnapshots(thread, parent, (snapshots) =>
      forkRun({ store, folders: setup.folders, parent, snapshots, step: parent.state.steps }),
    );
    return { id: header.id, notes };
  });
  await turnTo(thread, id);
  Object.assign(thread, { news, isPlanning });
  return notes;
}

/** A new run in the same workspace, with the first events of this one. Gives its id. */
async function branchOff({ store }: Thread, { header, state }: StoredRun, events: number): Promise<string> {
  const branch = { ...newHeader(header.workspace), project: header.project };
  async function* firstEvents() {
    let copied = 0;
    for await (const event of store.read(header.id)) {
      if (copied++ === events) return;
      yield event;
    }
  }
  await storeDescendant({ store, from: header, to: branch }, firstEvents(), (kept) => ({
    type: 'run_branched',
    from: header.id,
    spend: spendSince(state, kept),
  }));
  return branch.id;
}
