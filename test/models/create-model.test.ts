// Nothing here sends a request: defaults are checked on what would be sent.
import { describe, expect, test } from 'vitest';
import { NO_USAGE } from '../../src/core/usage.ts';
import { createModel } from '../../src/models/create-model.ts';
import type { ModelOptions } from '../../src/models/options.ts';
import { defaultModelFor, PROVIDER_KEY_VARIABLES, parseModelId } from '../../src/models/providers.ts';
import { resolveTarget } from '../../src/models/target.ts';
import {
  assistant,
  bodyOf,
  CLAUDE,
  COMPATIBLE,
  DEEPSEEK,
  EVERY_PROVIDER,
  GEMINI,
  GPT,
  KEY,
  OLLAMA,
  OPENROUTER,
  READ,
  user,
} from './support.ts';

const make = (id: string, options: ModelOptions = {}) => createModel(id, { env: {}, apiKey: KEY, ...options });

describe('ids', () => {
  test('a name may hold slashes', () => {
    expect(parseModelId('openrouter/a/b:free')).toEqual({ provider: 'openrouter', name: 'a/b:free' });
  });

  test.each([
    ['claude-opus-5-6', 'anthropic/claude-opus-5-6'],
    ['gpt-6.2-sol', 'openai/gpt-6.2-sol'],
    ['gemini/gemini-4-argon', 'google/gemini-4-argon'],
    ['antropic/claude', 'anthropic/claude'],
    ['lmstudio/qwen', 'openai-compatible/qwen'],
    ['qwen3:8b', 'ollama/qwen3:8b'],
    ['models/tiny.gguf', 'local/models/tiny.gguf'],
    ['deepseek', DEEPSEEK],
  ])('%s suggests %s', (id, meant) => expect(() => parseModelId(id)).toThrow(`Did you mean ${meant}?`));

  test.each(['', 'nobody/model', 'constructor/x', '/x'])('%j lists the providers', (id) => {
    expect(() => parseModelId(id)).toThrow(/^(?!.*Did you mean).*anthropic, openai, .*, local\.$/);
  });

  test('the default follows the first key that is set, and works with it', async () => {
    expect(defaultModelFor({ ANTHROPIC_API_KEY: ' ', DEEPSEEK_API_KEY: KEY, OPENAI_API_KEY: KEY })).toMatch(
      /^openai\//,
    );
    for (const variable of PROVIDER_KEY_VARIABLES) {
      const env = { [variable]: KEY };
      const id = defaultModelFor(env);
      expect(id === undefined).toBe(/OLLAMA|COMPATIBLE/.test(variable));
      if (!id) continue;
      const model = await createModel(id, { env });
      expect(model).toMatchObject({ id, reasons: true, contextWindow: expect.any(Number) });
      expect(await model.cost({ input: 9, output: 9, cacheRead: 0, cacheWrite: 0, reasoning: 0 })).toBeGreaterThan(0);
    }
  });
});

