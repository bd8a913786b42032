import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { bash, call, play } from '../support/play.ts';
import { project, stillRuns } from '../support/project.ts';

const forever = Array(50).fill({ ...call('job'), usage: { input: 900, output: 100 } });
const prices = { input: 1000, output: 1000 };

test.each([
  ['max_steps', { maxSteps: 3 }],
  ['token_budget', { tokenBudget: 2500 }],
  ['max_cost', { maxCost: 3 }],
])('no request goes out once %s is reached', async (reason, limit) => {
  const { result, requests, warnings } = await play(project(), forever, { ...limit, modelOptions: { prices } });
  expect(requests).toHaveLength(3);
  expect(result).toMatchObject({ outcome: 'over_budget', reason, cost_usd: 3, usage: { input_tokens: 2700 } });
  expect(warnings).toBe('');
});

test('an answer on the last allowed step is still checked', async () => {
  expect((await play(project(), [], { maxSteps: 1, checks: ['true'] })).result.outcome).toBe('verified');
});

test('an unknown price is null, and is said once to leave the cost budget blind', async () => {
  const { result, ofType } = await play(project(), forever, { maxSteps: 3 });
  expect(result.cost_usd).toBeNull();
  expect(ofType('warning')).toEqual([{ type: 'warning', message: expect.stringContaining('cost budget cannot stop') }]);
});

test.each([
  ['a command', [bash('echo $$ > pid; exec sleep 600')], []],
  ['a check', [], ['echo $$ > pid; exec sleep 600']],
])('the time budget ends %s that is under way', async (_, replies, checks) => {
  const p = project();
  expect((await play(p, replies, { maxTime: '1.5s', checks })).result).toMatchObject({
    outcome: 'over_budget',
    reason: 'max_time',
  });
  expect(stillRuns(p, 'pid')).toBe(false);
});

test('the time budget ends a request that is under way', async () => {
  const { result } = await play(project(), [{ text: 'Late.', delayMs: 600_000 }], { maxTime: '100ms' });
  expect(result).toMatchObject({ reason: 'max_time', steps: 0 });
});

test('waiting for a person is not counted', async () => {
  const onApproval = () => sleep(2100, false);
  const { result } = await play(project(), [bash('true')], { maxTime: '2s', approve: 'risky', onApproval });
  expect(result.outcome).toBe('unverified');
});
