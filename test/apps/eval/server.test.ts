import { join } from 'node:path';
import { expect, it, vi } from 'vitest';
import { withResolver } from '../../../src/core/timing.ts';
import { pawl, startPawl } from '../../support/command.ts';
import { project } from '../../support/project.ts';
import { HAS_SANDBOX } from '../../support/walls.ts';
import { evaluate, modelFor, solving, taskFiles } from './support.ts';

it.skipIf(!HAS_SANDBOX)('evaluates through a server, once that cannot read the hidden tests', async () => {
  const [where, host] = [
    project({ ...taskFiles('a'), ...taskFiles('b'), ...taskFiles('c') }),
    project({}, { git: true }),
  ];

  const [reached, never] = [withResolver(), withResolver()];
  let isFirstStart = true;
  const { server } = await modelFor((asked) => {
    if (asked.task === 'c') return { calls: [{ name: 'stop', arguments: { reason: 'Unclear.', question: 'Which?' } }] };
    if (asked.task !== 'b' || !isFirstStart) return asked.task === 'a' ? solving(asked) : undefined;
    reached.resolve();
    return never.promise;
  });
  const model = 'openai-compatible/scripted';
  const common = { model, baseUrl: `${server.url}/v1`, prices: { [model]: { input: 1, output: 1 } } };
  const created = await pawl(host, ['serve', 'token', 'create', 'eval', '--budget', 'none']);
  const env = { PAWL_SERVER_TOKEN: created.stdout.trim() };

  async function through(settings: object, work: (flags: string[]) => Promise<void>) {
    const repositories = { tasks: { source: host.dir } };
    host.write({ 'serve.json': JSON.stringify({ repositories, settings: { ...common, ...settings } }) });
    const service = startPawl(host, ['serve', '--config', 'serve.json', '--port', '0', '--json']);
    await vi.waitFor(() => expect(service.seen.stdout).toContain('\n'), { timeout: 50_000 });
    await work(['--server', JSON.parse(service.seen.stdout.split('\n')[0] ?? '').url, '--push', host.dir]);
    service.child.kill();
    await service.finished;
  }

  let advice = {};
  await through({}, async (flags) => {
    const stranger = await evaluate(where, ['tasks', ...flags], { env: { PAWL_SERVER_TOKEN: 'made-up' } });
    expect([stranger.code, stranger.stderr]).toEqual([2, expect.stringContaining('refused')]);
    const planning = await evaluate(where, ['tasks', ...flags, '--strategy', 'react,plan'], { env });
    expect([planning.code, planning.stderr]).toEqual([2, expect.stringContaining('Add "approve": "auto"')]);
    const { code, stderr } = await evaluate(where, ['tasks', ...flags], { env });
    expect([code, stderr]).toEqual([2, expect.stringContaining("The server's runs can read the hidden tests")]);
    advice = JSON.parse(stderr.slice(stderr.indexOf('{')));
  });
  expect(advice).toEqual({ permissions: { deny: [`read:${join(where.dir, 'tasks')}`] } });

  await through(advice, async (flags) => {
    const args = ['tasks', ...flags, '--max-fixes', '0', '--concurrency', '1'];
    const first = startPawl(where, ['eval', ...args], { env });
    await reached.promise;
    first.child.kill('SIGINT');
    expect((await first.finished).code).toBe(130);
    isFirstStart = false;
    // Were the interrupted run not cancelled, this would wait for it for ever.
    const { report, causes, stderr } = await evaluate(where, args, { env });
    never.resolve();
    expect(stderr).toContain('1 of 3 attempts are kept');
    expect(causes, stderr).toEqual({ a: null, b: 'checks_failed', c: 'question' });
    const headers = { authorization: `Bearer ${env.PAWL_SERVER_TOKEN}` };
    const waiting = await (await fetch(`${flags[1]}/v1/runs?status=waiting`, { headers })).json();
    expect(waiting).toMatchObject({ runs: [] });
    const [solved] = report.results;
    expect(solved).toMatchObject({ variant: model, outcome: 'verified', link: `${flags[1]}/#/runs/${solved.run_id}` });
    expect(report.spent_usd).toBeGreaterThan(0);
    expect(report.spent_usd).toBeCloseTo(report.variants[0].cost_usd, 9);
  });
  expect(host.sh('git cat-file --batch-all-objects --batch')).not.toContain('a-answer');
});
