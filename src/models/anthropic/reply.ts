import { type JsonObject, parseJson } from '../../core/json.ts';
import type { Delta } from '../../core/model.ts';
import type { Usage } from '../../core/usage.ts';
import { type Ending, stopFor, type Verdict } from '../draft.ts';
import { argumentsIn, countIn, isBlank, objectIn, objectsIn, stringIn } from '../fields.ts';
import type { ReplyReader } from '../protocol.ts';
import { transcribe } from '../transcript.ts';

const VERDICTS: Record<string, Verdict> = {
  end_turn: 'finished',
  stop_sequence: 'finished',
  tool_use: 'finished',
  max_tokens: 'cut_off',
  pause_turn: 'paused',
  refusal: 'refused',
  model_context_window_exceeded: 'overflow',
  schema_enforcement_failed: 'broken_reply',
};

/** The blocks that the API takes back: no unsigned thinking, no blank text, and no thinking at the very end. */
export function replayable(blocks: readonly JsonObject[]): JsonObject[] {
  const sound = blocks.filter((block) =>
    block.type === 'thinking' ? block.signature : block.type !== 'text' || !isBlank(stringIn(block.text)),
  );
  return sound.slice(0, sound.findLastIndex(({ type }) => type !== 'thinking' && type !== 'redacted_thinking') + 1);
}

export function createReader(onDelta: (delta: Delta) => void): ReplyReader {
  const said = transcribe(onDelta);
  const opened = new Map<unknown, { block: JsonObject; json: string }>();
  let counts: JsonObject | undefined;
  let stop: JsonObject = {};
  let hasStopped = false;
  let error: Ending | undefined;

  function openBlock(index: unknown, block: JsonObject): void {
    opened.set(index, { block: { ...block }, json: '' });
    if (block.type === 'text') said.add('text', stringIn(block.text));
    if (block.type === 'thinking') said.add('reasoning', stringIn(block.thinking));
  }

  function extendBlock(index: unknown, delta: JsonObject): void {
    const entry = opened.get(index);
    if (!entry) return;
    const { block } = entry;
    for (const key of ['text', 'thinking', 'signature']) {
      if (delta.type === `${key}_delta`) block[key] = stringIn(block[key]) + stringIn(delta[key]);
    }
    if (delta.citation) block.citations = [...objectsIn(block.citations), delta.citation];
    entry.json += stringIn(delta.partial_json);
    said.add('text', stringIn(delta.text));
    said.add('reasoning', stringIn(delta.thinking));
  }

  /** Counts are running totals, and a later event may null the ones that it does not update. */
  function updateCounts(update: unknown): void {
    const known = Object.entries(objectIn(update)).filter(([, value]) => value !== null);
    if (known.length > 0) counts = { ...counts, ...Object.fromEntries(known) };
  }

  return {
    read(event) {
      switch (event.type) {
        case 'message_start':
          return updateCounts(objectIn(event.message).usage);
        case 'content_block_start':
          return openBlock(event.index, objectIn(event.content_block));
        case 'content_block_delta':
          return extendBlock(event.index, objectIn(event.delta));
        case 'message_delta':
          stop = { ...stop, ...objectIn(event.delta) };
          return updateCounts(event.usage);
        case 'message_stop':
          hasStopped = true;
          return;
        case 'message':
          for (const [index, block] of objectsIn(event.content).entries()) openBlock(index, block);
          stop = event;
          hasStopped = true;
          return updateCounts(event.usage);
        default:
          if (event.error) error ??= { type: 'error', body: event };
      }
    },
    hasEnded: () => hasStopped || error !== undefined,
    finish() {
      const entries = [...opened.values()];
      const blocks = entries.map(({ block, json }) => (json ? { ...block, input: objectIn(parseJson(json)) } : block));
      // `server_tool_use` streams arguments too, but the server runs those itself.
      const calls = entries
        .filter(({ block }) => block.type === 'tool_use')
        .map(({ block, json }) => ({
          id: stringIn(block.id),
          name: stringIn(block.name),
          arguments: json || argumentsIn(block.input),
        }));
      const reason = stop.stop_reason === 'pause_turn' && calls.length > 0 ? 'tool_use' : stringIn(stop.stop_reason);
      const isPaused = reason === 'pause_turn' && replayable(blocks).length > 0;
      const isPlain = blocks.every(
        (block, index) => block.type === 'tool_use' || (block.type === 'text' && index === 0),
      );
      const explanation = stringIn(objectIn(stop.stop_details).explanation);
      return {
        text: said.text,
        reasoning: said.reasoning,
        calls,
        native: isPaused ? { parts: blocks, resume: reason } : isPlain ? undefined : { parts: blocks },
        usage: counts && toUsage(counts),
        ending: error ?? (hasStopped && reason ? stopFor(VERDICTS, reason, explanation) : undefined),
      };
    },
  };
}

function toUsage(counts: JsonObject): Usage {
  const cacheRead = countIn(counts.cache_read_input_tokens);
  const cacheWrite = countIn(counts.cache_creation_input_tokens);
  return {
    input: countIn(counts.input_tokens) + cacheRead + cacheWrite,
    output: countIn(counts.output_tokens),
    cacheRead,
    cacheWrite,
    reasoning: countIn(objectIn(counts.output_tokens_details).thinking_tokens),
  };
}
