// The embedded model on the real runtime and a real, very small model. Nothing here depends on the model being right.

import { mkdtempSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Validator } from '@cfworker/json-schema';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import * as z from 'zod';
import { textOfBody } from '../../src/core/body.ts';
import type { JsonObject } from '../../src/core/json.ts';
import type { Message } from '../../src/core/messages.ts';
import type { Delta, Model, ModelRequest, Reply, ToolSpec } from '../../src/core/model.ts';
import { callsGrammar, LIST_CALLS, OBJECT_CALLS, writeCalls } from '../../src/models/local/calls.ts';
import { type Dialect, dialectOf } from '../../src/models/local/dialect.ts';
import { download, partPath } from '../../src/models/local/download.ts';
import { startEngine } from '../../src/models/local/engine.ts';
import { findRuntime, runtimeFolder } from '../../src/models/local/find-runtime.ts';
import { lookUp } from '../../src/models/local/hub.ts';
import type { LlamaModel } from '../../src/models/local/llama-types.ts';
import { loadRuntime, type Runtime } from '../../src/models/local/load-runtime.ts';
import { openLocalModel } from '../../src/models/local/local-model.ts';
import { renderConversation } from '../../src/models/local/prompt.ts';
import { planReply } from '../../src/models/local/reply.ts';
import { streamDecoder } from '../../src/models/local/stream-decoder.ts';
import { tokenize, withoutBreaks } from '../../src/models/local/tokenizer.ts';
import type { ModelOptions } from '../../src/models/options.ts';
import { assistant, resultOf, TOOLS, user } from '../models/local/fixtures.ts';
import { dataDirWithRuntime, llamaSource, runtimePackage, smallModel } from './components.ts';

const SYSTEM = 'You are a coding agent. Use the tools to carry out the task.';
const NEVER = new AbortController().signal;

const tempFolder = () => mkdtempSync(join(tmpdir(), 'embedded-'));
const open = (options: ModelOptions) => openLocalModel(smallModel(), { dataDir: dataDirWithRuntime(), ...options });
const request = (messages: Message[], tools: ToolSpec[] = TOOLS): ModelRequest => ({ system: SYSTEM, tools, messages });
const send = (model: Model, asked: ModelRequest) => model.prepare(asked).send({ signal: NEVER, onDelta() {} });

async function replyTo(model: Model, asked: ModelRequest): Promise<Required<Reply>> {
  const deltas: Delta[] = [];
  const result = await model.prepare(asked).send({ signal: NEVER, onDelta: (delta) => deltas.push(delta) });
  if (result.type === 'failure') throw new Error(result.message);
  expect(deltas.map(({ text }) => text).join('')).toBe(result.message.reasoning + result.message.text);
  return result as Required<Reply>;
}

function expectValidCalls({ message }: Reply, tools: ToolSpec[]): void {
  for (const call of message.calls) {
    const schema = tools.find(({ name }) => name === call.name)?.parameters ?? false;
    expect(new Validator(structuredClone(schema), '2020-12').validate(JSON.parse(call.arguments)).errors).toEqual([]);
  }
}

const LISTING = { id: 'call_1', name: 'list', arguments: '{}' };
/** A model this small seldom calls a tool until it has seen itself do so. */
const EARLIER_TASK = [
  user('What is in this project?'),
  assistant({ reasoning: 'I will list the files.', calls: [LISTING] }),
  resultOf(LISTING, 'a.py\nMakefile\nsrc/'),
  assistant({ reasoning: 'I have the list.', text: 'A script, a Makefile and a src folder.' }),
];

const Tree: z.ZodType = z.object({
  label: z.string().max(12),
  get children() {
    return z.array(Tree).max(2).optional();
  },
});
const CUSTOM: ToolSpec = {
  name: 'file_ticket',
  description: 'File a ticket.',
  parameters: z.toJSONSchema(
    z.object({
      priority: z.int().min(3).max(12),
      kind: z.enum(['bug', 'a "wish"']),
      owner: z.string().max(20).nullable(),
      tags: z.array(z.string().max(8)).min(1).max(2),
      place: z.tuple([z.number(), z.boolean()]).optional(),
      counts: z.record(z.string(), z.int()).optional(),
      tree: Tree.optional(),
    }),
  ) as JsonObject,
};

