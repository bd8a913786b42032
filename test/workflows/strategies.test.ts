import { readFileSync, writeFileSync } from 'node:fs';
import { describe, expect, onTestFinished, test } from 'vitest';
import { scriptedModel, startScriptedServer } from '../../src/testing/index.ts';
import { PAWL, pawl, serve, start } from '../support/command.ts';
import { killedAfter } from '../support/crash.ts';
import { bash, call, DONE, read, together, write } from '../support/play.ts';
import { BUGGY, project } from '../support/project.ts';
import { byTask, delegate, json, meeting, playTeam, repliesByTask, taskOf } from '../support/team.ts';
import { UNATTENDED_FLAGS } from '../support/walls.ts';

const FIX = bash("echo 'module.exports = (a, b) => a + b;' > add.js");
const CHECKED = { checks: ['node check.js'] };
const plan = (...subtasks: object[]) => [json({ subtasks })];
const progressIn = (request: any) =>
  /progress file is (.*)/.exec(request.system ?? request.body.messages[0].content)[1];
const noting = (text: string) => (request: any) => bash(`printf '${text}' > ${progressIn(request)}`);
const once = (name: string) => bash(`echo ran >> ${name}.log`);

const SCRIPTS = {
  plan: {
    'Make the plan': plan(
      { id: 'a', task: 'fix', check: 'node check.js' },
      { id: 'b', task: 'note' },
      { id: 'c', task: 'last', after: ['a', 'b'] },
    ),
    'part: fix': [once('a'), FIX],
    'part: note': [once('b')],
  },
  reflexion: {
    'Is the task feasible': [json({ feasible: true })],
    'Reflect in': [{ text: 'Add them.' }],
    'Its lesson': [once('b'), once('a'), FIX],
    '': [write('wrong.txt', 'x')],
  },
  ralph: { '- fix it': [once('b'), FIX, noting('# Next\\n')], '': [noting('# Next\\n- fix it\\n'), once('a')] },
  orchestrate: { Lead: [together(delegate('fix'), delegate('note'))], '^fix': [once('a'), FIX], '^note': [once('b')] },
};

describe.each(Object.entries(SCRIPTS))('--strategy %s solves a task through the command', (strategy, script) => {
  test.each([0, 2])('killed after %i commands', async (nth) => {
    const p = project(BUGGY, { git: true });
    const server = await startScriptedServer(byTask(script));
    onTestFinished(() => server.close());
    const model = ['--model', 'openai-compatible/scripted', '--base-url', `${server.url}/v1`];
    const args = ['run', 'Lead the work.', ...model, ...UNATTENDED_FLAGS, '--check', 'node check.js', '--json'];
    // Where two workers run at once, the other may be cut off in a command of its own, so they take turns.
    const how = ['--strategy', strategy, ...(nth ? ['--max-workers', '1'] : [])];
    const first = await start(p, [
      process.execPath,
      ...killedAfter(nth, 'call_finished.*"bash"'),
      PAWL,
      ...args,
      ...how,
    ]).finished;
    expect(first.code).toBe(nth ? null : 0);
    const { lines } = nth ? await pawl(p, ['resume', '--last', '--json']) : first;
    expect(lines.at(-1)).toMatchObject({ outcome: 'verified', changed_files: ['a.log', 'add.js', 'b.log'] });
    expect([p.text('a.log'), p.text('b.log'), lines.at(-1).steps]).toEqual(['ran\n', 'ran\n', server.requests.length]);
    await pawl(p, ['undo', '--last']);
    expect(p.sh('git status --porcelain')).toBe('');
  });
});

test('to put the files back is no way out of a detected check that has failed for an agent', async () => {
  const p = project({ Makefile: 'test:\n\tgrep good a.txt\n', 'a.txt': 'a' });
  const parts = { Lead: [bash('printf bad > a.txt'), DONE, bash('printf a > a.txt')] };
  expect((await playTeam(p, parts, { strategy: 'orchestrate', maxFixes: 1 })).result.outcome).toBe('failed');
});

