// Undo, diff, replay, fork and pruning, for runs with workers and workflows.
import { readdirSync, readFileSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { prune } from '../../src/agent/runs/prune.ts';
import { setUp } from '../../src/agent/setup.ts';
import { PAWL, pawl, start } from '../support/command.ts';
import { eventsOf, logOf } from '../support/crash.ts';
import { bash, call, DONE, together, write } from '../support/play.ts';
import { type Project, project, writeFiles } from '../support/project.ts';
import { talk } from '../support/talk.ts';
import { delegate, json, lastWords, meeting, playTeam, serveTeam, taskOf } from '../support/team.ts';
import { HAS_SANDBOX } from '../support/walls.ts';

const status = (p: Project) => p.sh('git status --porcelain --ignored');
const resultOf = async (p: Project, args: string[]) => {
  const { lines, stderr } = await pawl(p, args);
  return { ...lines.at(-1), stderr, workspace: /^Forked .* in (.*)$/m.exec(stderr)?.[1] as string };
};

test('nested workers, in place and in worktrees: diff, replay and undo cover them, and only the top run is named', async () => {
  const p = project({ '.gitignore': 'out/\n', 'out/old': 'old' }, { git: true });
  const outside = join(p.base, 'outside.txt');
  const { run, server } = await serveTeam({
    '^Lead': [delegate('middle'), together(delegate('left'), delegate('right'))],
    '^middle': [bash('echo m > m'), delegate('inner')],
    '^inner': [write(outside, 'x')],
    '^left': [together(delegate('deep a'), delegate('deep b'))],
    '^deep a': [bash('mkdir -p made/empty; echo a > made/a')],
    '^deep b': [write('out/new', 'b')],
    '^right': [bash('echo r > r')],
  });
  writeFiles(p.pawlHome, { 'config.json': JSON.stringify({ permissions: { allow: [`write:${outside}`] } }) });
  const { run_id: id, workers, changed_files } = await resultOf(p, [...run, '--network', 'on']);
  expect(changed_files).toEqual(['m', 'made/a', 'out/new', 'r']);
  expect((await pawl(p, ['diff', '--json'])).lines.map(({ path }) => path)).toEqual(changed_files);
  expect(await resultOf(p, ['replay', '--json'])).toMatchObject({
    same_requests: server.requests.length,
    difference: null,
  });

  const nested = workers.find(({ parent }: any) => parent !== id).run_id;
  for (const command of ['resume', 'undo', 'fork']) {
    expect(await pawl(p, [command, nested])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining(`worked for run ${id}`),
    });
  }
  // A worktree is gone, and what was done in it can still be seen.
  expect((await pawl(p, ['diff', workers.at(-1).run_id])).stdout).toMatch(/^\+[abr]$/m);
  writeFileSync(logOf(p, nested), readFileSync(logOf(p, nested), 'utf8').replace('"task":"inner', '"task":"outer'));
  expect(await pawl(p, ['replay'])).toMatchObject({
    code: 1,
    stdout: expect.stringContaining(`run ${nested}, differs`),
  });

  const last = await resultOf(p, ['undo', '--to', '1', '--json']);
  expect([status(p), p.sh('ls . out').trim()]).toEqual(['?? m\n!! out/\n', '.:\nm\nout\n\nout:\nold']);
  expect(last.not_covered).toEqual([expect.stringMatching(/^Whatever commands did/)]);
  expect((await resultOf(p, ['undo', '--json'])).not_covered).toContain(
    `Step 1 wrote ${outside}, outside the workspace.`,
  );
  expect(p.text('m')).toBeUndefined();
});

test("after a crash in a worker's command, its changes are the run's; a fork leaves the worker behind", async () => {
  const p = project({ mine: '' }, { git: true });
  const { run, server } = await serveTeam({
    '^Lead': [delegate('middle')],
    '^middle': [delegate('inner')],
    '^inner': [
      () => {
        p.write({ mine: 'kept' });
        return bash('echo half >> half; sleep 60');
      },
    ],
  });
  const { child, finished } = start(p, [process.execPath, PAWL, ...run]);
  await expect.poll(() => p.text('half'), { timeout: 60_000 }).toBe('half\n');
  child.kill('SIGKILL');
  const [{ run_id: id }] = (await finished).lines;
  expect((await pawl(p, ['diff', '--json'])).lines.map(({ path }) => path)).toEqual(['half']);

  const fork = await resultOf(p, ['fork', '--json']);
  expect([fork.outcome, fork.workers ?? []]).toEqual(['unverified', []]);
  expect(server.requests.at(-1)?.text).toContain('code-1 stayed with the run that this one came from');

  await pawl(p, ['undo', id]);
  expect(status(p)).toBe(' M mine\n');
  expect((await resultOf(p, ['resume', id, '--json'])).changed_files).toEqual([]);
  expect(server.requests.findLast((it: any) => taskOf(it) === 'inner')?.text).toMatch(/outcome is unknown.*used undo/);
});

