import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import * as z from 'zod';
import { defineTool } from '../../src/index.ts';
import { bash, call, lastText, play, together, write } from '../support/play.ts';
import { project, stillRuns } from '../support/project.ts';

const tool = (name: string, run: any, more = {}) =>
  defineTool({ name, description: name, input: z.looseObject({}), run, ...more });

test('reads run together, changes run alone and in order, and results keep the order of the calls', async () => {
  const log: string[] = [];
  const logged = async ({ id, ms }: any) => {
    log.push(`+${id}`);
    await sleep(ms);
    log.push(`-${id}`);
    return id;
  };
  // The first read can only end once the second has begun.
  let secondBegan = () => {};
  const met = new Promise<void>((resolve) => (secondBegan = resolve));
  const look = async ({ id }: any) => {
    log.push(`+${id}`);
    if (id === 'a') await met.then(() => sleep(1));
    else secondBegan();
    log.push(`-${id}`);
    return id;
  };
  const tools = [tool('look', look, { readOnly: true }), tool('change', logged)];
  const calls = [call('look', { id: 'a' }), call('look', { id: 'b' }), call('change', { id: 'c', ms: 20 })];
  const { outputs } = await play(
    project(),
    [together(...calls, call('change', { id: 'd', ms: 0 }), call('look', { id: 'e' }))],
    { tools },
  );
  expect(log.join(' ')).toBe('+a +b -b -a +c -c +d -d +e -e');
  expect(outputs).toEqual(['a', 'b', 'c', 'd', 'e']);
});

test('every fault of a call becomes an observation, and the run goes on', async () => {
  let wasAborted = false;
  const hang = (_: unknown, { signal }: any) =>
    new Promise(() => signal.addEventListener('abort', () => (wasAborted = true)));
  const tools = [
    tool('crash', () => {
      throw new Error('it broke');
    }),
    tool('hang', hang, { timeoutMs: 20 }),
  ];
  const replies = [
    call('nonsense'),
    call('bash', '{"comm'),
    call('read', { file: 'a' }),
    call('bash', '[]'),
    call('crash'),
    call('hang'),
  ];
  const { outputs, statuses, result } = await play(project(), replies, { tools });
  expect(statuses).toEqual(['invalid', 'invalid', 'invalid', 'invalid', 'error', 'timed_out']);
  const expected = [
    'The tools are: bash',
    'not valid JSON',
    'Usage: read{path, offset?',
    'expected object',
    'it broke',
    'timed out after 20 ms',
  ];
  expect(outputs).toEqual(expected.map((part) => expect.stringContaining(part)));
  expect(wasAborted).toBe(true);
  expect(result.outcome).toBe('unverified');
});

test('null stands for an optional argument left out', async () => {
  expect((await play(project(), [bash('echo hi', { timeout_seconds: null })])).outputs).toEqual(['hi']);
});

test("a custom tool's large result is shaped like any other", async () => {
  const tools = [tool('rows', () => ({ rows: Array.from({ length: 9000 }, (_, id) => ({ id })) }))];
  expect((await play(project(), [call('rows')], { tools })).outputs[0]).toMatch(
    /more of 9000 items.*The whole output/s,
  );
});

test.each([
  ['with the right stop reason', { stop: 'cut_off' }],
  ['passed off as finished', {}],
])('a write that was cut off, %s, is never repaired and run', async (_, stop) => {
  const p = project();
  const { requests } = await play(p, [{ ...call('write', '{"path":"a.txt","content":"half'), ...stop }]);
  expect(p.text('a.txt')).toBeUndefined();
  expect(lastText(requests[1])).toMatch(/cut off.*split a large write/s);
});

test('no call of a cut-off or refused reply runs, even a whole one', async () => {
  const p = project();
  const { result } = await play(p, [
    { ...write('a', '1'), stop: 'cut_off' },
    { ...write('b', '1'), text: 'No.', stop: 'refused' },
  ]);
  expect([p.text('a'), p.text('b')]).toEqual([undefined, undefined]);
  expect(result).toMatchObject({ outcome: 'failed', reason: 'refused', message: 'The model refused. No.' });
});