describe('options', () => {
  test.each<[string, ModelOptions, string]>([
    [CLAUDE, { apiKey: undefined }, 'Set ANTHROPIC_API_KEY'],
    [GPT, { apiKey: undefined, env: { OPENAI_API_KEY: 'sk-one\ntwo' } }, 'OPENAI_API_KEY holds a line break'],
    [GPT, { apiKey: '“sk-one”' }, 'Copy the key again'],
    [COMPATIBLE, {}, 'Pass --base-url'],
    [COMPATIBLE, { baseUrl: 'localhost:8080/v1' }, 'not an http or https address'],
    [COMPATIBLE, { baseUrl: 'ftp://me:secret@host' }, '"ftp://host"'],
    [COMPATIBLE, { baseUrl: 'http://localhost/v1/chat/completions' }, 'leave out "/chat/completions"'],
    [OLLAMA, { env: { OLLAMA_HOST: 'two words' } }, 'OLLAMA_HOST'],
    [CLAUDE, { effort: 'none' }, 'Use one of: low, medium, high, xhigh, max.'],
    [GPT, { effort: 'none' }, 'no effort "none"'],
    [GEMINI, { effort: 'max' }, 'Use one of: low, medium, high.'],
    [DEEPSEEK, { effort: 'low' }, 'Use one of: high, max.'],
    ['openai/gpt-4.1', { effort: 'low' }, 'Leave --effort out'],
    [GPT, { idleTimeoutMs: Infinity }, 'idleTimeoutMs must be'],
    [GPT, { contextWindow: 0 }, 'contextWindow must be'],
    ['local/absent.gguf', { maxOutputTokens: -1 }, 'maxOutputTokens must be'],
    ['local/absent.gguf', { effort: 'hard' as never }, 'effort must be one of'],
    [GPT, { prices: { input: 3 } as never }, 'prices.output must be'],
    [GPT, { prices: { input: 3, output: 15, cacheRead: -1 } }, 'prices.cacheRead must be'],
  ])('%s with %j is a usage error', async (id, options, words) => {
    await expect(make(id, options)).rejects.toMatchObject({ kind: 'usage', message: expect.stringContaining(words) });
  });

  test('white space pasted around a key is dropped', () => {
    expect(resolveTarget('google', 'gemini', {}, { GOOGLE_API_KEY: ` ${KEY}\r\n` }).apiKey).toBe(KEY);
  });

  test.each([
    [undefined, undefined, 'http://127.0.0.1:11434/api'],
    [undefined, '0.0.0.0', 'http://127.0.0.1:11434/api'],
    [undefined, ':9000', 'http://127.0.0.1:9000/api'],
    [undefined, 'box/ollama', 'http://box:11434/ollama/api'],
    [undefined, 'https://box/', 'https://box/api'],
    ['http://box:1/v1/', 'other', 'http://box:1/api'],
    ['http://box:1/api', undefined, 'http://box:1/api'],
  ])("Ollama's address from %s and OLLAMA_HOST=%s is %s", (baseUrl, OLLAMA_HOST, expected) => {
    expect(resolveTarget('ollama', 'qwen3', { baseUrl }, { OLLAMA_HOST }).baseUrl.href).toBe(expected);
  });

  test('the idle deadline is on by default, and longest for Gemini', () => {
    const minutes = (provider: 'google' | 'ollama') =>
      resolveTarget(provider, 'm', { apiKey: KEY }, {}).idleTimeoutMs / 60_000;
    expect([minutes('ollama'), minutes('google')]).toEqual([10, 20]);
  });

  test('an unknown model is assumed not to reason, unless it is given an effort', async () => {
    const baseUrl = 'http://127.0.0.1/v1';
    expect(await make(COMPATIBLE, { baseUrl })).toMatchObject({ reasons: false, contextWindow: undefined });
    expect(await make(COMPATIBLE, { baseUrl, effort: 'low', contextWindow: 8192 })).toMatchObject({
      reasons: true,
      contextWindow: 8192,
    });
  });
});

