// The conversation as a pure function of its events: each gives the next state, and whatever is now finished.

import type { ChatEvent, Heard } from '../../../agent/chat/chat.ts';
import { CUT_OFF, describeCompaction, describeRetry, describeTakeover } from '../../common/steps.ts';
import { disbanded, isOfTeam } from '../../common/team.ts';
import { changeBetween } from './changes.ts';
import { addReasoning, addText, completeReply, endReply } from './reduce-reply.ts';
import {
  amend,
  cutShort,
  finishCall,
  finishCheck,
  finishShell,
  nameOfCall,
  nameOfCheck,
  start,
  subjectOf,
} from './reduce-steps.ts';
import { reduceTeam } from './reduce-team.ts';
import { type Entry, NOTHING_YET, type Reduced, type State, tailOf } from './state.ts';

const STOPS = { cut_off: CUT_OFF, refused: 'The model refused to answer.' };

const note = (text: string): Entry => ({ type: 'note', text });
const warning = (text: string): Entry => ({ type: 'warning', text });

const wholeTenths = ({ done_bytes: done = 0, total_bytes: total }: Partial<Heard<'progress'>> = {}) =>
  total ? 10 * Math.floor((10 * done) / total) : 0;

/** Ends whatever is under way, as after an interrupt. */
export function settle(state: State, now: number): Reduced {
  const [arriving, words] = endReply(state.arriving, now);
  const entries = [...words, ...state.running.filter(({ hasWorker }) => !hasWorker).map(cutShort)];
  return [
    { ...state, arriving, running: [], team: disbanded(state.team), waitingFor: undefined, download: undefined },
    entries,
  ];
}

/** `now` is in milliseconds, on any clock. */
export function reduce(before: State, event: ChatEvent, now: number): Reduced {
  const isDownloading = event.type === 'progress' || event.type === 'status';
  const state = before.download && !isDownloading ? { ...before, download: undefined } : before;
  if (isOfTeam(event)) return reduceTeam(state, event, now);
  switch (event.type) {
    case 'status': {
      const { status } = event;
      const [next, entries] = state.status?.isBusy && !status.isBusy ? settle(state, now) : [state, []];
      return [{ ...next, status, busySince: status.isBusy ? (state.busySince ?? now) : undefined }, entries];
    }
    case 'said':
      return [
        state,
        [{ type: 'said', text: event.text, images: event.images?.length ?? 0, isSteering: event.isSteering }],
      ];
    case 'request': {
      const [arriving, entries] = endReply(state.arriving, now);
      return [{ ...state, arriving, waitingFor: 'reply' }, entries];
    }
    case 'reasoning_delta':
      return [{ ...state, waitingFor: 'reply', arriving: addReasoning(state.arriving, event.text, now) }, []];
    case 'text_delta': {
      const [arriving, entries] = addText(state.arriving, event.text, now);
      return [{ ...state, waitingFor: 'reply', arriving }, entries];
    }
    case 'retry': {
      const voided = state.arriving.hasPrinted ? ' The unfinished reply above does not count.' : '';
      const text = describeRetry(event) + voided;
      return [{ ...state, arriving: NOTHING_YET, waitingFor: 'retry' }, [...state.arriving.held, warning(text)]];
    }
    case 'reply': {
      const [arriving, entries] = completeReply(state.arriving, event, now);
      if (event.stop === 'cut_off' || event.stop === 'refused') entries.push(warning(STOPS[event.stop]));
      if (event.cache_miss) entries.push(note(`Cache miss: ${event.cache_miss}`));
      return [{ ...state, arriving, calls: event.calls, waitingFor: undefined }, entries];
    }
    case 'inner_call':
      return [{ ...state, calls: [...state.calls, event] }, []];
    case 'tool_started': {
      const { call_id: id, name } = event;
      return start(state, {
        id,
        kind: 'call',
        name: nameOfCall(state, id, name),
        subject: subjectOf(state, id),
        since: now,
      });
    }
    case 'check_started':
    case 'extra_check_started':
      return start(state, { id: 'check', kind: 'check', name: nameOfCheck(event), subject: event.command, since: now });
    case 'shell_started':
      return start(state, { id: 'shell', kind: 'shell', name: '!', subject: event.command, since: now });
    case 'tool_output':
    case 'check_output':
    case 'shell_output': {
      const id = event.type === 'tool_output' ? event.call_id : event.type === 'check_output' ? 'check' : 'shell';
      return amend(state, id, ({ tail }) => ({ tail: tailOf(tail, event.text) }));
    }
    case 'file_written':
      return amend(state, event.call_id, () => ({ change: changeBetween(event.before ?? '', event.after) }));
    case 'tool_finished':
      return finishCall(state, event);
    case 'check_finished':
    case 'extra_check_finished':
      return finishCheck(state, event);
    case 'shell_finished':
      return finishShell(state, event);
    case 'progress': {
      const isNews = event.message !== state.download?.message;
      const percent = wholeTenths(event);
      const further: Entry[] = percent > wholeTenths(state.download) ? [{ type: 'progress', percent }] : [];
      return [{ ...state, download: event }, isNews ? [note(event.message)] : further];
    }
    case 'turn_ended': {
      const [next, entries] = settle(state, now);
      const { result } = event;
      const earlier = state.lastResult?.run_id === result.run_id ? state.lastResult : undefined;
      return [{ ...next, plan: result.plan, lastResult: result }, [...entries, { type: 'receipt', result, earlier }]];
    }
    default: {
      const { arriving } = state;
      if (!arriving.text) return [state, remarksOn(event)];
      return [{ ...state, arriving: { ...arriving, held: [...arriving.held, ...remarksOn(event)] } }, []];
    }
  }
}

function remarksOn(event: Heard<ChatEvent['type']>): Entry[] {
  switch (event.type) {
    case 'compaction':
      return [note(describeCompaction(event))];
    case 'model_changed':
      return [warning(describeTakeover(event))];
    case 'warning':
      return [warning(event.message)];
    case 'notice':
      return [{ type: 'notice', text: `Pawl told the model: ${event.text}` }];
    case 'approval':
      return [{ type: 'notice', text: `${event.action} (${event.answer}): ${event.detail}` }];
    case 'review':
      if (event.status === 'clean') return [note(`The review by ${event.model} found nothing.`)];
      if (event.status === 'incomplete') return [warning(`The review did not finish: ${event.text}`)];
      return [warning(`The review by ${event.model} has findings:`), { type: 'markdown', text: event.text }];
    default:
      return [];
  }
}