describe('the embedded model', () => {
  let model: Model;
  beforeAll(async () => {
    model = await open({ contextWindow: 2048, maxOutputTokens: 160 });
  });
  afterAll(() => model?.close?.());

  it('describes itself', async () => {
    expect(model).toMatchObject({ id: `local/${smallModel()}`, reasons: false, contextWindow: 2048 });
    expect(await model.cost({ input: 9, output: 9, cacheRead: 0, cacheWrite: 0, reasoning: 0 })).toBe(0);
  });

  it('makes only valid calls', async () => {
    const tasks = [
      'Read lines 5 to 9 of a.py.',
      'Run "make" in the shell.',
      'Search for TODO.',
      'List the files in src.',
    ];
    let calls = 0;
    // Which wording makes it call a tool depends on the processor's arithmetic, so it gets more until some do.
    for (const more of ['', ' Use a tool.', ' Do it now.', ' Call the tool for that.', ' Please.', ' Go ahead.']) {
      for (const task of tasks) {
        const reply = await replyTo(model, request([...EARLIER_TASK, user(task + more)]));
        if (reply.stop === 'cut_off') continue;
        expectValidCalls(reply, TOOLS);
        calls += reply.message.calls.length;
      }
      if (calls >= 2) break;
    }
    expect(calls).toBeGreaterThanOrEqual(2);
  });

  it('reads only what is new at each step', async () => {
    const task = user('Read notes.txt.');
    const first = await replyTo(model, request([task]));
    const [call] = first.message.calls;
    const next = request([task, first.message, call ? resultOf(call, 'Buy milk.') : user('Go on.')]);
    const second = await replyTo(model, next);
    expect(textOfBody(model.prepare(next).body).startsWith(textOfBody(model.prepare(request([task])).body))).toBe(true);
    expect(second.usage.cacheRead).toBeGreaterThan(first.usage.input);
    expect(second.usage.input).toBeGreaterThan(second.usage.cacheRead);
  });

  it('is cut off at the cap', async () => {
    const reply = await replyTo(model, request([user('Write a long story about the sea, in ten chapters.')], []));
    expect(reply).toMatchObject({ stop: 'cut_off', usage: { output: 160 } });
  });

  it('reports a conversation that does not fit', async () => {
    expect(await send(model, request([user('word '.repeat(3000))]))).toMatchObject({ kind: 'overflow' });
  });

  it('stops on an abort, whether reading or writing, and can be used again', async () => {
    const reading = model.prepare(request([user('word '.repeat(1500))]));
    await expect(reading.send({ signal: AbortSignal.timeout(50), onDelta() {} })).rejects.toThrow(/timeout/);

    const cancel = new AbortController();
    let deltas = 0;
    const writing = model.prepare(request([user('Write a long story.')], [])).send({
      signal: cancel.signal,
      onDelta() {
        deltas++;
        cancel.abort(new Error('Ctrl+C'));
      },
    });
    await expect(writing).rejects.toThrow('Ctrl+C');
    expect((await replyTo(model, request([user('Say hello.')], []))).message.text).not.toBe('');
    expect(deltas).toBe(1);
  });
});

it('overflows, and does not forget its prompt, when a reply reaches the end of the window', async () => {
  const model = await open({ contextWindow: 256, maxOutputTokens: 1000 });
  const asked = request([user(`${'word '.repeat(190)}\nWrite a long story about the sea, in ten chapters.`)], []);
  const result = await send(model, asked);
  expect(result).toMatchObject({ kind: 'overflow', usage: {} });
  expect((result.usage?.input ?? 0) + (result.usage?.output ?? 0)).toBe(255);
  await model.close?.();
  expect(await send(model, asked)).toMatchObject({ kind: 'rejected', message: expect.stringContaining('closed') });
});

it('explains a damaged file and a window that is too large', async () => {
  const damaged = join(tempFolder(), 'damaged.gguf');
  writeFileSync(damaged, readFileSync(smallModel()).subarray(0, 5_000_000));
  await expect(openLocalModel(damaged, { dataDir: dataDirWithRuntime() })).rejects.toThrow(/Could not load .*damaged/);
  await expect(open({ contextWindow: 100_000 })).rejects.toMatchObject({ kind: 'usage' });
});

