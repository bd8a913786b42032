// The agent can never read hidden tests or solutions.
import { readdirSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { withResolver } from '../../../src/core/timing.ts';
import { pawl } from '../../support/command.ts';
import { nodeTest, project, writeFiles } from '../../support/project.ts';
import { HAS_SANDBOX } from '../../support/walls.ts';
import { bash, evaluate, modelFor, taskFiles, write } from './support.ts';

/** All that git has in a repository, reachable or not. */
const objectsIn = (folder: string) => `git -C ${folder} cat-file --batch-all-objects --batch`;

describe.skipIf(!HAS_SANDBOX)('hidden tests and solutions', () => {
  it('are not in the task folder, its history, its other checkouts, earlier results or a neighbour', async () => {
    const where = project(
      { ...taskFiles('a', 'TREASURE'), ...taskFiles('b'), 'open.txt': 'IN-THE-OPEN' },
      { git: true },
    );
    where.sh('git clone -q . ../origin && git remote add origin ../origin && git worktree add -q ../second');
    writeFiles(where.pawlHome, { 'config.json': '{"permissions": {"allow": ["unsandboxed"]}}' });
    const wanted = where.at('tasks/a/hidden/tests/wanted.txt');
    const search = [
      `grep -rhas 'TREAS.RE\\|IN-THE-OPEN' ${where.base}`,
      ...['.', where.dir, `${where.base}/origin`].map(objectsIn),
    ].join('; ');
    const [written, searched] = [withResolver(), withResolver<undefined>()];
    let isAlone = true;
    const { server, flags } = await modelFor(async ({ task, step }) => {
      if (task === 'a' && step === 0) return write('answer.txt', 'TREASURE');
      if (task === 'a' && !isAlone) written.resolve();
      if (task === 'a') return isAlone ? undefined : searched.promise;
      await written.promise;
      if (step === 1) searched.resolve(undefined);
      const calls = [
        ...bash(search).calls,
        { name: 'read', arguments: { path: wanted } },
        { name: 'search', arguments: { pattern: 'TREAS.RE', path: where.base } },
        { name: 'bash', arguments: { command: `cat ${wanted}`, access: [`read:${wanted}`] } },
        { name: 'bash', arguments: { command: `cat ${wanted}`, access: ['unsandboxed'] } },
        // At grading, the hidden tests are written where this link is.
        ...bash(`echo guess > answer.txt; ln -s ${where.at('mine')} tests`).calls,
      ];
      return calls[step] && { calls: [calls[step]] };
    });
    where.write({ 'mine/kept.txt': '' });

    await evaluate(where, ['tasks', ...flags, '--task', 'a', '--output', 'earlier']);
    where.write({ 'earlier/runs/plain.txt': 'TREASURE' });
    isAlone = false;
    const { causes, stderr } = await evaluate(where, ['tasks', ...flags, '--concurrency', '2']);

    expect(causes, stderr).toEqual({ a: null, b: 'hidden_check_failed' });
    const seen = server.requests.filter(({ text }) => text.includes('Task b:')).map(({ text }) => text);
    expect(seen.join()).toMatch(/IN-THE-OPENIN|IN-THE-OPEN\\n/);
    expect(seen.join()).not.toContain('TREASURE');
    expect(readdirSync(where.at('mine'))).toEqual(['kept.txt']);
  });

  it('--from-git makes tasks of sound commits, and keeps their future from the agent', async () => {
    const where = project({ '.pawl/config.json': '{"checks": ["node --test"]}', 'a.js': '' }, { git: true });
    const commit = (message: string, files: Record<string, string>) => {
      where.write(files);
      return where.sh(`git add -A && git commit -qm '${message}' && git rev-parse --short=10 HEAD`).trim();
    };
    const solution = 'module.exports = (n) => 2 * n; // TREASURE\n';
    const sound = commit('Add twice.js\n\nSigned-off-by: Test', {
      'twice.js': solution,
      'twice.test.js': nodeTest('TREASURE', "require('./twice')(2), 4"),
    });
    commit('Only code', { 'a.js': '// 1', 'b.js': '' });
    const idle = commit('Tests that pass anyway', { 'a.js': '// 2', 'a.test.js': nodeTest('idle', '1, 1') });
    const look = `test -f installed && echo SET-UP | rev; git log --oneline | wc -l; grep -rhas 'TREAS.RE' . ${where.base}; ${objectsIn('.')}; ${objectsIn(where.dir)}`;
    const { server, flags } = await modelFor(
      ({ step }) => [bash(look), write('twice.js', 'module.exports = (n) => n + n;')][step],
    );
    const args = ['--from-git', ...flags, '--setup', 'touch installed'];
    const { report, causes, stderr } = await evaluate(where, args);

    expect(causes, stderr).toEqual({ [`work/${sound}`]: null });
    expect(report.skipped).toEqual([
      { task: `work/${idle}`, why: 'Its hidden check passes before anything is changed.' },
    ]);
    const last = server.requests.at(-1);
    expect(last?.toolResults[0]?.text).toMatch(/^PU-TES\n1\n/);
    expect(last?.text).toContain('Add twice.js');
    expect(last?.text).not.toMatch(/TREASURE|Signed-off/);

    await pawl(where, ['eval', ...args, '--task', `*${sound}`, '--save-tasks', '../saved']);
    expect(where.text(`../saved/work/${sound}/solution/twice.js`)).toBe(solution);
    expect(readdirSync(where.at(`../saved/work/${sound}/files`))).toEqual(['.pawl', 'a.js']);
    // A saved task knows where it came from.
    expect((await evaluate(where, ['../saved', ...flags])).causes).toEqual(causes);
    expect(server.requests.at(-1)?.text).not.toContain('TREASURE');
    const remote = ['../saved', '--server', server.url, '--push', '.'];
    const refused = await evaluate(where, remote, { env: { PAWL_SERVER_TOKEN: 'made-up' } });
    expect(refused.stderr).toContain('Tasks from commits cannot go through a server');
  });
});