test("a workflow's steps are its operations, for undo and for a fork, which has files and notes of its own", async () => {
  const p = project({}, { git: true });
  const source = `import { appendFileSync } from 'node:fs';
    export default async (flow) => {
      const notes = flow.file('notes.md');
      const target = await flow.step('first', () => (notes.write('early'), appendFileSync('first', 'x'), flow.run.workspace + '/last'));
      await Promise.all(['one', 'two'].map((name) => flow.agent(name, name + ' ' + notes.path + ' ' + target)));
      await flow.step('last', async () => {
        if (!notes.read().includes('late')) appendFileSync(target, notes.read());
        notes.write('late');
        await flow.ask('sure', 'Sure?');
      });
    };`;
  p.write({ 'flow.mjs': source });
  const { run, server } = await serveTeam({ '^one': [write('one', '1')], '^two': [write('two', '2')] });
  const { run_id: id, outcome, changed_files } = await resultOf(p, [...run, '--workflow', 'flow.mjs']);
  // The step that paused never returned.
  expect([outcome, changed_files]).toEqual(['needs_user', ['first', 'last', 'one', 'two']]);
  await pawl(p, ['resume', id, 'yes']);

  const fork = await resultOf(p, ['fork', id, '--at', '3', '--json']);
  expect([fork.outcome, server.requests.length], fork.stderr).toEqual(['needs_user', 4]);
  expect(p.sh(`cat last; cd '${fork.workspace}'; cat first one two last`)).toBe('earlyx12early');
  const fromStart = await resultOf(p, ['fork', id, '--at', '0', '--json']);
  expect([p.sh(`cat first; cd '${fromStart.workspace}'; cat first one two`), server.requests.length]).toEqual([
    'xx12',
    8,
  ]);
  expect((await resultOf(p, ['fork', id, '--json'])).outcome).toBe('unverified');
  expect((await pawl(p, ['fork', id, 'no'])).stderr).toMatch(/^[^\n]*takes no message/);

  const { not_covered } = await resultOf(p, ['undo', id, '--to', '2', '--json']);
  expect([status(p), not_covered[0]]).toEqual([
    '?? first\n?? flow.mjs\n?? one\n',
    expect.stringContaining("workflow's own code"),
  ]);
}, 180_000);

test("what a step writes beside an agent is the run's, and what the user writes under a waiting step is not", async () => {
  const p = project({}, { git: true });
  const [begun, written] = [meeting(2), meeting(2)];
  const workflow = async (flow: any) => {
    await flow.step('around', () => flow.agent('first', 'first'));
    const beside = async () => {
      await begun(0)();
      await flow.step('beside', () => p.write({ step: 'x' }));
      await written(0)();
    };
    await Promise.all([flow.agent('second', 'second'), beside()]);
  };
  function byUser() {
    p.write({ mine: 'x' });
    return write('a', 'a');
  }
  const parts = {
    first: [byUser],
    second: [() => begun(0)().then(written(write('b', 'b')))],
  };
  expect((await playTeam(p, parts, { workflow })).result.changed_files).toEqual(['a', 'b', 'step']);
});

const progressIn = (request: any) => /progress file is (.*)/.exec(request.body.messages[0].content)?.[1];
const noting = (text: string) => (request: any) =>
  bash(`cat ${progressIn(request)} > seen; printf '${text}' > ${progressIn(request)}`);
const STRATEGIES = {
  plan: {
    before: 'work 1/b',
    parts: {
      'Make the plan': [
        json({
          subtasks: [
            { id: 'a', task: 'a' },
            { id: 'b', task: 'b', after: ['a'] },
          ],
        }),
      ],
      'part: a': [write('early', 'x')],
      'part: b': [write('late', 'x')],
    },
  },
  reflexion: {
    before: 'attempt 2',
    parts: {
      'Is the task feasible': [json({ feasible: true })],
      'Reflect in': [{ text: 'Later.' }],
      'Its lesson': [write('late', 'x')],
      '': [write('early', 'x')],
    },
  },
  ralph: {
    before: 'round 2',
    parts: {
      '- go on': [noting('# Next\\n'), bash('grep "go on" seen > late; rm seen')],
      '': [noting('# Next\\n- go on\\n'), bash('mv seen early')],
    },
  },
  orchestrate: { before: 'lead', parts: { '^Lead': [delegate('part')], '^part': [write('late', 'x')] } },
};