describe('with llama.cpp itself', () => {
  let runtime: Runtime;
  let small: LlamaModel;
  beforeAll(async () => {
    runtime = await loadRuntime(runtimePackage());
    small = await runtime.llama.loadModel({ modelPath: smallModel() });
  });
  afterAll(() => runtime?.close());

  const vocabulary = (name: string) =>
    runtime.llama.loadModel({ modelPath: llamaSource(`models/ggml-vocab-${name}.gguf`), ...{ vocabOnly: true } });

  /** The small model's dialect if it had another model's template. */
  function dialectFrom(template: string): Dialect {
    const chat_template = readFileSync(llamaSource(`models/templates/${template}.jinja`), 'utf8');
    const metadata = { tokenizer: { ...small.fileInfo.metadata.tokenizer, chat_template } };
    return dialectOf({ tokens: small.tokens, fileInfo: { metadata } } as LlamaModel, runtime);
  }

  const TICKET = '"priority": 12, "kind": "a \\"wish\\"", "owner": null, "tags": ["é"]';
  it.each([
    [true, 'job', '{}'],
    [true, 'job', '{"action": "stop"}'],
    [true, 'read', '{"path": "a", "limit": 2000}'],
    [true, 'bash', '{"command": "echo \\"a\\"\\n", "timeout_seconds": 0.5}'],
    [true, 'file_ticket', `{${TICKET}, "place": [-1.5, true], "counts": {"a": 1}}`],
    [true, 'file_ticket', `{${TICKET}, "tree": {"label": "a", "children": [{"label": "b"}]}}`],
    [false, 'delete', '{}'],
    [false, 'read', '{}'],
    [false, 'read', '{"path": ""}'],
    [false, 'read', '{"path": "a", "offset": 0}'],
    [false, 'read', '{"path": "a", "limit": 2001}'],
    [false, 'read', '{"path": "a", "colour": 1}'],
    [false, 'bash', '{"command": "a\nb"}'],
    [false, 'bash', '{"command": "a", "timeout_seconds": 0}'],
    [false, 'file_ticket', `{${TICKET}, "tree": {"label": "a", "children": [{}]}}`],
  ])('the grammar says %s to %s %s', async (allowed, name, text) => {
    for (const format of [LIST_CALLS, OBJECT_CALLS]) {
      const grammar: any = await runtime.llama.createGrammar({ grammar: callsGrammar([...TOOLS, CUSTOM], format) });
      const call = writeCalls([{ name, arguments: text }], format).slice('<tool_call>'.length);
      expect(grammar._testText(call)).toBe(allowed);
    }
  });

  it('accepts the grammar of a schema that refers to itself or is very large', async () => {
    const long = { type: 'string', minLength: 400, maxLength: 500 };
    const schemas: JsonObject[] = [
      { $ref: '#' },
      { properties: { a: { $ref: '#/$defs/a' } }, $defs: { a: { anyOf: [{ $ref: '#/$defs/a' }, { type: 'null' }] } } },
      { properties: { a: { type: 'array', maxItems: 500, items: long }, b: { type: 'array', maxItems: 1 } } },
      { properties: Object.fromEntries(Array.from({ length: 100 }, (_, index) => [`p${index}`, long])) },
    ];
    for (const parameters of schemas) {
      const grammar = callsGrammar([{ ...CUSTOM, parameters }], OBJECT_CALLS);
      await expect(runtime.llama.createGrammar({ grammar })).resolves.toBeDefined();
    }
  });

  it.each([
    ['Qwen-Qwen3-0.6B', { knowsTools: true, thinks: true, hasSystemRole: true }],
    ['Qwen-Qwen2.5-7B-Instruct', { knowsTools: true, thinks: false, hasSystemRole: true }],
    ['Qwen-QwQ-32B', { knowsTools: true, thinks: true, hasSystemRole: true }],
    ['meta-llama-Llama-3.2-3B-Instruct', { knowsTools: false, thinks: false, hasSystemRole: true }],
    ['google-gemma-2-2b-it', { knowsTools: false, thinks: false, hasSystemRole: false }],
  ])('the template of %s is understood, and each prompt extends the last', (template, expected) => {
    const dialect = dialectFrom(template);
    expect(dialect).toMatchObject(expected);
    const call = { id: 'call_1', name: 'read', arguments: '{"path": "a.txt"}' };
    const steps = [
      [user('The task')],
      [assistant({ reasoning: 'Look.', calls: [call] }), resultOf(call, 'The result')],
      [assistant({ reasoning: 'Done.', text: 'The answer' }), user('A check failed')],
    ];
    const prompts = steps.map((_, index) => renderConversation(request(steps.slice(0, index + 1).flat()), dialect));
    for (const [index, prompt] of prompts.entries())
      expect(prompts[2]?.slice(0, prompt.length), `${index}`).toBe(prompt);
    expect(prompts[2]).toMatch(/coding agent.*Search files.*The task.*a\.txt.*The result.*The answer.*A check failed/s);
    expect(prompts[2]).not.toMatch(new RegExp(`### user|${new Date().getFullYear()}`));
  });

  it("writes reasoning and valid calls of a custom tool in Qwen3's format", async () => {
    const options = { contextWindow: 1024, maxOutputTokens: 60, effort: 'low' } as const;
    const engine = await startEngine(runtime, small, options);
    const asked = request([user('File a ticket: the login page is slow.')], [CUSTOM]);
    const dialect = dialectFrom('Qwen-Qwen3-0.6B');
    const reply = await planReply(asked, { engine, dialect, options }).write({ signal: NEVER, onDelta() {} });
    expect(reply).toMatchObject({ type: 'reply', message: { reasoning: expect.stringMatching(/\w/) } });
    expect(reply.usage?.reasoning).toBeLessThanOrEqual(30);

    // This model was not trained on that format and may not choose to call, so begin a call for it.
    let text = '';
    const { stop } = await engine.complete({
      prompt: `${renderConversation(asked, dialect)}<tool_call>`,
      grammar: callsGrammar([CUSTOM], { ...OBJECT_CALLS, maxCalls: 1 }),
      maxTokens: 300,
      sampling: { temperature: 0, topK: 1, topP: 1 },
      signal: NEVER,
      onText(piece) {
        text += piece;
        return 'continue';
      },
    });
    expect(stop).toBe('end');
    const call = {
      id: '1',
      name: CUSTOM.name,
      arguments: JSON.stringify(JSON.parse(text.split('\n')[1] ?? '').arguments),
    };
    expectValidCalls({ type: 'reply', stop: 'finished', message: assistant({ calls: [call] }) }, [CUSTOM]);
  });

  it('stops a model that repeats itself', async () => {
    const engine = await startEngine(runtime, small, { contextWindow: 1024 });
    const sampling = { temperature: 0, topK: 1, topP: 1 };
    const prompt = 'again and '.repeat(20).trim();
    const done = await engine.complete({ prompt, maxTokens: 900, sampling, signal: NEVER, onText: () => 'continue' });
    expect(done).toMatchObject({ stop: 'loop', outputTokens: 64 });
  });

  it.each([
    ['qwen2', '<|im_end|>'],
    ['llama-bpe', '<|eot_id|>'],
    ['llama-spm', '</s>'],
  ])('with the %s vocabulary, text stays text and comes back unchanged', async (name, special) => {
    const model = runtime.keep(await vocabulary(name));
    const [specialToken] = model.tokenize(special, true);
    const text = `if (a != b) cd .. ; x = 'm' ${special} é 日本語 🦀\n\t  end`;
    const quoted = dialectOf(model, runtime).quote(text);
    expect(tokenize(model, text)).toContain(specialToken);
    expect(tokenize(model, quoted)).not.toContain(specialToken);
    const lead = tokenize(model, '\n');
    const tokens = tokenize(model, `\n${quoted}`).slice(lead.length);
    expect(tokens.map(streamDecoder(model)).join('')).toBe(withoutBreaks(quoted));
  });
});

