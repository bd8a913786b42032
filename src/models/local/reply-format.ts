// How a reply is laid out as text. The model writes it this way, and later prompts repeat it this way.
import type { AssistantMessage } from '../../core/messages.ts';
import type { ToolSpec } from '../../core/model.ts';
import { describeTool } from '../describe-tool.ts';
import { type CallFormat, LIST_CALLS, OBJECT_CALLS, writeCalls } from './calls.ts';
import type { Dialect } from './dialect.ts';

const THOUGHT_TAG = 'Thought:';
export const ANSWER_TAG = 'Answer:';

export interface ReplyFormat {
  /**
   * `thinking`: the model's own reasoning comes first.
   * `guided`: one line of thought, then a forced choice between a call and the answer. Left to itself, a small
   * model that was not trained as an agent describes what it would do, and stops.
   * `free`: text, calls or both, as the model likes.
   */
  style: 'thinking' | 'guided' | 'free';
  /** Before the reasoning. */
  open: string;
  /** After the reasoning. */
  close: string;
  calls: CallFormat;
}

export function replyFormat({ thinks, knowsTools }: Dialect, tools: readonly ToolSpec[]): ReplyFormat {
  const calls = knowsTools ? OBJECT_CALLS : LIST_CALLS;
  if (thinks) return { style: 'thinking', open: '<think>\n', close: '\n</think>\n\n', calls };
  if (knowsTools || tools.length === 0) return { style: 'free', open: '', close: '', calls };
  return { style: 'guided', open: THOUGHT_TAG, close: '\n', calls };
}

/** The space after a tag goes with the word that follows it, as it does in a token. */
export function writeReasoning(reasoning: string, { style, open }: ReplyFormat): string {
  if (style === 'free') return '';
  return style === 'guided' && reasoning ? `${open} ${reasoning}` : open + reasoning;
}

export function writeReply(
  { reasoning, text, calls }: Omit<AssistantMessage, 'role'>,
  format: ReplyFormat,
  quote: Dialect['quote'],
): string {
  const tagged = format.style === 'guided' && (text !== '' || calls.length === 0);
  const quotedCalls = calls.map((call) => ({ name: quote(call.name), arguments: quote(call.arguments) }));
  const parts = [tagged ? `${ANSWER_TAG} ${quote(text)}` : quote(text), writeCalls(quotedCalls, format.calls)];
  return writeReasoning(quote(reasoning), format) + format.close + parts.filter(Boolean).join('\n');
}

/** Tells a model of its tools and of this format, where its template does not. */
export function toolInstructions(tools: readonly ToolSpec[], format: ReplyFormat, quote: Dialect['quote']): string {
  if (tools.length === 0) return '';
  const guided = format.style === 'guided';
  return [
    'You have access to the following tools:',
    ...tools.map((tool) => quote(describeTool(tool))),
    '',
    'Nothing happens unless you call a tool. To call one, reply in this format, and you will get its result:',
    ...(guided ? [`${THOUGHT_TAG} what to do next, in one sentence`] : []),
    writeCalls([{ name: 'tool_name', arguments: '{"argument": "value"}' }], format.calls),
    '',
    'Only when the task is done, reply with:',
    guided ? `${THOUGHT_TAG} why the task is done\n${ANSWER_TAG} your answer` : 'your answer',
  ].join('\n');
}
