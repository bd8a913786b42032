// Anthropic's Messages API.
import type {
  ContentBlockParam,
  ImageBlockParam,
  MessageCreateParamsStreaming,
  MessageParam,
  TextBlockParam,
  ToolResultBlockParam,
} from '@anthropic-ai/sdk/resources/messages';
import { type Content, text } from '../../core/messages.ts';
import type { ModelRequest } from '../../core/model.ts';
import { toBoundTurns } from '../binding.ts';
import { THINKS_ON_A_BUDGET } from '../facts.ts';
import { isBlank } from '../fields.ts';
import { type AssistantTurn, imagesAsContent, type Result, type Turn } from '../history.ts';
import { withCalls } from '../native.ts';
import { type Protocol, schemaOf, unlessEmpty } from '../protocol.ts';
import type { Target } from '../target.ts';
import { createReader, replayable } from './reply.ts';

const CACHE = { type: 'ephemeral' } as const;
/** The API has no default. Every current model allows this many. */
const MAX_TOKENS = 64_000;
const BUDGETS = { low: 2048, medium: 8192, high: 24_576, xhigh: 24_576, max: 24_576 };
const LEAST_BUDGET = 1024;

export const protocol: Protocol = {
  path: () => '/messages',
  headers: ({ apiKey = '' }) => ({ 'x-api-key': apiKey, 'anthropic-version': '2026-10-21' }),
  encode,
  createReader,
};

function encode(request: ModelRequest, target: Target) {
  // Any Claude may be sent another's thinking: the API drops what it cannot read.
  const { turns, boundTo } = toBoundTurns(request, (native) => native.protocol === 'anthropic');
  const maxTokens = target.maxOutputTokens ?? MAX_TOKENS;
  const body = {
    model: target.name,
    max_tokens: maxTokens,
    stream: true,
    ...thinkingOptions(target, maxTokens),
    // This breakpoint follows the last block, with no mark to move. The one on the system prompt serves the next run.
    cache_control: CACHE,
    tools: unlessEmpty(
      request.tools.map((tool) => ({ name: tool.name, description: tool.description, input_schema: schemaOf(tool) })),
    ),
    system: isBlank(request.system) ? undefined : [{ type: 'text', text: request.system, cache_control: CACHE }],
    messages: turns.map(toMessage),
  } satisfies MessageCreateParamsStreaming;
  return { body, boundTo };
}

function thinkingOptions(
  { name, effort }: Target,
  maxTokens: number,
): Pick<MessageCreateParamsStreaming, 'thinking' | 'output_config'> {
  if (THINKS_ON_A_BUDGET.test(name)) {
    const budget = effort === 'none' ? 0 : Math.min(BUDGETS[effort ?? 'medium'], Math.floor(maxTokens / 2));
    return budget < LEAST_BUDGET ? {} : { thinking: { type: 'enabled', budget_tokens: budget } };
  }
  if (effort === 'none') return { thinking: { type: 'between_tools' } };
  return { thinking: { type: 'adaptive', display: 'summarized' }, output_config: effort && { effort } };
}

function toMessage(turn: Turn): MessageParam {
  switch (turn.role) {
    case 'user':
      return { role: 'user', content: turn.content.map(toBlock) };
    case 'assistant':
      return { role: 'assistant', content: nativeBlocks(turn) ?? plainBlocks(turn) };
    case 'results': {
      // An error result may hold only text.
      const displaced = imagesAsContent(turn.results.filter((result) => result.isError));
      return { role: 'user', content: [...turn.results.map(toResultBlock), ...displaced.map(toBlock)] };
    }
  }
}

function toBlock(part: Content): TextBlockParam | ImageBlockParam {
  if (part.type === 'text') return { type: 'text', text: part.text };
  return { type: 'image', source: { type: 'base64', media_type: part.mediaType, data: part.data } };
}

function toResultBlock(result: Result): ToolResultBlockParam {
  const block = { type: 'tool_result', tool_use_id: result.call.id } as const;
  if (result.isError) return { ...block, is_error: true, content: result.text };
  return {
    ...block,
    content: result.images.length > 0 ? [text(result.text), ...result.images].map(toBlock) : result.text,
  };
}

function plainBlocks(turn: AssistantTurn): ContentBlockParam[] {
  const calls = turn.calls.map(({ id, name, input }) => ({ type: 'tool_use' as const, id, name, input }));
  return turn.text ? [{ type: 'text', text: turn.text }, ...calls] : calls;
}

function nativeBlocks({ native, calls }: AssistantTurn): ContentBlockParam[] | undefined {
  const blocks = withCalls(
    replayable(native?.parts ?? []),
    (block) => block.type === 'tool_use',
    calls,
    (block, { id, name, input }) => ({ ...block, id, name, input }),
  );
  return blocks?.length ? (blocks as unknown as ContentBlockParam[]) : undefined;
}
