import { EFFORTS, type Effort } from '../core/model.ts';
import type { HostedProvider } from './providers.ts';

export interface ModelFacts {
  reasons: boolean;
  contextWindow?: number;
  /** Absent where unknown: the server then has the last word. */
  efforts?: readonly Effort[];
}

const GRADED: Effort[] = ['low', 'medium', 'high', 'xhigh', 'max'];
const THREE: Effort[] = ['low', 'medium', 'high'];
/** GPT-6 has a window of 1.05M tokens, of which this many may be input. */
const GPT_6_INPUT = 922_000;

/** Claude models from before adaptive thinking, which take a budget of tokens instead. */
export const THINKS_ON_A_BUDGET = /^claude-(haiku|sonnet|opus)-4-5/;

/** The first match wins. Each vendor's last row is for names newer than this table. */
const CATALOG: [RegExp, ModelFacts][] = [
  [/^anthropic\/claude-sonnet-5-5/, { reasons: true, contextWindow: 1_000_000, efforts: EFFORTS }],
  [/^anthropic\/claude-(opus|sonnet|haiku|fable)-5/, { reasons: true, contextWindow: 1_000_000, efforts: GRADED }],
  [/^anthropic\/claude-\w+-4-5/, { reasons: true, contextWindow: 200_000, efforts: ['none', ...THREE] }],
  [/^anthropic\//, { reasons: true, efforts: GRADED }],

  [/^openai\/gpt-6(\.\d+)?-(terra|luna)/, { reasons: true, contextWindow: GPT_6_INPUT, efforts: EFFORTS }],
  [/^openai\/gpt-6(\.\d+-sol|(\.\d+)?-astra)/, { reasons: true, contextWindow: GPT_6_INPUT, efforts: GRADED }],
  [/^openai\/gpt-[34]/, { reasons: false, efforts: [] }],
  [/^openai\//, { reasons: true }],

  [/^google\/gemini-[34]/, { reasons: true, contextWindow: 1_048_576, efforts: THREE }],
  [/^google\/gemini-2\.5/, { reasons: true, contextWindow: 1_048_576, efforts: [] }],
  [/^google\/gemma/, { reasons: false, efforts: [] }],
  [/^google\//, { reasons: true, efforts: THREE }],

  [/^deepseek\/deepseek-v4-pro/, { reasons: true, contextWindow: 1_000_000, efforts: ['high', 'max'] }],
  [/^deepseek\/deepseek-flash/, { reasons: true, contextWindow: 1_000_000, efforts: ['low', 'high', 'max'] }],
  [/^deepseek\//, { reasons: true }],

  [/^ollama\/(gpt-oss|deepseek-r1)/, { reasons: true, efforts: ['none', ...THREE] }],
  [/^ollama\//, { reasons: false, efforts: ['none', ...THREE] }],
];

export function factsAbout(provider: HostedProvider, name: string): ModelFacts {
  if (provider !== 'openrouter') return lookUp(`${provider}/${name}`);
  // OpenRouter names a model after its vendor, writes Claude's versions with a dot, and maps any effort to the nearest.
  const { reasons, contextWindow } = lookUp(name.startsWith('anthropic/') ? name.replace('.', '-') : name);
  // Only the rows with a window name a particular model; a vendor's last row would also catch its small open ones.
  return { reasons: reasons && contextWindow !== undefined, contextWindow };
}

function lookUp(id: string): ModelFacts {
  return CATALOG.find(([pattern]) => pattern.test(id))?.[1] ?? { reasons: false };
}
