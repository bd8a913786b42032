// Small models, and servers that lack a tool parser, write calls as plain text. Such a reply is never an answer.
import { isObject, parseJson } from '../core/json.ts';
import type { ToolCall } from '../core/messages.ts';

type TextCall = Omit<ToolCall, 'id'>;

const TAGGED = /<tool_call>([\s\S]*?)(?:<\/tool_call>|$)/g;
const FENCED = /^```\w*\n([\s\S]*)```$/;
const STARTS_LIKE_A_CALL = /^\[?\s*\{\s*"(?:name|tool)"\s*:\s*"[^"]+"\s*,\s*"(?:arguments|parameters|args|input)"\s*:/;

/**
 * Undefined for ordinary text, which may quote JSON in passing.
 * An empty list where the text was meant as a call but cannot be read as one.
 */
export function callsInText(reply: string): TextCall[] | undefined {
  const text = reply.trim();
  const isTagged = text.startsWith('<tool_call>') || text.endsWith('</tool_call>');
  const sources = isTagged
    ? [...text.matchAll(TAGGED)].map((match) => match[1] ?? '')
    : [FENCED.exec(text)?.[1] ?? text];
  const calls = sources.flatMap((source) => [parseJson(source)].flat()).map(asCall);
  if (calls.length > 0 && calls.every((call) => call !== undefined)) return calls;
  return isTagged || STARTS_LIKE_A_CALL.test(sources[0]?.trim() ?? '') ? [] : undefined;
}

function asCall(value: unknown): TextCall | undefined {
  if (!isObject(value)) return undefined;
  if (isObject(value.function)) return asCall(value.function);
  const name = value.name ?? value.tool ?? value.function;
  const given = value.arguments ?? value.parameters ?? value.args ?? value.input;
  const args = typeof given === 'string' ? parseJson(given) : given;
  return typeof name === 'string' && isObject(args) ? { name, arguments: JSON.stringify(args) } : undefined;
}