describe('bodies', () => {
  const CACHE = { type: 'ephemeral' };

  test.each<[string, ModelOptions, object]>([
    [
      CLAUDE,
      { effort: 'xhigh' },
      { thinking: { type: 'adaptive', display: 'summarized' }, output_config: { effort: 'xhigh' } },
    ],
    [CLAUDE, {}, { max_tokens: 64_000, cache_control: CACHE, system: [{ cache_control: CACHE }] }],
    ['anthropic/claude-sonnet-5-5', { effort: 'none' }, { thinking: { type: 'between_tools' } }],
    ['anthropic/claude-haiku-4-5', { maxOutputTokens: 4000 }, { thinking: { type: 'enabled', budget_tokens: 2000 } }],
    [
      GPT,
      { effort: 'low' },
      { store: false, reasoning: { effort: 'low', summary: 'auto' }, tools: [{ strict: false }] },
    ],
    [GPT, {}, { input: [{ role: 'developer' }, { role: 'user' }] }],
    ['openai/gpt-6-luna', { effort: 'none' }, { reasoning: { effort: 'none' } }],
    [
      GEMINI,
      { effort: 'low' },
      { generationConfig: { thinkingConfig: { thinkingLevel: 'LOW', includeThoughts: true } } },
    ],
    [OPENROUTER, { effort: 'high' }, { reasoning: { effort: 'high' }, cache_control: CACHE }],
    [DEEPSEEK, { effort: 'max' }, { thinking: { type: 'enabled' }, reasoning_effort: 'max' }],
    [COMPATIBLE, { maxOutputTokens: 99 }, { max_tokens: 99, stream_options: { include_usage: true } }],
    [OLLAMA, {}, { truncate: false, shift: false, options: { num_ctx: 32_768 } }],
    [OLLAMA, { contextWindow: 8192, effort: 'none' }, { think: false, options: { num_ctx: 8192 } }],
  ])('%s with %j', async (id, options, expected) => {
    expect(await bodyOf(id, undefined, options)).toMatchObject(expected);
  });

  test('an unknown server is sent nothing beyond the common fields', async () => {
    expect(Object.keys(await bodyOf(COMPATIBLE))).toEqual(['model', 'stream', 'stream_options', 'tools', 'messages']);
  });

  test.each(EVERY_PROVIDER)('%s gets no key, no $schema and no empty list of tools', async (id) => {
    const tools = [{ ...READ, parameters: { $schema: 'draft', type: 'object' } }];
    const text = JSON.stringify(await bodyOf(id, { system: '', tools, messages: [] }));
    expect(text).toContain('{"type":"object","properties":{}}');
    expect(text).not.toContain(KEY);
    expect(await bodyOf(id, { system: '', tools: [], messages: [] })).not.toHaveProperty('tools');
  });

  test("OpenAI's cache key stays with its conversation", async () => {
    const keyOf = async (...history: ReturnType<typeof user>[]) => (await bodyOf(GPT, history)).prompt_cache_key;
    expect(await keyOf(user('One.'), assistant({ text: 'Yes.' }), user('More.'))).toBe(await keyOf(user('One.')));
    expect(await keyOf(user('Two.'))).not.toBe(await keyOf(user('One.')));
  });
});

describe('cost', () => {
  const usage = { input: 1000, output: 100, cacheRead: 600, cacheWrite: 300, reasoning: 50 };
  const costOf = async (id: string, options?: ModelOptions, counts = usage) => (await make(id, options)).cost(counts);

  test('given prices come first, and cached tokens are not charged twice', async () => {
    expect(await costOf(CLAUDE, { prices: { input: 10, output: 20, cacheRead: 1 } })).toBeCloseTo(0.0066, 9);
  });

  test('the table prices cache reads and writes', async () => {
    expect(await costOf(CLAUDE)).toBeCloseTo((100 * 4 + 600 * 0.2 + 300 * 5 + 100 * 20) / 1e6, 9);
  });

  test("a Gemini name with Google's own prefix has the same price", async () => {
    expect(await costOf(GEMINI.replace('/', '/models/'))).toBe(await costOf(GEMINI));
  });

  test('a long prompt is priced at the higher tier, cached tokens counted', async () => {
    const long = { ...NO_USAGE, input: 200_000, cacheRead: 150_000 };
    expect(await costOf('anthropic/claude-haiku-5-5', {}, long)).toBeCloseTo((50_000 * 0.5 + 150_000 * 0.05) / 1e6, 9);
  });

  test.each([GEMINI, DEEPSEEK, OPENROUTER])('%s has a price, even if its counts do not add up', async (id) => {
    expect(await costOf(id, {}, { ...usage, input: 1 })).toBeGreaterThan(0);
  });

  test.each([
    ['anthropic/unheard-of', null],
    ['openai-compatible/claude-opus-5-5', null],
    ['ollama/gpt-oss:120b-cloud', null],
    [OLLAMA, 0],
  ])('%s costs %s', async (id, cost) => {
    expect(await costOf(id, { baseUrl: 'http://127.0.0.1/v1' })).toBe(cost);
  });
});
