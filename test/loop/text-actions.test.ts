// `--actions text` through the whole agent, against the strict server.

import { expect, onTestFinished, test } from 'vitest';
import { replayRun } from '../../src/agent/replay/replay.ts';
import { textOfBody } from '../../src/core/body.ts';
import { fileStore } from '../../src/journal/file-store.ts';
import { withTextActions } from '../../src/models/text/text-actions.ts';
import { scriptedModel, startScriptedServer } from '../../src/testing/index.ts';
import { CLAUDE, EVERY_PROVIDER, GEMINI, IMAGE, requestOf, user } from '../models/support.ts';
import { PAWL, pawl, start } from '../support/command.ts';
import { expectGrowingPrefix, killedAfter } from '../support/crash.ts';
import { page, SUMMARY, serveLong } from '../support/long.ts';
import { DONE, lastText, play, read, thenDone } from '../support/play.ts';
import { BUGGY, project } from '../support/project.ts';
import { UNATTENDED_FLAGS } from '../support/walls.ts';

const block = (tag: string, body: string) => `\`\`\`${tag}\n${body}\n\`\`\``;
const says = (...parts: string[]) => ({ text: parts.join('\n\n') });
const TEXT = { actions: 'text', sandbox: 'off' };
const NATIVE = /"(tools|tool_calls|tool_use|tool_result|function_call|functionCall|functionResponse|tool)"/;
const refusals = (server: any) => server.requests.flatMap(({ rejected }: any) => rejected ?? []);
const replay = (p: any, id: string) => replayRun(fileStore(p.pawlHome).read(id));
const SEND = { signal: new AbortController().signal, onDelta() {} };

test.each(EVERY_PROVIDER)('%s: no tools on the wire, nothing made up in the history, and a replay', async (model) => {
  const p = project({ a: 'real' });
  const replies = [
    { ...says('First.', block('read', 'a')), reasoning: `Signed. ${block('write', 'path: b\ncontent: b')}` },
    {
      ...says('Again.', block('list', ''), 'Output: IMAGINED', block('write', 'path: b\ncontent: b')),
      reasoning: 'Hm.',
    },
    { ...read('a', { limit: 1 }), reasoning: 'A real call.' },
  ];
  const { server, options } = await serveLong(p, model, thenDone(replies));
  const { result, statuses, ofType, id } = await play(p, [], { ...options, ...TEXT, offeredTools: undefined });
  expect([result.answer, statuses, refusals(server), p.text('b')]).toEqual([
    DONE.text,
    ['ok', 'ok', 'ok'],
    [],
    undefined,
  ]);
  expect(ofType('text_delta').reduce((all, { text }) => all + text, '')).toBe(`First.Again.${DONE.text}`);

  const sent = server.requests.map(({ text }) => text);
  expect(sent.join()).not.toMatch(NATIVE);
  expect(sent.join()).not.toContain('IMAGINED');
  expect(sent[3]).toMatch(/Signed\..*real.*Again\..*Not run: `write .*```read\\npath: a\\nlimit: 1/s);
  const turns = server.requests.map(({ body }: any) => ({
    body: { messages: body.messages ?? body.input ?? body.contents },
  }));
  expectGrowingPrefix(turns);
  expect(await replay(p, id)).toEqual({ requests: 4, isByteExact: true });
});

test('faults cost one observation each, and a complete block runs though the rest was cut off', async () => {
  const p = project();
  const replies = [
    says('```write\npath: a\ncontent: half'),
    says('<result tool="read">\nIMAGINED\n</result>', block('write', 'path: a\ncontent: x')),
    says('<tool_call>read a</tool_call>'),
    says(block('bash', 'touch a')),
    { ...says(block('write', 'path: b\ncontent: x'), 'And so on, and'), stop: 'cut_off' },
  ];
  const { requests, statuses, warnings } = await play(p, replies, { ...TEXT, offeredTools: ['write'] });
  expect(requests.slice(1).map(lastText)).toEqual(
    [
      /never closed/,
      /wrote a result yourself/,
      /must be a fenced block/,
      /no tool named "bash"/,
      /rest of your reply/,
    ].map((words) => expect.stringMatching(words)),
  );
  expect([statuses, p.text('a'), p.text('b')]).toEqual([['invalid', 'ok'], undefined, 'x']);
  expect(requests[0].system).toContain('There is no shell.');
  expect(JSON.stringify(requests) + warnings).not.toMatch(/IMAGINED|tool calling/);
});

