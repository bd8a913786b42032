// The first look at the files of a stored run: resume, undo and diff all start with it.
import { readdirSync, rmSync, statSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import type { EventOf } from '../core/events.ts';
import type { RunState } from '../core/run-state.ts';
import type { Checkpoint } from '../core/snapshot.ts';
import { HEARTBEAT_MS } from '../core/store.ts';
import { changedSince } from '../workspace/files/changed-since.ts';
import type { Snapshots } from '../workspace/snapshots.ts';
import { checkpointOf } from './history.ts';
import { mayBeBehind, type Trail } from './trail.ts';

/** The run lived at most one heartbeat longer than its journal shows, and its commands a moment more. */
const SLACK_MS = HEARTBEAT_MS + 50;

export interface Stored {
  root: string;
  state: RunState;
  trail: Trail;
  lastAliveMs: number;
  /** The workers, at every depth, that were writing in this very workspace when the record ends. */
  atWork: Stored[];
}

/** Undefined for a run that never touched a file. After a crash, what changed before the run died is its own. */
export async function catchUp(stored: Stored, snapshots: Snapshots): Promise<EventOf<'checkpoint'> | undefined> {
  const { root, state, trail, lastAliveMs } = stored;
  const last = state.checkpoints.at(-1);
  if (!last) return undefined;
  // A message does not wait for a walk. What the watcher has missed is found before the turn's first change.
  const now = { ...(await snapshots.take({ thorough: false })), step: state.steps };
  const as = (whose: Omit<Checkpoint, 'id' | 'step'>) => ({
    ...checkpointOf(state, { ...now, ...whose }),
    isCatchUp: true as const,
  });
  const { openUndo, openMerge } = trail;
  if (!mayBeBehind(trail) && !openUndo) return as({ by: 'outside' });

  const paths = (await snapshots.diff(last.id, now.id)).map(({ path }) => path);
  const later = new Set(changedSince(root, paths, lastAliveMs + SLACK_MS));
  const inTime = (among: string[]) => among.filter((path) => !later.has(path));
  if (openUndo) {
    const planned = new Set(openUndo.paths);
    return { ...as({ by: openUndo.by, only: inTime(paths.filter((path) => planned.has(path))) }), step: openUndo.step };
  }
  const writers = [stored, ...stored.atWork];
  const reach = new Set([...writers.flatMap((it) => reachOf(it, paths)), ...(await unreported(stored, snapshots))]);
  const inReach = paths.filter((path) => reach.has(path));
  const folders = [...reach].filter((path) => path.endsWith('/'));
  const inPlace = [...trail.openWorkers.values()].find(({ step, place }) => step && place === 'shared');
  const unsure = inReach.filter((path) => later.has(path));
  const step = openMerge?.step ?? inPlace?.step ?? state.steps;
  return { ...as({ by: 'agent', only: [...inTime(inReach), ...folders], unsure }), step };
}

/** What it may have been writing, of these paths or others. */
function reachOf({ root, trail }: Stored, changed: string[]): string[] {
  const { openCall, openWrite, openMerge, mayHaveChangedFiles } = trail;
  const isOnlyAWrite = openCall?.effect === 'write' && !trail.hadJobs;
  if (trail.openSteps.size > 0 || (mayHaveChangedFiles && !isOnlyAWrite)) return changed;
  return [...(mayHaveChangedFiles && openWrite ? [relative(root, openWrite.path)] : []), ...(openMerge?.paths ?? [])];
}

/** A worker records a checkpoint a moment before the runs above it do. */
async function unreported({ state, atWork }: Stored, snapshots: Snapshots): Promise<string[]> {
  let paths: string[] = [];
  for (const { checkpoints } of atWork.map((worker) => worker.state)) {
    const known = checkpoints.findLastIndex(({ id }) => id === state.checkpoints.at(-1)?.id);
    for (const { id, by, only, follows } of known < 0 ? [] : checkpoints.slice(known + 1)) {
      if (by !== 'agent' || !follows) continue;
      paths = paths.concat(only ?? (await snapshots.diff(follows.id, id)).map(({ path }) => path));
    }
  }
  return paths;
}

/** What changed while the cut-off call ran. Some of that may be in a checkpoint from before the crash. */
export async function changedByOpenCall({ state, trail }: Stored, snapshots: Snapshots, caughtUp?: Checkpoint) {
  const [from, to] = [trail.beforeOpenCall, state.checkpoints.at(-1)?.id];
  const recorded = trail.openCall && from && to ? await snapshots.diff(from, to) : [];
  return [...new Set([...recorded.map(({ path }) => path), ...(caughtUp?.only ?? [])])];
}

/** A write or a merge that was killed before a rename leaves its draft beside the file. */
export function removeDraft(stored: Stored): void {
  const written = [stored, ...stored.atWork].flatMap(({ root, trail: { openWrite, openMerge } }) => [
    ...(openWrite ? [openWrite.path] : []),
    ...(openMerge?.paths.map((path) => join(root, path)) ?? []),
  ]);
  for (const folder of new Set(written.map(dirname))) removeDraftsIn(folder, stored.lastAliveMs);
}

function removeDraftsIn(folder: string, lastAliveMs: number): void {
  try {
    for (const name of readdirSync(folder).filter((entry) => /^\.pawl-[\w-]+\.tmp$/.test(entry))) {
      if (statSync(join(folder, name)).birthtimeMs <= lastAliveMs + SLACK_MS) rmSync(join(folder, name));
    }
  } catch {
    // The folder was never made, or was private to the sandbox.
  }
}
