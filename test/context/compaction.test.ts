import fc from 'fast-check';
import { expect, test } from 'vitest';
import { compact } from '../../src/context/compaction.ts';
import { createConversation } from '../../src/context/conversation.ts';
import { tokensIn } from '../../src/context/entries.ts';
import { summaryRequest } from '../../src/context/note.ts';
import { roomFor } from '../../src/context/room.ts';
import { NO_USAGE } from '../../src/core/usage.ts';
import { statedWindow } from '../../src/models/stated-window.ts';

const words = fc
  .tuple(fc.constantFrom('word ', 'line\n', '😀', '"\\'), fc.oneof(fc.nat(30), fc.nat(400), fc.nat(4000)))
  .map(([unit, times]) => unit.repeat(times));
const aCall = fc.record({ argument: words, output: words, hasImage: fc.boolean() });
const aStep = fc.record({
  prose: words,
  calls: fc.oneof(
    { weight: 9, arbitrary: fc.array(aCall, { maxLength: 2 }) },
    { weight: 1, arbitrary: fc.array(aCall, { minLength: 20, maxLength: 30 }) },
  ),
  notice: fc.option(words, { freq: 2 }),
  userSpeaks: fc.constantFrom('no', 'no', 'before the results', 'after them'),
  summaryWorks: fc.boolean(),
  fact: words,
});

test('whatever the history: it fits, the user is kept, pairs are whole, and the events alone rebuild it', async () => {
  const methods = new Set<string>();
  const property = fc.asyncProperty(
    fc.array(aStep, { minLength: 4, maxLength: 14 }),
    fc.integer({ min: 1500, max: 30_000 }),
    async (steps, given) => {
      const [live, stored] = [createConversation(), createConversation()];
      function record(event: any) {
        live.apply(event);
        stored.apply(JSON.parse(JSON.stringify(event)));
      }
      const said = ['User 0.'];
      const speak = () => record({ type: 'user_message', text: said[said.push(`User ${said.length}.`) - 1] });
      record({ type: 'run_started', system: 'Rules.', tools: [], checks: [], model: 'm', task: said[0] });

      for (const [n, { prose, calls, notice, userSpeaks, summaryWorks, fact }] of steps.entries()) {
        record({ type: 'request' });
        const made = calls.map(({ argument }, c) => ({
          id: `${n}_${c}`,
          name: 't',
          arguments: JSON.stringify({ argument }),
        }));
        record({
          type: 'reply',
          step: n + 1,
          usage: NO_USAGE,
          message: { role: 'assistant', text: prose, reasoning: 'Hm.', calls: made },
        });
        if (userSpeaks === 'before the results') speak();
        for (const [c, { output, hasImage }] of calls.entries()) {
          const content = [{ type: 'text', text: output }, ...(hasImage ? [{ type: 'image', data: 'AAAA' }] : [])];
          record({ type: 'call_finished', callId: made[c].id, name: 't', status: 'ok', content });
        }
        if (notice !== null) record({ type: 'notice', text: `Notice ${n}. ${notice}` });
        if (userSpeaks === 'after them') speak();

        const { limit } = roomFor(live.size(), { given }, { scale: 1 });
        if (live.size().total <= limit) continue;
        const result = await compact(live, limit, {
          archivePath: '/outputs/1.txt',
          facts: async () => [fact],
          async summarise(old, most) {
            expect(tokensIn(summaryRequest(old, most, limit, String).messages[0].content[0].text)).toBeLessThanOrEqual(
              limit,
            );
            return summaryWorks ? 'S'.repeat(4 * most) : undefined;
          },
        });
        record({ type: 'compaction', ...result });
        methods.add(result.method);

        const { messages } = live.request();
        const body = JSON.stringify(messages);
        expect(live.size().total).toBe(result.tokens);
        expect(result.tokens).toBeLessThanOrEqual(limit);
        expect(JSON.stringify(stored.request().messages)).toBe(body);
        expect(live.entries().flatMap(({ kind, message }) => (kind === 'user' ? message.content[0].text : []))).toEqual(
          said,
        );
        expect(messages[0].content[0].text).toBe(said[0]);
        expect(live.entries().filter(({ kind }) => kind === 'note').length).toBeLessThanOrEqual(1);
        expect(body).not.toMatch(/Hm\.|\\ud[89a-f]/);
        if (notice !== null)
          expect(live.entries().findLast(({ kind }) => kind === 'notice').message.content[0].text).toContain(
            `Notice ${n}.`,
          );
        const pairs = messages.flatMap((message, m) =>
          message.role === 'assistant' ? message.calls.map(({ id }, c) => messages[m + 1 + c]?.callId === id) : [],
        );
        expect(pairs).toEqual(messages.filter(({ role }) => role === 'tool').map(() => true));
      }
    },
  );
  await fc.assert(property, { seed: 4, numRuns: 80, endOnFailure: true });
  expect(methods.size).toBe(3);
});

test.each([
  'prompt is too long: 9000 tokens > 4096 maximum',
  'The input token count (9000) exceeds the maximum number of tokens allowed (4096).',
  "This model's maximum context length is 4096 tokens. However, you requested 9000 tokens.",
  'request (9000 tokens) exceeds the available context size (4096 tokens), try increasing it',
  'Limit 4096, Requested 9000. The input or output tokens must be reduced.',
])('the window is read from: %s', (message) => expect(statedWindow(message)).toBe(4096));
