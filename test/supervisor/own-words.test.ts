// What the model can tell the harness: a check of its own, a plan, and that it stops.
import { describe, expect, test } from 'vitest';
import { bash, call, DONE, lastText, play, together, write } from '../support/play.ts';
import { BUGGY, project } from '../support/project.ts';

const propose = (command: string) => call('propose_check', { command });
const offered = (run: any) => run.requests[0].tools.map(({ name }: any) => name);

describe("the agent's own check", () => {
  test('leaves the run unverified until the user accepts it', async () => {
    const p = project();
    const run = await play(p, [propose('test -e a'), write('a', '')]);
    expect(run.requests[0].system).toContain('Before you change files');
    expect(run.result).toMatchObject({
      outcome: 'unverified',
      reason: 'own_check',
      checks: [{ command: 'test -e a', source: 'agent', status: 'passed' }],
    });
    expect((await play(p, [], { resume: run.id })).result.outcome).toBe('unverified');
    expect((await play(p, [], { resume: run.id, answer: true })).result.outcome).toBe('verified');
  });

  test('can fail the run, and cannot be swapped once it has', async () => {
    const run = await play(project(), [propose('test -e a'), write('b', ''), DONE, propose('true')]);
    expect(run.outputs.at(-1)).toContain('has failed, so it stays');
    expect(run.result).toMatchObject({ outcome: 'failed', checks: [{ command: 'test -e a' }] });
  });

  test('is judged like any command', async () => {
    const options = { permissions: { deny: ['run:touch *'] } };
    const p = project();
    expect((await play(p, [propose('touch a')], options)).result.reason).toBe('check_declined');
    expect(p.text('a')).toBeUndefined();
    const asking = await play(p, [propose('touch a')], { permissions: { ask: ['run:touch'] }, approve: 'risky' });
    expect([asking.result.outcome, p.text('a')]).toEqual(['needs_user', undefined]);
  });

  test('is asked for once more when files change without one', async () => {
    const run = await play(project(), [write('a', ''), write('b', '')]);
    expect(run.ofType('notice')).toMatchObject([{ text: expect.stringContaining('propose_check') }]);
    expect(run.result.reason).toBe('no_checks');
  });

  test('is not on offer where there is a check, or none is wanted', async () => {
    expect(offered(await play(project(), []))).toContain('propose_check');
    expect(offered(await play(project(BUGGY), []))).not.toContain('propose_check');
    expect(offered(await play(project(), [], { checks: [] }))).not.toContain('propose_check');
  });
});

describe('stop', () => {
  test('gives up without running the checks, and the run can go on', async () => {
    const p = project();
    const run = await play(p, [call('stop', { reason: 'The API is gone.' })], { checks: ['true'] });
    expect(run.result).toMatchObject({ outcome: 'failed', reason: 'gave_up', answer: 'The API is gone.' });
    expect([run.requests.length, run.ofType('check_started')]).toEqual([1, []]);
    expect((await play(p, [], { resume: run.id })).result.outcome).toBe('verified');
  });

  test('asks a question, which stays open until it is answered', async () => {
    const p = project();
    const run = await play(p, [call('stop', { reason: 'Two fit.', question: 'Which one?' })], { checks: ['true'] });
    expect(run.result).toMatchObject({ outcome: 'needs_user', message: expect.stringContaining('Which one?') });
    const silent = await play(p, [], { resume: run.id });
    expect([silent.result.reason, silent.requests]).toEqual(['question', []]);
    const answered = await play(p, [], { resume: run.id, message: 'The first.' });
    expect([lastText(answered.requests[0]), answered.result.outcome]).toEqual(['The first.', 'verified']);
  });

  test('needs a reason', async () => {
    expect((await play(project(), [call('stop', { reason: ' ' })])).statuses).toEqual(['invalid']);
  });
});

describe('todo', () => {
  test('finishing with open items is questioned once', async () => {
    const items = [{ text: 'Read', status: 'done' }, 'Write the docs', { content: 'Test', status: 'completed' }];
    const run = await play(project(), [call('todo', { items })], { checks: ['true'] });
    expect(run.requests).toHaveLength(3);
    expect(lastText(run.requests[2])).toMatch(/open items:\n\[ \] Write the docs\n\n/);
    expect(run.result).toMatchObject({
      outcome: 'verified',
      plan: [{ status: 'done' }, { status: 'pending' }, { text: 'Test', status: 'done' }],
    });
  });

  test('a finished plan is not, and needs no approval', async () => {
    const done = call('todo', { items: [{ text: 'Read', status: 'done' }] });
    const run = await play(project(), [together(call('todo', { items: ['Read'] }), done)], { approve: 'ask' });
    expect([run.requests.length, run.statuses]).toEqual([2, ['ok', 'ok']]);
  });
});

test('every message about a failure offers stop', async () => {
  const run = await play(project(), [bash('touch a')], { checks: ['false'] });
  expect(lastText(run.requests.at(-1))).toMatch(/call stop.*better than faking a pass/);
  expect(run.requests[0].tools.find(({ name }) => name === 'stop')?.description).toMatch(/better than faking a pass/);
});
