// A stored run, step by step, on stdout.
import type { AgentEvent } from '../../agent/events/event-schema.ts';
import type { Recorded } from '../../core/events.ts';
import { clip, formatDuration, oneLine } from '../../core/format.ts';
import { describePlan } from '../../core/plan.ts';
import { describeContext, describeSpend } from '../common/spend.ts';
import { describeCall, failuresAndEnd } from '../common/steps.ts';
import { indented } from '../common/text.ts';
import { printOuterLoop, printResult, printStart, type Start } from './describe.ts';
import { type Style, stdout } from './terminal.ts';

const OUTPUT_LINES = 8;
const TEXT_CHARS = 2000;

/** Returns a function that takes each recorded event together with its public form. */
export function createTranscript(isFull: boolean) {
  const calls = new Map<string, string>();
  let request = 0;
  let start: Start | undefined;
  const block = (text: string, style?: Style) =>
    text.trim() && stdout.line(indented(isFull ? text : clip(text.trim(), TEXT_CHARS), '  '), style);

  return (recorded: Recorded, event: AgentEvent | undefined): void => {
    if (recorded.type === 'request_failed') block(`Request ${request} failed: ${recorded.message}`, 'yellow');
    if (recorded.type === 'side_request')
      block(`Request ${recorded.number} asks ${recorded.model} for a summary.`, 'dim');
    if (recorded.type === 'write_started' && recorded.backup) block(`Earlier content: ${recorded.backup}`, 'dim');
    if (recorded.type === 'call_started' && isFull && recorded.clearance)
      block(`Allowed by: ${recorded.clearance.by}`, 'dim');
    if (recorded.type === 'checkpoint' && recorded.by === 'undo')
      stdout.line(`Undone, back to step ${recorded.step}`, 'bold');
    if (recorded.type === 'checkpoint' && recorded.by === 'redo') stdout.line('Redone', 'bold');
    switch (event?.type) {
      case 'run_started':
        printStart(stdout, event);
        start = event;
        stdout.line('Task:');
        block(event.task);
        break;
      case 'run_resumed':
        stdout.line('');
        printStart(stdout, event, isFull ? undefined : start);
        start = event;
        break;
      case 'run_forked':
        stdout.line('');
        stdout.line(`Forked here, from step ${event.step} of ${event.from}`, 'bold');
        break;
      case 'user_message':
        stdout.line('Message:');
        block(event.text);
        break;
      case 'request':
        request = event.request;
        break;
      case 'reply': {
        const isEstimated = recorded.type === 'reply' && recorded.estimated;
        const took = recorded.type === 'reply' ? `, ${formatDuration(recorded.ms)}` : '';
        const use = event.context ? `, ${describeContext(event.context)}` : '';
        const notes = `${use}${took}${isEstimated ? ', tokens estimated' : ''}${event.stop === 'finished' ? '' : `, ${event.stop}`}`;
        stdout.line('');
        stdout.line(
          `Step ${event.step} (request ${request}): ${describeSpend(event.usage, event.cost_usd)}${notes}`,
          'bold',
        );
        if (event.cache_miss) block(`Cache miss: ${event.cache_miss}`, 'yellow');
        if (event.reasoning) block(`Thinking: ${event.reasoning}`, 'dim');
        block(event.text);
        for (const call of event.calls)
          calls.set(call.call_id, isFull ? `${call.name} ${call.arguments}` : describeCall(call));
        break;
      }
      case 'inner_call':
        calls.set(event.call_id, `tools.${isFull ? `${event.name} ${event.arguments}` : describeCall(event)}`);
        break;
      case 'tool_finished': {
        const outcome = `${event.status.replace('_', ' ')}, ${formatDuration(event.duration_ms)}`;
        stdout.line(
          `  > ${calls.get(event.call_id) ?? event.name} (${outcome})`,
          event.status === 'ok' ? 'cyan' : 'yellow',
        );
        if (event.plan) stdout.line(indented(describePlan(event.plan), '      '));
        stdout.line(indented(isFull ? event.output : failuresAndEnd(event.output, OUTPUT_LINES), '      '), 'dim');
        break;
      }
      case 'approval': {
        const detail = isFull ? event.detail.trimEnd() : clip(oneLine(event.detail), 200);
        block(`Asked: ${event.action}: ${detail} (${event.answer})`, 'yellow');
        break;
      }
      case 'notice':
        block(`Told the model: ${isFull ? event.text : event.text.split('\n')[0]}`, 'dim');
        break;
      case 'result':
        printResult(stdout, event);
        break;
      default:
        if (event) printOuterLoop(stdout, event, isFull ? Infinity : OUTPUT_LINES);
    }
  };
}
