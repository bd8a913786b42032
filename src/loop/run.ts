// One run in progress: its record, what follows from that record, and the ways it can be stopped or asked.

import type { Conversation } from '../context/conversation.ts';
import type { Body } from '../core/body.ts';
import type { LiveEvent, RunEvent } from '../core/events.ts';
import type { Question } from '../core/guard.ts';
import type { ToolCall } from '../core/messages.ts';
import { CANCELLED, CHECK_SKIPPED, type Ending, Halt } from '../core/outcome.ts';
import type { RunState } from '../core/run-state.ts';
import type { Journal } from '../core/store.ts';
import { sleep, waitFor } from '../core/timing.ts';
import { type Approver, approvalOf, nobodyToAsk } from './approvals.ts';
import { startClock } from './clock.ts';
import type { History } from './history.ts';

export interface Run {
  readonly id: string;
  readonly state: RunState;
  readonly conversation: Conversation;
  readonly journal: Journal;
  /** Aborted once the run must end. `interruption` then says why. */
  readonly signal: AbortSignal;
  interruption(): Ending | undefined;
  /** Working time since the user last spoke. */
  elapsedMs(): number;
  /** Returns early once the run must end. */
  sleep(ms: number): Promise<void>;
  /** The journal hears first: what could not be recorded has not happened. */
  record(event: RunEvent): Promise<void>;
  recordRequest(body: Body): Promise<void>;
  warnOnce(message: string): Promise<void>;
  show(event: LiveEvent): void;
  /** A person's answer, or the ending that the lack of one brings. */
  ask(question: Question, call?: ToolCall): Promise<'allowed' | 'denied' | Ending>;
  close(): void;
}

export interface RunSetup {
  id: string;
  journal: Journal;
  /** Empty for a new run. */
  history: History;
  /** Working time that earlier processes have used of `maxTimeMs`. */
  spentMs: number;
  maxTimeMs: number;
  outOfTime: Ending;
  signal?: AbortSignal;
  /** Called in line, so it must be quick and must not throw. */
  listen(event: RunEvent | LiveEvent, state: RunState): void;
  approve?: Approver;
  /** Whose messages and answers these are, unless they say otherwise. */
  actor?: string;
}

export function openRun(setup: RunSetup): Run {
  const { journal, history, spentMs, signal: outer, listen, approve } = setup;
  const controller = new AbortController();
  const { signal } = controller;
  let interruption: Ending | undefined;

  function interrupt(ending: Ending): void {
    interruption ??= ending;
    controller.abort();
  }
  function cancel(): void {
    const reason: unknown = outer?.reason;
    interrupt(reason instanceof Halt ? reason.ending : reason === CHECK_SKIPPED ? CHECK_SKIPPED : CANCELLED);
  }
  const clock = startClock(setup.maxTimeMs, spentMs, () => interrupt(setup.outOfTime), journal.stalledMs);
  outer?.addEventListener('abort', cancel);
  if (outer?.aborted) cancel();

  async function record(given: RunEvent): Promise<void> {
    const isPersons = given.type === 'user_message' || (given.type === 'approval' && given.answer !== 'unanswered');
    const event = isPersons ? { ...given, actor: given.actor ?? setup.actor } : given;
    await journal.append(event);
    history.apply(event);
    if (event.type === 'user_message') clock.restart();
    listen(event, history.state);
  }

  async function ask(question: Question, call?: ToolCall): Promise<'allowed' | 'denied' | Ending> {
    const askedAt = performance.now();
    // A copy: what the listener does to the question must not widen the grant.
    const answering = async () => approve?.({ ...question, rules: [...question.rules] }, signal, call);
    const reply = await clock.pausedDuring(() => waitFor(answering(), Infinity, signal));
    const approval = approvalOf(question, reply.type === 'done' && !interruption ? reply.value : undefined);
    await record({ ...approval, callId: call?.id, waitedMs: Math.round(performance.now() - askedAt) });
    return approval.answer === 'unanswered' ? (interruption ?? nobodyToAsk(question)) : approval.answer;
  }

  return {
    id: setup.id,
    get state() {
      return history.state;
    },
    conversation: history.conversation,
    journal,
    signal,
    interruption: () => interruption,
    elapsedMs: clock.elapsedMs,
    sleep: (ms) => sleep(ms, signal),
    record,
    recordRequest(body) {
      const { requests, steps } = history.state;
      return record({ type: 'request', number: requests + 1, step: steps + 1, ...history.requests.encode(body) });
    },
    async warnOnce(message) {
      if (history.warnings.has(message)) return;
      history.warnings.add(message);
      await record({ type: 'warning', message });
    },
    show: (event) => listen(event, history.state),
    ask,
    close() {
      clock.stop();
      outer?.removeEventListener('abort', cancel);
    },
  };
}