describe('plan', () => {
  const strategy = 'plan';

  test('the planner only reads and may be another model; a cycle and an unknown tool go back to it', async () => {
    const p = project();
    const plannerModel = scriptedModel(
      byTask({
        'unknown tool "laser"': plan({ id: 'a', task: 'one' }, { id: 'b', task: 'two', tools: ['write'] }),
        'a cycle': plan({ id: 'a', task: 'one', tools: ['laser'] }),
        '': [
          bash('touch sneaked'),
          ...plan({ id: 'a', task: 'x', after: ['b'] }, { id: 'b', task: 'y', after: ['a'] }),
        ],
      }),
    );
    const met = meeting(2);
    const parts = { 'part: one': [met(write('one', '1'))], 'part: two': [met(write('two', '2'))] };
    const { result, sentTo } = await playTeam(p, parts, { strategy, plannerModel });
    expect([result.changed_files, p.text('sneaked'), plannerModel.requests.length]).toEqual([
      ['one', 'two'],
      undefined,
      4,
    ]);
    expect(sentTo(/part: two/)[0].tools.map(({ name }: any) => name)).toEqual(['write']);
  });

  test('nothing runs until the user has approved, and their wishes and edits count', async () => {
    const parts = {
      'wants that changed: Shorter': plan({ id: 'b', task: 'short' }),
      'Make the plan': plan({ id: 'a', task: 'long' }),
    };
    const p = project();
    const { result, again, sentTo } = await playTeam(p, parts, { strategy, approve: 'risky' });
    expect(result).toMatchObject({ outcome: 'needs_user', message: expect.stringContaining('- a: long') });
    // The service passes the message on, so only the command names a path of this machine.
    expect((await again({ message: 'Shorter' })).message).not.toContain(p.pawlHome);
    const file = /Or first edit (\S+)/.exec((await pawl(p, ['show', '--last'])).stdout)[1];
    const text = readFileSync(file, 'utf8');
    writeFileSync(file, text.replace('after: []', 'after: [z]'));
    expect((await again({ answer: true })).message).toContain('"z", which is not in the plan');
    expect(sentTo(/this part/)).toEqual([]);
    writeFileSync(file, `\ufeff${text.replace('short', 'edited').replaceAll('\n', '\r\n')}`);
    expect((await again({ message: 'Yes.' })).outcome).toBe('unverified');
    expect(sentTo(/this part/).map(taskOf)).toEqual([expect.stringMatching(/part: edited$/)]);
  });

  test('a failure replans the rest, a bounded number of times, and what was done stays', async () => {
    const p = project();
    const bad = { id: 'bad', task: 'cannot', check: 'echo nope; false' };
    const parts = {
      'Done already:\\n- good.*\\n[^]*nope': plan(bad),
      'Make the plan': plan({ id: 'good', task: 'can' }, bad, { id: 'after', task: 'never', after: ['bad'] }),
      'part: can\\b': [write('good', 'g')],
    };
    const { result, sentTo } = await playTeam(p, parts, { strategy, maxFixes: 1 });
    expect(result).toMatchObject({
      outcome: 'failed',
      changed_files: ['good'],
      message: expect.stringContaining('After 2 plans'),
    });
    expect([sentTo(/Make the plan/).length, sentTo(/part: never/).length]).toEqual([2, 0]);
  });
});

