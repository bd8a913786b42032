import { existsSync, readdirSync, readFileSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { pawl } from '../../support/command.ts';
import { bash, together } from '../../support/play.ts';
import { byTask, delegate } from '../../support/team.ts';
import { FIX, held, IS_FLEET, inTurn, openService, until } from './support.ts';

// A fleet has no runner.
const alone = test.skipIf(IS_FLEET);

alone('runs go on after a stop, a kill of the server and a kill of the runner, and no command runs twice', async () => {
  const prices = { 'openai-compatible/scripted': { input: 1, output: 1 } };
  const service = await openService({ settings: { checks: ['node check.js'], prices }, args: ['--concurrency', '1'] });
  const ci = await service.client('ci', { scopes: ['read', 'run', 'approve'], budget: { usd: 5, per: 'day' } });
  const note = (word: string) => bash(`echo ${word} >> log`);
  const waiting = await ci.start(inTurn(FIX), { ask: ['run:sed *'], approve: 'risky' });
  expect((await ci.rest(waiting)).status).toBe('waiting');

  const gates = [held(note('c')), held(FIX)];
  const id = await ci.start(inTurn(note('a'), bash('echo b >> log; sleep 600'), ...gates.map(({ reply }) => reply)));
  const start = (task: string) => ci.ask('/v1/runs', { task }, { 'idempotency-key': 'once' });
  const burst = await Promise.all(Array.from({ length: 8 }, () => start('Queued.')));
  expect(burst.map(({ status }) => status).sort()).toEqual([...Array(7).fill(200), 201]);
  expect(new Set(burst.map(({ body }) => body.id)).size).toBe(1);
  expect((await start('Another.')).body.error.code).toBe('key_reused');
  expect(await pawl(service.where, ['serve', '--port', '0'])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('already serves'),
  });

  const log = join(service.cloneOf(id), 'log');
  await until(() => existsSync(log) && readFileSync(log, 'utf8').includes('b'));
  service.server().child.kill('SIGTERM');
  expect((await service.server().finished).code).toBe(0);
  await service.start();

  const runnerId = () => Number(readdirSync(join(service.where.pawlHome, 'service/runner'))[0].split('-')[1]);
  const upsets = [
    async () => {
      // Acknowledged, and not yet heard.
      expect((await ci.tell(id, 'steer', { text: 'Mind the gap.' })).status).toBe(202);
      const { child } = service.server();
      child.kill('SIGKILL');
      await until(() => child.signalCode);
      await service.start();
    },
    () => process.kill(runnerId(), 'SIGKILL'),
  ];
  for (const [n, gate] of gates.entries()) {
    await until(() => gate.reached === 1);
    await upsets[n]();
    await until(() => gate.reached === 2);
    expect((await ci.read(id)).status).toBe('running');
    gate.open();
  }

  const events = await ci.events(id);
  expect(events.filter(({ type }) => type === 'result')).toMatchObject([{ outcome: 'verified' }]);
  expect(events.filter(({ type }) => type === 'user_message')).toMatchObject([{ text: 'Mind the gap.' }]);
  expect((await ci.ask(`/v1/runs/${id}/patch`)).text).toMatch(/@@ -0,0 \+1,3 @@\n\+a\n\+b\n\+c\n/);
  expect(service.server().seen.stderr).toContain('The runner stopped (SIGKILL)');
  expect(await start('Queued.')).toMatchObject({ status: 200, body: { id: burst[0].body.id } });
  await ci.tell(burst[0].body.id, 'cancel');

  expect(readFileSync(join(service.cloneOf(waiting), 'add.js'), 'utf8')).toContain('a - b');
  await ci.tell(waiting, 'approve', { allow: true });
  expect((await ci.rest(waiting)).outcome).toBe('verified');
  await until(async () => (await service.registry.list('due')).length === 0);
  expect(await service.registry.list('holds')).toEqual([]);
});

test('an ended run goes when its time is up, with all its files, and one that waits stays', async () => {
  const service = await openService({ settings: { keepRunsFor: '1s', checks: [] } });
  const ci = await service.client('ci');
  const waiting = await ci.start(inTurn(FIX), { approve: 'ask' });
  await ci.rest(waiting);
  const team = byTask({ '^job': [together(delegate('fix job-1.'), delegate('note job-1.'))], '^fix': [FIX] });
  const wish = { task: service.taskFor((_, request) => team(request)), strategy: 'orchestrate' };
  const { body } = await ci.ask('/v1/runs', wish, { 'idempotency-key': 'once' });
  await until(async () => (await ci.ask(`/v1/runs/${body.id}`)).status === 404);
  await until(async () => (await service.registry.list('keys')).length === 0);
  expect(await service.keptRuns()).toEqual([waiting]);
  expect([waiting, body.id].map(service.cloneOf).map(existsSync)).toEqual([true, false]);
  expect(service.model.requests.some(({ text }) => text.includes('a - b/a + b') && text.includes('"fix job-1.'))).toBe(
    true,
  );
  const left = service.where.sh(
    `cd ${service.where.pawlHome} && ls -d worktrees/* workspaces/*/snapshots 2>/dev/null; true`,
  );
  expect(left.split('\n').filter(Boolean).length).toBeLessThanOrEqual(1);
  expect((await service.registry.list('audit')).map(([key]) => key.split('/')[0])).toEqual([waiting]);
  expect((await ci.read(waiting)).status).toBe('waiting');
});

alone('the claims that a power cut left hold up neither the next server nor its runner', async () => {
  const service = await openService({ settings: { checks: ['node check.js'] } });
  const ci = await service.client('ci');
  const folders = ['server', 'runner'].map((role) => join(service.where.pawlHome, 'service', role));
  // This is how another container can tell that they live.
  for (const folder of folders) {
    const claim = join(folder, await until(() => existsSync(folder) && readdirSync(folder)[0]));
    const { mtimeMs } = statSync(claim);
    await until(() => statSync(claim).mtimeMs > mtimeMs);
  }
  service.server().child.kill('SIGTERM');
  await service.server().finished;

  const nearlyStale = new Date(Date.now() - 8000);
  const left = folders.map((folder) => join(folder, 'lock-7-100-0@an-earlier-boot'));
  for (const claim of left) {
    writeFileSync(claim, '');
    utimesSync(claim, nearlyStale, nearlyStale);
  }
  await service.start();
  expect((await ci.rest(await ci.start(inTurn(FIX)))).outcome).toBe('verified');
  expect(left.filter(existsSync)).toEqual([]);
});