test.each(Object.entries(STRATEGIES))('%s can be replayed, forked midway and undone to there', async (name, how) => {
  const p = project({}, { git: true });
  const { run, server } = await serveTeam(how.parts);
  const whole = await resultOf(p, [...run, '--strategy', name, '--check', 'test -s late']);
  const { run_id: id, changed_files } = whole;
  expect(await resultOf(p, ['replay', '--json'])).toMatchObject({
    same_requests: server.requests.length,
    difference: null,
  });

  const step = `${eventsOf(p, id).find(({ key }) => key === how.before).step - 1}`;
  const fork = await resultOf(p, ['fork', id, '--at', step, '--json']);
  expect(fork, fork.stderr).toMatchObject({ outcome: 'verified', changed_files });
  expect(fork.workers.length).toBe(name === 'orchestrate' ? 2 : 1);

  expect((await resultOf(p, ['undo', id, '--to', step, '--json'])).not_covered).toHaveLength(HAS_SANDBOX ? 0 : 1);
  expect(status(p)).toBe(name === 'orchestrate' ? '' : '?? early\n');
});

test('in a conversation, undo and rewind go by turns, and a rewind brings the notes back', async () => {
  const p = project({}, { git: true });
  const round = (name: string) => [noting(`# Done\\n${name}\\n`), bash(`mv seen ${name}`), DONE];
  const t = await talk(p, ['a', 'b', 'c'].flatMap(round), { strategy: 'ralph', checks: [] });
  await t.say('First.');
  await t.say('Second.');
  await t.chat.undo();
  expect(status(p)).toBe('?? a\n');
  await t.chat.redo();
  await t.chat.rewind((await t.chat.turns())[1]);
  await t.say('Third.');
  expect([status(p), p.text('c')]).toEqual(['?? a\n?? c\n', '# Done\na\n']);
});

test("a worktree adds only its changes to the snapshots, and goes with the run's journals", async () => {
  const p = project({}, { git: true });
  p.sh('head -c 2000000 /dev/urandom > big');
  const quit = call('stop', { reason: 'No.' });
  const { result } = await playTeam(p, {
    Lead: [together(delegate('good'), delegate('half'), delegate('idle'))],
    good: [write('good', 'g')],
    half: [write('half', 'h'), quit],
    idle: [bash('true'), quit],
  });
  const namesIn = (folder: string) => readdirSync(join(p.pawlHome, folder));
  const size = () => Number.parseInt(p.sh('du -sk "$PAWL_HOME/workspaces"'), 10);
  const [kept] = result.workers.filter(({ name }: any) => name === 'code-2');
  expect([namesIn('worktrees'), size() < 3000]).toEqual([[kept.run_id], true]);
  expect((await pawl(p, ['undo', '--dry-run'])).stdout).toContain('The worker code-2 keeps its worktree');

  const age = (id: string) => utimesSync(logOf(p, id), new Date('2020-01-01'), new Date('2020-01-01'));
  const [header] = eventsOf(p, result.run_id);
  const addOldRun = (id: string) => {
    writeFiles(p.pawlHome, { [`runs/${id}/journal.jsonl`]: `${JSON.stringify({ ...header, id })}\n` });
    age(id);
  };
  for (let n = 10; n < 30; n++) addOldRun(`29990101-0000${n}-later`);
  addOldRun('20000101-000000-older');
  for (const { run_id } of result.workers) age(run_id);
  const pruned = () => prune(setUp({ cwd: p.dir, env: p.env }));
  await pruned();
  expect([namesIn('runs').length, (await pawl(p, ['diff', kept.run_id])).stdout]).toEqual([
    24,
    expect.stringContaining('+h'),
  ]);

  age(result.run_id);
  await pruned();
  expect([namesIn('runs').length, namesIn('worktrees'), namesIn('workspaces').length, size() < 500]).toEqual([
    20,
    [],
    1,
    true,
  ]);
  expect(p.sh('git worktree list | wc -l').trim()).toBe('1');
});

test('in a subfolder of a repository, a worktree has the packages above it, and its own programs on the PATH', async () => {
  const p = project(
    {
      '.gitignore': 'node_modules\n.venv\n',
      'node_modules/dep/index.js': 'module.exports = __dirname',
      'app/main.js': 'console.log(require("dep"))',
      'app/.venv/pyvenv.cfg': '',
    },
    { git: true },
  );
  p.write({ 'app/.venv/bin/tool': `#!/bin/sh\necho ${p.at('app/.venv')}\n` });
  p.sh('chmod +x app/.venv/bin/tool');
  const use = [bash('node main.js; tool; git status --short'), DONE];
  const { sentTo } = await playTeam(
    p,
    { Lead: [together(delegate('one'), delegate('two'))], one: use, two: [delegate('inner')], inner: use },
    { cwd: p.at('app'), env: { ...p.env, PATH: `${p.at('app/.venv/bin')}:${p.env.PATH}` } },
  );
  for (const name of [/^one/, /^inner/]) {
    expect(lastWords(sentTo(name)[1])).toMatch(/^(\S+\/worktrees\/\S+)\/node_modules\/dep\n\1\/app\/\.venv\s*(\[.*)?$/);
  }
});
