// Calls, checks and the user's own commands.

import type { Heard } from '../../../agent/chat/chat.ts';
import { formatDuration } from '../../../core/format.ts';
import { describeStatus } from '../../common/receipt.ts';
import { describeCall, describeLookup, PURPOSES } from '../../common/steps.ts';
import { changeAskedFor } from './changes.ts';
import type { Reduced, Running, State, Step } from './state.ts';

const FAILURE_LINES = 5;
const CHECK_LINES = 10;
const SHELL_LINES = 40;
const FAILURES = { error: 'failed', invalid: 'invalid', denied: 'denied', timed_out: 'timed out', skipped: 'skipped' };

export function subjectOf(state: State, id: string): string {
  const call = state.calls.find(({ call_id }) => call_id === id);
  if (!call) return '';
  const described = describeCall(call);
  // A call of `mcp_call` is described by the name of the tool that it stands for.
  return described.startsWith(call.name) ? described.slice(call.name.length).trim() : described;
}

/** As the program wrote it, where a program made the call. */
export const nameOfCall = ({ calls }: State, id: string, name: string) =>
  calls.find(({ call_id }) => call_id === id)?.outer_call_id ? `tools.${name}` : name;

export const start = (state: State, begun: Omit<Running, 'tail'>): Reduced => [
  { ...state, running: [...without(state, begun.id).running, { ...begun, tail: '' }] },
  [],
];

export const amend = (state: State, id: string, change: (running: Running) => Partial<Running>): Reduced => [
  { ...state, running: state.running.map((each) => (each.id === id ? { ...each, ...change(each) } : each)) },
  [],
];

const without = (state: State, id: string) => ({ ...state, running: state.running.filter((each) => each.id !== id) });

export function finishCall(state: State, event: Heard<'tool_finished'>): Reduced {
  const { call_id: id, name, status, output, plan } = event;
  const call = state.calls.find(({ call_id }) => call_id === id);
  const isOk = status === 'ok';
  const { change: written, hasWorker } = state.running.find((each) => each.id === id) ?? {};
  if (hasWorker) return [without(state, id), []];
  const notes = [
    !isOk && FAILURES[status],
    describeLookup(event),
    event.duration_ms > 0 && formatDuration(event.duration_ms),
  ];
  const step: Step = {
    type: 'step',
    name: nameOfCall(state, id, name),
    subject: subjectOf(state, id),
    verdict: isOk ? 'good' : status === 'skipped' || status === 'denied' ? 'neutral' : 'bad',
    notes: notes.filter((note) => typeof note === 'string'),
    output,
    shownLines: isOk || status === 'skipped' ? 0 : FAILURE_LINES,
    arguments: call?.arguments,
    change: isOk ? (written ?? (call && changeAskedFor(call))) : undefined,
    plan,
  };
  return [{ ...without(state, id), plan: plan ?? state.plan }, [step]];
}

type CheckEvent = Heard<'check_started' | 'check_finished' | 'extra_check_started' | 'extra_check_finished'>;

export const nameOfCheck = (event: CheckEvent) =>
  'purpose' in event ? `${PURPOSES[event.purpose].toLowerCase()}:` : 'check';

export function finishCheck(state: State, event: Heard<'check_finished' | 'extra_check_finished'>): Reduced {
  // On the starting code, a failure is no bad news.
  const isEvidence = 'purpose' in event && event.purpose.startsWith('start');
  const verdict = isEvidence || event.status === 'not_run' ? 'neutral' : event.status === 'passed' ? 'good' : 'bad';
  const notes = [describeStatus(event), formatDuration(event.duration_ms)];
  const [name, shownLines] = [nameOfCheck(event), verdict === 'bad' ? CHECK_LINES : 0];
  const step: Step = { type: 'step', name, subject: event.command, verdict, notes, output: event.output, shownLines };
  return [without(state, 'check'), [step]];
}

export function finishShell(state: State, { exit_code: code, output }: Heard<'shell_finished'>): Reduced {
  const subject = state.running.find(({ id }) => id === 'shell')?.subject ?? '';
  const verdict = code === null ? 'neutral' : code ? 'bad' : 'good';
  const notes = code === null ? ['interrupted'] : code ? [`exit code ${code}`] : [];
  const step: Step = { type: 'step', name: '!', subject, verdict, notes, output, shownLines: SHELL_LINES };
  return [without(state, 'shell'), [step]];
}

/** For what never said how it ended. */
export const cutShort = ({ name, subject, tail }: Running): Step => ({
  type: 'step',
  name,
  subject,
  verdict: 'neutral',
  notes: ['stopped'],
  output: tail,
  shownLines: 0,
});
