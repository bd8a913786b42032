import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import type { Message } from '../../../src/core/messages.ts';
import type { Delta, Reply } from '../../../src/core/model.ts';
import type { Dialect } from '../../../src/models/local/dialect.ts';
import type { Completion, CompletionRequest, Engine } from '../../../src/models/local/engine.ts';
import { readProse } from '../../../src/models/local/prose.ts';
import { endsInLoop } from '../../../src/models/local/repetition.ts';
import { planReply, type Speaker } from '../../../src/models/local/reply.ts';
import { withoutBreaks } from '../../../src/models/local/tokenizer.ts';
import { createTurnstile } from '../../../src/models/local/turnstile.ts';
import { FREE, GUIDED, THINKING } from './dialects.ts';
import { assistant, resultOf, TOOLS, user } from './fixtures.ts';

const READ = '{"name": "read", "arguments": {"path": "a.txt"}}';
const READ_CALL = { id: 'call00001', name: 'read', arguments: '{"path": "a.txt"}' };

type Scripted = string | { text: string; stop: Completion['stop'] };

/** Runs one reply on an engine that writes the given completions in turn, a character to a token. */
async function play(
  dialect: Dialect,
  script: Scripted[],
  options: Speaker['options'] = {},
  messages: Message[] = [user('Task')],
) {
  const asked: CompletionRequest[] = [];
  const engine: Engine = {
    contextWindow: 8192,
    async complete(request) {
      const next = script[asked.push(request) - 1] ?? '';
      const { text, stop } = typeof next === 'string' ? { text: next, stop: 'end' as const } : next;
      const counts = { promptTokens: request.prompt.length, cachedTokens: 7 * asked.length, outputTokens: 0 };
      for (const character of text) {
        if (counts.outputTokens >= request.maxTokens) return { ...counts, stop: 'max_tokens' };
        counts.outputTokens++;
        if (request.onText(character) === 'stop') return { ...counts, stop: 'asked' };
      }
      return { ...counts, stop };
    },
  };
  const plan = (history: Message[]) =>
    planReply({ system: '', tools: TOOLS, messages: history }, { engine, dialect, options });
  const deltas: Delta[] = [];
  const result = await plan(messages).write({
    signal: new AbortController().signal,
    onDelta: (delta) => deltas.push(delta),
  });
  const streamed = (type: Delta['type']) =>
    deltas.flatMap((delta) => (delta.type === type ? [delta.text] : [])).join('');
  if (result.type === 'reply') {
    expect([streamed('reasoning'), streamed('text')]).toEqual([result.message.reasoning, result.message.text]);
  }
  expect(withoutBreaks(asked[0]?.prompt ?? '')).toBe(plan(messages).prompt);
  return { result, reply: result as Reply, asked, plan };
}