describe('reflexion', () => {
  const strategy = 'reflexion';
  const FEASIBLE = { 'Is the task feasible': [json({ feasible: true })] };

  test("the next attempt has the starting files, a fresh context and the lesson; the user's edit stays", async () => {
    const p = project(BUGGY);
    const reflect = () => {
      p.write({ 'mine.txt': 'mine' });
      return { text: 'Use a plus.' };
    };
    const parts = {
      ...FEASIBLE,
      'Reflect in': [reflect],
      'Its lesson': [bash('ls; cat add.js'), FIX],
      '': [bash('echo junk | tee add.js junk')],
    };
    const { result, sentTo } = await playTeam(p, parts, { strategy, ...CHECKED });
    expect(taskOf(sentTo(/Reflect in/)[0])).toMatch(/tee add.js junk.*junk is not defined/s);
    const [fresh, looked] = sentTo(/Its lesson:\nUse a plus/);
    expect(fresh.messages).toHaveLength(1);
    expect(JSON.stringify(looked.messages.at(-1))).toMatch(/check.js\\nmine.txt.*a - b/);
    expect(result).toMatchObject({ outcome: 'verified', changed_files: ['add.js'] });
  });

  test.each([
    ['no check', {}, [DONE], 'unverified', 0],
    ['giving up', CHECKED, [call('stop', { reason: 'No.' })], 'failed', 0],
    ['a check that keeps failing', { ...CHECKED, maxFixes: 2 }, [DONE], 'failed', 2],
    ['a guard', { maxFixes: 1 }, Array(40).fill(read('add.js')), 'stuck', 1],
  ])('only a real signal brings a reflection: %s', async (_, options, replies, outcome, reflections) => {
    const parts = { ...FEASIBLE, 'Reflect in': [DONE], '': replies };
    const { result, sentTo } = await playTeam(project(BUGGY), parts, { strategy, checks: [], ...options });
    expect([result.outcome, sentTo(/Reflect in/).length]).toEqual([outcome, reflections]);
  });

  test('a task that is not feasible is not begun', async () => {
    const { result } = await playTeam(project(), { '': [json({ feasible: false, reason: 'No moon.' })] }, { strategy });
    expect(result).toMatchObject({ outcome: 'failed', steps: 1, message: expect.stringContaining('No moon.') });
  });
});

describe('ralph', () => {
  const strategy = 'ralph';

  test('it goes on while anything is next, though the checks pass, and keeps its file out of the workspace', async () => {
    const p = project();
    const rewrite = (text: string) => [(it: any) => read(progressIn(it)), (it: any) => write(progressIn(it), text)];
    const parts = {
      '- more': [write('b', 'b'), ...rewrite('## Next:\n- [x] more!\n(none)\n')],
      '': rewrite('**Next**\n- more\n'),
    };
    const { result, requests } = await playTeam(p, parts, { strategy, checks: ['true'], scope: ['b'] });
    expect(result).toMatchObject({ outcome: 'verified', changed_files: ['b'], steps: 7 });
    expect(taskOf(requests[0])).toMatch(/# Done\n\n# Next\n\n# Decisions\n\n# Rejected/);
    expect(requests[3].messages).toHaveLength(1);
  });

  test.each([
    ['only notes', [noting('# Done\\n- lots\\n')], 3],
    ['back and forth', [bash('rm f || touch f')], 5],
  ])('it stops on rounds without progress: %s', async (_, replies, rounds) => {
    const { result, requests } = await playTeam(project(BUGGY), { '': replies }, { strategy, ...CHECKED });
    expect([result.outcome, result.workers.length]).toEqual(['stuck', rounds]);
    expect(taskOf(requests.at(-1))).toContain('`node check.js` exited with code 1');
  });

  test('a link in place of the progress file is not followed', async () => {
    const p = project({ 'far.txt': 'far words' });
    const link = (request: any) => bash(`ln -sf ${p.at('far.txt')} ${progressIn(request)}`);
    const { requests } = await playTeam(p, { '': [link] }, { strategy, checks: ['false'] });
    expect(JSON.stringify(requests)).not.toContain('far words');
  });

  test('a round that weakens the test does not get away with it', async () => {
    const { result } = await playTeam(project(BUGGY), { '': [bash(': > check.js')] }, { strategy, ...CHECKED });
    expect(result).toMatchObject({ outcome: 'needs_user', reason: 'tests_changed' });
  });
});

test("on stderr, each line of a worker's says whose it is, and the receipt has their spend", async () => {
  const p = project(BUGGY, { git: true });
  const { run } = await serve(repliesByTask(SCRIPTS.plan));
  const { stdout, stderr } = await pawl(p, [...run, '--check', 'node check.js', '--strategy', 'plan']);
  expect(stderr).toMatch(/^Plan: 3 subtasks\n.*^ {4}c \(after a, b\): last$/ms);
  expect(stderr).toMatch(/^\[work 1\/a\] > bash echo ran.*^\[work 1\/a\] verified \(3 steps, [\d,]+ tokens/ms);
  expect(stderr).toMatch(/^Workers: .*^ +work 1\/b: done, 2 steps/ms);
  expect(stdout).toMatch(/^- a: Done/);
});
