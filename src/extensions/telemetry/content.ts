// All the words of users, models and tools that a span may hold. Nothing here runs unless the user asks for content.
import type { Attributes } from '@opentelemetry/api';
import type { LiveEvent, RunEvent } from '../../core/events.ts';
import { clip } from '../../core/format.ts';
import { parseJson } from '../../core/json.ts';
import { type ToolCall, textOf } from '../../core/messages.ts';
import { isInner } from '../../core/program.ts';
import type { RunState } from '../../core/run-state.ts';
import { finishReason } from './attributes.ts';

const MOST_CHARS = 32_000;

/** For the span that an event begins or ends. `why` describes its failure, if it failed. */
export interface Words {
  attributes?: Attributes;
  why?: string;
}

export function followContent(redact: (text: string) => string) {
  const safe = (text: string) => clip(redact(text), MOST_CHARS).toWellFormed();
  const textParts = (type: string, text: string) => (text ? [{ type, content: safe(text) }] : []);
  const answer = (parts: object[], finish_reason: string) => ({
    'gen_ai.output.messages': JSON.stringify([{ role: 'assistant', parts, finish_reason }]),
  });
  function callPart({ id, name, arguments: written }: ToolCall) {
    const text = safe(written);
    return { type: 'tool_call', id, name: safe(name), arguments: parseJson(text) ?? text };
  }
  /** What the model has yet to answer. The whole conversation in each span would grow with the square of a run. */
  let fresh: object[] = [];
  const asked: object[] = [];
  let system: string | undefined;
  let before: RunState | undefined;

  function hear(text: string, isUsers = true): undefined {
    const message = { role: 'user', parts: textParts('text', text) };
    fresh.push(message);
    if (isUsers) asked.push(message);
  }

  function wordsOf(event: RunEvent | LiveEvent, state: RunState): Words | undefined {
    switch (event.type) {
      case 'run_started':
        system = JSON.stringify(textParts('text', event.system));
        return hear(event.task);
      case 'user_message':
      case 'notice':
        return hear(event.text, event.type === 'user_message');
      case 'request':
        return { attributes: { 'gen_ai.input.messages': JSON.stringify(fresh), 'gen_ai.system_instructions': system } };
      case 'reply': {
        [fresh, system] = [[], undefined];
        const { reasoning, text, calls } = event.message;
        const parts = [...textParts('reasoning', reasoning), ...textParts('text', text), ...calls.map(callPart)];
        return { attributes: answer(parts, finishReason(event)) };
      }
      case 'request_failed':
        return { why: safe(event.message) };
      case 'side_reply':
        return event.text
          ? { attributes: answer(textParts('text', event.text), 'stop') }
          : { why: safe(event.failure ?? '') };
      case 'call_started': {
        const call = event.revised ?? state.waiting.find(({ id }) => id === event.callId);
        return { attributes: { 'gen_ai.tool.call.arguments': call && safe(call.arguments) } };
      }
      case 'call_finished': {
        const [id, response] = [event.callId, safe(textOf(event.content))];
        if (!isInner(before?.program, id))
          fresh.push({ role: 'tool', parts: [{ type: 'tool_call_response', id, response }] });
        return { attributes: { 'gen_ai.tool.call.result': response } };
      }
      case 'check_finished':
      case 'extra_check_finished': {
        const { command, output } = event.result;
        return { attributes: { 'pawl.check.command': safe(command), 'pawl.check.output': safe(output) } };
      }
      case 'flow_finished':
        return { why: event.error && safe(event.error) };
      case 'run_finished': {
        const said = answer(textParts('text', state.answer), 'stop');
        return {
          attributes: { 'gen_ai.input.messages': JSON.stringify(asked), ...said },
          why: safe(event.ending.message),
        };
      }
      default:
        return undefined;
    }
  }

  return (event: RunEvent | LiveEvent, state: RunState) => {
    const words = wordsOf(event, state);
    before = state;
    return words;
  };
}
