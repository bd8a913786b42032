import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { textOfBody } from '../../src/core/body.ts';
import type { Content, Message } from '../../src/core/messages.ts';
import type { Model } from '../../src/core/model.ts';
import { toTurns } from '../../src/models/history.ts';
import type { ScriptedServerReply } from '../../src/testing/index.ts';
import {
  ask,
  assistant,
  bodyOf,
  CLAUDE,
  COMPATIBLE,
  EVERY_PROVIDER,
  GEMINI,
  IMAGE,
  open,
  READ,
  requestOf,
  result,
  serve,
  user,
} from './support.ts';

const words = fc.oneof(
  fc.constantFrom('', ' ', '\n\t', 'plain', 'half \ud83d', '\ude00', 'a\\ud800', '\\', '\0', '🙂'),
  fc.string({ maxLength: 8 }),
);
const callId = fc.constantFrom('', 'a', 'b', 'call00001', 'call00002', 'functions.read:0', 'x'.repeat(70), '\ud800');
const name = fc.constantFrom('read', '', 'no such tool', '9lives', 'functions.read', 'ß', 'n'.repeat(200));
const json = fc.constantFrom(
  '{}',
  '{"path":"a"}',
  '',
  '{"path":"cu',
  '[]',
  'null',
  '"a"',
  '{"a":"\\ud83d"}',
  '{"\ud83d":1}',
);
const calls = fc.array(fc.record({ id: callId, name, arguments: json }), { maxLength: 3 });
const content: fc.Arbitrary<Content[]> = fc.array(
  fc.oneof(fc.record({ type: fc.constant('text'), text: words }), fc.constantFrom(IMAGE, { ...IMAGE, data: '' })),
  { maxLength: 3 },
);
const message: fc.Arbitrary<Message> = fc.oneof(
  fc.record({ role: fc.constant('user'), content }),
  fc.record({ role: fc.constant('assistant'), text: words, reasoning: words, calls }),
  fc.record({ role: fc.constant('tool'), callId, name, content, isError: fc.boolean() }),
);
const stop = fc.constantFrom(undefined, 'cut_off' as const, 'paused' as const);
const scripted = fc.record({ text: words, reasoning: words, calls, stop });

/** A history grows by made-up messages and by real, signed replies, and now and then is tampered with. */
const step = fc.oneof(
  { weight: 3, arbitrary: fc.record({ add: message }) },
  {
    weight: 4,
    arbitrary: fc.record({ reply: scripted, from: fc.option(fc.constantFrom(...EVERY_PROVIDER), { freq: 2 }) }),
  },
  { weight: 1, arbitrary: fc.record({ remove: fc.nat() }) },
  { weight: 1, arbitrary: fc.record({ dropCallsOf: fc.nat() }) },
  { weight: 1, arbitrary: fc.record({ system: words }) },
);

