import { PawlError, usageError } from '../../core/errors.ts';
import type { ModelOptions } from '../options.ts';
import type { LlamaContext, LlamaModel, Sampling, Token } from './llama-types.ts';
import type { Runtime } from './load-runtime.ts';
import { endsInLoop } from './repetition.ts';
import { streamDecoder } from './stream-decoder.ts';
import { tokenize } from './tokenizer.ts';

/** The cache of a larger window can outweigh the model, and small models make little use of it. */
const DEFAULT_WINDOW = 16_384;
const SMALLEST_DEFAULT_WINDOW = 4_096;
/** A batch cannot be interrupted, so a slow processor gets small ones. */
const BATCH_TOKENS = { cpu: 64, gpu: 512 };
/** How long a loop must be to count as one. Data in a call may rightly repeat for longer than prose. */
const LOOP_TOKENS = { free: 64, constrained: 384 };

export interface CompletionRequest {
  prompt: string;
  maxTokens: number;
  sampling: Sampling;
  /** In GBNF. The completion matches it if it runs to its `end`. */
  grammar?: string;
  signal: AbortSignal;
  /** Gets each new piece of text, and may stop the completion. */
  onText(piece: string): 'continue' | 'stop';
}

export interface Completion {
  stop: 'end' | 'asked' | 'max_tokens' | 'loop' | 'window';
  promptTokens: number;
  cachedTokens: number;
  outputTokens: number;
}

/** Continues text. It knows nothing of conversations or tools, and does one completion at a time. */
export interface Engine {
  readonly contextWindow: number;
  complete(request: CompletionRequest): Promise<Completion>;
}

export async function startEngine(runtime: Runtime, model: LlamaModel, options: ModelOptions): Promise<Engine> {
  const context = runtime.keep(await createContext(runtime, model, options));
  const sequence = context.getSequence();
  // llama.cpp rounds the size up.
  const contextWindow = Math.min(context.contextSize, options.contextWindow ?? Number.POSITIVE_INFINITY);
  const batchTokens = runtime.llama.gpu ? BATCH_TOKENS.gpu : BATCH_TOKENS.cpu;

  /** Leaves exactly `tokens` in the cache, and says how many were there already. */
  async function fillCache(tokens: Token[], signal: AbortSignal): Promise<number> {
    await sequence.adaptStateToTokens(tokens, false);
    const cached = sequence.nextTokenIndex;
    for (let start = cached; start < tokens.length; start += batchTokens) {
      signal.throwIfAborted();
      await sequence.evaluateWithoutGeneratingNewTokens(tokens.slice(start, start + batchTokens));
    }
    return cached;
  }

  async function grammarState(grammar: string | undefined) {
    if (grammar === undefined) return undefined;
    return new runtime.GrammarState({ model, grammar: await runtime.llama.createGrammar({ grammar }) });
  }

  async function complete(request: CompletionRequest): Promise<Completion> {
    const prompt = tokenize(model, request.prompt);
    const output: Token[] = [];
    let cachedTokens = 0;
    const stopped = (stop: Completion['stop']) => ({
      stop,
      promptTokens: prompt.length,
      cachedTokens,
      outputTokens: output.length,
    });
    // One short of the window: at the last slot the library would silently drop the start of the prompt.
    const room = contextWindow - 1 - prompt.length;
    if (room <= 0) return stopped('window');

    // The last token is read afresh even if it is cached, because reading it is what predicts the next.
    cachedTokens = await fillCache(prompt.slice(0, -1), request.signal);
    if (request.maxTokens <= 0) return stopped('max_tokens');
    const decode = streamDecoder(model);
    const loopTokens = request.grammar === undefined ? LOOP_TOKENS.free : LOOP_TOKENS.constrained;
    const tokens = sequence.evaluate(prompt.slice(-1), {
      ...request.sampling,
      // Not the clock, so that a run can be repeated.
      seed: prompt.length,
      grammarEvaluationState: await grammarState(request.grammar),
    });
    for await (const token of tokens) {
      request.signal.throwIfAborted();
      output.push(token);
      if (request.onText(decode(token)) === 'stop') return stopped('asked');
      if (output.length >= request.maxTokens) return stopped('max_tokens');
      if (output.length >= room) return stopped('window');
      if (endsInLoop(output, loopTokens)) return stopped('loop');
    }
    return stopped('end');
  }

  return { contextWindow, complete };
}

async function createContext(runtime: Runtime, model: LlamaModel, options: ModelOptions): Promise<LlamaContext> {
  const trained = model.trainContextSize;
  if (options.contextWindow !== undefined && options.contextWindow > trained) {
    throw usageError(`This model's context window is ${trained} tokens, so it cannot be ${options.contextWindow}.`);
  }
  // Given a range, the library takes the largest window that fits in the free memory.
  const range = { min: Math.min(trained, SMALLEST_DEFAULT_WINDOW), max: Math.min(trained, DEFAULT_WINDOW) };
  try {
    return await model.createContext({ contextSize: options.contextWindow ?? range, createSignal: options.signal });
  } catch (error) {
    options.signal?.throwIfAborted();
    throw new PawlError(
      'environment',
      `Could not set up the model's context (${runtime.explain(error)}). ` +
        'Free some memory, or use a smaller --context-window or model.',
      { cause: error },
    );
  }
}