test('a paused reply is only the start of an answer', async () => {
  const { result, requests } = await play(project(), [{ text: 'Half an ', stop: 'paused' }, { text: 'answer.' }]);
  expect(requests[1].messages.at(-1)).toMatchObject({ role: 'assistant', text: 'Half an ' });
  expect(result.answer).toBe('Half an answer.');
});

test('empty replies are not "done", and do not go on for ever', async () => {
  const { result } = await play(project(), Array(9).fill({ text: ' ' }));
  expect(result).toMatchObject({ outcome: 'stuck', reason: 'unusable_replies', steps: 4 });
});

const AS_TEXT = '{"name": "bash", "arguments": {"command": "echo x >> log"}}';

test.each([
  ['bare', AS_TEXT],
  ['fenced', `\`\`\`json\n${AS_TEXT}\n\`\`\``],
  ['tagged', `I will do it.\n<tool_call>\n${AS_TEXT}\n</tool_call>`],
  ['after a thought', `I will do it.\n${AS_TEXT}`],
  ['fenced, after a thought', `I will do it.\n\n\`\`\`json\n${AS_TEXT}\n\`\`\``],
  ['with no closing tag', `I will do it. <tool_call>${AS_TEXT}`],
  ["in Mistral's way", `[TOOL_CALLS][${AS_TEXT}]`],
  ["in Llama's way", `<|python_tag|>${AS_TEXT}`],
  ['with parameters', AS_TEXT.replace('arguments', 'parameters')],
])('a call written as text (%s) runs, with a warning about the server', async (_, text) => {
  const p = project();
  const { warnings } = await play(p, [{ text }]);
  expect(p.text('log')).toBe('x\n');
  expect(warnings).toMatch(/tool call as text.*context/);
});

test('a call written as text still needs approval', async () => {
  const p = project();
  expect((await play(p, [{ text: AS_TEXT }], { approve: 'ask' })).result.outcome).toBe('needs_user');
  expect(p.text('log')).toBeUndefined();
});

test.each([
  AS_TEXT.slice(0, -5),
  `Now.\n<tool_call>${AS_TEXT}</tool_call>\nIt printed x, so I am done.`,
  `Now.\n${AS_TEXT}\nIt worked.`,
  '<function=bash><parameter=command>echo x >> log</parameter></function>',
  'bash(command="echo x >> log")',
])('%j is neither run nor taken for an answer', async (text) => {
  const p = project();
  expect(lastText((await play(p, [{ text }])).requests[1])).toContain('tool call as text');
  expect(p.text('log')).toBeUndefined();
});

test.each([
  `You could send ${AS_TEXT}`,
  'The parser now accepts `<tool_call>` tags.',
  '{"name": "get_weather", "description": "Looks it up.", "parameters": {"type": "object"}}',
  'The API takes:\n{"name": "get_weather", "arguments": {}}',
])('%j is an answer', async (text) => {
  expect((await play(project(), [{ text }])).result).toMatchObject({ answer: text, steps: 1 });
});

test('a tiny window is warned about, and gets smaller observations', async () => {
  const { warnings, outputs } = await play(project(), [bash('seq 9000')], { modelOptions: { contextWindow: 4096 } });
  expect(warnings).toContain('4096 tokens is tiny');
  expect(outputs[0].length).toBeLessThanOrEqual(2048);
});

test('cancelling stops the command, and answers every call of the reply', async () => {
  const p = project();
  const controller = new AbortController();
  const onEvent = ({ type }: any) => type === 'tool_output' && controller.abort();
  const reply = together(bash('echo $$ > pid; echo begun; exec sleep 600'), write('late', 'x'));
  const { result, statuses, outputs } = await play(p, [reply], { signal: controller.signal, onEvent });
  expect(result).toMatchObject({ outcome: 'cancelled', changed_files: ['pid'] });
  expect(statuses).toEqual(['error', 'skipped']);
  expect(outputs[0]).toBe('begun\n[Interrupted.]');
  expect(stillRuns(p, 'pid')).toBe(false);
});

test('a listener that hangs or throws does not hold up the run', async () => {
  const onEvent = ({ type }: any) => (type === 'reply' ? Promise.reject(new Error('listener')) : new Promise(() => {}));
  expect((await play(project(), [], { onEvent })).result.outcome).toBe('unverified');
});
