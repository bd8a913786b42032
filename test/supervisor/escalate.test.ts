import { expect, test } from 'vitest';
import { scriptedModel } from '../../src/testing/index.ts';
import { DONE, lastText, play, read } from '../support/play.ts';
import { project } from '../support/project.ts';

const SPIN = read('missing');
const spinning = Array(60).fill(SPIN);

test('a run that stays stuck after the warning goes to the stronger model', async () => {
  const strongerModel = scriptedModel([DONE], { id: 'scripted/strong' });
  const run = await play(project(), spinning, { strongerModel, checks: ['true'] });
  const steps = run.events.filter(({ type }) => ['notice', 'model_changed'].includes(type)).map(({ type }) => type);
  expect(steps.slice(0, 1).concat(steps.slice(-2))).toEqual(['notice', 'model_changed', 'notice']);
  expect(lastText(strongerModel.requests[0])).toContain('You take over');
  expect(run.result.outcome).toBe('verified');
});

test('then to the user, if there is one, and then it ends', async () => {
  const strongerModel = scriptedModel(() => SPIN);
  const answers = [true, false];
  const run = await play(project(), spinning, { strongerModel, approve: 'risky', onApproval: () => answers.shift() });
  expect(run.ofType('approval')).toMatchObject([{ action: 'Keep going', answer: 'allowed' }, { answer: 'denied' }]);
  expect([run.ofType('model_changed').length, run.result.outcome]).toEqual([1, 'stuck']);
});

test("the next message goes to the run's own model again", async () => {
  const p = project();
  const strongerModel = scriptedModel(() => SPIN);
  const { id } = await play(p, spinning, { strongerModel });
  const next = await play(p, [], { resume: id, message: 'Stop reading.', strongerModel });
  expect([next.requests.length, next.result.outcome]).toEqual([1, 'unverified']);
});

test('a model that was told to wrap up hears when it has more budget', async () => {
  const p = project();
  const { id, result } = await play(p, [read('a'), read('b'), read('c'), read('d')], { maxSteps: 4 });
  const resumed = await play(p, [], { resume: id, maxSteps: 100 });
  expect([result.outcome, lastText(resumed.requests[0])]).toEqual([
    'over_budget',
    expect.stringContaining('new budget'),
  ]);
});
