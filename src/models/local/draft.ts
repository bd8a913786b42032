import { NO_USAGE, type Usage } from '../../core/usage.ts';
import type { Completion, CompletionRequest, Engine } from './engine.ts';
import { readProse } from './prose.ts';

export interface Part {
  text: string;
  stop: Completion['stop'];
}

export interface ProseOptions {
  /** The part ends before the first of these. */
  stops: readonly string[];
  emit(text: string): void;
  grammar?: string;
  maxTokens?: number;
}

/** One reply in the making. Its parts are separate completions that draw on one allowance of tokens. */
export interface Draft {
  readonly usage: Usage;
  /** Continues the reply from `written` with text that people will read. */
  prose(written: string, options: ProseOptions): Promise<Part>;
  /** Continues the reply from `written` with text that matches `grammar`. */
  constrained(written: string, grammar: string): Promise<Part>;
}

export function startDraft(
  engine: Engine,
  { prompt, maxTokens, sampling, signal }: Omit<CompletionRequest, 'grammar' | 'onText'>,
): Draft {
  const usage = { ...NO_USAGE };

  async function complete(written: string, part: Pick<CompletionRequest, 'grammar' | 'onText'>, limit = maxTokens) {
    const allowance = Math.min(limit, maxTokens - usage.output);
    const done = await engine.complete({ prompt: prompt + written, maxTokens: allowance, sampling, signal, ...part });
    // Later parts find the prompt in the cache, but it counts once, as the first part found it.
    if (usage.input === 0) Object.assign(usage, { input: done.promptTokens, cacheRead: done.cachedTokens });
    usage.output += done.outputTokens;
    return done.stop;
  }

  return {
    usage,
    async prose(written, { stops, emit, grammar, maxTokens: limit }) {
      const reader = readProse(stops, emit);
      const onText = (piece: string) => (reader.push(piece) ? 'stop' : 'continue');
      const stop = await complete(written, { grammar, onText }, limit);
      return { text: reader.finish(), stop };
    },
    async constrained(written, grammar) {
      let text = '';
      const onText = (piece: string): 'continue' => {
        text += piece;
        return 'continue';
      };
      const stop = await complete(written, { grammar, onText });
      return { text, stop };
    },
  };
}
