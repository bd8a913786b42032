import type { JsonObject } from '../../core/json.ts';
import { CALL_TAG } from './calls.ts';
import type { LlamaModel } from './llama-types.ts';
import type { Runtime } from './load-runtime.ts';
import { quoter, specialSpellings } from './tokenizer.ts';

export interface Turn {
  role: 'system' | 'user' | 'assistant' | 'tool';
  content: string;
}

/** Lays out a conversation, up to where the assistant's next turn begins. It may throw. */
export type ChatTemplate = (turns: readonly Turn[], tools?: readonly JsonObject[]) => string;

/** How to talk to one model. */
export interface Dialect {
  template: ChatTemplate;
  hasSystemRole: boolean;
  /** Whether the template presents tools and their results itself, and asks for calls in `OBJECT_CALLS`. */
  knowsTools: boolean;
  /** Whether it reasons between `<think>` tags. */
  thinks: boolean;
  /** Keeps special tokens in outside text from being read as such. */
  quote(text: string): string;
}

export function dialectOf(model: LlamaModel, { Template }: Pick<Runtime, 'Template'>): Dialect {
  const source = model.fileInfo.metadata.tokenizer?.chat_template ?? '';
  const tokens = { bos_token: model.tokens.bosString ?? '', eos_token: model.tokens.eosString ?? '' };
  let compiled: InstanceType<typeof Template> | undefined;
  const own: ChatTemplate = (messages, tools) => {
    // Some templates print today's date. The prompt must not depend on the clock.
    compiled ??= new Template(source.replaceAll('strftime_now', 'unknown_date'));
    return compiled.render({ messages, tools, add_generation_prompt: true, unknown_date: () => 'unknown', ...tokens });
  };
  return {
    ...probeTemplate(own, plainTemplate(tokens.eos_token)),
    thinks: source.includes('</think>'),
    quote: quoter(specialSpellings(model)),
  };
}

/** For a model with no template that works. */
export function plainTemplate(endOfTurn: string): ChatTemplate {
  const turn = ({ role, content }: Turn) => `### ${role}\n${content}${role === 'assistant' ? endOfTurn : ''}\n\n`;
  return (turns) => `${turns.map(turn).join('')}### assistant\n`;
}

/** A template is a program, so the way to learn what it supports is to run it. */
export function probeTemplate(own: ChatTemplate, fallback: ChatTemplate): Omit<Dialect, 'thinks' | 'quote'> {
  const shows = (roles: Turn['role'][], tools?: JsonObject[], ...more: string[]) => {
    const turns = roles.map((role, index) => ({ role, content: `probe-${index}` }));
    try {
      const prompt = own(turns, tools);
      return [...turns.map((turn) => turn.content), ...more].every((text) => prompt.includes(text));
    } catch {
      return false;
    }
  };
  if (!shows(['user', 'assistant', 'user'])) return { template: fallback, hasSystemRole: true, knowsTools: false };
  const parameters = { type: 'object', properties: {} };
  const tools = [{ type: 'function', function: { name: 'probe_tool', description: 'A probe.', parameters } }];
  return {
    template: own,
    hasSystemRole: shows(['system', 'user']),
    knowsTools: shows(['system', 'user', 'assistant', 'tool'], tools, 'probe_tool', `${CALL_TAG}\n{"name"`),
  };
}