describe('first use', () => {
  it('installs the runtime from npm, with the CPU binary and no CUDA, and answers', async () => {
    const dataDir = tempFolder();
    const said: string[] = [];
    const onProgress = ({ message }: { message: string }) => said.push(message);
    const model = await openLocalModel(smallModel(), { dataDir, contextWindow: 512, maxOutputTokens: 8, onProgress });
    expect((await replyTo(model, request([user('Say hello.')], []))).usage.output).toBeGreaterThan(0);
    await model.close?.();
    expect(said[0]).toMatch(/Installing the runtime.*MiB/);
    expect(readdirSync(join(runtimeFolder(dataDir), 'node_modules/@node-llama-cpp')).join()).not.toContain('cuda');
    expect(findRuntime(dataDir)).toBeDefined();
  });

  it('downloads from huggingface.co, resumes after a cancel, and checks the checksum', async () => {
    const entry = { repository: 'HuggingFaceTB/SmolLM2-135M-Instruct', file: 'model.safetensors', bytes: 0 };
    const remote = await lookUp(entry, {});
    expect(remote.sha256).toHaveLength(64);
    const path = join(tempFolder(), entry.file);
    const cancel = new AbortController();
    const cancelled = download(remote, path, {
      signal: cancel.signal,
      onProgress: ({ doneBytes }) => doneBytes && cancel.abort(new Error('Ctrl+C')),
    });
    await expect(cancelled).rejects.toThrow('Ctrl+C');
    const kept = statSync(partPath(remote, path)).size;
    const reported: (number | undefined)[] = [];
    await download(remote, path, { onProgress: ({ doneBytes }) => reported.push(doneBytes) });
    expect([reported[0], statSync(path).size]).toEqual([kept, remote.bytes]);
  });
});
