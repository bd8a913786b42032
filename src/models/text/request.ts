// A request with tools, as one that holds only system, user and assistant text, and the user's images.
import {
  type AssistantMessage,
  type Content,
  type Message,
  type ToolMessage,
  text,
  textOf,
} from '../../core/messages.ts';
import type { ModelRequest, ToolSpec } from '../../core/model.ts';
import { describeTool } from '../describe-tool.ts';
import { objectIn } from '../fields.ts';
import { imagesIn } from '../history.ts';
import { nativeOf } from '../native.ts';
import { writeCall } from './calls.ts';
import { fenced } from './fences.ts';
import { recordOf } from './record.ts';

const SHELL = `${fenced('bash', 'ls')}
A bash block holds the command itself. Its other arguments go on the opening line: bash {"background": true}`;

const ARGUMENTS = `${fenced('TOOL', 'name: value\nlonger: <<END\nany lines, with no escaping\nEND')}
Give each argument a line. Lists and objects are JSON.`;

const RULES = `Write one block, then stop. Its result comes in the next message, in <result> tags: never write or guess it yourself.
Every block tagged bash or with a tool's name is run, so to quote a command, leave the tag out. A reply with no such block is your final answer.`;

function instructions(tools: readonly ToolSpec[]): string {
  const hasShell = tools.some(({ name }) => name === 'bash');
  return [
    "# Tools\n\nA tool call is a fenced block at the end of your reply, tagged with the tool's name.",
    hasShell ? SHELL : 'There is no shell.',
    tools.some(({ name }) => name !== 'bash') && ARGUMENTS,
    tools.map(describeTool).join('\n'),
    RULES,
  ]
    .filter(Boolean)
    .join('\n\n');
}

export function asText(request: ModelRequest): ModelRequest {
  const { system, tools } = request;
  const messages: Message[] = [];
  let results: Content[] = [];
  let note: string | undefined;

  function endResults(): void {
    if (results.length > 0) messages.push({ role: 'user', content: note ? [...results, text(note)] : results });
    [results, note] = [[], undefined];
  }

  for (const message of request.messages) {
    if (message.role === 'tool') {
      results.push(...writeResult(message));
      continue;
    }
    endResults();
    if (message.role === 'user') {
      messages.push(message);
      continue;
    }
    const record = recordOf(message);
    note = record?.note;
    // What came before a pause belongs to the same reply, and is cut with it.
    if (record && !record.isWhole) messages.length -= pausedAtEnd(messages).length;
    messages.push(writeReply(message, tools));
  }
  endResults();
  return { ...request, system: [system, instructions(tools)].filter(Boolean).join('\n\n'), tools: [], messages };
}

/** The parts of a reply that the provider has yet to finish. */
export function pausedAtEnd(messages: readonly Message[]): AssistantMessage[] {
  const before = messages.findLastIndex((message) => message.role !== 'assistant' || !nativeOf(message)?.resume);
  return messages.slice(before + 1) as AssistantMessage[];
}

function writeReply(message: AssistantMessage, tools: readonly ToolSpec[]): AssistantMessage {
  const record = recordOf(message);
  if (!record && message.calls.length === 0) return message;
  if (record?.isWhole && !record.isStale) return { ...message, text: record.written, calls: [], native: record.inner };
  // The provider's form holds the text that was cut, or real calls. Being signed, it goes back whole or not at all.
  const own = record ? record.inner : message.native;
  const native = own && { ...own, data: { ...objectIn(own.data), isStale: true } };
  const parts = [message.text, ...message.calls.map((call) => writeCall(call, tools))];
  return { ...message, text: parts.filter(Boolean).join('\n\n'), calls: [], native };
}

/** Output is never escaped, since the model may copy it into an edit. The tag changes instead, to one that it lacks. */
function writeResult({ name, content, isError }: ToolMessage): Content[] {
  const images = imagesIn(content);
  const output = textOf(content) || (images.length > 0 ? '(image)' : '(no output)');
  const taken = new Set(output.toLowerCase().match(/(?<=<\/?)result\d*/g));
  let tag = 'result';
  for (let n = 2; taken.has(tag); n++) tag = `result${n}`;
  return [text(`<${tag} tool=${JSON.stringify(name)}${isError ? ' failed' : ''}>\n${output}\n</${tag}>`), ...images];
}
