// A run with its workers and reviewers, as far as their journals can be read.
import { followModel } from '../../../core/answering-model.ts';
import { messageOf } from '../../../core/errors.ts';
import type { Recorded } from '../../../core/events.ts';
import { count } from '../../../core/format.ts';
import { NEW_RUN, nextState, type RunState } from '../../../core/run-state.ts';
import type { RunHeader, Store } from '../../../core/store.ts';

export type Warn = (message: string) => void;

export interface Entry {
  event: Recorded;
  step: number;
  model: string;
  /** The run in which it happened, where this one is a fork that holds a copy. */
  copiedFrom?: string;
}

export interface RunTree {
  header: RunHeader;
  /** `main`, a worker's name, or `review`. */
  name: string;
  /** Without the bodies of requests. */
  entries: Entry[];
  state: RunState;
  isLive: boolean;
  children: RunTree[];
  /** What could not be read of this run, or of a run that it started. */
  gaps: string[];
}

/** Rejects only if the run itself cannot be read at all. */
export async function readTree(store: Store, runId: string, warn?: Warn): Promise<RunTree> {
  const seen = new Set([runId]);

  async function read(id: string, name: string, copiedFrom?: string): Promise<RunTree> {
    const [header, isLive] = [await store.header(id), await store.isLive(id)];
    const run: RunTree = { header, name, isLive, children: [], ...(await readEntries(store, id)) };
    for (const entry of run.entries) entry.copiedFrom ??= copiedFrom;
    for (const entry of run.entries) {
      const child = startedBy(entry.event, run.state);
      if (!child || seen.has(child.runId)) continue;
      seen.add(child.runId);
      await read(child.runId, child.name, entry.copiedFrom).then(
        (tree) => run.children.push(tree),
        (error) => run.gaps.push(`The record of ${child.name} is left out. ${messageOf(error)}`),
      );
    }
    for (const gap of run.gaps) warn?.(gap);
    return run;
  }
  return read(runId, 'main');
}

async function readEntries(store: Store, id: string): Promise<Pick<RunTree, 'entries' | 'state' | 'gaps'>> {
  const [entries, damaged, modelAfter] = [[] as Entry[], [] as number[], followModel()];
  let state = NEW_RUN;
  for await (const event of store.read(id, (line) => damaged.push(line))) {
    state = nextState(state, event);
    if (event.type === 'run_forked' || event.type === 'run_branched')
      for (const entry of entries) entry.copiedFrom ??= event.from;
    const model = modelAfter(event, state);
    if (event.type !== 'request' && event.type !== 'side_request') entries.push({ event, step: state.steps, model });
  }
  const where = `${count(damaged.length, 'damaged line')}, the first at line ${damaged[0]}`;
  const gaps = damaged.length ? [`The journal of ${id} has ${where}. What they held is left out.`] : [];
  return { entries, state, gaps };
}

/** A journal also tells of the workers of its workers, which are left to those. */
function startedBy(event: Recorded, { workers }: RunState): { runId: string; name: string } | undefined {
  if (event.type === 'review') return { runId: event.review.runId, name: 'review' };
  return event.type === 'worker_started' && !workers[event.parent] ? event : undefined;
}

/** Each run before those that it started. */
export const runsOf = (run: RunTree): RunTree[] => [run, ...run.children.flatMap(runsOf)];
