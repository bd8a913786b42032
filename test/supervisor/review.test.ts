import { expect, test } from 'vitest';
import { readFindings } from '../../src/supervisor/reviewer.ts';
import { scriptedModel } from '../../src/testing/index.ts';
import { bash, DONE, edit, lastText, play, read, write } from '../support/play.ts';
import { BUGGY, project } from '../support/project.ts';

const FIX = { text: 'Trust me.', ...edit('add.js', 'a - b', 'a + b') };
const options = { checks: ['node check.js'], review: true };
const CLEAN = { text: 'No findings.' };

test('the reviewer has a fresh context, only reads, and its findings go back to the agent', async () => {
  const p = project(BUGGY);
  const prices = { input: 1000, output: 1000 };
  const script = [bash('touch hacked'), read('add.js'), { text: '- add.js: no comment.' }, CLEAN];
  const reviewModel = scriptedModel(script, { id: 'scripted/reviewer', prices });
  const run = await play(p, [FIX, DONE, edit('add.js', 'module', '// Adds.\nmodule')], {
    ...options,
    reviewModel,
    modelOptions: { prices: { input: 0, output: 0 } },
  });
  const [first] = reviewModel.requests;
  expect(first.tools.map(({ name }) => name)).toEqual(['read', 'search', 'list']);
  expect(lastText(first)).toMatch(/Do the task\..*\+module.exports = \(a, b\) => a \+ b/s);
  expect(JSON.stringify(first)).not.toContain('Trust me');
  expect(p.text('hacked')).toBeUndefined();
  expect(lastText(run.requests[2])).toContain('add.js: no comment.');
  expect(run.result).toMatchObject({ outcome: 'verified', review: { status: 'clean', model: 'scripted/reviewer' } });
  expect(run.result.cost_usd).toBeGreaterThan(1);
});

test('it cannot turn a failed check into a pass', async () => {
  const reviewModel = scriptedModel(() => CLEAN);
  const { result } = await play(project(BUGGY), [edit('add.js', '-', '*')], { ...options, reviewModel });
  expect([result.outcome, result.review, reviewModel.requests]).toEqual(['failed', null, []]);
});

test('findings that the agent lets stand are reported, and the same files are not checked or reviewed twice', async () => {
  const reviewModel = scriptedModel(() => ({ text: 'It lacks docs.' }));
  const run = await play(project(BUGGY), [FIX, DONE, bash('cat add.js')], { ...options, reviewModel });
  expect(run.result).toMatchObject({ outcome: 'verified', review: { status: 'findings', text: 'It lacks docs.' } });
  expect(run.result.message).toContain('findings stand');
  expect([reviewModel.requests.length, run.ofType('check_started').length]).toEqual([1, 1]);
});

test('a reviewer that is never content is heard twice', async () => {
  const reviewModel = scriptedModel(() => ({ text: 'More.' }));
  const replies = [FIX, DONE, write('a', ''), DONE, write('b', ''), DONE, write('c', '')];
  const run = await play(project(BUGGY), replies, { ...options, reviewModel });
  expect([run.result.outcome, run.result.changed_files]).toEqual(['verified', ['a', 'add.js', 'b']]);
});

test('a review that fails, or has no budget left, says so and leaves the outcome to the checks', async () => {
  const broken = scriptedModel([{ failure: { kind: 'auth', message: 'Bad key.' } }]);
  const failed = await play(project(BUGGY), [FIX], { ...options, reviewModel: broken });
  expect(failed.result).toMatchObject({ outcome: 'verified', review: { status: 'incomplete', text: 'Bad key.' } });

  const reviewModel = scriptedModel(() => CLEAN);
  const costly = { ...DONE, usage: { input: 90_000 } };
  const poor = await play(project(BUGGY), [FIX, costly], { ...options, reviewModel, tokenBudget: 50_000 });
  expect([poor.result.review?.status, reviewModel.requests]).toEqual(['incomplete', []]);
});

test.each([
  ['No findings.', 'clean'],
  ['I read both files. **No findings.**', 'clean'],
  ['LGTM', 'clean'],
  ['No findings. The change is minimal.', 'clean'],
  ['The loop is off by one. Looks good.', 'findings'],
  ['- a.js: off by one.\nNo findings.', 'findings'],
  ['No findings in a.js, but b.js leaks.', 'findings'],
])('the answer %j is %s', (answer, status) => expect(readFindings(answer).status).toBe(status));
