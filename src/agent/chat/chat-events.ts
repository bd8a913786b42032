// The journal's events as a person in a conversation hears them, live or afterwards.
import { decodeText } from '../../core/encoding.ts';
import type { EventOf, LiveEvent, RunEvent } from '../../core/events.ts';
import { MIB } from '../../core/format.ts';
import { NEW_RUN, nextState, type RunState, repliesOf, spendSince } from '../../core/run-state.ts';
import type { RunHeader, Store } from '../../core/store.ts';
import { usedSince } from '../../core/tree.ts';
import { SETTINGS_CHANGED } from '../attendance.ts';
import type { RunResult } from '../events/event-schema.ts';
import { toPublic } from '../events/public-events.ts';
import { publicUsage, publicWorker, toResult } from '../events/public-result.ts';
import { toTeamEvent } from '../events/team-events.ts';
import type { ChatEvent } from './chat.ts';

export const MOST_DIFF_BYTES = MIB;

/** Whether this is a request whose price is unknown. */
export function isUnpriced(event: RunEvent | LiveEvent): boolean {
  if (event.type === 'reply') return event.costUsd === null;
  if (event.type === 'worker_progress') return event.spend.costUsd === null;
  if (event.type === 'review') return event.review.spend.costUsd === null;
  return (event.type === 'side_reply' || event.type === 'request_failed') && event.spend?.costUsd === null;
}

/** `from` is the state before the first event that it gets. */
export function createTeller(header: RunHeader, from: RunState) {
  let turnFrom = from;
  let hasUnpricedRequest = false;
  let hasCompacted = false;
  let errand: EventOf<'run_resumed'>['errand'];

  function resultOf(event: EventOf<'run_finished'>, state: RunState): RunResult {
    const { usage } = spendSince(state, turnFrom);
    const costUsd = hasUnpricedRequest ? null : state.knownCostUsd - turnFrom.knownCostUsd;
    const totals = { steps: repliesOf(state) - repliesOf(turnFrom), usage: publicUsage(usage), cost_usd: costUsd };
    const hasWorked = state.hasChangedFiles && !errand;
    const changed_files = hasWorked ? event.changedFiles : [];
    return {
      ...toResult(event, state, header),
      ...totals,
      changed_files,
      workers: workersSince(state, turnFrom),
      // Here the model speaks for itself.
      message: (event.ending.reason === 'question' && state.stop?.question) || event.ending.message,
    };
  }

  return (event: RunEvent | LiveEvent, state: RunState): ChatEvent | undefined => {
    hasUnpricedRequest ||= isUnpriced(event);
    hasCompacted ||= event.type === 'compaction';
    switch (event.type) {
      case 'run_started':
        return { type: 'said', text: event.task, images: event.images, isSteering: false };
      case 'user_message':
        return { type: 'said', text: event.text, images: event.images, isSteering: event.isSteering === true };
      case 'run_resumed':
        [errand, hasCompacted] = [event.errand, false];
        return undefined;
      case 'run_forked':
      case 'run_branched':
        [turnFrom, hasUnpricedRequest] = [state, false];
        return undefined;
      case 'run_finished': {
        if (event.ending.reason === SETTINGS_CHANGED.reason) return undefined;
        const result = resultOf(event, state);
        [turnFrom, hasUnpricedRequest] = [state, false];
        // A compaction that goes well ends as the turn before it did, even if that was in an error.
        const isRepeat = errand === 'compact' && (hasCompacted || result.outcome !== 'error');
        return isRepeat ? undefined : { type: 'turn_ended', result };
      }
      case 'output':
        return { type: 'tool_output', call_id: event.callId, text: event.isSample ? `\n${event.text}` : event.text };
      case 'check_output':
        return event;
      case 'writing': {
        const [before, after] = [event.before && shown(event.before), shown(event.after)];
        if (after === undefined || (event.before && before === undefined)) return undefined;
        return { type: 'file_written', call_id: event.callId, path: event.path, before, after };
      }
      default:
        // The cases above are all that give the other public events.
        return toTeamEvent(event, state) ?? (toPublic(event, state, header) as ChatEvent | undefined);
    }
  };
}

/** Those that have worked since, with what they have used since. */
function workersSince(now: RunState, then: RunState): RunResult['workers'] {
  return Object.values(now.workers).flatMap((worker) => {
    const before = then.workers[worker.runId];
    const wasIdle = before?.steps === worker.steps && before.ending?.outcome === worker.ending?.outcome;
    return wasIdle ? [] : publicWorker({ ...worker, ...(before && usedSince(worker, before)) });
  });
}

const shown = (bytes: Uint8Array) => (bytes.length > MOST_DIFF_BYTES ? undefined : decodeText(bytes)?.text);

export async function* pastOf(store: Store, header: RunHeader): AsyncIterable<ChatEvent> {
  const tell = createTeller(header, NEW_RUN);
  let state = NEW_RUN;
  for await (const event of store.read(header.id)) {
    state = nextState(state, event);
    const told = tell(event, state);
    if (told) yield told;
  }
}
