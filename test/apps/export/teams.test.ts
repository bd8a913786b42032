import { userInfo } from 'node:os';
import { expect, test } from 'vitest';
import { resumeRun } from '../../../src/agent/resume-run.ts';
import { statsOf } from '../../../src/agent/runs/run-stats.ts';
import { holding } from '../../../src/agent/runs/stored-run.ts';
import { setUpAgain } from '../../../src/agent/set-up-again.ts';
import { foldersFor } from '../../../src/agent/setup.ts';
import { auditRecords } from '../../../src/apps/common/export/audit.ts';
import { exportRun } from '../../../src/apps/common/export/formats.ts';
import { scriptedModel } from '../../../src/testing/index.ts';
import { startCollector } from '../../support/collector.ts';
import { write } from '../../support/play.ts';
import { project } from '../../support/project.ts';
import { byTask, delegate, playTeam } from '../../support/team.ts';
import { storeOf } from './support.ts';
import { withWorkers, withWorkflow } from './teams.ts';

async function recorded(playIn: typeof withWorkflow) {
  const [collector, where] = [await startCollector(), project({}, { git: true })];
  const { result } = await playIn({ ...where, env: { ...where.env, ...collector.env } });
  const machine = { store: storeOf(where), folders: foldersFor(where.env), env: where.env };
  const as = (format: any) => exportRun(format, machine, result.run_id, expect.unreachable);
  const { total } = await statsOf(machine.store, where.dir, expect.unreachable);
  expect(total).toMatchObject({ runs: 1, steps: result.steps, knownCostUsd: expect.closeTo(result.cost_usd, 12) });
  const audit = await auditRecords(machine.store, result.run_id);
  return { ...collector, result, where, as, audit, atif: JSON.parse(await as('atif')) };
}

/** Each call that has a worker, with the name of the trajectory that it refers to. */
const referencesIn = ({ steps, subagent_trajectories: workers }: any) =>
  steps
    .flatMap((step: any) => step.observation?.results ?? [])
    .flatMap((result: any) => result.subagent_trajectory_ref ?? [])
    .map(({ trajectory_id: id }: any) => workers.find((it: any) => it.trajectory_id === id).extra.name);

test('workers are in each format, the stats and the spans', async () => {
  const t = await recorded(withWorkers);
  const worker = (role: string, call: string) =>
    ['execute_tool delegate', `  invoke_agent ${role}`, '    chat one', `    execute_tool ${call}`, '    chat one'].map(
      (line) => `  ${line}`,
    );
  const tree = await t.tree();
  // The first two start together.
  expect([tree.slice(2, 7), tree.slice(7, 12)]).toEqual(
    expect.arrayContaining([worker('code', 'write'), worker('code', 'bash (error)')]),
  );
  expect(tree.toSpliced(2, 10)).toEqual([
    'invoke_agent pawl',
    '  chat one',
    '  chat one',
    ...worker('code', 'write'),
    '  chat one',
    '  execute_tool run_code',
    ...worker('research', 'read').map((line) => `  ${line}`),
    '  chat one',
  ]);
  const costOf = (name: string) => t.named(name).reduce((sum, { attributes }) => sum + attributes['pawl.cost_usd'], 0);
  expect([costOf('chat one'), costOf('invoke_agent pawl')]).toEqual(
    Array(2).fill(expect.closeTo(t.result.cost_usd, 12)),
  );

  expect(referencesIn(t.atif)).toEqual(['code-1', 'code-2', 'code-1', 'research-3']);
  expect(t.atif.agent.tool_definitions[0].function.name).toBe('run_code');
  expect(t.atif.steps[4].observation.results[0].extra.inner_calls).toMatchObject([{ function_name: 'delegate' }]);
  expect(t.audit.map(({ agent, tool }) => `${agent} ${tool}`).sort()).toEqual([
    ...Array(2).fill('code-1 write'),
    'code-2 bash',
    ...Array(4).fill('main delegate'),
    'main run_code',
    'research-3 read',
  ]);
  expect(t.audit.at(-2)).toMatchObject({ tool: 'delegate', outer_call_id: t.audit.at(-3)?.call_id });
  expect((await t.as('markdown')).match(/(?<=^# Worker `)[\w-]+/gm)?.sort()).toEqual([
    'code-1',
    'code-2',
    'research-3',
  ]);
  t.where.write({ '../run.patch': await t.as('patch') });
  expect(t.where.sh('ls; git apply --reverse ../run.patch; ls')).toBe('b.txt\nc.txt\nd.txt\n');
});

test('so is a workflow that was resumed, with a worker of a worker', async () => {
  const t = await recorded(withWorkflow);
  expect(await t.tree(2)).toEqual([
    'invoke_workflow a function',
    '  workflow step',
    '    workflow llm',
    '      invoke_agent llm',
    '        chat one',
    '  workflow step (error)',
    '  workflow ask',
    'invoke_workflow a function',
    '  workflow ask',
    '  workflow agent',
    '    invoke_agent agent',
    '      chat one',
    '      execute_tool delegate',
    '        invoke_agent code',
    '          chat one',
    '          execute_tool write',
    '          chat one',
    '      chat one',
    '  workflow check',
    '    check',
  ]);
  const keys = t.atif.steps.flatMap((step: any) => step.tool_calls?.[0].tool_call_id ?? []);
  expect(keys).toEqual(['plan', 'plan/name', 'risky', 'go', 'make', 'look']);
  expect([t.atif, t.atif.subagent_trajectories[1]].map(referencesIn)).toEqual([['plan/name', 'make'], ['code-1']]);
  expect(t.audit.map(({ agent, type }) => `${agent} ${type}`)).toEqual([
    'make tool_call',
    'code-1 approval',
    'code-1 tool_call',
    'main check',
  ]);
  expect(await t.as('markdown')).toMatch(/`risky`\n[\s\S]*No luck[\s\S]*Go on\?[\s\S]*# Worker `code-1`/);
});

test("a worker's approval stands once, under whoever answered at the top", async () => {
  const where = project();
  const store = storeOf(where);
  const parts = { Lead: [delegate('Write')], Write: [write('b.txt', 'b')] };
  const { run_id: id } = (await playTeam(where, parts, { approve: 'ask', sandbox: 'off', checks: [] })).result;
  await holding(store, id, (stored, journal) => {
    const setup = setUpAgain({ env: where.env, model: scriptedModel(byTask(parts)) }, stored);
    return resumeRun({ ...setup, actor: 'token:ops' }, stored, journal, { answer: true });
  });
  expect((await auditRecords(store, id)).filter(({ tool }) => tool !== 'delegate')).toMatchObject([
    { type: 'approval', agent: 'code-1', decision: 'unanswered' },
    { type: 'approval', agent: 'code-1', decision: 'allowed', decided_by: 'token:ops' },
    { tool: 'write', decided_by: 'token:ops', started_by: `user:${userInfo().username}`, result: 'ok' },
  ]);
});
