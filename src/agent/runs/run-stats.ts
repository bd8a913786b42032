// Sums over stored runs. Each request and call is counted in the journal where it happened, and nowhere else: not in
// the totals that a worker reports to its parent, nor in the copy that a fork or a rewind starts from.

import { followModel } from '../../core/answering-model.ts';
import { messageOf } from '../../core/errors.ts';
import type { EventOf, Recorded, Spend } from '../../core/events.ts';
import { NEW_RUN, nextState } from '../../core/run-state.ts';
import type { RunHeader, Store } from '../../core/store.ts';
import { addUsage, NO_USAGE, type Usage } from '../../core/usage.ts';
import { projectOf } from '../places.ts';
import { belongsTo } from './find-runs.ts';

export const GROUPINGS = ['day', 'project', 'model'] as const;

export interface Tally {
  runs: number;
  outcomes: Map<string, number>;
  steps: number;
  usage: Usage;
  knownCostUsd: number;
  unpricedRequests: number;
  calls: number;
  /** By the tool's name. */
  failures: Map<string, number>;
}

export type Stats = { total: Tally } & Record<(typeof GROUPINGS)[number], Map<string, Tally>>;

/** One thing to count. */
interface Fact {
  at: string;
  model: string;
  outcome?: string;
  isStep?: true;
  spend?: Spend;
  call?: Pick<EventOf<'call_finished'>, 'name' | 'status'>;
}

const FAILURES = ['error', 'invalid', 'timed_out'];

/** Of one project, if that is given. */
export async function statsOf(store: Store, project: string | undefined, warn: (message: string) => void) {
  const skip = (error: unknown) => void warn(messageOf(error));
  const headers = new Map<string, RunHeader>();
  for (const id of await store.ids()) await store.header(id).then((header) => headers.set(id, header), skip);

  const stats: Stats = { total: newTally(), day: new Map(), project: new Map(), model: new Map() };
  for (const header of headers.values()) {
    // A worker may be in a worktree that is gone by now.
    const top = topOf(header, headers);
    if (project !== undefined && !belongsTo(project, top)) continue;
    const itsProject = projectOf(top);
    for (const fact of (await factsOf(store, header, warn).catch(skip)) ?? []) {
      const keys = { day: String(fact.at).slice(0, 10), project: itsProject, model: fact.model };
      add(stats.total, fact);
      for (const by of GROUPINGS) stats[by].set(keys[by], add(stats[by].get(keys[by]) ?? newTally(), fact));
    }
  }
  return stats;
}

function topOf(header: RunHeader, headers: Map<string, RunHeader>): RunHeader {
  const line = new Set([header]);
  for (const { parent = '' } of line) line.add(headers.get(parent) ?? header);
  return [...line].at(-1) ?? header;
}

async function factsOf(store: Store, { id, parent, startedAt }: RunHeader, warn: (message: string) => void) {
  const modelAfter = followModel();
  const unended = (await store.isLive(id)) ? 'running' : 'unfinished';
  let facts: Fact[] = [];
  let outcome: string | undefined = unended;
  let [state, summariser, isDamaged] = [NEW_RUN, 'unknown', false];

  for await (const event of store.read(id, () => (isDamaged = true))) {
    state = nextState(state, event);
    const model = modelAfter(event, state);
    if (event.type === 'side_request') summariser = event.model;
    if (event.type === 'run_resumed') outcome = unended;
    if (event.type === 'run_finished') outcome = event.ending.outcome;
    // A fork is a run to count once it has been taken up.
    if (event.type === 'run_forked' || event.type === 'run_branched') [facts, outcome] = [[], undefined];
    const fact = factIn(event);
    if (fact) facts.push({ ...fact, at: event.at, model: event.type === 'side_reply' ? summariser : model });
  }
  if (isDamaged) warn(`The journal of ${id} is damaged, so some of its cost and calls may be missing.`);
  return outcome && !parent ? [...facts, { at: startedAt, model: state.ownModel ?? 'unknown', outcome }] : facts;
}

function factIn(event: Recorded): Omit<Fact, 'at' | 'model'> | undefined {
  if (event.type === 'reply') return { isStep: true, spend: { usage: event.usage, costUsd: event.costUsd } };
  if (event.type === 'side_reply' || event.type === 'request_failed') return event.spend && { spend: event.spend };
  if (event.type === 'call_finished') return { call: { name: event.tool ?? event.name, status: event.status } };
  return undefined;
}

const newTally = (): Tally => ({
  runs: 0,
  outcomes: new Map(),
  steps: 0,
  usage: NO_USAGE,
  knownCostUsd: 0,
  unpricedRequests: 0,
  calls: 0,
  failures: new Map(),
});

function add(tally: Tally, { outcome, isStep, spend, call }: Fact): Tally {
  const oneMore = (counts: Map<string, number>, key: string) => counts.set(key, (counts.get(key) ?? 0) + 1);
  if (outcome) {
    tally.runs++;
    oneMore(tally.outcomes, outcome);
  }
  if (isStep) tally.steps++;
  if (spend) {
    tally.usage = addUsage(tally.usage, spend.usage);
    if (typeof spend.costUsd === 'number') tally.knownCostUsd += spend.costUsd;
    else tally.unpricedRequests++;
  }
  if (call) {
    tally.calls++;
    if (FAILURES.includes(call.status)) oneMore(tally.failures, call.name);
  }
  return tally;
}
