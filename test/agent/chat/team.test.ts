// Strategies, workflows and workers in a conversation.
import { expect, test } from 'vitest';
import { bash, together, write } from '../../support/play.ts';
import { project } from '../../support/project.ts';
import { talk } from '../../support/talk.ts';
import { delegate, json, repliesByTask } from '../../support/team.ts';

const prices = { 'openai-compatible/scripted': { input: 1000, output: 1000 } };
const plan = (...ids: string[]) => [json({ subtasks: ids.map((id) => ({ id, task: `make ${id}` })) })];
const making = (...names: string[]) => Object.fromEntries(names.map((it) => [`part: make ${it}`, [write(it, it)]]));
const editing = (change: (text: string) => string) => (decision: any) => [
  'e',
  change(decision.choices.find(({ key }: any) => key === 'e').edits.text),
];

test('a plan is changed, edited, broken, mended and run; a further turn has its own plan, spend and undo', async () => {
  const p = project({}, { git: true });
  const script = {
    ...making('a', 'b', 'c', 'd'),
    'Now the user says': plan('d'),
    'wants that changed': plan('b'),
    '': plan('a'),
  };
  const answers = [
    ['t', 'Make b instead'],
    editing((text) => `${text}    colour: red\n`),
    editing((text) => text.replace('    colour: red\n', '').replace('make b', 'make c')),
    'y',
    undefined,
    'y',
  ];
  const options = { strategy: 'plan', approve: 'risky', prices, answers };
  const { chat, say, decisions, ofType, server } = await talk(p, repliesByTask(script), options);
  const first = await say('Make something');
  expect(decisions.map(({ detail, choices }) => [detail, choices[0].key])).toEqual([
    ['- a: make a', 'y'],
    ['- b: make b', 'y'],
    [expect.stringContaining('"b" has "colour"'), 'r'],
    ['- b: make c', 'y'],
  ]);
  expect(first).toMatchObject({ changed_files: ['c'], steps: 2, workers: [{ name: 'work 1/b', steps: 2 }] });
  expect(ofType('said').map(({ text }) => text)).toEqual(['Make something', 'Make b instead']);
  expect(ofType('workflow_answered')).toHaveLength(1);

  // Left open, the question comes again.
  expect(await say('One more')).toMatchObject({ outcome: 'needs_user', reason: 'plan_proposed' });
  expect([chat.status().isUnfinished, p.text('d')]).toEqual([true, undefined]);
  expect(await chat.send()).toMatchObject({ changed_files: ['c', 'd'], workers: [{ name: 'work 1/d' }] });

  const { total, byWorker, byTurn } = await chat.spending();
  expect([total.requests, byWorker.length, byTurn.at(-1)?.requests]).toEqual([server.requests.length, 5, 3]);
  expect(total.costUsd).toBeCloseTo(chat.status().costUsd as number);
  expect(total.costUsd).toBeGreaterThan(0);

  expect(await chat.diff()).toMatch(/\+\+\+ b\/c.*\+\+\+ b\/d/s);
  await chat.undo();
  expect([p.text('c'), p.text('d')]).toEqual(['c', undefined]);
});

test("a worker's edit is shown as a patch, and a grant for it holds in the next worktree", async () => {
  const p = project({ f: 'old\n' }, { git: true });
  const pair = (task: string) => together(delegate(task), delegate('idle'));
  const script = {
    '^Lead': [pair('one'), pair('two')],
    '^one': [bash('cat f'), write('g', '1')],
    '^two': [bash('rm g'), write('g', '2')],
  };
  const { chat, say, decisions } = await talk(p, repliesByTask(script), {
    approve: 'ask',
    answers: Array(3).fill((it: any) => (it.change ? 'c' : 'y')),
  });
  const result = await say('Lead');
  const edits = decisions.filter(({ change }) => change);
  expect(edits).toMatchObject([
    { title: 'Create g?', detailIs: 'patch', why: expect.stringContaining('"code-1" asks') },
  ]);
  expect(edits[0].choices[2].label).toContain(`write:${p.at('g')} `);
  expect([p.text('g'), result.cost_usd, chat.status().turnCostUsd]).toEqual(['2', null, null]);
});

test('a workflow asks, an unpriced worker makes the cost unknown, and a fault names no command', async () => {
  const source = `export default async (flow) => {
    await flow.llm('guess', 'Guess');
    throw new Error(await flow.ask('name', 'Which name?'));
  }`;
  const { chat, say } = await talk(project({ 'w.mjs': source }), [], { workflow: 'w.mjs' });
  expect(await say('Go')).toMatchObject({ reason: 'question', message: 'Which name?', steps: 1, cost_usd: null });
  expect(chat.status()).toMatchObject({ isUnfinished: false, turnCostUsd: null });
  const { message, workers } = await say('Bob');
  expect([message, workers]).toEqual([expect.stringMatching(/threw: Bob .*are kept\.$/s), []]);
});