describe('a reply', () => {
  it.each<[string, Dialect, string[]]>([
    ['guided', GUIDED, [' Look first.\n', '<tool_call>', `[${READ}]</tool_call>`]],
    ['free', FREE, ['Look first.\n<tool_call>', `\n${READ}\n</tool_call>`]],
    ['thinking', THINKING, ['Look first.\n</think>', '<tool_call>', `\n${READ}\n</tool_call>`]],
  ])(
    'in the %s style has a thought and a call, and goes into the next prompt as written',
    async (_, dialect, script) => {
      const { reply, asked, plan } = await play(dialect, script);
      expect(reply).toMatchObject({ stop: 'finished', message: { calls: [READ_CALL] } });
      expect(reply.message.reasoning + reply.message.text).toBe('Look first.');
      expect(asked.at(-1)?.grammar).toContain('tool-6 ::=');
      const written = `${asked.at(-1)?.prompt}${script.at(-1)}`;
      expect(plan([user('Task'), reply.message, resultOf(READ_CALL, 'hi')]).prompt.slice(0, written.length)).toBe(
        written,
      );
    },
  );

  it('may be an answer, and counts the prompt once', async () => {
    const { reply, asked } = await play(GUIDED, [' Done.\n', 'Answer:', ' It is `{"name": "read"}` <b>\n']);
    expect(reply.message).toEqual(assistant({ reasoning: 'Done.', text: 'It is `{"name": "read"}` <b>' }));
    expect(reply.usage).toEqual({
      input: asked[0]?.prompt.length,
      cacheRead: 7,
      cacheWrite: 0,
      reasoning: 7,
      output: 44,
    });
  });

  it.each([READ, `[${READ}]`, '```json\n{\n  "name": "read",\n  "parameters": {', '```xml\n<tool_call >'])(
    'that starts a call as %j is put under the grammar',
    async (leak) => {
      const { reply } = await play(FREE, [`I will look.\n\n${leak}`, `\n${READ}\n</tool_call>`]);
      expect(reply.message).toMatchObject({ text: 'I will look.', calls: [READ_CALL] });
    },
  );

  it('may hold several calls, whose arguments may hold the tags', async () => {
    const write = String.raw`{"path": "a", "content": "}\n</tool_call>\n<tool_call>"}`;
    const calls = `\n{"name": "write", "arguments": ${write}}\n</tool_call>\n<tool_call>\n${READ}\n</tool_call>`;
    const { reply } = await play(FREE, ['<tool_call>', calls]);
    expect(reply.message.calls).toEqual([
      { id: 'call00001', name: 'write', arguments: write },
      { ...READ_CALL, id: 'call00002' },
    ]);
  });

  it('is cut off at the cap, with the call as far as it got', async () => {
    const { reply } = await play(FREE, ['<tool_call>', `\n${READ}\n</tool_call>`], { maxOutputTokens: 47 });
    expect(reply).toMatchObject({
      stop: 'cut_off',
      usage: { output: 47 },
      message: { calls: [{ arguments: '{"path' }] },
    });
  });

  it('is cut off when it loops', async () => {
    expect((await play(FREE, [{ text: 'and and and', stop: 'loop' }])).reply.stop).toBe('cut_off');
  });

  it('is an overflow when it reaches the end of the window', async () => {
    const { result } = await play(FREE, [{ text: 'and', stop: 'window' }]);
    expect(result).toMatchObject({ type: 'failure', kind: 'overflow', usage: { output: 3 } });
  });

  it.each([
    ['none', 0],
    ['low', 256],
  ] as const)('at effort %s reasons for %i tokens, and then has to act', async (effort, tokens) => {
    const { reply, asked } = await play(THINKING, ['x'.repeat(999), 'Done.'], { effort });
    expect(reply).toMatchObject({ stop: 'finished', message: { text: 'Done.' }, usage: { reasoning: tokens } });
    expect(asked[1]?.prompt).toMatch(new RegExp(`<think>\nx{${tokens}}\n</think>\n\n$`));
  });

  it('cannot use a tool that has just given the same result to the same call again', async () => {
    const again = { ...READ_CALL, id: 'call00002' };
    const history = (second: string) => [
      user('Task'),
      ...[assistant({ calls: [READ_CALL] }), resultOf(READ_CALL, 'same, in 9 ms')],
      ...[assistant({ calls: [again] }), resultOf(again, second)],
    ];
    const script = [' look around.\n', '<tool_call>', '[{"name": "list", "arguments": {}}]</tool_call>'];
    const stuck = await play(GUIDED, script, {}, history('same, in 12 ms'));
    expect(stuck.asked[2]?.grammar).not.toContain(String.raw`\"name\": \"read\"`);
    expect(stuck.reply.message.reasoning).toMatch(/^That gave the same result.* look around\.$/);
    const moving = await play(GUIDED, script, {}, history('different'));
    expect(moving.asked[2]?.grammar).toContain(String.raw`\"name\": \"read\"`);
  });
});

it('reads the same prose however it is split', () => {
  const pieces = fc.array(fc.string({ unit: fc.constantFrom('<', 'x', '>', ' ', '\n', 'a') }));
  fc.assert(
    fc.property(pieces, (split) => {
      let emitted = '';
      const reader = readProse(['<x>'], (text) => {
        emitted += text;
      });
      expect(split.some((piece) => reader.push(piece))).toBe(/<\s*x\s*>/.test(split.join('')));
      const expected = split
        .join('')
        .split(/<\s*x\s*>/)[0]
        ?.trim();
      expect([reader.finish(), emitted]).toEqual([expected, expected]);
    }),
    { numRuns: 1000 },
  );
});

it('knows a loop from a passage that is repeated a few times', () => {
  const passage = Array.from({ length: 30 }, (_, index) => index);
  const repeated = (part: number[], times: number) => [99, ...Array(times).fill(part).flat()];
  expect(endsInLoop(repeated(passage, 3), 64)).toBe(false);
  expect(endsInLoop(repeated(passage, 4), 64)).toBe(true);
  expect(endsInLoop([...repeated(passage, 4), 99], 64)).toBe(false);
  expect(endsInLoop(repeated([1], 63), 64)).toBe(false);
  expect(endsInLoop(repeated([1], 64), 64)).toBe(true);
});

it('lets an aborted caller go at once, but starts the next only when the work has ended', async () => {
  const turnstile = createTurnstile();
  const cancel = new AbortController();
  const events: string[] = [];
  let finish = () => {};
  const first = turnstile.run(cancel.signal, async () => {
    cancel.abort(new Error('Ctrl+C'));
    await new Promise<void>((resolve) => {
      finish = resolve;
    });
    events.push('first ended');
  });
  const second = turnstile.run(new AbortController().signal, async () => events.push('second began'));
  await expect(first).rejects.toThrow('Ctrl+C');
  expect(events).toEqual([]);
  finish();
  await second;
  expect(events).toEqual(['first ended', 'second began']);
  await turnstile.close();
  await expect(turnstile.run(new AbortController().signal, async () => {})).rejects.toThrow('closed');
});
