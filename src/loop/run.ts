// One run in progress: its record, what follows from that record, and the ways it can be stopped or asked.
import { type Conversation, createConversation } from '../context/conversation.ts';
import type { LiveEvent, RunEvent } from '../core/events.ts';
import { clip } from '../core/format.ts';
import type { Question } from '../core/guard.ts';
import { CANCELLED, type Ending } from '../core/outcome.ts';
import { NEW_RUN, nextState, type RunState } from '../core/run-state.ts';
import type { Journal } from '../core/store.ts';
import { waitFor } from '../core/timing.ts';
import { createRequestEncoder } from '../journal/request-log.ts';
import { startClock } from './clock.ts';

export interface Run {
  readonly state: RunState;
  readonly conversation: Conversation;
  readonly journal: Journal;
  /** Aborted once the run must end. `interruption` then says why. */
  readonly signal: AbortSignal;
  interruption(): Ending | undefined;
  elapsedMs(): number;
  /** The journal hears first: what could not be recorded has not happened. */
  record(event: RunEvent): Promise<void>;
  recordRequest(body: string): Promise<void>;
  warnOnce(message: string): Promise<void>;
  show(event: LiveEvent): void;
  /** A person's answer, or the ending that the lack of one brings. */
  ask(question: Question): Promise<'allowed' | 'denied' | Ending>;
  close(): void;
}

export interface RunSetup {
  journal: Journal;
  maxTimeMs: number;
  outOfTime: Ending;
  signal?: AbortSignal;
  /** Called in line, so it must be quick and must not throw. */
  listen(event: RunEvent | LiveEvent, state: RunState): void;
  /** Absent where nobody can be asked. */
  approve?(question: Question, signal: AbortSignal): boolean | Promise<boolean>;
}

export function openRun({ journal, maxTimeMs, outOfTime, signal: outer, listen, approve }: RunSetup): Run {
  const conversation = createConversation();
  const encodeRequest = createRequestEncoder();
  const controller = new AbortController();
  const { signal } = controller;
  const warnings = new Set<string>();
  let state = NEW_RUN;
  let interruption: Ending | undefined;

  function interrupt(ending: Ending): void {
    interruption ??= ending;
    controller.abort();
  }
  const cancel = () => interrupt(CANCELLED);
  const clock = startClock(maxTimeMs, () => interrupt(outOfTime));
  outer?.addEventListener('abort', cancel);
  if (outer?.aborted) cancel();

  async function record(event: RunEvent): Promise<void> {
    await journal.append(event);
    state = nextState(state, event);
    conversation.apply(event);
    listen(event, state);
  }

  async function ask(question: Question): Promise<'allowed' | 'denied' | Ending> {
    const reply =
      approve &&
      (await clock.pausedDuring(() => waitFor(Promise.resolve(approve(question, signal)), Infinity, signal)));
    if (reply?.type !== 'done' || interruption) {
      await record({ type: 'approval', question, answer: 'unanswered' });
      return interruption ?? nobodyToAsk(question);
    }
    const answer = reply.value === true ? 'allowed' : 'denied';
    await record({ type: 'approval', question, answer });
    return answer;
  }

  return {
    get state() {
      return state;
    },
    conversation,
    journal,
    signal,
    interruption: () => interruption,
    elapsedMs: clock.elapsedMs,
    record,
    recordRequest: (body) =>
      record({ type: 'request', number: state.requests + 1, step: state.steps + 1, ...encodeRequest(body) }),
    async warnOnce(message) {
      if (warnings.has(message)) return;
      warnings.add(message);
      await record({ type: 'warning', message });
    },
    show: (event) => listen(event, state),
    ask,
    close() {
      clock.stop();
      outer?.removeEventListener('abort', cancel);
    },
  };
}

function nobodyToAsk({ action, detail, why }: Question): Ending {
  const needed = `Approval is needed, and there is nobody to ask. ${action}: ${clip(detail, 200)}`;
  return {
    outcome: 'needs_user',
    reason: 'approval_needed',
    message: `${needed}\n${why}. Run Pawl in a terminal to be asked, or pass --approve auto.`,
  };
}
