import { describe, expect, test } from 'vitest';
import { textOfBody } from '../../src/core/body.ts';
import type { Message } from '../../src/core/messages.ts';
import type { Delta, Reply } from '../../src/core/model.ts';
import {
  answered,
  ask,
  bodyOf,
  CLAUDE,
  COMPATIBLE,
  chatChunk,
  connect,
  DEEPSEEK,
  EVERY_PROVIDER,
  GEMINI,
  GPT,
  joined,
  OLLAMA,
  OPENROUTER,
  open,
  outcomeOf,
  READ,
  READ_CALL,
  replyTo,
  requestOf,
  result,
  sse,
  user,
} from './support.ts';

const THINK_AND_READ = { reasoning: 'A private thought.', text: 'Reading 🙂.', calls: [READ_CALL, READ_CALL] };

describe.each(EVERY_PROVIDER)('%s', (id) => {
  test('streams a reply whose deltas add up to its message', async () => {
    const { model } = await connect(id, [{ ...THINK_AND_READ, usage: { input: 100, output: 20 } }]);
    const deltas: Delta[] = [];
    const reply = await replyTo(model, [user('Go.')], deltas);
    const call = { name: 'read', arguments: '{"path":"a.txt"}' };
    expect(reply).toMatchObject({
      stop: 'finished',
      message: { text: 'Reading 🙂.', reasoning: 'A private thought.', calls: [call, call] },
      usage: { input: 100, output: 20 },
    });
    expect([joined(deltas, 'reasoning'), joined(deltas, 'text')]).toEqual(['A private thought.', 'Reading 🙂.']);
  });

  test('sends what it prepared, with its own reasoning, each body extending the last', async () => {
    const { model, server } = await connect(id, () => THINK_AND_READ);
    const history = [user('Go.')];
    let previous = '';
    for (let step = 0; step < 4; step++) {
      const body = textOfBody(model.prepare(requestOf(history)).body);
      // Through JSON, as from the journal.
      history.push(...JSON.parse(JSON.stringify(answered(await replyTo(model, history)))));
      expect(server.requests[step]?.text).toBe(body);
      expect(body.slice(0, previous.length)).toBe(previous);
      expect(body.split('A private thought.')).toHaveLength(step + 1);
      previous = body.slice(0, -']}'.length);
    }
  });

  test('makes up ids that are missing or repeated, once, and keeps them', async () => {
    const calls = ['', 'same', 'same'].map((callId) => ({ ...READ_CALL, id: callId }));
    const { model, server } = await connect(id, () => ({ reasoning: 'Hm.', calls }));
    const history = [user('Go.')];
    for (let step = 0; step < 3; step++) history.push(...answered(await replyTo(model, history)));
    const ids = history.flatMap((message) => (message.role === 'tool' ? [message.callId] : []));
    expect(new Set(ids.filter(Boolean)).size).toBe(9);
    expect(server.requests[2]?.toolResults.slice(1, 3).map((sent) => sent.id)).toEqual(ids.slice(1, 3));
  });

  test('a call that was cut off stays broken in the reply, and is valid when replayed', async () => {
    const cut = { name: 'write', arguments: '{"path":"a.txt","content":"half of' };
    const { model } = await connect(id, [{ reasoning: 'Hm.', text: 'Writing.', calls: [cut], stop: 'cut_off' }, {}]);
    const reply = await replyTo(model);
    expect(reply.stop).toBe('cut_off');
    expect(reply.message.calls).toMatchObject(id === GEMINI || id === OLLAMA ? [] : [cut]);
    await replyTo(model, [user('Go.'), ...answered(reply), user('Split it.')]);
  });

  test('a stream that is cut after a call opens gives no call to run', async () => {
    const { model } = await connect(id, [{ calls: [READ_CALL, READ_CALL], cut: true }]);
    expect(await ask(model)).toMatchObject({ type: 'failure', kind: 'broken_reply' });
  });

  test('an interrupted call gets exactly one result when the user speaks next', async () => {
    const { model, server } = await connect(id, [THINK_AND_READ, {}]);
    const { message } = await replyTo(model);
    await replyTo(model, [user('Go.'), message, result(message.calls[1]?.id ?? '', 'second'), user('Stop that.')]);
    expect(server.requests[1]?.toolResults).toEqual([
      { id: message.calls[0]?.id, text: expect.stringContaining('interrupted') },
      { id: message.calls[1]?.id, text: 'second' },
    ]);
  });

  test('its reasoning goes to no other provider', async () => {
    const { model, server } = await connect(id, () => THINK_AND_READ);
    const history = [user('Go.'), ...answered(await replyTo(model))];
    for (const other of EVERY_PROVIDER.filter((candidate) => candidate !== id)) {
      await replyTo(await open(other, server.url), history);
      expect(server.requests.at(-1)?.text).not.toContain('A private thought.');
    }
  });
});