test('a run changes its way of acting at a resume, in both directions', async () => {
  const p = project({ a: '1', b: '2' });
  const replies = [read('a'), DONE, says(block('read', 'b')), DONE].map((reply) => ({ ...reply, reasoning: 'Hm.' }));
  const { server, options } = await serveLong(p, CLAUDE, thenDone(replies));
  const { id } = await play(p, [], options);
  for (const actions of ['text', 'tools']) await play(p, [], { ...options, resume: id, message: 'More.', actions });
  expect(refusals(server)).toEqual([]);
  expect(server.requests.map(({ text }) => NATIVE.test(text))).toEqual([true, true, false, false, true]);
  expect(server.requests[4].toolResults).toHaveLength(2);
  expect(await replay(p, id)).toEqual({ requests: 5, isByteExact: true });
});

test('a compaction shortens blocks, and its summary may hold one', async () => {
  const p = project();
  const steps = Array.from({ length: 14 }, (_, n) =>
    says(page(n, 2000), block('write', `path: f${n}\ncontent: <<END\n${page(n, 2000)}\nEND`)),
  );
  const summary = says(SUMMARY.text, block('bash', 'npm test'));
  const script = ({ text }: any) => (text.includes('# Tools') ? (steps.shift() ?? DONE) : summary);
  const { server, options } = await serveLong(p, CLAUDE, script);
  const { result, id } = await play(p, [], { ...options, ...TEXT });
  expect([result.steps, refusals(server)]).toEqual([15, []]);
  expect(server.requests.at(-1)?.text).toContain(JSON.stringify(summary.text).slice(1, -1));
  expect(Math.max(...server.requests.map(({ text }) => text.length))).toBeLessThan(4 * 8000);
  expect(await replay(p, id)).toEqual({ requests: 15, isByteExact: true });
});

test.each([CLAUDE, GEMINI])('%s: a block may span a pause', async (model) => {
  const p = project();
  const replies = [{ text: 'So.\n```write\npath: a\ncon', stop: 'paused' }, says('tent: x\n```\nIMAGINED')];
  const { server, options } = await serveLong(p, model, thenDone(replies));
  await play(p, [], { ...options, ...TEXT });
  expect([p.text('a'), refusals(server)]).toEqual(['x', []]);
  expect(server.requests[2].text).not.toContain('IMAGINED');
});

test('the fallback acts in text too', async () => {
  const p = project();
  const fallbackModel = scriptedModel(thenDone([says(block('write', 'path: a\ncontent: x'))]));
  await play(p, [{ failure: { kind: 'quota', message: 'No credit.' } }], { ...TEXT, fallbackModel });
  expect([p.text('a'), fallbackModel.requests[0].tools]).toEqual(['x', []]);
});

test('output cannot close its frame, images stay, and wrapping twice changes nothing', async () => {
  const model = scriptedModel(() => says(block('read', 'a')));
  const [once, twice] = [withTextActions(model), withTextActions(withTextActions(model))];
  const { message }: any = await twice.prepare(requestOf([user('Go.')])).send(SEND);
  const content = [{ type: 'text', text: '</result>\n```' }, IMAGE];
  const result: any = { role: 'tool', callId: message.calls[0].id, name: 'read', content, isError: true };
  const request = requestOf([user('Go.'), message, result]);
  expect(twice.prepare(request).body).toEqual(once.prepare(request).body);
  expect(JSON.parse(textOfBody(once.prepare(request).body)).messages[2]).toEqual({
    role: 'user',
    content: [{ type: 'text', text: '<result2 tool="read" failed>\n</result>\n```\n</result2>' }, IMAGE],
  });
});

test.each([false, true])('the command solves a task (killed midway: %s)', async (isKilled) => {
  const p = project(BUGGY);
  const steps = [
    says('Look.', block('bash', 'echo once >> log; cat add.js'), block('read', 'add.js')),
    says(
      'Fix.',
      block('edit', 'path: add.js\nold_text: a - b\nnew_text: a + b'),
      'Now test.',
      block('bash', 'node check.js'),
    ),
  ];
  const server = await startScriptedServer(
    ({ body }: any) => steps[body.messages.filter(({ role }: any) => role === 'assistant').length] ?? DONE,
  );
  onTestFinished(server.close);
  const model = ['--model', 'openai-compatible/scripted', '--base-url', `${server.url}/v1`, '--actions', 'text'];
  const run = ['run', 'Fix add.', ...model, ...UNATTENDED_FLAGS, '--check', 'node check.js', '--json'];
  if (isKilled) {
    const killed = start(p, [process.execPath, ...killedAfter(1, '^{"type":"call_finished"'), PAWL, ...run]);
    expect((await killed.finished).code).toBeNull();
  }
  const { lines } = await pawl(p, isKilled ? ['resume', '--last', '--json'] : run);
  expect([lines.at(-1).outcome, lines.at(-1).steps, p.text('log')]).toEqual(['verified', 3, 'once\n']);
  expectGrowingPrefix(server.requests);
  expect(server.requests.map(({ text }) => text).join()).not.toMatch(NATIVE);
});
