// Folds a journal into all that the page shows of a run. Events can be added at any time.
import { toResult } from '../../../agent/events/public-result.ts';
import { projectOf } from '../../../agent/places.ts';
import { attempt, messageOf } from '../../../core/errors.ts';
import type { EventOf, Recorded } from '../../../core/events.ts';
import { count } from '../../../core/format.ts';
import { costOf, NEW_RUN, nextState, type RunState, repliesOf } from '../../../core/run-state.ts';
import type { RunHeader, Store } from '../../../core/store.ts';
import { asTyped } from '../../../extensions/skills/heading.ts';
import { nextCommand } from '../../common/next-step.ts';
import { sectionsOf } from '../../common/receipt.ts';
import { type Receipt, type RunFacts, type RunRecord, type Step, type StoredRequest, TIME_KINDS } from '../data.ts';
import { createClock, noTimes } from './clock.ts';
import { createSizes } from './sizes.ts';
import { createTimeline } from './timeline.ts';

export interface RunFold {
  readonly header: RunHeader;
  /** Takes in what the store has gained since the last call. Calls must not overlap. */
  catchUp(store: Store): Promise<void>;
  /** Its steps go on changing as events are added. */
  record(): RunRecord;
  /** The same with the steps' sizes, which only the charts wait for. */
  measured(): RunRecord;
  /** Without what only the loops use, such as the calls that wait. */
  state(): RunState;
}

export function createRunFold(header: RunHeader): RunFold {
  const { id, startedAt, workspace, parent } = header;
  const [timeline, measure, clock] = [createTimeline(workspace, startedAt), createSizes(), createClock()];
  const project = projectOf(header);
  const requests: StoredRequest[] = [];
  const ancestors: RunFacts['ancestors'] = [];
  const unmeasured: { event: Recorded; step: Step }[] = [];
  let state = NEW_RUN;
  let [task, model] = ['', ''];
  let receipt: Receipt | undefined;
  let [events, unfit, isLive] = [0, 0, false];
  let damage: string[] = [];

  function receiptOf(event: EventOf<'run_finished'>): Receipt {
    const result = toResult(event, state, header);
    // The page has the workers as a tree.
    const sections = sectionsOf(result, (text) => text).filter(({ title }) => title !== 'Workers');
    const next = parent ? undefined : nextCommand(result);
    return { ...event.ending, answer: state.answer, sections, changedFiles: event.changedFiles, next };
  }

  function apply(event: Recorded): void {
    // The time up to a request belongs to the step before it.
    clock(event, timeline.current().times);
    const step = timeline.apply(event, events);
    unmeasured.push({ event, step });

    const before = state;
    if (bearsOnReceipt(event)) state = nextState(state, event);
    // The turns that a rewind left behind count for the run, and are none of its steps.
    if (event.type !== 'run_branched') charge(step, before, state);

    if (event.type === 'run_started') [task, model] = [asTyped(event.task), event.model];
    if (event.type === 'run_resumed') [model, receipt] = [event.model, undefined];
    if (event.type === 'run_forked' || event.type === 'run_branched') {
      ancestors.push({ id: event.from, step: step.step, isFork: event.type === 'run_forked' });
      receipt = undefined;
    }
    if (event.type === 'run_finished') receipt = receiptOf(event);
    if (event.type === 'request')
      requests.push({ number: event.number, keep: event.keep, add: event.add, sha256: event.sha256 });
    if (event.type === 'side_request')
      requests.push({ number: event.number, keep: 0, add: [event.body], isSide: true });
  }

  async function catchUp(store: Store): Promise<void> {
    // Asked first, so that a run which ends meanwhile is not taken for one that was killed.
    isLive = await store.isLive(id);
    const lines: number[] = [];
    let [seen, seenAtDamage] = [0, -1];
    const problems: string[] = [];
    try {
      const onDamage = (line: number) => {
        lines.push(line);
        seenAtDamage = seen;
      };
      for await (const event of store.read(id, onDamage)) {
        if (++seen <= events) continue;
        events = seen;
        try {
          apply(event);
        } catch {
          // It is still JSON with the right fields, but one of them holds something else.
          unfit++;
        }
      }
    } catch (error) {
      problems.push(messageOf(error));
    }
    // The last line of a live run may be half written.
    if (isLive && seenAtDamage === seen) lines.pop();
    if (lines.length)
      problems.push(`The journal has ${count(lines.length, 'damaged line')}, the first at line ${lines[0]}.`);
    if (unfit) problems.push(`${count(unfit, 'event')} could not be understood.`);
    damage = problems;
  }

  function record(): RunRecord {
    const { steps } = timeline;
    const times = noTimes();
    for (const step of steps) for (const kind of TIME_KINDS) times[kind] += step.times[kind];
    const outcome = receipt?.outcome ?? (isLive ? 'running' : 'unfinished');
    const ms = TIME_KINDS.reduce((sum, kind) => sum + times[kind], 0);
    const totals = { steps: repliesOf(state), costUsd: costOf(state), usage: state.usage, ms, times };
    const named = { id, startedAt, project, workspace, parent, ancestors, task, model };
    const version = `${events}.${outcome}.${damage.length}`;
    const facts = {
      ...named,
      ...totals,
      version,
      outcome,
      receipt,
      children: timeline.children(),
      damage,
    };
    return { facts, steps, requests };
  }

  function measured(): RunRecord {
    for (const { event, step } of unmeasured.splice(0)) attempt(() => measure(event, step));
    return record();
  }

  return { header, catchUp, record, measured, state: () => state };
}

/** Half of a run's events matter only to the loops and their guards, and are the dearest to fold. */
const bearsOnReceipt = (event: Recorded) =>
  event.type === 'call_finished'
    ? event.says !== undefined
    : event.type !== 'request' && event.type !== 'write_started';

function charge(step: Step, before: RunState, after: RunState): void {
  const costUsd = after.knownCostUsd - before.knownCostUsd;
  if (after.hasUnknownCost && after.usage.input > before.usage.input && costUsd === 0) step.costUsd = null;
  else if (step.costUsd !== null) step.costUsd += Math.max(0, costUsd);
}

export async function foldRun(store: Store, id: string): Promise<RunFold> {
  const fold = createRunFold(await store.header(id));
  await fold.catchUp(store);
  return fold;
}
