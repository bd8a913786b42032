import { existsSync } from 'node:fs';
import { usageError } from '../../core/errors.ts';
import { count } from '../../core/format.ts';
import type { RunState } from '../../core/run-state.ts';
import type { Journal, RunHeader, Store } from '../../core/store.ts';
import { createHistory, type History } from '../../loop/history.ts';
import { follow, newTrail, noteDamage, type Trail } from '../../loop/trail.ts';

/** A run as its journal tells it. */
export interface StoredRun {
  header: RunHeader;
  root: string;
  history: History;
  readonly state: RunState;
  trail: Trail;
  lastAliveMs: number;
  /** The workers, at every depth, that were writing in this very workspace when the record ends. */
  atWork: StoredRun[];
}

/** Streams the journal through the folds, so memory follows the conversation and not the file. */
export async function loadRun(store: Store, id: string): Promise<StoredRun> {
  const header = await store.header(id);
  const [history, trail] = [createHistory(), newTrail()];
  for await (const event of store.read(id, (line) => noteDamage(trail, line))) {
    history.apply(event);
    follow(trail, event);
  }
  const lastAliveMs = await store.lastAliveMs(id);
  const atWork: StoredRun[] = [];
  for (const { runId, parent, place } of trail.openWorkers.values()) {
    // One that was cut off before it had a journal has done nothing.
    const worker = parent === id && place === 'shared' && (await loadRun(store, runId).catch(() => undefined));
    if (worker) atWork.push(worker, ...worker.atWork);
  }
  return { header, root: header.workspace, history, state: history.state, trail, lastAliveMs, atWork };
}

/** Does `work` as the run's only writer. */
export async function holding<T>(store: Store, id: string, work: (run: StoredRun, journal: Journal) => Promise<T>) {
  // Before the lock, so that nothing is written beside a journal of a newer format.
  await store.header(id);
  const journal = await store.reopen(id);
  try {
    return await work(await loadRun(store, id), journal);
  } finally {
    await journal.close();
  }
}

/** Makes a run of what `fill` appends: whole, or not at all. */
export async function storeRun(store: Store, header: RunHeader, fill: (journal: Journal) => Promise<void>) {
  const journal = await store.create(header);
  try {
    await fill(journal).then(journal.flush).finally(journal.close);
  } catch (error) {
    await store.remove(header.id);
    throw error;
  }
}

export function requireWorkspace({ header }: Pick<StoredRun, 'header'>): void {
  if (existsSync(header.workspace)) return;
  const advice = `Put it back, or carry on in a new folder with: pawl fork ${header.id}`;
  throw usageError(`The workspace of this run, ${header.workspace}, no longer exists. ${advice}`);
}

export function requireOwnRun({ id, parent }: RunHeader): void {
  if (parent) throw usageError(`${id} worked for run ${parent}. It can only be shown; name that run instead.`);
}

/** The same, and for a worker's worker it names the run at the top. */
export async function requireTopRun(store: Store, header: RunHeader): Promise<RunHeader> {
  const above = header.parent ? await store.header(header.parent).catch(() => undefined) : undefined;
  if (above?.parent) return requireTopRun(store, { ...header, parent: above.parent });
  requireOwnRun(header);
  return header;
}

export function requireStep({ state }: StoredRun, step: number): void {
  if (step > state.steps) throw usageError(`This run has only ${count(state.steps, 'step')}.`);
}

export function damageWarnings({ damagedLines: lines }: Trail): string[] {
  if (!lines.length) return [];
  const where = `${count(lines.length, 'damaged line')}, the first at line ${lines[0]}`;
  return [`The journal has ${where}. What they held is left out, and the lines themselves are kept as they are.`];
}
