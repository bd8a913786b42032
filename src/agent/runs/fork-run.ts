// A new run that starts where another stood after one of its steps: the same conversation, and a copy of the files.
import { existsSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { usageError } from '../../core/errors.ts';
import type { Recorded } from '../../core/events.ts';
import type { UserFolders } from '../../core/folders.ts';
import { NEW_RUN, nextState } from '../../core/run-state.ts';
import type { Snapshot } from '../../core/snapshot.ts';
import type { Store } from '../../core/store.ts';
import { newHeader } from '../../journal/new-header.ts';
import { enter, newLedger } from '../../workflows/ledger.ts';
import { STOPPED } from '../../workflows/operations.ts';
import type { Snapshots } from '../../workspace/snapshots.ts';
import { createWorktree } from '../../workspace/worktree/worktree.ts';
import type { AgentOptions } from '../options.ts';
import { tryModel } from '../parts/open-model.ts';
import { choosePlace } from '../parts/walls.ts';
import { projectOf, worktreeOf } from '../places.ts';
import { setUpAgain } from '../set-up-again.ts';
import { storeDescendant } from './inherit.ts';
import { damageWarnings, requireStep, requireWorkspace, type StoredRun } from './stored-run.ts';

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
  requireStep(parent, step);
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
    into ?? worktreeOf(folders, named.id),
  );
  const forked = { ...named, workspace: worktree.workspace, project: projectOf(header) };
  const marker = { type: 'run_forked', from: header.id, step, fromWorkspace: header.workspace } as const;
  await storeDescendant({ store, from: header, to: forked }, eventsUpTo(store, header.id, step), () => marker);
  return { header: forked, notes: [...notes, ...worktree.notes] };
}

/** All that had happened when the step after began, or when the run ended with that step done. */
async function* eventsUpTo(store: Store, id: string, step: number): AsyncIterable<Recorded> {
  let state = NEW_RUN;
  const openOperations = new Set<string>();
  // What became of the files while the run lay still is part of a step only if the run went on from there.
  const meanwhile: Recorded[] = [];
  for await (const event of store.read(id)) {
    state = nextState(state, event);
    if ((event.type === 'request' || event.type === 'flow_started') && event.step > step) return;
    if (event.type === 'flow_started') openOperations.add(event.key);
    if (event.type === 'flow_finished') openOperations.delete(event.key);
    if (event.type === 'workflow_finished' && event.error === undefined) openOperations.clear();
    if (event.type === 'run_finished' && state.steps >= step && state.waiting.length + openOperations.size === 0) {
      // Only this says that the workflow gave up, and did not return.
      if (event.ending.reason === STOPPED) yield event;
      return;
    }
    if (event.type === 'run_resumed') yield* meanwhile.splice(0);
    const isMeanwhile =
      event.type === 'checkpoint'
        ? event.by !== 'agent' && (event.isCatchUp || event.by !== 'outside' || meanwhile.length > 0)
        : event.type === 'undo_started';
    if (isMeanwhile) meanwhile.push(event);
    else if (event.type !== 'run_finished') yield event;
  }
}

/** Before a worktree is made: a fork that cannot start must leave nothing behind, least of all a new last run. */
export async function checkFork(options: AgentOptions, parent: StoredRun, step: number, message?: string) {
  const workspace = existsSync(parent.root) ? parent.root : tmpdir();
  const setup = setUpAgain(options, { ...parent, header: { ...parent.header, workspace } });
  if (message !== undefined && setup.settings.workflow) {
    const ledger = newLedger();
    for await (const event of eventsUpTo(setup.store, parent.header.id, step)) enter(ledger, event, parent.header.id);
    if (ledger.execution?.isOver) {
      throw usageError('The workflow had finished by then, so it takes no message. Fork an earlier step, with --at.');
    }
  }
  await choosePlace(setup);
  await tryModel(setup);
}
