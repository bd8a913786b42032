import { expect, test } from 'vitest';
import { statsOf } from '../../../src/agent/runs/run-stats.ts';
import { exportAtif } from '../../../src/apps/common/export/atif.ts';
import { auditRecords } from '../../../src/apps/common/export/audit.ts';
import { scriptedModel } from '../../../src/testing/index.ts';
import { pawl, serve } from '../../support/command.ts';
import { bash, call, play, read, write } from '../../support/play.ts';
import { project } from '../../support/project.ts';
import { editJournal, storeOf } from './support.ts';

const prices = { input: 1, output: 2 };

test('stats sum by day, project and model, and an unknown cost is never 0', async () => {
  const here = project();
  const elsewhere = { ...project(), env: here.env };
  const old = await play(here, [bash('exit 1'), read('none')], { checks: [], modelOptions: { prices, id: 'a/one' } });
  editJournal(here, old.id, (lines) =>
    lines.map((line) => line.replace(/("at"|"startedAt"):"[\d-]+/, '$1:"2020-01-02')),
  );
  await play(here, [call('stop', { reason: 'No.' })], { checks: [], modelOptions: { id: 'b/two' } });
  await play(elsewhere, [], { checks: [], modelOptions: { prices, id: 'a/one' } });

  const [own, all, text] = await Promise.all(
    [['--json'], ['--json', '--all'], []].map((more) => pawl(here, ['runs', '--stats', ...more])),
  );
  const { cost_usd } = old.result;
  const failures = { tool_calls: 2, tool_failures: 2, failures_by_tool: { bash: 1, read: 1 } };
  expect(own.lines).toMatchObject([
    { by: 'day', key: '2020-01-02', runs: 1, steps: 3, cost_usd, ...failures },
    { by: 'day', outcomes: { failed: 1 }, cost_usd: null },
    { by: 'project', key: here.dir, runs: 2 },
    { by: 'model', key: 'a/one', cost_usd },
    { by: 'model', key: 'b/two', cost_usd: null, unpriced_requests: 1 },
    { by: 'total', outcomes: { unverified: 1, failed: 1 }, cost_usd: null, known_cost_usd: cost_usd },
  ]);
  expect(
    all.lines
      .filter(({ by }) => by === 'project')
      .map(({ runs }) => runs)
      .sort(),
  ).toEqual([1, 2]);
  expect(text.stdout).toMatch(/b\/two +1 +1 +unknown +1 +0 +1 failed\n\nTOTAL +2 +4 +\$0\.\d+ \+ unknown/);
});

test("a reviewer's cost is counted once, under its own model, and so is what a fork copied", async () => {
  const where = project({}, { git: true });
  const store = storeOf(where);
  const reviewModel = scriptedModel([read('a.txt'), { text: 'NO PROBLEMS' }], { prices, id: 'b/reviewer' });
  const { id, result } = await play(where, [write('a.txt', 'a')], {
    checks: ['true'],
    review: true,
    reviewModel,
    modelOptions: { prices },
  });
  const before = await statsOf(store, where.dir, expect.unreachable);
  expect(before.total.knownCostUsd).toBeCloseTo(result.cost_usd, 12);
  expect([before.total.runs, before.model.get('b/reviewer')]).toMatchObject([1, { runs: 0, steps: 2, calls: 1 }]);
  expect((await auditRecords(store, id)).at(-1)).toMatchObject({ agent: 'review', tool: 'read', parent_run_id: id });

  // Its model refuses, so the fork adds a run and no cost.
  const { model: unheard } = await serve([{ status: 401 }]);
  const fork = (await pawl(where, ['fork', id, '--at', '1', '--json', ...unheard])).lines.at(-1).run_id;
  const after = await statsOf(store, where.dir, expect.unreachable);
  expect(after.total).toEqual({ ...before.total, runs: 2, outcomes: expect.anything() });
  expect(await auditRecords(store, fork)).toMatchObject([{ tool: 'write', copied_from: id }]);
  expect(JSON.parse(await exportAtif(store, fork)).steps[2].is_copied_context).toBe(true);
});
