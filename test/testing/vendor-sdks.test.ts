// The vendors' own clients are the best evidence at hand that the scripted server speaks their protocols.
import Anthropic from '@anthropic-ai/sdk';
import { GoogleGenAI } from '@google/genai';
import { Ollama } from 'ollama';
import OpenAI from 'openai';
import { describe, expect, test } from 'vitest';
import { CLAUDE, COMPATIBLE, connect, GEMINI, GPT, KEY, OLLAMA, replyTo } from '../models/support.ts';

interface Reading {
  text: string;
  reasoning: string;
  calls: unknown[][];
  tokens: unknown[];
  isCutOff: boolean;
}

const messages = [{ role: 'user' as const, content: 'Go.' }];
const openAi = (url: string) => new OpenAI({ baseURL: `${url}/v1`, apiKey: KEY, maxRetries: 0 });

const SDKS: Record<string, (url: string) => Promise<Reading>> = {
  async [CLAUDE](baseURL) {
    const client = new Anthropic({ baseURL, apiKey: KEY, maxRetries: 0 });
    const stream = client.messages.stream({ model: 'claude-opus-5-5', max_tokens: 99, messages });
    const { content, usage, stop_reason } = await stream.finalMessage();
    const cached = (usage.cache_read_input_tokens ?? 0) + (usage.cache_creation_input_tokens ?? 0);
    return {
      text: content.map((block) => (block.type === 'text' ? block.text : '')).join(''),
      reasoning: content.map((block) => (block.type === 'thinking' ? block.thinking : '')).join(''),
      calls: content.flatMap((block) => (block.type === 'tool_use' ? [[block.id, block.name, block.input]] : [])),
      tokens: [usage.input_tokens + cached, usage.output_tokens],
      isCutOff: stop_reason === 'max_tokens',
    };
  },
  async [GPT](url) {
    const stream = openAi(url).responses.stream({ model: 'gpt-6.2-sol', input: 'Go.' });
    let text = '';
    let reasoning = '';
    stream.on('response.output_text.delta', ({ snapshot }) => (text = snapshot));
    stream.on('response.reasoning_summary_text.delta', ({ delta }) => (reasoning += delta));
    const { output, usage, incomplete_details } = await stream.finalResponse();
    return {
      text,
      reasoning,
      calls: output.flatMap((item) =>
        item.type === 'function_call' ? [[item.call_id, item.name, JSON.parse(item.arguments)]] : [],
      ),
      tokens: [usage?.input_tokens, usage?.output_tokens],
      isCutOff: incomplete_details?.reason === 'max_output_tokens',
    };
  },
  async [COMPATIBLE](url) {
    const stream = openAi(url).chat.completions.stream({
      model: 'qwen',
      messages,
      stream_options: { include_usage: true },
    });
    let reasoning = '';
    stream.on('chunk', (chunk: any) => (reasoning += chunk.choices[0]?.delta.reasoning_content ?? ''));
    const { choices, usage } = await stream.finalChatCompletion();
    const calls: any[] = choices[0]?.message.tool_calls ?? [];
    return {
      text: choices[0]?.message.content ?? '',
      reasoning,
      calls: calls.map((call) => [call.id, call.function.name, JSON.parse(call.function.arguments)]),
      tokens: [usage?.prompt_tokens, usage?.completion_tokens],
      isCutOff: choices[0]?.finish_reason === 'length',
    };
  },
  async [GEMINI](baseUrl) {
    const client = new GoogleGenAI({ apiKey: KEY, httpOptions: { baseUrl } });
    const chunks = await all(await client.models.generateContentStream({ model: 'gemini-3.8-flash', contents: 'Go.' }));
    const parts = chunks.flatMap((chunk) => chunk.candidates?.[0]?.content?.parts ?? []);
    const usage = chunks.at(-1)?.usageMetadata;
    return {
      text: parts.map((part) => (part.thought ? '' : part.text)).join(''),
      reasoning: parts.map((part) => (part.thought ? part.text : '')).join(''),
      calls: chunks.flatMap((chunk) => chunk.functionCalls ?? []).map(({ id, name, args }) => [id, name, args]),
      tokens: [usage?.promptTokenCount, (usage?.candidatesTokenCount ?? 0) + (usage?.thoughtsTokenCount ?? 0)],
      isCutOff: chunks.at(-1)?.candidates?.[0]?.finishReason === 'MAX_TOKENS',
    };
  },
  async [OLLAMA](host) {
    const lines = await all(await new Ollama({ host }).chat({ model: 'qwen3', messages, stream: true }));
    const calls: any[] = lines.flatMap((line) => line.message.tool_calls ?? []);
    return {
      text: lines.map((line) => line.message.content).join(''),
      reasoning: lines.map((line) => line.message.thinking).join(''),
      calls: calls.map((call) => [call.id, call.function.name, call.function.arguments]),
      tokens: [lines.at(-1)?.prompt_eval_count, lines.at(-1)?.eval_count],
      isCutOff: lines.at(-1)?.done_reason === 'length',
    };
  },
};

async function all<T>(stream: AsyncIterable<T>): Promise<T[]> {
  const items = [];
  for await (const item of stream) items.push(item);
  return items;
}

const usage = { input: 100, output: 40, cacheRead: 50, cacheWrite: 10, reasoning: 5 };
const CALLS = [
  { id: 'c1', name: 'read', arguments: { path: 'ä "b".txt' } },
  { id: 'c2', name: 'list', arguments: {} },
];

describe.each(Object.entries(SDKS))("%s's SDK", (id, readWithSdk) => {
  test.each([
    { reasoning: 'Let me think.', text: 'Reading 🙂.', calls: CALLS, usage },
    { reasoning: '', text: 'Half an', calls: [], stop: 'cut_off' as const, usage },
  ])('reads "$text" as scripted, and as our client does', async (reply) => {
    const { model, server } = await connect(id, () => reply);
    const { message, stop, usage: counted } = await replyTo(model);
    const ours: Reading = {
      text: message.text,
      reasoning: message.reasoning,
      calls: message.calls.map((call) => [call.id, call.name, JSON.parse(call.arguments)]),
      tokens: [counted?.input, counted?.output],
      isCutOff: stop === 'cut_off',
    };
    expect(await readWithSdk(server.url)).toEqual(ours);
    expect(ours).toMatchObject({ text: reply.text, reasoning: reply.reasoning, tokens: [100, 40] });
    expect(ours.calls).toEqual(reply.calls.map(Object.values));
  });

  test('reads its errors', async () => {
    const { server } = await connect(id, () => ({ status: 400 }));
    await expect(readWithSdk(server.url)).rejects.toThrow('Scripted status 400.');
  });
});
