import { mkdtempSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import fc from 'fast-check';
import { expect, onTestFinished, test, vi } from 'vitest';
import { openModel } from '../../../src/agent/parts/open-model.ts';
import { setUp } from '../../../src/agent/setup.ts';
import { reserve, settle, settleLost, spentBy } from '../../../src/apps/common/service/budgets.ts';
import { meterFor } from '../../../src/apps/common/service/meter.ts';
import { fileRegistry } from '../../../src/apps/server/local/file-registry.ts';
import { bodyOf } from '../../../src/core/body.ts';
import { bash, call, together } from '../../support/play.ts';
import { project } from '../../support/project.ts';
import { byTask, delegate } from '../../support/team.ts';
import { FIX, inTurn, openService } from './support.ts';

/** Only output costs: $1 at most for a request, and $0.50 for each of these replies. */
const PRICED = { prices: { 'openai-compatible/scripted': { input: 0, output: 1000 } }, maxOutputTokens: 1000 };
const dear = (reply: object) => ({ ...reply, usage: { input: 1, output: 500 } });

test('concurrent runs cannot overspend a token, and workers count once', async () => {
  const service = await openService({
    settings: { ...PRICED, checks: [] },
    config: (source) => ({
      repositories: { app: { source }, unpriced: { source, settings: { model: 'openai-compatible/other' } } },
    }),
    args: ['--concurrency', '6'],
  });
  const budget = { usd: 4, per: 'day' };
  const ci = await service.client('ci', { budget, repositories: ['app'] });
  const spent = async (name: string) => {
    const [, token] = (await service.registry.list('tokens')).find(([, token]) => token.name === name);
    return spentBy(service.registry, token as any);
  };

  const endless = (results: string[]) => ({ ...dear(call('search', { pattern: `a${results.length}` })), delayMs: 50 });
  const runs = await Promise.all(Array.from({ length: 6 }, () => ci.start(endless).then(ci.rest)));
  for (const { result } of runs) expect(result).toMatchObject({ outcome: 'over_budget', reason: 'budget_spent' });
  // An eighth request might have cost $1, with $0.50 left.
  expect(service.model.requests.length).toBe(7);
  expect(runs.reduce((sum, { cost_usd }) => sum + cost_usd, 0)).toBe(3.5);
  expect(await spent('ci')).toBe(3.5);

  const lead = await service.client('lead', { budget: { usd: 50, per: 'month' } });
  const team = byTask({
    '^fix': [FIX],
    '^note': [bash('touch note')],
    '^job': [together(delegate('fix job-6.'), delegate('note job-6.'))],
  });
  const id = await lead.start((_, request) => dear(team(request)), { repository: 'app', strategy: 'orchestrate' });
  const { result } = await lead.rest(id);
  expect(result.changed_files).toEqual(['add.js', 'note']);
  expect(result.workers.filter(({ role }) => role === 'code')).toMatchObject([{ cost_usd: 1 }, { cost_usd: 1 }]);
  const billed = (service.model.requests.length - 7) / 2;
  expect([result.cost_usd, await spent('lead')]).toEqual([billed, billed]);
  expect(new Set((await lead.audit(id)).map(({ actor }) => actor))).toEqual(new Set(['token:lead']));
  expect(await service.registry.list('holds')).toEqual([]);

  const short = await lead.rest(await lead.start(endless, { repository: 'app', max_steps: 1 }));
  expect(short.result.message).toBe('The run reached its limit of 1 step.');
  const code = inTurn(dear(call('run_code', { code: '6 * 7' })), dear({ text: 'Done.' }));
  const events = await lead.events(await lead.start(code, { repository: 'app', actions: 'code' }));
  expect(events.find(({ type }) => type === 'tool_finished')).toMatchObject({ name: 'run_code', status: 'ok' });
  expect((await lead.ask('/metrics')).text).toContain(`pawl_token_spent_usd{token="lead"} ${billed + 1.5}\n`);
  const broken = [{ text: 'word '.repeat(200), cut: true }];
  const flaky = await service.client('flaky', { budget, repositories: ['app'] });
  await flaky.rest(await flaky.start(() => broken.pop() ?? dear({ text: 'Done.' })));
  expect(await spent('flaky')).toBeGreaterThan(0.55);
  expect((await lead.rest(await lead.start(inTurn(), { repository: 'unpriced' }))).result.reason).toBe('unknown_price');
});

test('a model that is lent to a worker is not metered again', async () => {
  const { dir, env } = project();
  let times = 0;
  const meter = (model: any) => ({ ...model, times: ++times });
  const setup = { ...setUp({ cwd: dir, env, model: 'openai-compatible/x', baseUrl: 'http://127.0.0.1:1/v1' }), meter };
  await openModel({ ...setup, model: await openModel(setup) });
  expect(times).toBe(1);
});

test('a run that waits for money does not wait for ever for that of a dead run', async () => {
  const registry = fileRegistry(mkdtempSync(join(tmpdir(), 'registry-')));
  const payer = { id: 't', budget: { usd: 3.5, per: 'day' as const } };
  for (const run of ['dead', 'live', 'back'])
    await reserve(registry, payer, `t/${run}/x`, { mostUsd: 1, ifLostUsd: 0 });
  let looks = 0;
  // The last misses one look, as after an outage of the database.
  const isLive = async (id: string) => id === 'live' || (id === 'back' && looks++ > 0);
  const reply = { type: 'reply', usage: {} };
  const model: any = { cost: async () => 1, prepare: () => ({ body: bodyOf('{}'), send: async () => reply }) };
  const stops = { end: expect.unreachable, fail: expect.unreachable } as any;
  const metered = meterFor({ registry, store: { isLive } } as any, payer, 'mine', stops)(model);

  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
  onTestFinished(() => void vi.useRealTimers());
  let result: unknown;
  const options = { signal: new AbortController().signal, onDelta() {} };
  void metered
    .prepare(undefined)
    .send(options)
    .then((sent) => (result = sent));
  for (; !result; await setImmediate()) vi.advanceTimersByTime(500);
  expect((await registry.list('holds')).map(([key]) => key)).toEqual(['t/back/x', 't/live/x']);
});

test('in any order of holds, bills and crashes, spend stays within the budget, and each request counts once', async () => {
  const cents = fc.integer({ min: 0, max: 4 }).map((n) => n / 4);
  const request = fc.record({
    most: fc.integer({ min: 1, max: 4 }),
    share: cents,
    isLost: fc.boolean(),
    lag: fc.nat(3),
  });
  const check = async (requests: any[]) => {
    const registry = fileRegistry(mkdtempSync(join(tmpdir(), 'registry-')));
    const [payer, now] = [{ id: 't', budget: { usd: 6, per: 'day' as const } }, new Date('2030-01-31T23:59:59Z')];
    const bills = await Promise.all(
      requests.map(async ({ most, share, isLost, lag }, n) => {
        const [key, cost] = [`t/${n}/x`, { mostUsd: most, ifLostUsd: most / 2 }];
        for (let turn = 0; turn < lag; turn++) await registry.transaction(async () => {});
        let answer = 'wait';
        for (; answer === 'wait'; await setImmediate()) answer = await reserve(registry, payer, key, cost, now);
        if (answer === 'spent') return 0;
        await (isLost ? settleLost(registry, 't', `${n}`) : settle(registry, key, most * share));
        await settle(registry, key, most);
        return isLost ? most / 2 : most * share;
      }),
    );
    const spent = await spentBy(registry, payer, now);
    expect(spent).toBe(bills.reduce((sum, bill) => sum + bill, 0));
    expect(spent).toBeLessThanOrEqual(6);
    expect(await spentBy(registry, payer, new Date('2030-02-01T00:00:00Z'))).toBe(0);
  };
  await fc.assert(fc.asyncProperty(fc.array(request, { minLength: 4, maxLength: 10 }), check), { numRuns: 15 });
});
