// OpenAI's Responses API, with nothing stored on the server.
import { createHash } from 'node:crypto';
import type {
  EasyInputMessage,
  ResponseCreateParamsStreaming,
  ResponseInputImage,
  ResponseInputItem,
  ResponseInputText,
} from 'openai/resources/responses/responses';
import type { JsonObject } from '../../core/json.ts';
import { type Content, text } from '../../core/messages.ts';
import type { ModelRequest } from '../../core/model.ts';
import { isBlank, stringIn } from '../fields.ts';
import { type AssistantTurn, dataUrl, type Turn, toTurns } from '../history.ts';
import { from, withCalls } from '../native.ts';
import { bearer, type Protocol, schemaOf, unlessEmpty } from '../protocol.ts';
import type { Target } from '../target.ts';
import { createReader } from './reply.ts';

export const protocol: Protocol = { path: () => '/responses', headers: bearer, encode, createReader };

function encode(request: ModelRequest, target: Target) {
  const turns = toTurns(request, from('responses', target.id));
  // Not `instructions`, which newer models place after the input, outside the cached prefix.
  const system: ResponseInputItem[] = isBlank(request.system) ? [] : [{ role: 'developer', content: request.system }];
  const summary = target.concessions?.includes('no_summaries') ? undefined : 'auto';
  const body = {
    model: target.name,
    stream: true,
    store: false,
    reasoning: target.reasons ? { effort: target.effort, summary } : target.effort && { effort: target.effort },
    include: target.reasons ? ['reasoning.encrypted_content'] : undefined,
    max_output_tokens: target.maxOutputTokens,
    prompt_cache_key: createHash('sha256')
      .update(JSON.stringify([request.system, turns[0]]))
      .digest('hex')
      .slice(0, 32),
    tools: unlessEmpty(
      request.tools.map((tool) => ({
        type: 'function' as const,
        name: tool.name,
        description: tool.description,
        parameters: schemaOf(tool),
        // Left out, it means true, and every optional argument becomes required.
        strict: false,
      })),
    ),
    input: [...system, ...turns.flatMap(toItems)],
  } satisfies ResponseCreateParamsStreaming;
  return { body };
}

function toItems(turn: Turn): ResponseInputItem[] {
  switch (turn.role) {
    case 'user':
      return [{ role: 'user', content: turn.content.map(toPart) }];
    case 'assistant':
      return nativeItems(turn) ?? plainItems(turn);
    case 'results':
      return turn.results.map((result) => ({
        type: 'function_call_output',
        call_id: result.call.id,
        output: result.images.length > 0 ? [text(result.text), ...result.images].map(toPart) : result.text,
      }));
  }
}

function toPart(part: Content): ResponseInputText | ResponseInputImage {
  if (part.type === 'text') return { type: 'input_text', text: part.text };
  return { type: 'input_image', image_url: dataUrl(part), detail: 'auto' };
}

/** Without item ids, which would have the server look for the reasoning that went with them. */
function plainItems(turn: AssistantTurn): ResponseInputItem[] {
  const calls = turn.calls.map((call) => ({
    type: 'function_call' as const,
    call_id: call.id,
    name: call.name,
    arguments: call.arguments,
  }));
  const phase = turn.native?.phase as EasyInputMessage['phase'];
  return turn.text ? [{ role: 'assistant', content: turn.text, phase }, ...calls] : calls;
}

/** A reasoning item and the item after it are accepted only together, so it is all of the reply or none. */
function nativeItems({ native, calls }: AssistantTurn): ResponseInputItem[] | undefined {
  const parts = native?.parts ?? [];
  const items = withCalls(
    parts.slice(0, parts.findLastIndex((item) => item.type !== 'reasoning') + 1),
    (item) => item.type === 'function_call',
    calls,
    (item, call) => ({ ...item, call_id: call.id, name: call.name, arguments: call.arguments }),
  );
  return items?.length && items.every(isReplayable) ? (items as unknown as ResponseInputItem[]) : undefined;
}

function isReplayable(item: JsonObject): boolean {
  const id = stringIn(item.id);
  if (id.length > 64) return false;
  if (item.type === 'reasoning') return Boolean(item.encrypted_content);
  return item.type !== 'function_call' || id.startsWith('fc_');
}
