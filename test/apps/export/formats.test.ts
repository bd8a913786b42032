import { userInfo } from 'node:os';
import { marked } from 'marked';
import { expect, test } from 'vitest';
import { resumeRun } from '../../../src/agent/resume-run.ts';
import { holding } from '../../../src/agent/runs/stored-run.ts';
import { setUpAgain } from '../../../src/agent/set-up-again.ts';
import { foldersFor } from '../../../src/agent/setup.ts';
import { exportAtif } from '../../../src/apps/common/export/atif.ts';
import { auditRecords, exportAudit } from '../../../src/apps/common/export/audit.ts';
import { exportMarkdown } from '../../../src/apps/common/export/markdown.ts';
import { exportPatch } from '../../../src/apps/common/export/patch.ts';
import { viewerHtml } from '../../../src/apps/viewer/html.ts';
import { scriptedModel } from '../../../src/testing/index.ts';
import { pawl } from '../../support/command.ts';
import { bash, call, DONE, play, read, together, write } from '../../support/play.ts';
import { project } from '../../support/project.ts';
import { damage, editJournal, NASTY, parseLines, storeOf } from './support.ts';

const ME = `user:${userInfo().username}`;
const PRICED = { prices: { input: 1, output: 2 } };
const brief = (record: any) => [
  record.type,
  record.tool ?? record.command,
  record.decision,
  record.decided_by,
  record.result,
];

test('the audit has each call, approval and check, with who decided and what came of it', async () => {
  const where = project({ 'a.txt': 'a\n' });
  const answers = [true, false];
  const replies = [
    write('b.txt', 'b'),
    together(write('c.txt', 'c'), read('a.txt')),
    call('nothing', '{'),
    write('d.txt', 'd'),
  ];
  const options = { approve: 'ask', sandbox: 'off', checks: ['true'] };
  const { id } = await play(where, replies.slice(0, 3), { ...options, onApproval: () => answers.shift() ?? true });
  const records = await auditRecords(storeOf(where), id);
  expect(records.slice(0, 6).map(brief)).toEqual([
    ['approval', undefined, 'allowed', ME, null],
    ['tool_call', 'write', 'allowed', ME, 'ok'],
    ['tool_call', 'read', 'none', null, 'skipped'],
    ['approval', undefined, 'denied', ME, null],
    ['tool_call', 'write', 'denied', ME, 'denied'],
    ['tool_call', 'nothing', 'none', null, 'invalid'],
  ]);
  expect(records[1]).toMatchObject({ actor: ME, step: 1, call_id: records[0].call_id, arguments: { path: 'b.txt' } });
  expect(records[5].arguments).toBe('{');
  expect(records.at(-1)).toMatchObject({ type: 'check', command: 'true', result: 'passed', exit_code: 0 });
});

test.each([true, false])('an answer of %s at a resume is put down to whoever resumed', async (answer) => {
  const where = project();
  const store = storeOf(where);
  const { id } = await play(where, [write('b.txt', 'b')], { approve: 'ask', sandbox: 'off', checks: [] });
  expect((await auditRecords(store, id)).map(brief).at(-1)).toEqual([
    'tool_call',
    'write',
    'unanswered',
    null,
    'not_run',
  ]);

  await holding(store, id, (stored, journal) => {
    const setup = setUpAgain({ env: where.env, model: scriptedModel([DONE]) }, stored);
    return resumeRun({ ...setup, actor: 'token:ops' }, stored, journal, { answer });
  });
  const records = await auditRecords(store, id);
  const decision = answer ? 'allowed' : 'denied';
  expect(records.map(brief)).toEqual([
    ['approval', undefined, 'unanswered', null, null],
    ['approval', undefined, decision, 'token:ops', null],
    ['tool_call', 'write', decision, 'token:ops', answer ? 'ok' : 'denied'],
  ]);
  expect(records[2]).toMatchObject({ started_by: ME, actor: 'token:ops' });
});

test('text stays text in every format', async () => {
  const where = project();
  const store = storeOf(where);
  const runWith = async (text: string) => {
    const replies = [{ ...write(`${text.length}.txt`, text), text }, call(text, { text, more: 1 }), { text }];
    return (await play(where, replies, { task: text, checks: [] })).id;
  };
  const [plain, nasty] = [await runWith('x'), await runWith(NASTY)];
  const [audit, atif, markdown] = await Promise.all(
    [exportAudit, exportAtif, exportMarkdown].map((to) => to(store, nasty)),
  );
  for (const text of [audit, atif, markdown])
    for (const character of '\x1b\x9b\r\u0085\u202e') expect(text).not.toContain(character);
  expect(audit.trimEnd().split(/[\n\u2028]/)).toHaveLength(2);
  expect(parseLines(audit)[0].arguments.content).toBe(NASTY);
  expect(JSON.parse(atif).steps[1].message).toBe(NASTY);
  const tagsOf = async (text: string) => (await marked.parse(text)).match(/<\/?\w+/g);
  expect(await tagsOf(markdown)).toEqual(await tagsOf(await exportMarkdown(store, plain)));
});

