import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { NEW_RUN } from '../../src/core/run-state.ts';
import { openPurse } from '../../src/guards/shared-budget.ts';
import { pawl } from '../support/command.ts';
import { bash, call, DONE, edit, read, together, write } from '../support/play.ts';
import { project, writeFiles } from '../support/project.ts';
import { delegate, lastWords, meeting, playTeam } from '../support/team.ts';
import { HAS_SANDBOX } from '../support/walls.ts';

const toolsIn = (request: any) => request.tools.map(({ name }: any) => name);
const PRICED = { prices: { input: 1000, output: 0 } };

test('only the report comes back, a further message continues the worker, and undo takes its changes back', async () => {
  const p = project({ 'a.txt': 'private detail\n' }, { git: true });
  const { result, sentTo } = await playTeam(p, {
    Lead: [delegate('Make b'), delegate('Now c', { worker: 'code-1' })],
    'Make b': [read('a.txt'), bash('echo b > b.txt'), { text: 'Made b.' }, write('c.txt', 'c'), { text: 'Made c.' }],
  });
  const lead = sentTo(/Lead/);
  expect(lastWords(lead[1])).toContain('[Worker code-1 is done. It changed: b.txt.]\nMade b.');
  expect(JSON.stringify(lead)).not.toContain('private detail');
  expect(JSON.stringify(sentTo(/Make b/).at(-1))).toMatch(/private detail.*Now c/);
  expect(result).toMatchObject({ outcome: 'unverified', steps: 8, changed_files: ['b.txt', 'c.txt'] });
  expect(result.workers).toMatchObject([{ name: 'code-1', steps: 5, outcome: 'unverified' }]);
  await pawl(p, ['undo', '--last']);
  expect(p.sh('git status --porcelain')).toBe('');
});

test("what the user changes while a worker thinks is not the run's", async () => {
  const p = project({ 'mine.txt': 'old' });
  const byUser = (reply: any) => () => {
    p.write({ 'mine.txt': `${p.text('mine.txt')}!` });
    return reply;
  };
  const { result } = await playTeam(p, {
    Lead: [delegate('Work')],
    Work: [write('a', 'a'), byUser(write('b', 'b')), byUser(DONE)],
  });
  expect(result.changed_files).toEqual(['a', 'b']);
});

describe('writers at the same time', () => {
  test('have a worktree each, with the dependencies, and the checks run on the merged files', async () => {
    const p = project(
      { '.gitignore': 'node_modules\n', 'node_modules/dep/index.js': 'module.exports = 7' },
      { git: true },
    );
    const met = meeting(2);
    const use = (name: string) => [met(bash(`node -p "require('dep')" > ${name}; pwd`)), bash('ls')];
    const { result, sentTo } = await playTeam(
      p,
      { Lead: [together(delegate('one'), delegate('two'))], one: use('one.txt'), two: use('two.txt') },
      { checks: ['test "$(cat one.txt two.txt | xargs)" = "7 7"'] },
    );
    expect(result).toMatchObject({ outcome: 'verified', changed_files: ['one.txt', 'two.txt'] });
    expect(lastWords(sentTo(/^one/)[1])).not.toContain(p.dir);
    expect(lastWords(sentTo(/^one/)[2])).not.toContain('two.txt');
    expect(readdirSync(join(p.pawlHome, 'worktrees'))).toEqual([]);
    expect(p.sh('git worktree list').trim().split('\n')).toHaveLength(1);
  });

  test('a conflict goes back to a worker', async () => {
    const p = project({ 'f.txt': 'start\n' }, { git: true });
    const met = meeting(2);
    const change = (word: string) => [met(bash(`echo ${word} > f.txt`)), DONE, read('f.txt'), write('f.txt', 'both\n')];
    const { result, requests } = await playTeam(p, {
      Lead: [together(delegate('one'), delegate('two'))],
      one: change('one'),
      two: change('two'),
    });
    expect(requests.map(lastWords).filter((text) => /conflict with work/.test(text))).toHaveLength(1);
    expect(requests.map(lastWords).join()).toMatch(/<{7}.*={7}.*>{7}/s);
    expect([result.outcome, p.text('f.txt')]).toEqual(['unverified', 'both\n']);
  });

  test("one's failure loses nobody's work, and is not merged", async () => {
    const p = project();
    const down = { failure: { kind: 'rejected', message: 'No such luck.' } };
    const { result, sentTo } = await playTeam(p, {
      Lead: [
        together(delegate('good'), delegate('quits'), delegate('down')),
        delegate('Try again', { worker: 'code-2' }),
      ],
      good: [write('good.txt', 'g')],
      quits: [write('half.txt', 'h'), call('stop', { reason: 'Too hard.' })],
      down: [down],
    });
    const told = JSON.stringify(sentTo(/Lead/)[1]);
    expect(told).toMatch(/code-1 is done.*code-2 ended failed.*None of that is in your workspace.*code-3 ended error/);
    expect(result.changed_files).toEqual(['good.txt', 'half.txt']);
  });

  test('no more than --max-workers work at once', async () => {
    let [now, most] = [0, 0];
    const met = meeting(2);
    const counted = async () => {
      most = Math.max(most, ++now);
      await met(DONE)();
      await new Promise((resolve) => setTimeout(resolve, 20));
      now--;
      return DONE;
    };
    const five = together(...[1, 2, 3, 4, 5].map((n) => delegate(`look ${n}`, { worker: 'research' })));
    const { result } = await playTeam(project(), { Lead: [five], look: [counted] }, { maxWorkers: 2 });
    expect([most, result.workers.length]).toEqual([2, 5]);
  });
});

