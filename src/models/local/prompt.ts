import type { AssistantMessage, Content, Message } from '../../core/messages.ts';
import type { ModelRequest, ToolSpec } from '../../core/model.ts';
import { LIST_CALLS, OBJECT_CALLS, writeCalls } from './calls.ts';
import { describeTool } from './describe-tools.ts';
import type { Dialect, Turn } from './dialect.ts';

export const THINKING = { open: '<think>\n', close: '\n</think>\n\n' };
export const THOUGHT = { open: 'Thought:', close: '\n' };
export const ANSWER_TAG = 'Answer:';

/**
 * How a reply opens.
 * `thinking`: with the model's own reasoning.
 * `thought`: with one line of thought and then a forced choice between a call and the answer. Left to itself, a
 * small model that was not trained as an agent describes what it would do, and stops.
 * `free`: as the model likes.
 */
export type Opening = 'thinking' | 'thought' | 'free';

export function openingOf(dialect: Dialect, tools: readonly ToolSpec[]): Opening {
  if (dialect.thinks) return 'thinking';
  return dialect.knowsTools || tools.length === 0 ? 'free' : 'thought';
}

export const callFormatOf = (dialect: Dialect) => (dialect.knowsTools ? OBJECT_CALLS : LIST_CALLS);

/** Stands in for a reply while the template runs. A noncharacter, which `quote` removes from outside text. */
const SLOT = '\uFDD1';

/**
 * The conversation, up to the first token that the model writes.
 * Earlier replies are put in as the model wrote them, after the template has run. Templates rewrite them (Qwen's
 * drops old reasoning), and then a prompt would not extend the one before and would have to be read again.
 */
export function renderPrompt({ system, tools, messages }: ModelRequest, dialect: Dialect): string {
  const opening = openingOf(dialect, tools);
  const replies = messages.flatMap((message) => (message.role === 'assistant' ? [message] : []));
  const instructions = [system, dialect.knowsTools ? '' : toolInstructions(tools, opening)]
    .filter(Boolean)
    .join('\n\n');
  const turns = messages.map((message) => turnOf(message, dialect));
  if (instructions)
    turns.unshift({ role: dialect.hasSystemRole ? 'system' : 'user', content: dialect.quote(instructions) });

  const offered = dialect.knowsTools && tools.length > 0 ? tools.map((tool) => functionOf(tool, dialect)) : undefined;
  let next = 0;
  const conversation = dialect
    .template(mergeUserTurns(turns), offered)
    // Some templates open the reasoning themselves, or open and close it.
    .replace(/<think>\s*(<\/think>\s*)?$/, '')
    .replaceAll(SLOT, () => writeReply(replies[next++], opening, dialect));
  return conversation + { thinking: THINKING.open, thought: THOUGHT.open, free: '' }[opening];
}

/** What comes between the opening's first words and the text or calls. */
export function writeReasoning(reasoning: string, opening: Opening, { quote }: Dialect): string {
  switch (opening) {
    case 'thinking':
      return quote(reasoning) + THINKING.close;
    case 'thought':
      return (reasoning && ` ${quote(reasoning)}`) + THOUGHT.close;
    case 'free':
      return '';
  }
}

function writeReply(reply: AssistantMessage | undefined, opening: Opening, dialect: Dialect): string {
  if (reply === undefined) return '';
  const quoted = reply.calls.map((call) => ({
    name: dialect.quote(call.name),
    arguments: dialect.quote(call.arguments),
  }));
  const calls = writeCalls(quoted, callFormatOf(dialect));
  const text = dialect.quote(reply.text);
  const answer = opening === 'thought' && (text || !calls) ? `${ANSWER_TAG} ${text}` : text;
  const open = { thinking: THINKING.open, thought: THOUGHT.open, free: '' }[opening];
  return open + writeReasoning(reply.reasoning, opening, dialect) + [answer, calls].filter(Boolean).join('\n');
}

function turnOf(message: Message, { knowsTools, quote }: Dialect): Turn {
  if (message.role === 'assistant') return { role: 'assistant', content: SLOT };
  const content = quote(message.content.map(textFor).join('\n\n'));
  if (message.role === 'user' || knowsTools) return { role: message.role, content };
  return { role: 'user', content: `<tool_response>\n${content}\n</tool_response>` };
}

function textFor(part: Content): string {
  return part.type === 'text' ? part.text : `[An image (${part.mediaType}) is left out: this model reads only text.]`;
}

/** Many templates insist that user and assistant take turns. */
function mergeUserTurns(turns: readonly Turn[]): Turn[] {
  const merged: Turn[] = [];
  for (const turn of turns) {
    const last = merged.at(-1);
    if (last?.role === 'user' && turn.role === 'user') last.content += `\n\n${turn.content}`;
    else merged.push({ ...turn });
  }
  return merged;
}

function functionOf({ name, description, parameters }: ToolSpec, { quote }: Dialect) {
  const { $schema: _, ...schema } = parameters;
  return JSON.parse(quote(JSON.stringify({ type: 'function', function: { name, description, parameters: schema } })));
}

function toolInstructions(tools: readonly ToolSpec[], opening: Opening): string {
  if (tools.length === 0) return '';
  const call = writeCalls([{ name: 'tool_name', arguments: '{"argument": "value"}' }], LIST_CALLS);
  const thought = opening === 'thought' ? `${THOUGHT.open} what to do next, in one sentence\n` : '';
  const answer =
    opening === 'thought' ? `${THOUGHT.open} why the task is done\n${ANSWER_TAG} your answer` : 'your answer';
  return [
    `You have access to the following tools:\n${tools.map(describeTool).join('\n')}`,
    `Nothing happens unless you call a tool. To call one, reply in this format, and you will get its result:\n${thought}${call}`,
    `Only when the task is done, reply with:\n${answer}`,
  ].join('\n\n');
}
