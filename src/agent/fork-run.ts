// A new run that starts where another stood after one of its steps: the same conversation, and a copy of the files.
import { join } from 'node:path';
import { usageError } from '../core/errors.ts';
import type { Recorded } from '../core/events.ts';
import type { UserFolders } from '../core/folders.ts';
import { count } from '../core/format.ts';
import type { Snapshot } from '../core/snapshot.ts';
import type { Store } from '../core/store.ts';
import { projectRoot } from '../workspace/project-root.ts';
import type { Snapshots } from '../workspace/snapshots.ts';
import { createWorktree } from '../workspace/worktree.ts';
import { newHeader } from './run-task.ts';
import { damageWarnings, requireWorkspace, type StoredRun } from './stored-run.ts';

interface Fork {
  store: Store;
  folders: UserFolders;
  parent: StoredRun;
  snapshots: Snapshots;
  step: number;
  /** By default, a folder among Pawl's own. */
  into?: string;
}

export async function forkRun({ store, folders, parent, snapshots, step, into }: Fork) {
  const { header, state, trail } = parent;
  if (step > state.steps) throw usageError(`This run has only ${count(state.steps, 'step')}.`);
  if (step < (trail.forkedAt ?? 0)) {
    throw usageError(
      `The files of step ${step} belong to the run that this one came from. Fork ${trail.ancestors.at(-1)}.`,
    );
  }
  const notes = damageWarnings(trail);
  let snapshot: Snapshot | undefined = state.checkpoints[0];
  for await (const event of eventsUpTo(store, header.id, step)) {
    if (event.type === 'checkpoint') snapshot = event;
    if (event.type === 'run_forked') snapshot = state.checkpoints[0];
  }
  if (!snapshot) {
    requireWorkspace(parent);
    notes.push('That run changed nothing and took no snapshot, so the fork has the files as they are now.');
  }

  const named = newHeader(header.workspace);
  const worktree = await createWorktree(
    snapshots,
    snapshot ?? (await snapshots.take()),
    into ?? join(folders.data, 'worktrees', named.id),
  );
  const forked = { ...named, workspace: worktree.workspace, project: header.project ?? projectRoot(header.workspace) };
  const journal = await store.create(forked);
  try {
    for await (const event of eventsUpTo(store, header.id, step)) await journal.append(event);
    await journal.append({ type: 'run_forked', from: header.id, step });
    await journal.flush();
  } catch (error) {
    await journal.close();
    await store.remove(forked.id);
    throw error;
  }
  await journal.close();
  return { header: forked, notes: [...notes, ...worktree.notes] };
}

/** All that the model had been told when it was asked for the step after. */
async function* eventsUpTo(store: Store, id: string, step: number): AsyncIterable<Recorded> {
  for await (const event of store.read(id)) {
    if (event.type === 'request' && event.step > step) return;
    // What became of the files once the run had stopped is no part of any step.
    const isAfterwards =
      event.type === 'checkpoint' &&
      (event.isCatchUp ? event.by === 'outside' : event.by === 'undo' || event.by === 'redo');
    if (event.type !== 'run_finished' && !isAfterwards) yield event;
  }
}