test('a trajectory has each result in the step of its call, and no cost where none is known', async () => {
  const where = project({ 'a.txt': 'alpha\n' });
  const replies = [
    { ...together(read('a.txt'), bash('exit 3')), reasoning: 'Hm.', usage: { input: 100, output: 10, cacheRead: 40 } },
  ];
  const { id, result } = await play(where, replies, { checks: [], modelOptions: PRICED });
  const { steps, final_metrics, extra } = JSON.parse(await exportAtif(storeOf(where), id));
  expect(steps.map(({ source }: any) => source)).toEqual(['system', 'user', 'agent', 'agent']);
  const { tool_calls, observation, metrics, reasoning_content } = steps[2];
  expect(observation.results).toMatchObject([
    { source_call_id: tool_calls[0].tool_call_id, content: expect.stringContaining('alpha') },
    { source_call_id: tool_calls[1].tool_call_id, extra: { status: 'error' } },
  ]);
  expect([reasoning_content, metrics]).toMatchObject([
    'Hm.',
    { prompt_tokens: 100, cached_tokens: 40, cost_usd: 0.00012 },
  ]);
  expect([final_metrics.total_cost_usd, extra.result]).toEqual([result.cost_usd, result]);

  const unpriced = await play(where, [], { checks: [] });
  expect(JSON.parse(await exportAtif(storeOf(where), unpriced.id)).final_metrics).not.toHaveProperty('total_cost_usd');
});

test('a run that is damaged and was killed shows what is readable', async () => {
  const where = project();
  const store = storeOf(where);
  const { id } = await play(where, [bash('echo first'), bash('echo second')], { checks: [] });
  editJournal(where, id, (lines) => lines.slice(0, lines.findLastIndex((line) => line.includes('"call_started"')) + 1));
  damage(where, id, 'reply');
  const warnings: string[] = [];
  expect(await auditRecords(store, id, (message) => warnings.push(message))).toMatchObject([
    { tool: 'bash', arguments: null, result: 'ok', output: expect.stringContaining('first') },
    { arguments: { command: 'echo second' }, decision: 'allowed', result: 'unknown' },
  ]);
  expect(warnings).toEqual([expect.stringContaining('1 damaged line')]);
  expect(await exportMarkdown(store, id)).toMatch(/first[\s\S]*echo second`: no result[\s\S]*damaged[\s\S]*no ending/);
  const { notes, steps, extra } = JSON.parse(await exportAtif(store, id));
  expect([notes, extra.result, steps[2].observation.results[0].content]).toEqual([
    warnings[0],
    null,
    expect.stringContaining('first'),
  ]);
});

test('a patch that holds a secret comes with a warning', async () => {
  const where = project({ '.env': 'DB_PASSWORD=hunter2-Zx81Qp0vLm77\n' });
  const machine = { folders: foldersFor(where.env), env: where.env };
  const warnings: string[] = [];
  for (const command of ['echo plain > a.txt', 'cp .env b.txt']) {
    const { id } = await play(where, [bash(command)], { checks: [] });
    await exportPatch(storeOf(where), id, machine, (message) => warnings.push(`${command}: ${message}`));
  }
  expect(warnings).toEqual([expect.stringMatching(/^cp .* holds a secret/)]);
});

test('the command takes the format from the flag or the file, and names what is wrong', async () => {
  const where = project({}, { git: true });
  const { id } = await play(where, [write('a.txt', 'one\r\n\x1b[1mtwo\n')], { checks: [] });
  const run = (...args: string[]) => pawl(where, ['export', ...args]);
  const [patch, diff, saved, page, format, folder, json] = await Promise.all([
    run('--format', 'patch'),
    pawl(where, ['diff']),
    run(id, '--output', '../run.jsonl', '--json'),
    run('--output', '../run.html'),
    run('--format', 'markdwn'),
    run('--output', 'no/such.md'),
    run('--json'),
  ]);
  expect(patch.stdout).toBe(diff.stdout);
  expect(patch.stdout).toContain('+one\r\n+\x1b[1mtwo');
  expect(saved.lines).toEqual([{ type: 'export', run_id: id, format: 'audit', path: where.at('../run.jsonl') }]);
  expect(parseLines(where.text('../run.jsonl') ?? '')).toMatchObject([{ tool: 'write' }]);
  expect([page.code, where.text('../run.html')]).toEqual([
    0,
    await viewerHtml(storeOf(where), id, foldersFor(where.env)),
  ]);
  expect([format, folder, json]).toMatchObject([
    { code: 2, stderr: expect.stringContaining('Did you mean markdown?') },
    { code: 2, stderr: expect.stringContaining('no such folder') },
    { code: 2, stderr: expect.stringContaining('--output') },
  ]);
});
