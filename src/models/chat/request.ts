// Chat Completions, as OpenRouter, DeepSeek, vLLM, llama.cpp and LM Studio speak it.
import type {
  ChatCompletionAssistantMessageParam,
  ChatCompletionContentPart,
  ChatCompletionCreateParamsStreaming,
  ChatCompletionMessageParam,
} from 'openai/resources/chat/completions';
import type { JsonObject } from '../../core/json.ts';
import { type Content, textOf } from '../../core/messages.ts';
import type { Effort, ModelRequest } from '../../core/model.ts';
import { toBoundTurns } from '../binding.ts';
import { isBlank, objectsIn } from '../fields.ts';
import { type AssistantTurn, type Call, dataUrl, imagesAsContent, imagesIn, type Turn, toTurns } from '../history.ts';
import { from } from '../native.ts';
import { bearer, functionTool, type Protocol, unlessEmpty } from '../protocol.ts';
import type { Target } from '../target.ts';
import { createReader } from './reply.ts';

/** What OpenRouter and DeepSeek add to OpenAI's request. */
interface Extensions {
  reasoning?: { effort: Effort };
  thinking?: { type: 'enabled' | 'disabled' };
  cache_control?: typeof CACHE;
}

const CACHE = { type: 'ephemeral' } as const;
/** Kimi's ids, as in `functions.read:0`, hold the tool's name. Shown any other form, it stops making valid calls. */
const VALID_ID = /^[\w.:-]{1,40}$/;

export const protocol: Protocol = { path: () => '/chat/completions', headers: bearer, encode, createReader };

function encode(request: ModelRequest, target: Target) {
  const isOwn = from('chat', target.id);
  const { turns, boundTo } = isClaude(target)
    ? toBoundTurns(request, isOwn)
    : { turns: toTurns(request, isOwn, VALID_ID), boundTo: undefined };
  const messages = turns.flatMap((turn) => toMessages(turn, target));
  const body = {
    model: target.name,
    stream: true,
    stream_options: { include_usage: true },
    max_tokens: target.maxOutputTokens,
    ...thinkingOptions(target),
    // At the top level the breakpoint follows the last message, with no mark to move from one request to the next.
    cache_control: isClaude(target) ? CACHE : undefined,
    tools: unlessEmpty(request.tools.map(functionTool)),
    messages: [
      ...systemMessages(request.system, target),
      ...(target.concessions?.includes('alternating_roles') ? alternating(messages, target) : messages),
    ],
  } satisfies ChatCompletionCreateParamsStreaming & Extensions;
  return { body, boundTo };
}

/** Behind OpenRouter, Claude still caches only when asked, and still binds its thinking to the conversation. */
const isClaude = ({ provider, name }: Target) => provider === 'openrouter' && name.includes('anthropic/');

function thinkingOptions({ provider, effort }: Target): Extensions & { reasoning_effort?: Effort } {
  if (provider === 'openrouter') return effort ? { reasoning: { effort } } : {};
  if (provider !== 'deepseek') return { reasoning_effort: effort };
  if (effort === 'none') return { thinking: { type: 'disabled' } };
  return { thinking: { type: 'enabled' }, reasoning_effort: effort };
}

function systemMessages(system: string, target: Target): ChatCompletionMessageParam[] {
  if (isBlank(system)) return [];
  const cached = { type: 'text' as const, text: system, cache_control: CACHE };
  return [{ role: 'system', content: isClaude(target) ? [cached] : system }];
}

function toMessages(turn: Turn, target: Target): ChatCompletionMessageParam[] {
  switch (turn.role) {
    case 'user':
      return [userMessage(turn.content, target)];
    case 'assistant':
      return [assistantMessage(turn, target)];
    case 'results': {
      const results = turn.results.map(({ call, text }) => ({
        role: 'tool' as const,
        tool_call_id: call.id,
        content: text,
      }));
      const images = imagesAsContent(turn.results);
      return images.length > 0 ? [...results, userMessage(images, target)] : results;
    }
  }
}

/**
 * Some chat templates, such as Gemma's and Mistral's, take a user message only at the start or after a reply.
 * Merging it into the message before would change what was already sent, so a stand-in goes between them.
 */
function alternating(messages: ChatCompletionMessageParam[], target: Target): ChatCompletionMessageParam[] {
  const standIn = assistantMessage({ role: 'assistant', text: '(No reply yet.)', calls: [] }, target);
  return messages.flatMap((message, n) =>
    message.role === 'user' && n > 0 && messages[n - 1]?.role !== 'assistant' ? [standIn, message] : [message],
  );
}

/** Plain strings where possible: not every server takes a list of parts. */
function userMessage(content: Content[], { provider }: Target): ChatCompletionMessageParam {
  if (imagesIn(content).length === 0) return { role: 'user', content: textOf(content) };
  if (provider === 'deepseek') {
    return {
      role: 'user',
      content: `${textOf(content)}\n\n(An image was left out: this model reads only text.)`.trim(),
    };
  }
  const parts = content.map(
    (part): ChatCompletionContentPart =>
      part.type === 'text'
        ? { type: 'text', text: part.text }
        : { type: 'image_url', image_url: { url: dataUrl(part) } },
  );
  return { role: 'user', content: parts };
}

function assistantMessage({ text, calls, native }: AssistantTurn, target: Target): ChatCompletionAssistantMessageParam {
  return {
    // DeepSeek wants the field on every reply, even on one that another model wrote.
    ...(target.provider === 'deepseek' && { reasoning_content: '' }),
    ...echoOf(native?.parts[0] ?? {}, calls, target),
    role: 'assistant',
    content: text,
    tool_calls: unlessEmpty(
      calls.map((call) => ({
        id: call.id,
        type: 'function',
        function: { name: call.name, arguments: call.arguments },
      })),
    ),
  };
}

/** A reply's reasoning, fit to go back. Behind OpenRouter, each vendor still checks its own signatures. */
function echoOf(fields: JsonObject, calls: readonly Call[], target: Target): object {
  if (!fields.reasoning_details) return fields;
  const details = objectsIn(fields.reasoning_details)
    .filter((detail) => !isClaude(target) || detail.type !== 'reasoning.text' || detail.signature)
    .map((detail) => {
      // Gemini's signature names the first call by its id, which may have been replaced since.
      const isAdrift = detail.format === 'google-gemini-v1' && detail.id && !calls.some(({ id }) => id === detail.id);
      return isAdrift && calls[0] ? { ...detail, id: calls[0].id } : detail;
    });
  return { reasoning_details: unlessEmpty(details) };
}