describe.each(EVERY_PROVIDER)('%s', (id) => {
  test('accepts the request made from any history', async () => {
    let next: ScriptedServerReply = {};
    const server = await serve(() => next);
    const models = new Map<string, Model>();
    for (const each of EVERY_PROVIDER) models.set(each, await open(each, server.url));

    async function send(to: string, system: string, messages: Message[], reply: ScriptedServerReply) {
      next = reply.stop === 'paused' && to !== CLAUDE && to !== GEMINI ? { ...reply, stop: undefined } : reply;
      const outcome = await ask(models.get(to) as Model, { system, tools: [READ], messages });
      expect(server.requests.pop()).not.toHaveProperty('rejected');
      return outcome;
    }

    const property = fc.asyncProperty(fc.array(step, { maxLength: 10 }), async (steps) => {
      let history: Message[] = [];
      let system = 'Be brief.';
      for (const each of steps) {
        if ('add' in each) history.push(each.add);
        else if ('system' in each) system = each.system;
        else if ('remove' in each) history.splice(each.remove % (history.length || 1), 1);
        else if ('dropCallsOf' in each) {
          history = history.map((old, n) => (n === each.dropCallsOf % history.length ? { ...old, calls: [] } : old));
        } else {
          const outcome = await send(each.from ?? id, system, history, each.reply);
          if (outcome.type === 'reply') history.push(outcome.message);
        }
      }
      expect(await send(id, system, history, { text: 'Done.' })).toMatchObject({ type: 'reply' });
    });
    await fc.assert(property, { numRuns: 150 });
  });

  test('whatever follows a reply, the next body extends the one that drew it', async () => {
    const model = await open(id, 'http://127.0.0.1');
    const history = fc.array(message, { maxLength: 6 });
    const property = fc.property(history, words, calls, history, (before, text, made, after) => {
      const body = bodyFor(model, before);
      const longer = bodyFor(model, [...before, assistant({ text, calls: made }), ...after]);
      expect(longer.slice(0, body.length - 2)).toBe(body.slice(0, -2));
    });
    fc.assert(property, { numRuns: 200 });
  });

  test('a body is the same whatever was encoded before it', async () => {
    const model = await open(id, 'http://127.0.0.1');
    const change = fc.record({ at: fc.nat(6), dropped: fc.nat(2), added: fc.array(message, { maxLength: 3 }) });
    const property = fc.property(fc.array(change, { maxLength: 6 }), (changes) => {
      let history: Message[] = [user('Go.')];
      for (const { at, dropped, added } of changes) {
        history = history.toSpliced(1 + at, dropped, ...added);
        expect(bodyFor(model, history)).toBe(bodyFor(model, structuredClone(history)));
      }
    });
    fc.assert(property, { numRuns: 60 });
  });
});

describe('repairs', () => {
  const turnsOf = (...messages: Message[]) => toTurns(requestOf(messages), () => false);
  const reading = (...ids: string[]) => assistant({ calls: ids.map((id) => ({ id, name: 'read', arguments: '{}' })) });

  test('a message between two results waits until after both', () => {
    expect(
      turnsOf(user('Go.'), reading('a', 'b'), result('b', 'B'), user('Also.'), result('a', 'A')).slice(2),
    ).toMatchObject([
      { role: 'results', results: [{ text: 'A' }, { text: 'B' }] },
      { role: 'user', content: [{ text: 'Also.' }] },
    ]);
  });

  test('calls that share an id each keep their own result', () => {
    expect(
      turnsOf(user('Go.'), reading('a', 'a'), result('a', '1'), result('a', '2'), result('a', '3')).slice(2),
    ).toMatchObject([
      {
        results: [
          { call: { id: 'a' }, text: '1' },
          { call: { id: 'call00002' }, text: '2' },
        ],
      },
    ]);
  });

  test('a result whose call is gone is kept as a message', () => {
    expect(turnsOf(result('gone', 'Useful.'))).toMatchObject([{ role: 'user', content: [{}, { text: 'Useful.' }] }]);
  });

  test('half a character is replaced, but text that only spells one is not', async () => {
    const body = await bodyOf(COMPATIBLE, [user('\ud83d 🙂 \\ud83d \\\ud83d')]);
    expect(body.messages[1].content).toBe('\ufffd 🙂 \\ud83d \\\ufffd');
  });

  test.each(EVERY_PROVIDER.filter((id) => !id.startsWith('deepseek')))(
    '%s gets every part of an error result',
    async (id) => {
      const parts: Content[] = [{ type: 'text', text: 'one' }, IMAGE, { type: 'text', text: 'two' }];
      const failed: Message = { role: 'tool', callId: 'a', name: 'read', content: parts, isError: true };
      expect(JSON.stringify(await bodyOf(id, [user('Go.'), reading('a'), failed]))).toMatch(/one\\n\\ntwo.*aW1hZ2U=/);
    },
  );
});

function bodyFor(model: any, history: Message[]): string {
  return textOfBody(model.prepare(requestOf(history)).body);
}
