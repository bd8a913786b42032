import { expect, test } from 'vitest';
import { NEW_RUN, nextState } from '../../src/core/run-state.ts';
import { wrapUpGuard } from '../../src/guards/wrap-up.ts';
import { lastText, play, read } from '../support/play.ts';
import { project } from '../support/project.ts';

/** Each costs 1,000 tokens and one dollar. */
const work = Array.from({ length: 50 }, (_, i) => ({ ...read(`${i}`), usage: { input: 900, output: 100 } }));
const modelOptions = { prices: { input: 1000, output: 1000 } };
const toldAfter = (requests: readonly any[]) =>
  requests.flatMap((request, step) => (lastText(request).includes('Wrap up now') ? [step] : []));

test.each([
  ['a tenth of the steps', { maxSteps: 40 }, 36, '4 steps left'],
  ['two steps', { maxSteps: 5 }, 3, '2 steps left'],
  ['the tokens of two requests', { tokenBudget: 4500 }, 3, '1500 tokens left'],
  ['less than one request costs', { maxCost: 1.5 }, 1, '$0.5000 left'],
])('the model is told once when what is left is %s', async (_, limit, step, words) => {
  const { requests, result } = await play(project(), work, { maxCost: 100, ...limit, modelOptions });
  expect(toldAfter(requests)).toEqual([step]);
  expect(lastText(requests[step])).toContain(words);
  expect(result.outcome).toBe('over_budget');
});

test('it is told again in the next turn, and can still finish', async () => {
  const p = project();
  const { id } = await play(p, work, { maxSteps: 4 });
  const { requests, result } = await play(p, work.slice(10, 13), { resume: id, message: 'Go on.' });
  expect(toldAfter(requests)).toEqual([2]);
  expect(result.outcome).toBe('unverified');
});

test.each([
  [100, 89_000, 'continue'],
  [100, 90_000, 'nudge'],
  [20_000, 59_000, 'continue'],
  [20_000, 60_000, 'nudge'],
])('of 100 s, with replies of %i ms and %i ms gone: %s', (ms, elapsed, type) => {
  const limits = { maxSteps: 200, maxCostUsd: 10, maxTokens: null, maxTimeMs: 100_000, maxFixes: 3 };
  const state = { ...NEW_RUN, steps: 1, activity: { ...NEW_RUN.activity, dearest: { tokens: 0, costUsd: 0, ms } } };
  expect(wrapUpGuard(limits, () => elapsed).beforeRequest?.(state)).toMatchObject({ type });
});

test('time that goes on tools counts as part of a step', () => {
  const limits = { maxSteps: 200, maxCostUsd: 10, maxTokens: null, maxTimeMs: 12_000, maxFixes: 3 };
  let elapsed = 0;
  const guard = wrapUpGuard(limits, () => elapsed);
  const verdicts = [0, 1, 2].map((steps) => {
    elapsed = steps * 3000;
    return guard.beforeRequest?.({ ...NEW_RUN, steps });
  });
  expect(verdicts).toMatchObject([{ type: 'continue' }, { type: 'continue' }, { type: 'nudge' }]);
});

test('after one dear reply it is told what is really left, and again near the end', async () => {
  const dear = { ...read('dear'), usage: { input: 900, output: 6100 } };
  const { requests } = await play(project(), [dear, ...work], { tokenBudget: 20_000 });
  expect(toldAfter(requests)).toEqual([1, 12]);
  expect(lastText(requests[1])).toContain('may be nearly spent: 13000 tokens left of 20000 tokens');
  expect(lastText(requests[12])).toContain('is nearly spent: 2000 tokens left');
});

test('it is told again when a compaction has cut the notice, and only then', () => {
  const limits = { maxSteps: 100, maxCostUsd: 10, maxTokens: null, maxTimeMs: Infinity, maxFixes: 3 };
  const late = { ...NEW_RUN, steps: 95, activity: { ...NEW_RUN.activity, step: 92 } };
  const told = nextState(late, { type: 'notice', about: 'wrap_up', text: '' });
  const afterCut = (keepFrom: number) => {
    const compaction: any = { type: 'compaction', stubs: [], cut: { keepFrom, note: '' } };
    return wrapUpGuard(limits, () => 0).beforeRequest?.(nextState(told, compaction));
  };
  expect([afterCut(92), afterCut(93)]).toMatchObject([{ type: 'continue' }, { type: 'nudge' }]);
});

test('it is not told to call stop where it has no such tool', async () => {
  const { requests } = await play(project(), work, { maxSteps: 4, offeredTools: ['read'] });
  expect(lastText(requests[2])).toContain('sound state and answer, saying');
});
