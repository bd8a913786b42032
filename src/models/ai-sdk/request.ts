import type {
  LanguageModelV3FilePart,
  LanguageModelV4CallOptions,
  LanguageModelV4FilePart,
  LanguageModelV4Message,
} from '@ai-sdk/provider';
import type { JsonObject } from '../../core/json.ts';
import type { Content, Image } from '../../core/messages.ts';
import type { Effort, ModelRequest } from '../../core/model.ts';
import { toBoundTurns } from '../binding.ts';
import { isBlank, stringIn } from '../fields.ts';
import { type AssistantTurn, imagesAsContent, type Turn } from '../history.ts';
import { from, withCalls } from '../native.ts';
import { schemaOf, unlessEmpty } from '../protocol.ts';

export const PROTOCOL = 'ai-sdk';

interface Settings {
  id: string;
  provider: string;
  version: string;
  effort?: Effort;
  maxOutputTokens?: number;
  providerOptions?: Record<string, JsonObject>;
}

/** In what Pawl sends, the versions differ only in how a file holds its data. v2 is as v3. */
type FilePart = LanguageModelV4FilePart | LanguageModelV3FilePart;
type AssistantMessage = Extract<LanguageModelV4Message, { role: 'assistant' }>;
type Message = LanguageModelV4Message | { role: 'user'; content: ({ type: 'text'; text: string } | FilePart)[] };
type CallOptions = Omit<LanguageModelV4CallOptions, 'prompt'> & { prompt: Message[] };

export function encode(request: ModelRequest, settings: Settings): { body: object; boundTo: string } {
  const { turns, boundTo } = toBoundTurns(request, from(PROTOCOL, settings.id));
  const system: Message[] = isBlank(request.system) ? [] : [{ role: 'system', content: request.system }];
  const body = {
    maxOutputTokens: settings.maxOutputTokens,
    reasoning: settings.effort,
    providerOptions: withCaching(settings),
    tools: unlessEmpty(
      request.tools.map((tool) => ({
        type: 'function' as const,
        name: tool.name,
        description: tool.description,
        inputSchema: schemaOf(tool),
      })),
    ),
    prompt: [...system, ...turns.flatMap((turn) => toMessages(turn, settings))],
  } satisfies CallOptions;
  return { body, boundTo };
}

/** Claude caches only when asked to. */
function withCaching({ provider, providerOptions }: Settings): Settings['providerOptions'] {
  if (!provider.startsWith('anthropic')) return providerOptions;
  return { ...providerOptions, anthropic: { cacheControl: { type: 'ephemeral' }, ...providerOptions?.anthropic } };
}

function toMessages(turn: Turn, settings: Settings): Message[] {
  switch (turn.role) {
    case 'user':
      return [userMessage(turn.content, settings)];
    case 'assistant':
      return [{ role: 'assistant', content: nativeParts(turn) ?? plainParts(turn) }];
    case 'results': {
      const content = turn.results.map(({ call, text, isError }) => ({
        type: 'tool-result' as const,
        toolCallId: call.id,
        toolName: call.name,
        output: { type: isError ? ('error-text' as const) : ('text' as const), value: text },
      }));
      // Some providers would send an image inside a result as base64 text.
      const images = imagesAsContent(turn.results);
      return [{ role: 'tool', content }, ...(images.length > 0 ? [userMessage(images, settings)] : [])];
    }
  }
}

function userMessage(content: Content[], { version }: Settings): Message {
  const toFile = ({ mediaType, data }: Image): FilePart =>
    version === 'v4' ? { type: 'file', mediaType, data: { type: 'data', data } } : { type: 'file', mediaType, data };
  return { role: 'user', content: content.map((part) => (part.type === 'text' ? part : toFile(part))) };
}

function plainParts({ text, calls }: AssistantTurn): AssistantMessage['content'] {
  const parts = calls.map(({ id, name, input }) => ({
    type: 'tool-call' as const,
    toolCallId: id,
    toolName: name,
    input,
  }));
  return text ? [{ type: 'text', text }, ...parts] : parts;
}

function nativeParts({ native, calls }: AssistantTurn): AssistantMessage['content'] | undefined {
  const kept = (native?.parts ?? []).filter(
    (part) => part.type !== 'text' || part.providerOptions || !isBlank(stringIn(part.text)),
  );
  const parts = withCalls(
    kept.slice(0, kept.findLastIndex((part) => part.type !== 'reasoning') + 1),
    (part) => part.type === 'tool-call',
    calls,
    (part, { id, name, input }) => ({ ...part, toolCallId: id, toolName: name, input }),
  );
  return parts?.length ? (parts as unknown as AssistantMessage['content']) : undefined;
}