test.each([CLAUDE, GPT, OPENROUTER, DEEPSEEK, COMPATIBLE])('%s counts cached tokens inside the prompt', async (id) => {
  const usage = { input: 1000, output: 50, cacheRead: 700, cacheWrite: 200, reasoning: 30 };
  expect((await replyTo((await connect(id, [{ text: 'Hi.', usage }])).model)).usage).toEqual(usage);
});

test.each([CLAUDE, COMPATIBLE, OLLAMA])('a plain reply from %s has no native form', async (id) => {
  const { model } = await connect(id, [{ text: 'Reading.', calls: [READ_CALL] }]);
  expect((await replyTo(model)).message).not.toHaveProperty('native');
});

describe("Claude's signed thinking", () => {
  async function twoSteps() {
    const { model, server } = await connect(CLAUDE, (_, turn) => ({
      reasoning: `Thought ${turn}.`,
      calls: [READ_CALL],
    }));
    const history = [user('Go.')];
    for (let step = 0; step < 2; step++) history.push(...answered(await replyTo(model, history)));
    const thoughtsSent = () => server.requests.at(-1)?.text.match(/Thought \d/g) ?? [];
    return { model, server, history, thoughtsSent };
  }

  test.each([
    ['the system prompt', { system: 'Be long.' }],
    ['the tools', { tools: [READ, { ...READ, name: 'list' }] }],
  ])('is left out once %s changed, and new thinking is kept', async (_, change) => {
    const { model, history, thoughtsSent } = await twoSteps();
    history.push(...answered(await replyTo(model, { ...requestOf(history), ...change })));
    await replyTo(model, { ...requestOf(history), ...change });
    expect(thoughtsSent()).toEqual(['Thought 2']);
  });

  test('is kept up to an edited message, and left out after it', async () => {
    const { model, history, thoughtsSent } = await twoSteps();
    await replyTo(model, history.with(2, { ...history[2], content: [] } as Message));
    expect(thoughtsSent()).toEqual(['Thought 0']);
  });

  test('goes to another Claude, at another effort', async () => {
    const { server, history, thoughtsSent } = await twoSteps();
    await replyTo(await open('anthropic/claude-sonnet-5-6', server.url, { effort: 'max' }), history);
    expect(thoughtsSent()).toEqual(['Thought 0', 'Thought 1']);
  });

  test('is not replayed when the reply ended before its signature', async () => {
    const raw = sse(
      { type: 'content_block_start', index: 0, content_block: { type: 'text', text: 'So.' } },
      {
        type: 'content_block_start',
        index: 1,
        content_block: { type: 'thinking', thinking: 'Unsigned', signature: '' },
      },
      { type: 'message_delta', delta: { stop_reason: 'max_tokens' } },
      { type: 'message_stop' },
    );
    const { model, server } = await connect(CLAUDE, [{ raw }, {}]);
    await replyTo(model, [user('Go.'), (await replyTo(model)).message]);
    expect(server.requests[1]?.text).toContain('So.');
    expect(server.requests[1]?.text).not.toContain('Unsigned');
  });
});

test("Claude's thinking is left out after a change behind OpenRouter too", async () => {
  const { model } = await connect(OPENROUTER, [THINK_AND_READ]);
  const request = requestOf([user('Go.'), ...answered(await replyTo(model))]);
  expect(textOfBody(model.prepare({ ...request, system: 'Be long.' }).body)).not.toContain('A private thought.');
});

