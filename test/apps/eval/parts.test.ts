import { appendFileSync } from 'node:fs';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { openBudget } from '../../../src/apps/eval/budget.ts';
import { neededToRun, placesToHide } from '../../../src/apps/eval/hiding.ts';
import { openLog } from '../../../src/apps/eval/log.ts';
import { cellsOf, identified } from '../../../src/apps/eval/matrix.ts';
import { passRate } from '../../../src/apps/eval/report/interval.ts';
import { sampled } from '../../../src/apps/eval/tasks/choose.ts';
import { project } from '../../support/project.ts';

const once = (passed: number, of: number) => Array.from({ length: of }, (_, at) => [at < passed]);

it("gives Wilson's interval", () => {
  const close = (low: number, high: number) => ({ low: expect.closeTo(low, 3), high: expect.closeTo(high, 3) });
  expect(passRate(once(0, 20))).toMatchObject(close(0, 0.1611));
  expect(passRate(once(8, 10))).toMatchObject(close(0.4902, 0.9433));
  // Repeats that only confirm each other add nothing, and those that differ within every task count in full.
  expect(passRate(once(8, 10).map(([it]) => Array(5).fill(it)))).toMatchObject(close(0.4902, 0.9433));
  expect(passRate([once(4, 5).flat(), once(4, 5).flat()])).toMatchObject(close(0.4902, 0.9433));
});

it('keeps every interval around its rate, and within 0 and 1', () => {
  const tasks = fc.array(fc.array(fc.boolean(), { minLength: 1, maxLength: 4 }), { minLength: 1 });
  fc.assert(
    fc.property(tasks, (passes) => {
      const { low = NaN, rate = NaN, high = NaN } = passRate(passes) ?? {};
      return low >= 0 && low <= rate && rate <= high && high <= 1 && low < high;
    }),
  );
});

it('draws the same sample for ever, whatever the order of the tasks', () => {
  const tasks = Array.from({ length: 164 }, (_, n) => ({ id: `HumanEval/${n}` }));
  const draw = (from: number, to: number, seed = '1', of = tasks) =>
    sampled(of, { from, to, seed })
      .map(({ id }) => id)
      .sort();
  expect(draw(1, 3)).toEqual(['HumanEval/112', 'HumanEval/143', 'HumanEval/34']);
  expect(draw(1, 20, '1', tasks.toReversed())).toEqual(draw(1, 20));
  expect([...draw(1, 20), ...draw(21, 40)].sort()).toEqual(draw(1, 40));
  expect(draw(1, 20, '2')).not.toEqual(draw(1, 20));
});

it('crosses the axes, and tells variants apart by all but their address', () => {
  const axes = { models: ['a/m@http://one/v1', 'a/m@http://two/v1'], workflows: ['/x/plan.mjs', '/x/mine.mjs'] };
  const cells = cellsOf({ maxSteps: 5 }, { ...axes, actions: ['tools', 'code'], strategies: ['plan'] });
  expect(new Set(cells.map(({ label }) => label)).size).toBe(12);
  expect(cells.at(-1)).toEqual({
    label: 'a/m@http://two/v1 code mine',
    settings: { maxSteps: 5, model: 'a/m', baseUrl: 'http://two/v1', actions: 'code', workflow: '/x/mine.mjs' },
  });
  const idOf = (settings: object) => identified({ label: '', settings: {} }, { model: 'a/m', ...settings }).id;
  expect(idOf({ baseUrl: 'http://one/v1', strategy: 'react' })).toBe(idOf({}));
  expect(idOf({ tokenBudget: 5 })).not.toBe(idOf({}));
  const price = { input: 1, output: 1 };
  expect(idOf({ prices: { 'a/other': price } })).toBe(idOf({}));
  expect(idOf({ prices: { 'a/m': price, 'a/other': price } })).toBe(idOf({ prices: { 'a/m': price } }));
  expect(idOf({ prices: { 'a/m': price } })).not.toBe(idOf({}));
});

it('overshoots the budget by less than one request, in any order', async () => {
  await fc.assert(
    fc.asyncProperty(fc.scheduler(), fc.integer({ min: 1, max: 40 }), async (scheduler, limit) => {
      const budget = openBudget(limit, 0);
      async function run() {
        for (let settle = await budget.admit(); settle; settle = await budget.admit()) {
          settle(await scheduler.schedule(Promise.resolve(3)));
        }
      }
      await scheduler.waitFor(Promise.all([run(), run(), run(), run()]));
      expect(budget.spent()).toBe(Math.ceil(limit / 3) * 3);
    }),
    { numRuns: 30 },
  );
});

it('goes on from a log whose last line was cut', () => {
  const where = project();
  const spend = () => {
    const log = openLog(where.dir);
    log.append({ type: 'spent', key: 'k', usd: 1 });
    log.close();
    return log.standingOf('k').usd;
  };
  spend();
  appendFileSync(where.at('log.jsonl'), '{"type":"spent","key":"k","us');
  expect([spend(), spend()]).toEqual([2, 3]);
});

it('hides a repository around the Pawl and the toolchain that are installed in it', async () => {
  const where = project(
    { 'src/a.js': '', '.venv/bin/python': '', 'node_modules/pawl/dist/pawl.js': '' },
    { git: true },
  );
  const needed = neededToRun(where.at('node_modules/pawl/dist/pawl.js'), `${where.at('.venv/bin')}:/usr/bin`);
  expect(await placesToHide([where.dir], [], needed)).toEqual([where.at('.git'), where.at('src')]);
});
