// Ollama's own API. Its Chat Completions endpoint cannot set the window, and drops what does not fit without a word.
import type { ChatRequest, Message } from 'ollama';
import { type Content, textOf } from '../../core/messages.ts';
import type { Effort, ModelRequest } from '../../core/model.ts';
import { isBlank, stringIn } from '../fields.ts';
import { imagesAsContent, imagesIn, type Turn, toTurns } from '../history.ts';
import { from } from '../native.ts';
import { bearer, functionTool, type Protocol, unlessEmpty } from '../protocol.ts';
import type { Target } from '../target.ts';
import { createReader } from './reply.ts';

/** The server takes a few fields that its SDK does not list yet. */
type Body = ChatRequest & { truncate: boolean; shift: boolean };
type OllamaMessage = Message & { tool_call_id?: string };

const THINK: Partial<Record<Effort, ChatRequest['think']>> = {
  none: false,
  low: 'low',
  medium: 'medium',
  high: 'high',
};

export const protocol: Protocol = { path: () => '/chat', headers: bearer, encode, createReader };

function encode(request: ModelRequest, target: Target) {
  const system: OllamaMessage[] = isBlank(request.system) ? [] : [{ role: 'system', content: request.system }];
  const body = {
    model: target.name,
    stream: true,
    think: target.effort && THINK[target.effort],
    truncate: false,
    shift: false,
    options: { num_ctx: target.contextWindow, num_predict: target.maxOutputTokens },
    tools: unlessEmpty(request.tools.map(functionTool)),
    messages: [...system, ...toTurns(request, from('ollama', target.id)).flatMap(toMessages)],
  } satisfies Body;
  return { body };
}

function toMessages(turn: Turn): OllamaMessage[] {
  switch (turn.role) {
    case 'user':
      return [userMessage(turn.content)];
    case 'assistant': {
      const thinking = stringIn(turn.native?.parts[0]?.thinking) || undefined;
      const calls = turn.calls.map(({ id, name, input }) => ({ id, function: { name, arguments: input } }));
      return [{ role: 'assistant', content: turn.text, thinking, tool_calls: unlessEmpty(calls) }];
    }
    case 'results': {
      const images = imagesAsContent(turn.results);
      return [
        ...turn.results.map(({ call, text }) => ({
          role: 'tool',
          tool_call_id: call.id,
          tool_name: call.name,
          content: text,
        })),
        ...(images.length > 0 ? [userMessage(images)] : []),
      ];
    }
  }
}

function userMessage(content: Content[]): OllamaMessage {
  return { role: 'user', content: textOf(content), images: unlessEmpty(imagesIn(content).map((image) => image.data)) };
}