describe('reasoning details behind OpenRouter', () => {
  async function replayed(id: string, reasoning_details: object[], callId = 'a') {
    const tool_calls = [{ id: callId, function: { name: 'read', arguments: '{}' } }];
    const reply = (await outcomeOf(id, { raw: sse(chatChunk({ reasoning_details, tool_calls }, 'length')) })) as Reply;
    return (await bodyOf(id, [user('Go.'), ...answered(reply)])).messages[2];
  }

  test("Claude's are left out if the reply ended before their signature, and other models' need none", async () => {
    const signed = { type: 'reasoning.text', index: 0, text: 'One.', signature: 'c2ln' };
    const unsigned = { type: 'reasoning.text', index: 1, text: 'Tw' };
    expect((await replayed(OPENROUTER, [signed, unsigned])).reasoning_details).toEqual([signed]);
    expect(await replayed(OPENROUTER, [unsigned])).not.toHaveProperty('reasoning_details');
    expect((await replayed('openrouter/qwen/qwen3', [unsigned])).reasoning_details).toEqual([unsigned]);
  });

  test("Gemini's signature follows its call to a new id", async () => {
    const id = `tool_${'x'.repeat(40)}`;
    const signature = { type: 'reasoning.encrypted', format: 'google-gemini-v1', id, data: 'c2ln' };
    const sent = await replayed(`openrouter/${GEMINI}`, [signature], id);
    expect(sent.reasoning_details).toEqual([{ ...signature, id: sent.tool_calls[0].id }]);
  });

  test('those of an unknown type go back unchanged', async () => {
    const details = ['a', 'b'].map((data) => ({ type: 'reasoning.new', data }));
    expect((await replayed(OPENROUTER, details)).reasoning_details).toEqual(details);
  });
});

test('a paused Claude reply goes back last, with no message after it', async () => {
  const { model, server } = await connect(CLAUDE, [{ reasoning: 'Hm.', stop: 'paused' }, THINK_AND_READ, {}]);
  const paused = await replyTo(model);
  expect(paused).toMatchObject({ stop: 'paused', message: { calls: [] } });
  const history = [user('Go.'), paused.message];
  await replyTo(model, [...history, ...answered(await replyTo(model, history))]);
  expect(server.requests[1]?.body.messages).toMatchObject([{ role: 'user' }, { role: 'assistant' }]);
  expect(server.requests[2]?.text).toContain('A private thought.');
});

test('a paused Gemini reply is continued by its token, and replayed as one turn', async () => {
  const { model, server } = await connect(GEMINI, [{ text: 'First', stop: 'paused' }, THINK_AND_READ, {}]);
  const history = [user('Go.'), (await replyTo(model)).message];
  await replyTo(model, [...history, ...answered(await replyTo(model, history))]);
  const [first, second, third] = server.requests.map((request) => request.body);
  expect(second).toEqual({ ...first, continuationToken: expect.any(String) });
  expect(third).not.toHaveProperty('continuationToken');
  expect(third?.contents).toMatchObject([{ role: 'user' }, { role: 'model' }, { role: 'user' }]);
});

test('Gemini gets no id back for a call that came without one', async () => {
  const { model, server } = await connect(GEMINI, [{ calls: [{ ...READ_CALL, id: '' }] }, {}]);
  await replyTo(model, [user('Go.'), ...answered(await replyTo(model))]);
  expect(server.requests[1]?.text).not.toContain('"id"');
});

test('OpenAI reasoning without encrypted content is dropped with the item ids, but the phase is kept', async () => {
  const output = [
    { type: 'reasoning', id: 'rs_1', summary: [] },
    { type: 'message', id: 'msg_1_r', phase: 'commentary', content: [{ type: 'output_text', text: 'Reading.' }] },
    { type: 'function_call', id: 'fc_1', call_id: 'c1', name: 'read', arguments: '{}' },
  ];
  const { model, server } = await connect(GPT, [
    { raw: sse({ type: 'response.completed', response: { output } }) },
    {},
  ]);
  await replyTo(model, [user('Go.'), ...answered(await replyTo(model))]);
  expect(server.requests[1]?.text).toContain('{"role":"assistant","content":"Reading.","phase":"commentary"}');
  expect(server.requests[1]?.text).not.toMatch(/rs_1|fc_1/);
});

test.each([
  [COMPATIBLE, 'functions.read:0'],
  [OPENROUTER, 'call00001'],
  [CLAUDE, 'call00001'],
])("a call id in Kimi's form goes to %s as %s", async (id, sent) => {
  const { model, server } = await connect(id, [{ calls: [{ ...READ_CALL, id: 'functions.read:0' }] }, {}]);
  await replyTo(model, [user('Go.'), ...answered(await replyTo(model))]);
  expect(server.requests[1]?.toolResults).toMatchObject([{ id: sent }]);
});
