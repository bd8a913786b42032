// The latest snapshot of each folder that a run and its workers write in. Checkpoints would not do: a worker's reach the
// journal above it a moment late, and say nothing of how far a worktree has been merged. The list is among the run's
// files, which are saved before every event in its tree, so no recorded result is newer than the files that come back.
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { attempt } from '../../core/errors.ts';
import { isWithin } from '../../core/rules.ts';
import type { Snapshot } from '../../core/snapshot.ts';
import type { Archive } from '../../core/store.ts';
import { type BranchState, partsOf, readState } from '../../workspace/branch/state.ts';
import { archiveSnapshot } from '../../workspace/store/archived.ts';
import { openObjects } from '../../workspace/store/objects.ts';
import { treesIn } from '../../workspace/store/trees.ts';
import type { LocalFiles } from './local-files.ts';

export interface Seen extends Pick<Snapshot, 'id' | 'head'> {
  /** Of a worktree: what its merge must know, and cannot tell from the files. */
  branch?: Pick<BranchState, 'base' | 'written' | 'marked' | 'overruled' | 'relocated'>;
}

/** By the id of the run that owns the folder. */
export type LastSeen = Record<string, Seen>;

export function lastSeenOf(id: string, local: LocalFiles, archive: Archive) {
  const file = join(local.runs, id, 'snapshots.json');
  let [seen, written]: [LastSeen, string] = [{}, ''];

  /** A base that has been edited is no snapshot of any folder, so only the worktree's own store has it. */
  async function archiveBase(folder: string, base: string): Promise<void> {
    const objects = await openObjects(partsOf(folder).store);
    await archiveSnapshot(archive, { objects, trees: treesIn(objects) }, base).finally(() => objects.close());
  }

  return {
    all: () => seen,
    /** Call once the run's files are here. */
    load(): void {
      written = attempt(() => readFileSync(file, 'utf8')) ?? '';
      if (written) seen = JSON.parse(written);
    },
    async note(root: string, { id: snapshot, head }: Snapshot): Promise<void> {
      if (root === local.workspace) seen[id] = { id: snapshot, head };
      const worker = local.workers().find((name) => isWithin(local.branchOf(name), root));
      const state = worker && readState(local.branchOf(worker));
      if (!state) return;
      const { base, written, marked, overruled, relocated } = state;
      if (seen[worker]?.branch?.base !== base) await archiveBase(local.branchOf(worker), base);
      seen[worker] = { id: snapshot, head, branch: { base, written, marked, overruled, relocated } };
    },
    /** A worktree that is gone has been merged. */
    write(): void {
      const isThere = (owner: string) => owner === id || existsSync(partsOf(local.branchOf(owner)).state);
      for (const owner of Object.keys(seen)) if (!isThere(owner)) delete seen[owner];
      const text = JSON.stringify(seen);
      if (text !== written) writeFileSync(file, text, { mode: 0o600 });
      written = text;
    },
  };
}
