import type { ToolCall } from '../../core/messages.ts';
import type { ToolSpec } from '../../core/model.ts';
import { JSON_RULES, literal, oneOf, schemaRules } from './schema-grammar.ts';

export const CALL_TAG = '<tool_call>';

/** What surrounds the `{"name": ..., "arguments": ...}` of a call, after `CALL_TAG`. */
export interface CallFormat {
  before: string;
  after: string;
  maxCalls: number;
}

/** The format that Qwen and Hermes models are trained on. */
export const OBJECT_CALLS: CallFormat = { before: '\n', after: '\n</tool_call>', maxCalls: 4 };

/** The format that SmolLM2 is trained on. Allowed more calls, a model that small guesses at the first one's result. */
export const LIST_CALLS: CallFormat = { before: '[', after: ']</tool_call>', maxCalls: 1 };

const head = (name: string) => `{"name": ${JSON.stringify(name)}, "arguments": `;

export function writeCalls(calls: readonly Omit<ToolCall, 'id'>[], { before, after }: CallFormat): string {
  return calls.map((call) => `${CALL_TAG}${before}${head(call.name)}${call.arguments}}${after}`).join('\n');
}

/** The grammar of what follows the first `CALL_TAG` in `writeCalls`, for valid calls of these tools. */
export function callsGrammar(tools: readonly ToolSpec[], { before, after, maxCalls }: CallFormat): string {
  const choices = tools.map((tool, index) => `${literal(head(tool.name))} tool-${index}`);
  return [
    `root ::= call${maxCalls > 1 ? ` (${literal(`\n${CALL_TAG}`)} call){0,${maxCalls - 1}}` : ''}`,
    `call ::= ${literal(before)} ${oneOf(choices)} ${literal(`}${after}`)}`,
    ...tools.flatMap((tool, index) => schemaRules(`tool-${index}`, tool.parameters)),
    JSON_RULES,
  ].join('\n');
}

/** The calls in text that follows `callsGrammar`. The last may be cut off. */
export function readCalls(
  text: string,
  tools: readonly ToolSpec[],
  { before, after }: CallFormat,
): Omit<ToolCall, 'id'>[] {
  // The grammar allows no line break inside a call, so no argument can hold this separator.
  return text.split(`\n${CALL_TAG}`).flatMap((call) => {
    const tool = tools.find(({ name }) => call.startsWith(before + head(name)));
    if (tool === undefined) return [];
    const rest = call.slice((before + head(tool.name)).length);
    return [{ name: tool.name, arguments: rest.endsWith(`}${after}`) ? rest.slice(0, -after.length - 1) : rest }];
  });
}

/** How models start a call in the middle of prose, with the tag or without. White space does not count. */
export function callOpenings(tools: readonly ToolSpec[]): string[] {
  if (tools.length === 0) return [];
  const heads = tools.flatMap(({ name }) => [head(name), head(name).replace('"arguments"', '"parameters"')]);
  const wrappers = ['', '[', '```', '```[', '```json', '```json['];
  return ['<tool_call', '```xml<tool_call', ...wrappers.flatMap((wrapper) => heads.map((bare) => wrapper + bare))];
}
