// A run as it happens, for a person, on stderr.

import type { AgentEvent } from '../../agent/events/event-schema.ts';
import { clip, formatBytes, oneLine } from '../../core/format.ts';
import type { ToolCall } from '../../core/messages.ts';
import { describePlan } from '../../core/plan.ts';
import { describeContext } from '../common/spend.ts';
import {
  CUT_OFF,
  describeCall,
  describeLookup,
  describeRetry,
  failuresAndEnd,
  isLookup,
  type Public,
} from '../common/steps.ts';
import { indented } from '../common/text.ts';
import { printOuterLoop, printStart } from './describe.ts';
import { stderr } from './terminal.ts';

const OUTPUT_LINES = 6;
const CHECK_LINES = 15;
const BAR_WIDTH = 24;

/** `waiting` are the calls that a resumed run begins with. */
export function createProgress(waiting: readonly ToolCall[] = []): (event: AgentEvent) => void {
  const showDownload = createDownloadBar();
  let calls = new Map(waiting.map((call) => [call.id, describeCall(call)]));
  let lastAnnounced: string | undefined;
  /** The calls that have begun and not ended, and those that a program made. */
  const [running, inner] = [new Set<string>(), new Set<string>()];
  let hasJustFinished = false;
  let quartersShown = 0;
  let streaming: 'text' | 'reasoning' | undefined;

  function stream(kind: 'text' | 'reasoning', text: string): void {
    const isNew = streaming !== kind;
    if (isNew && !text.trim()) return;
    if (isNew) stderr.line('');
    if (isNew && kind === 'reasoning') stderr.write('Thinking: ', 'dim');
    streaming = kind;
    stderr.write(isNew ? text.trimStart() : text, kind === 'reasoning' ? 'dim' : undefined);
  }

  function announce(callId: string): void {
    if (lastAnnounced !== callId) stderr.line(`> ${calls.get(callId)}`, 'cyan');
    lastAnnounced = callId;
  }

  /** Results come in the order of their calls, so a call that runs beside an earlier one is named with its result. */
  function showStart({ call_id, name }: Public<'tool_started'>): void {
    const isBehind = [...running].some((other) => inner.has(other) === inner.has(call_id));
    running.add(call_id);
    if (!isBehind && !isLookup(name) && name !== 'stop') announce(call_id);
  }

  function showOutcome(event: Public<'tool_finished'>): void {
    const { call_id, name, status, output, plan } = event;
    running.delete(call_id);
    // The ending gives its reason or its question.
    if (name === 'stop' && status === 'ok') return;
    announce(call_id);
    const summary = describeLookup(event) ?? failuresAndEnd(output, OUTPUT_LINES);
    stderr.line(indented(plan ? describePlan(plan) : summary, '    '), status === 'ok' ? 'dim' : 'yellow');
  }

  /** At each further quarter of the limit, and not at every step. */
  function showContext({ context, cache_miss }: Public<'reply'>): void {
    const quarters = context ? Math.floor((4 * context.tokens) / context.limit) : 0;
    if (context && quarters > quartersShown) stderr.line(`[${describeContext(context)} tokens]`, 'dim');
    quartersShown = quarters;
    if (cache_miss) stderr.line(`[cache miss: ${cache_miss}]`, 'dim');
  }

  return (event) => {
    if (event.type === 'notice' && hasJustFinished) showSentBack(event);
    if (event.type !== 'warning') hasJustFinished = event.type === 'reply' && event.calls.length === 0;
    switch (event.type) {
      case 'run_started':
      case 'run_resumed':
        return printStart(stderr, event);
      case 'progress':
        return showDownload(event);
      case 'request':
        streaming = undefined;
        return;
      case 'reasoning_delta':
        return stream('reasoning', event.text);
      case 'text_delta':
        return stream('text', event.text);
      case 'reply':
        if (streaming === undefined) stream('text', event.text);
        stderr.endLine();
        if (event.stop === 'cut_off') stderr.line(CUT_OFF, 'yellow');
        showContext(event);
        calls = new Map(event.calls.map((call) => [call.call_id, describeCall(call)]));
        lastAnnounced = undefined;
        running.clear();
        inner.clear();
        return;
      case 'inner_call':
        inner.add(event.call_id);
        return void calls.set(event.call_id, `tools.${describeCall(event)}`);
      case 'tool_started':
        return showStart(event);
      case 'tool_finished':
        return showOutcome(event);
      case 'retry':
        return stderr.line(describeRetry(event), 'yellow');
      default:
        return printOuterLoop(stderr, event, CHECK_LINES);
    }
  };
}

/** With no check in between, nothing else says why a model that had finished goes on. */
function showSentBack({ text }: Public<'notice'>): void {
  const [gist = ''] = text.split('\n\n');
  stderr.line(`Told the model: ${clip(oneLine(gist), 200)}`, 'dim');
}

/** Redrawn in a terminal; in a log, one line for each tenth. */
function createDownloadBar() {
  let lastShown = '';
  return ({ message, done_bytes: done, total_bytes: total }: Public<'progress'>) => {
    if (done === undefined || !total) {
      stderr.line(message);
      return;
    }
    const share = Math.min(1, done / total);
    const mark = `${message} ${Math.floor(share * (stderr.canRedraw() ? 1000 : 10))}`;
    if (mark === lastShown) return;
    lastShown = mark;
    const bar = '#'.repeat(Math.round(share * BAR_WIDTH)).padEnd(BAR_WIDTH, '.');
    const text = `[${bar}] ${Math.floor(share * 100)}% of ${formatBytes(total)}  ${message}`;
    if (stderr.canRedraw()) stderr.redraw(text);
    else stderr.line(text);
  };
}
