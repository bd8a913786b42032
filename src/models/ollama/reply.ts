import type { ToolCall } from '../../core/messages.ts';
import type { Delta } from '../../core/model.ts';
import { NO_USAGE, type Usage } from '../../core/usage.ts';
import { splitThinkTags } from '../chat/think-tags.ts';
import { type Ending, stopFor, type Verdict } from '../draft.ts';
import { argumentsIn, countIn, objectIn, objectsIn, stringIn } from '../fields.ts';
import type { ReplyReader } from '../protocol.ts';
import { transcribe } from '../transcript.ts';

const VERDICTS: Record<string, Verdict> = { stop: 'finished', length: 'cut_off' };

export function createReader(onDelta: (delta: Delta) => void): ReplyReader {
  const said = transcribe(onDelta);
  const content = splitThinkTags(({ type, text }) => said.add(type, text));
  const calls: ToolCall[] = [];
  let thinking = '';
  let usage: Usage | undefined;
  let ending: Ending | undefined;

  return {
    read(line) {
      const message = objectIn(line.message);
      said.add('reasoning', stringIn(message.thinking));
      thinking += stringIn(message.thinking);
      content.feed(stringIn(message.content));
      for (const call of objectsIn(message.tool_calls)) {
        const { name, arguments: input } = objectIn(call.function);
        calls.push({ id: stringIn(call.id), name: stringIn(name), arguments: argumentsIn(input) });
      }
      if (line.eval_count !== undefined) {
        usage = { ...NO_USAGE, input: countIn(line.prompt_eval_count), output: countIn(line.eval_count) };
      }
      if (line.error) ending = { type: 'error', body: line };
      else if (line.done) ending ??= stopFor(VERDICTS, stringIn(line.done_reason) || 'stop');
    },
    hasEnded: () => ending !== undefined,
    finish() {
      content.end();
      const { text, reasoning } = said;
      // Kept as native, so that a model gets back its own thinking and no other model's.
      const native = thinking ? { parts: [{ thinking }] } : undefined;
      return { text, reasoning, calls, native, usage, ending };
    },
  };
}