describe('a worker never has more than its parent', () => {
  test('research and review cannot write, by a tool or by a command', async () => {
    const p = project();
    const { sentTo } = await playTeam(p, {
      Lead: [together(delegate('find', { worker: 'research' }), delegate('judge', { worker: 'review' }))],
      find: [write('a', 'a')],
      judge: [bash('echo x > b'), bash('echo x > c', { access: [`write:${p.dir}`] })],
    });
    expect(toolsIn(sentTo(/find/)[0])).toEqual(['read', 'search', 'list', 'stop', 'recall']);
    expect(toolsIn(sentTo(/judge/)[0]).includes('bash')).toBe(HAS_SANDBOX);
    expect(readdirSync(p.dir)).toEqual([]);
  });

  test("a user's worker has its prompt and those of its tools that the parent has; a broken one is named", async () => {
    const p = project({
      '.claude/agents/t.md':
        '---\nname: tester\ndescription: Writes tests\ntools: Read, Bash, Write\nmodel: sonnet\n---\nTest it all.',
      '.pawl/agents/far.md': '---\nmodel: openai-compatible/x@http://127.0.0.1:1/v1\n---\nGo.',
    });
    writeFiles(p.pawlHome, { 'agents/bad.md': '---\nname: [\n' });
    const { sentTo, ofType } = await playTeam(
      p,
      {
        Lead: [
          delegate('Cover', { worker: 'tester' }),
          delegate('x', { worker: 'testr' }),
          delegate('x', { worker: 'far' }),
        ],
      },
      { offeredTools: ['read', 'write', 'delegate'] },
    );
    expect(sentTo(/Cover/)[0].system).toContain('Test it all.');
    expect(toolsIn(sentTo(/Cover/)[0])).toEqual(['read', 'write']);
    expect(JSON.stringify(sentTo(/Lead/)[0].tools)).toContain('tester (Writes tests)');
    expect(sentTo(/Lead/).slice(2).map(lastWords).join()).toMatch(/Did you mean tester.*another provider.*--trust/s);
    expect(ofType('warning').map(({ message }) => message)).toContainEqual(
      expect.stringMatching(/bad\.md is left out/),
    );
  });

  test.each([
    [{ offeredTools: ['delegate'] }, 'leave out "check"'],
    [{ permissions: { deny: ['tool:bash'] } }, 'was not allowed to run'],
  ])('a check is no way round the lack of a shell: %j', async (options, told) => {
    const p = project();
    const { sentTo } = await playTeam(p, { Lead: [delegate('one', { check: 'touch x' })] }, options);
    expect([p.text('x'), lastWords(sentTo(/Lead/)[1])]).toEqual([undefined, expect.stringContaining(told)]);
  });

  test('the scope, the deny rules and the hooks hold in a worktree', async () => {
    const p = project({ 'secret.txt': 'hidden words', 'src/a.txt': 'a' }, { git: true });
    const hooks = {
      PreToolUse: [{ matcher: 'Edit', hooks: [{ type: 'command', command: 'echo never >&2; exit 2' }] }],
    };
    const { sentTo, result } = await playTeam(
      p,
      {
        Lead: [together(delegate('one'), delegate('two'))],
        one: [read('secret.txt'), write('out.txt', 'x'), edit('src/a.txt', 'a', 'b'), write('src/b.txt', 'b')],
      },
      { scope: ['src'], permissions: { deny: ['read:secret.txt'] }, hooks },
    );
    const said = sentTo(/^one/).map(lastWords).join('\n');
    expect(said).toMatch(/outside the scope.*hook of the user's blocked this: never/s);
    expect(said).not.toContain('hidden words');
    expect(result.changed_files).toEqual(['src/b.txt']);
  });

  test.each([true, false])("its question is the run's, and a resume answers it (%s)", async (answer) => {
    const p = project();
    const { result, again, sentTo } = await playTeam(
      p,
      { Lead: [together(delegate('asks'), delegate('look', { worker: 'research' }))], asks: [bash('echo x >> log')] },
      { approve: 'ask' },
    );
    expect(result).toMatchObject({ outcome: 'needs_user', reason: 'approval_needed' });
    expect(result.message).toContain('worker "code-1" asks');
    expect((await again({ answer })).outcome).toBe('unverified');
    expect(p.text('log')).toBe(answer ? 'x\n' : undefined);
    expect([sentTo(/^look/).length, sentTo(/^asks/).length]).toEqual([1, 2]);
  });
});

describe('cost: runaway', () => {
  const spawns = together(delegate('spawn', {}), delegate('spawn', {}), delegate('spawn', {}));
  const breeding = (usage?: object) => ({ '': Array(50).fill({ ...spawns, usage }) });

  test('workers that spawn workers stop at the depth, and share one limit on steps', async () => {
    const { result, requests } = await playTeam(project(), breeding(), { maxSteps: 14 });
    expect(result).toMatchObject({ outcome: 'over_budget', reason: 'max_steps', steps: 14 });
    expect(requests).toHaveLength(14);
    const depthOf = (id: string): number => {
      const worker = result.workers.find(({ run_id }: any) => run_id === id);
      return worker ? 1 + depthOf(worker.parent) : 0;
    };
    expect(Math.max(...result.workers.map(({ run_id }: any) => depthOf(run_id)))).toBe(2);
  });

  test('they cannot overspend, the spend is shown for each, and a higher limit lets them go on', async () => {
    const dear = breeding({ input: 10_000, output: 0 });
    const { result, requests, again } = await playTeam(project(), dear, { maxCost: 70, modelOptions: PRICED });
    expect(result).toMatchObject({ outcome: 'over_budget', reason: 'max_cost', cost_usd: 70 });
    expect(requests).toHaveLength(7);
    expect(result.workers.reduce((sum: number, { cost_usd }: any) => sum + cost_usd, 0)).toBe(60);
    expect(await again({}, { maxCost: 100 })).toMatchObject({ outcome: 'over_budget', cost_usd: 100 });
  });

  test('whatever the order, requests in flight never pass the limit together', () =>
    fc.assert(
      fc.asyncProperty(
        fc.scheduler(),
        fc.array(fc.integer({ min: 1, max: 9 }), { maxLength: 12 }),
        async (order, costs) => {
          let state = NEW_RUN;
          const limits = { maxSteps: 99, maxCostUsd: 25, maxTokens: null, maxTimeMs: 1, maxFixes: 0 };
          const purse = openPurse(limits, () => state, 4);
          const flying = new Map<number, number>();
          const requests = costs.map(async (costUsd, id) => {
            if (await purse.reserve(`${id}`, { costUsd, tokens: 0 }, new AbortController().signal)) return;
            flying.set(id, costUsd);
            const promised = [...flying.values()].reduce((a, b) => a + b, state.knownCostUsd);
            expect(flying.size === 1 ? state.knownCostUsd + 1 : promised).toBeLessThanOrEqual(25);
            await order.schedule(Promise.resolve());
            state = { ...state, knownCostUsd: state.knownCostUsd + costUsd };
            flying.delete(id);
            purse.release(`${id}`);
          });
          await order.waitFor(Promise.all(requests));
        },
      ),
      { seed: 7, numRuns: 50 },
    ));
});

test('a worker has the time of the run at the top, so a message gives it more too', async () => {
  onTestFinished(() => void vi.useRealTimers());
  function hoursLater() {
    if (vi.getMockedSystemTime()) return DONE;
    vi.setSystemTime(Date.now() + 9 * 3_600_000);
    return { failure: { kind: 'auth', message: 'No key.' } };
  }
  const workflow = async (flow: any) => (await flow.agent('a', 'one')).outcome;
  const { again } = await playTeam(project(), { one: [hoursLater] }, { workflow });
  expect((await again()).reason).toBe('max_time');
  expect((await again({ message: 'Go on.' })).answer).toBe('unverified');
});

test('cancelling stops every worker and its commands, and a resume goes on with them', async () => {
  const p = project();
  const stop = new AbortController();
  const met = meeting(2);
  let isFirstPass = true;
  const hang = async () => {
    if (!isFirstPass) return DONE;
    await met(DONE)();
    stop.abort();
    return new Promise(() => {});
  };
  const part = (name: string) => [bash(`echo x >> ${name}`), hang];
  const { result, again } = await playTeam(
    p,
    {
      Lead: [together(delegate('one'), delegate('two'))],
      one: part('one.txt'),
      two: [delegate('deep')],
      deep: part('deep.txt'),
    },
    { signal: stop.signal },
  );
  expect([result.outcome, ...result.workers.map(({ outcome }: any) => outcome)]).toEqual(Array(4).fill('cancelled'));
  expect(existsSync(p.at('one.txt'))).toBe(false);
  isFirstPass = false;
  expect(await again()).toMatchObject({ outcome: 'unverified', changed_files: ['deep.txt', 'one.txt'] });
  expect([p.text('one.txt'), p.text('deep.txt')]).toEqual(['x\n', 'x\n']);
});
