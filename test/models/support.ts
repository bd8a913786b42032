import { once } from 'node:events';
import { createServer, type RequestListener } from 'node:http';
import type { AddressInfo } from 'node:net';
import { expect, onTestFinished } from 'vitest';
import { textOfBody } from '../../src/core/body.ts';
import { type AssistantMessage, type Message, text } from '../../src/core/messages.ts';
import type { Delta, Failure, Model, ModelRequest, Reply, ToolSpec } from '../../src/core/model.ts';
import { createModel } from '../../src/models/create-model.ts';
import type { ModelOptions } from '../../src/models/options.ts';
import {
  type ScriptedServerOptions,
  type ScriptedServerReply,
  startScriptedServer,
} from '../../src/testing/scripted-server.ts';

export const CLAUDE = 'anthropic/claude-opus-5-5';
export const GPT = 'openai/gpt-6.2-sol';
export const GEMINI = 'google/gemini-3.8-flash';
export const OPENROUTER = 'openrouter/anthropic/claude-sonnet-5.5';
export const DEEPSEEK = 'deepseek/deepseek-v4-pro';
export const COMPATIBLE = 'openai-compatible/qwen';
export const OLLAMA = 'ollama/qwen3';
export const ONE_PER_PROTOCOL = [CLAUDE, GPT, GEMINI, COMPATIBLE, OLLAMA];
export const EVERY_PROVIDER = [...ONE_PER_PROTOCOL, OPENROUTER, DEEPSEEK];

export const KEY = 'sk-made-up-0123456789';
export const READ: ToolSpec = {
  name: 'read',
  description: 'Read a file.',
  parameters: { type: 'object', properties: { path: { type: 'string' } }, required: ['path'] },
};
export const READ_CALL = { name: 'read', arguments: { path: 'a.txt' } };
export const IMAGE = { type: 'image', mediaType: 'image/png', data: 'aW1hZ2U=' } as const;

export const user = (words: string): Message => ({ role: 'user', content: [text(words)] });
export const assistant = (fields: Partial<AssistantMessage>): AssistantMessage => ({
  role: 'assistant',
  text: '',
  reasoning: '',
  calls: [],
  ...fields,
});
export const result = (callId: string, words = 'contents'): Message => ({
  role: 'tool',
  callId,
  name: 'read',
  content: [text(words)],
  isError: false,
});
/** A reply, and a result for each of its calls. */
export const answered = ({ message }: Reply): Message[] => [message, ...message.calls.map((call) => result(call.id))];

export const requestOf = (messages: Message[]): ModelRequest => ({ system: 'Be brief.', tools: [READ], messages });

export async function open(id: string, url: string, options: ModelOptions = {}): Promise<Model> {
  const baseUrl = `${url}/${id.startsWith('google/') ? 'v1beta' : 'v1'}`;
  const model = await createModel(id, { baseUrl, apiKey: KEY, env: {}, ...options });
  onTestFinished(() => model.close?.());
  return model;
}

export async function serve(script: Parameters<typeof startScriptedServer>[0], options?: ScriptedServerOptions) {
  const server = await startScriptedServer(script, options);
  onTestFinished(server.close);
  return server;
}

export async function connect(id: string, script: Parameters<typeof serve>[0], options?: ModelOptions) {
  const server = await serve(script);
  return { server, model: await open(id, server.url, options) };
}

/** For what a script cannot do. */
export async function listen(listener?: RequestListener) {
  const server = createServer(listener);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    server.close();
    server.closeAllConnections();
  });
  return { server, url: `http://127.0.0.1:${(server.address() as AddressInfo).port}` };
}

export function ask(model: Model, history: Message[] | ModelRequest = [user('Go.')], deltas: Delta[] = []) {
  const request = Array.isArray(history) ? requestOf(history) : history;
  return model.prepare(request).send({ signal: new AbortController().signal, onDelta: (delta) => deltas.push(delta) });
}

export async function replyTo(...args: Parameters<typeof ask>): Promise<Reply> {
  const outcome = await ask(...args);
  expect(outcome.type === 'failure' ? outcome.message : outcome.type).toBe('reply');
  return outcome as Reply;
}

/** What one scripted response comes to. */
export async function outcomeOf(
  id: string,
  reply: ScriptedServerReply,
  options?: ModelOptions,
): Promise<Reply | Failure> {
  return ask((await connect(id, [reply], options)).model);
}

/** The body that would be sent. Nothing is. */
export async function bodyOf(id: string, history: Message[] | ModelRequest = [user('Go.')], options?: ModelOptions) {
  const model = await createModel(id, { baseUrl: 'http://127.0.0.1/v1', apiKey: KEY, env: {}, ...options });
  return JSON.parse(textOfBody(model.prepare(Array.isArray(history) ? requestOf(history) : history).body));
}

export const sse = (...events: (object | string)[]) =>
  events.map((event) => `data: ${typeof event === 'string' ? event : JSON.stringify(event)}\n\n`).join('');

export const chatChunk = (delta: object, finish_reason: string | null = null) => ({
  choices: [{ delta, finish_reason }],
});

export const joined = (deltas: Delta[], type: Delta['type']) =>
  deltas.flatMap((delta) => (delta.type === type ? [delta.text] : [])).join('');
