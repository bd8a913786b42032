import type { Delta, Effort, Failure, ModelRequest, Reply, SendOptions } from '../../core/model.ts';
import { NO_USAGE } from '../../core/usage.ts';
import type { ModelOptions } from '../options.ts';
import { CALL_TAG, callOpenings, callsGrammar, readCalls, withIds } from './calls.ts';
import type { Dialect } from './dialect.ts';
import type { Completion, CompletionRequest, Engine } from './engine.ts';
import { ANSWER_TAG, callFormatOf, openingOf, writeReasoning } from './prompt.ts';
import { readProse } from './prose.ts';
import { literal } from './schema-grammar.ts';

const DEFAULT_MAX_OUTPUT_TOKENS = 4_096;
const THOUGHT_TOKENS = 80;
const THINKING_TOKENS: Record<Effort, number> = {
  none: 0,
  low: 256,
  medium: 1_024,
  high: 2_048,
  xhigh: 4_096,
  max: 8_192,
};

/** As the makers advise: Qwen3 loops if it reasons at a low temperature, and SmolLM2 rambles at a high one. */
const SAMPLING = {
  thinking: { temperature: 0.6, topK: 20, topP: 0.95 },
  plain: { temperature: 0.2, topK: 40, topP: 0.9 },
};

const CHOICE_GRAMMAR = `root ::= ${literal(CALL_TAG)} | ${literal(ANSWER_TAG)}`;

export interface Speaker {
  engine: Engine;
  dialect: Dialect;
  options: Pick<ModelOptions, 'effort' | 'maxOutputTokens'>;
}

/**
 * Has the model write one reply to `prompt`, in up to three parts: reasoning, text and calls.
 * The first two are free, but end the moment a call begins. The call is then written under the grammar.
 */
export async function generateReply(
  { engine, dialect, options }: Speaker,
  { tools, messages }: ModelRequest,
  prompt: string,
  { signal, onDelta }: SendOptions,
): Promise<Reply | Failure> {
  const opening = openingOf(dialect, tools);
  const thinkingTokens = dialect.thinks ? THINKING_TOKENS[options.effort ?? 'medium'] : 0;
  const maxTokens =
    options.maxOutputTokens ?? thinkingTokens + Math.min(DEFAULT_MAX_OUTPUT_TOKENS, engine.contextWindow >> 2);
  const sampling = dialect.thinks ? SAMPLING.thinking : SAMPLING.plain;
  const openings = callOpenings(tools);
  const usage = { ...NO_USAGE };
  const message = { role: 'assistant' as const, reasoning: '', text: '' };
  let written = prompt;
  let callsText = '';

  async function complete(part: Pick<CompletionRequest, 'grammar' | 'onText'>, limit = maxTokens) {
    const budget = Math.min(limit, maxTokens - usage.output);
    const done = await engine.complete({ prompt: written, maxTokens: budget, sampling, signal, ...part });
    if (usage.input === 0) Object.assign(usage, { input: done.promptTokens, cacheRead: done.cachedTokens });
    usage.output += done.outputTokens;
    return done.stop;
  }

  async function writeProse(
    type: Delta['type'],
    stops: readonly string[],
    part: { grammar?: string; limit?: number } = {},
  ) {
    const reader = readProse(stops, (text) => onDelta({ type, text }));
    const stop = await complete(
      { grammar: part.grammar, onText: (piece) => (reader.push(piece) ? 'stop' : 'continue') },
      part.limit,
    );
    message[type] = reader.finish();
    return stop;
  }

  async function writeUnder(grammar: string) {
    let text = '';
    const onText = (piece: string) => {
      text += piece;
      return 'continue' as const;
    };
    const stop = await complete({ grammar, onText });
    return { stop, text };
  }

  async function writeParts(): Promise<Completion['stop']> {
    if (opening !== 'free') {
      const stop =
        opening === 'thinking'
          ? await writeProse('reasoning', ['</think>', ...(tools.length > 0 ? [CALL_TAG] : [])], {
              limit: Math.min(thinkingTokens, maxTokens >> 1),
            })
          : await writeProse('reasoning', [ANSWER_TAG, ...openings], {
              limit: THOUGHT_TOKENS,
              grammar: 'root ::= [^\\n]+ "\\n"',
            });
      usage.reasoning = usage.output;
      if (stop === 'window') return stop;
      // Reasoning that ran long or in circles is closed for the model, which then has to act.
      written += writeReasoning(message.reasoning, opening, dialect);
    }
    let wantsText = true;
    if (opening === 'thought') {
      const choice = await writeUnder(CHOICE_GRAMMAR);
      if (choice.stop !== 'end') return choice.stop;
      wantsText = choice.text === ANSWER_TAG;
      if (wantsText) written += ANSWER_TAG;
    }
    if (wantsText) {
      const stop = await writeProse('text', openings);
      if (stop !== 'asked') return stop;
      written += `${opening === 'thought' ? ' ' : ''}${message.text && `${dialect.quote(message.text)}\n`}`;
    }
    written += CALL_TAG;
    const { stop, text } = await writeUnder(callsGrammar(tools, callFormatOf(dialect)));
    callsText = text;
    return stop;
  }

  const stop = await writeParts();
  if (stop === 'window') {
    const room = `the model's window of ${engine.contextWindow}`;
    return {
      type: 'failure',
      kind: 'overflow',
      message: `The conversation takes ${usage.input} tokens, which leaves no room for a reply in ${room}.`,
    };
  }
  const calls = withIds(readCalls(callsText, tools, callFormatOf(dialect)), messages);
  return { type: 'reply', message: { ...message, calls }, stop: stop === 'end' ? 'finished' : 'cut_off', usage };
}
