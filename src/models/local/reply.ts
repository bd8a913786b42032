import type { ToolCall } from '../../core/messages.ts';
import type { Effort, Failure, ModelRequest, Reply, SendOptions, ToolSpec } from '../../core/model.ts';
import { withUniqueIds } from '../call-ids.ts';
import type { ModelOptions } from '../options.ts';
import { CALL_TAG, callOpenings, callsGrammar, readCalls } from './calls.ts';
import type { Dialect } from './dialect.ts';
import { type Draft, type Part, startDraft } from './draft.ts';
import type { Engine } from './engine.ts';
import { renderConversation } from './prompt.ts';
import { repeatedTool } from './repetition.ts';
import { ANSWER_TAG, type ReplyFormat, replyFormat, writeReasoning } from './reply-format.ts';
import { literal } from './schema-grammar.ts';
import { withoutBreaks } from './tokenizer.ts';

const DEFAULT_REPLY_TOKENS = 4_096;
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

const ONE_LINE = String.raw`root ::= [^\n]+ "\n"`;
const CALL_OR_ANSWER = `root ::= ${literal(CALL_TAG)} | ${literal(ANSWER_TAG)}`;

export interface Speaker {
  engine: Engine;
  dialect: Dialect;
  options: Pick<ModelOptions, 'effort' | 'maxOutputTokens'>;
}

export interface PlannedReply {
  /** Exactly the text that the model continues. */
  prompt: string;
  write(options: SendOptions): Promise<Reply | Failure>;
}

interface Plan {
  format: ReplyFormat;
  quote: Dialect['quote'];
  tools: readonly ToolSpec[];
  /** The tools that the grammar lets this reply call. */
  callable: readonly ToolSpec[];
  /** The first words of the reasoning, where they are not the model's own. */
  lead: string;
  reasoningTokens: number;
}

export function planReply(request: ModelRequest, { engine, dialect, options }: Speaker): PlannedReply {
  const format = replyFormat(dialect, request.tools);
  const thinkingTokens = dialect.thinks ? THINKING_TOKENS[options.effort ?? 'medium'] : 0;
  const maxTokens =
    options.maxOutputTokens ?? thinkingTokens + Math.min(DEFAULT_REPLY_TOKENS, Math.floor(engine.contextWindow / 4));
  const plan: Plan = {
    format,
    quote: dialect.quote,
    tools: request.tools,
    ...steer(request, format),
    // Half at most, so that there is always room to act.
    reasoningTokens: Math.min(dialect.thinks ? thinkingTokens : THOUGHT_TOKENS, Math.floor(maxTokens / 2)),
  };
  const prompt = renderConversation(request, dialect);
  const sampling = dialect.thinks ? SAMPLING.thinking : SAMPLING.plain;

  async function write({ signal, onDelta }: SendOptions): Promise<Reply | Failure> {
    const draft = startDraft(engine, { prompt, maxTokens, sampling, signal });
    const reasoning = await reason(draft, plan, (text) => onDelta({ type: 'reasoning', text }));
    const reasoningTokens = draft.usage.output;
    // Reasoning that ran long or in circles is closed for the model, which then has to act.
    const written = writeReasoning(dialect.quote(reasoning), format) + format.close;
    const { stop, text, calls } = await act(draft, plan, written, (text) => onDelta({ type: 'text', text }));
    const usage = { ...draft.usage, reasoning: reasoningTokens };
    if (stop === 'window') {
      const message = `The conversation (${usage.input} tokens) and its reply do not fit in the model's window of ${engine.contextWindow} tokens.`;
      return { type: 'failure', kind: 'overflow', message, usage: usage.output > 0 ? usage : undefined };
    }
    return {
      type: 'reply',
      message: { role: 'assistant', reasoning, text, calls: withUniqueIds(calls, request.messages) },
      stop: stop === 'end' ? 'finished' : 'cut_off',
      usage,
    };
  }

  return { prompt: withoutBreaks(prompt + writeReasoning(plan.lead, format)), write };
}

/**
 * A small model copies its last step, and the more copies it sees the surer it is of the next. Being told to stop
 * does nothing, so after a repeat its thought is begun for it and that tool sits out one reply.
 */
function steer({ tools, messages }: ModelRequest, format: ReplyFormat): Pick<Plan, 'callable' | 'lead'> {
  const repeated = format.style === 'guided' && tools.length > 1 ? repeatedTool(messages) : undefined;
  if (repeated === undefined) return { callable: tools, lead: '' };
  return {
    callable: tools.filter((tool) => tool.name !== repeated),
    lead: 'That gave the same result as before, so I will use a different tool to',
  };
}

async function reason(draft: Draft, plan: Plan, emit: (text: string) => void): Promise<string> {
  const { format, tools, lead, reasoningTokens: maxTokens } = plan;
  if (format.style === 'free') return '';
  const ending =
    format.style === 'thinking'
      ? { stops: ['</think>', CALL_TAG] }
      : { stops: [ANSWER_TAG, ...callOpenings(tools)], grammar: ONE_LINE };
  let reasoning = lead;
  if (lead) emit(lead);
  await draft.prose(writeReasoning(lead, format), {
    ...ending,
    maxTokens,
    emit(piece) {
      const spaced = lead && reasoning === lead ? ` ${piece}` : piece;
      reasoning += spaced;
      emit(spaced);
    },
  });
  return reasoning;
}

/** Text is free, but ends the moment a call begins in any form. The call is then written under the grammar. */
async function act(
  draft: Draft,
  plan: Plan,
  written: string,
  emit: (text: string) => void,
): Promise<Part & { calls: Omit<ToolCall, 'id'>[] }> {
  const { format, quote, tools, callable } = plan;
  const call = async (before: string, text: string) => {
    const part = await draft.constrained(before + CALL_TAG, callsGrammar(callable, format.calls));
    return { stop: part.stop, text, calls: readCalls(part.text, callable, format.calls) };
  };

  let tag = '';
  if (format.style === 'guided') {
    const choice = await draft.constrained(written, CALL_OR_ANSWER);
    if (choice.stop !== 'end') return { stop: choice.stop, text: '', calls: [] };
    if (choice.text === CALL_TAG) return call(written, '');
    tag = ANSWER_TAG;
  }
  const { stop, text } = await draft.prose(written + tag, { stops: callOpenings(tools), emit });
  if (stop !== 'asked') return { stop, text, calls: [] };
  return call(text ? `${written}${tag && `${tag} `}${quote(text)}\n` : written, text);
}
