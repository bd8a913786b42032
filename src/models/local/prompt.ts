import type { JsonObject } from '../../core/json.ts';
import type { Content, Message } from '../../core/messages.ts';
import type { ModelRequest, ToolSpec } from '../../core/model.ts';
import type { Dialect, Turn } from './dialect.ts';
import { replyFormat, toolInstructions, writeReply } from './reply-format.ts';

/** Stands in for a reply while the template runs. It is a noncharacter, which `quote` removes from outside text. */
const SLOT = '\uFDD1';

/** Some templates open the reasoning themselves, or open and close it. The reply format does that here. */
const TEMPLATES_OWN_THINK_TAGS = /<think>\s*(<\/think>\s*)?(?=\uFDD1|$)/g;

/**
 * The conversation, up to where the next reply begins.
 * Earlier replies are put in as the model wrote them, after the template has run. Templates rewrite them (Qwen's
 * drops old reasoning), and then a prompt would not extend the one before and would have to be read again.
 */
export function renderConversation({ system, tools, messages }: ModelRequest, dialect: Dialect): string {
  const { template, hasSystemRole, knowsTools, quote } = dialect;
  const format = replyFormat(dialect, tools);
  const instructions = [quote(system), knowsTools ? '' : toolInstructions(tools, format, quote)]
    .filter(Boolean)
    .join('\n\n');
  const turns = messages.map((message) => turnOf(message, dialect));
  if (instructions) turns.unshift({ role: hasSystemRole ? 'system' : 'user', content: instructions });

  const offered = knowsTools && tools.length > 0 ? tools.map((tool) => functionOf(tool, dialect)) : undefined;
  const laidOut = template(mergeUserTurns(turns), offered);
  const replies = messages.filter((message) => message.role === 'assistant');
  return laidOut
    .replace(TEMPLATES_OWN_THINK_TAGS, '')
    .split(SLOT)
    .map((piece, index) => piece + (replies[index] ? writeReply(replies[index], format, quote) : ''))
    .join('');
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

function functionOf({ name, description, parameters }: ToolSpec, { quote }: Dialect): JsonObject {
  const { $schema: _, ...schema } = parameters;
  return JSON.parse(quote(JSON.stringify({ type: 'function', function: { name, description, parameters: schema } })));
}
