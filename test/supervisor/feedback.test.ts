import { describe, expect, test } from 'vitest';
import { newFindings } from '../../src/supervisor/findings.ts';
import { bash, call, edit, lastText, play, read, write } from '../support/play.ts';
import { project } from '../support/project.ts';

test('a file that a command breaks is reported in that step, and one that was broken before is not', async () => {
  const p = project({ 'a.py': 'def f(x):\n    return x\n', 'old.py': 'def (\n' });
  const { outputs } = await play(p, [bash("sed -i 's/x):/x:/' a.py; echo x >> old.py")], { checks: [] });
  expect(outputs[0]).toMatch(/syntax error in a\.py, at line 1/);
  expect(outputs[0]).not.toContain('old.py');
});

describe('after edits', () => {
  const options = { checks: [], afterEdit: ['! grep -n TODO *.txt'] };

  test('only new findings are shown, and only a step that changed files runs the command', async () => {
    const p = project({ 'a.txt': 'one\nTODO old\n', 'b.txt': '' });
    const replies = [
      read('a.txt'),
      edit('a.txt', 'one', 'zero\none'),
      bash('echo TODO new >> b.txt'),
      write('c.txt', ''),
    ];
    const run = await play(p, replies, options);
    expect(run.ofType('notice')).toEqual([
      { type: 'notice', text: 'New from `! grep -n TODO *.txt`:\nb.txt:1:TODO new' },
    ]);
    expect(lastText(run.requests[3])).toContain('TODO new');
    expect(run.ofType('extra_check_started').map(({ purpose }) => purpose)).toEqual([
      'after_edit',
      'start',
      'after_edit',
      'after_edit',
    ]);
  });

  test('a command that hangs or is missing is named once and dropped', async () => {
    const afterEdit = ['sleep 60', 'no-such-linter'];
    const run = await play(project(), [write('a', ''), write('b', '')], {
      checks: [],
      afterEdit,
      checkTimeout: '300ms',
    });
    expect(run.warnings).toMatch(/sleep 60` timed out.*no longer runs.*\n.*no-such-linter.*not found/);
    expect(run.ofType('extra_check_started')).toHaveLength(2);
  });

  test('a finding keeps the heading that names its file, and a falling count is none', () => {
    const earlier = ['a.js\n  3:1 no-var\n  9:1 no-var\n2 problems', 'a.js\n  1:1 parse error\n1 problem'];
    expect(newFindings(earlier, 'a.js\n  4:1 no-var\n  7:2 no-eval\n  10:1 no-var\n3 problems')).toBe(
      'a.js\n  7:2 no-eval',
    );
    expect(newFindings(earlier, 'a.js\n  3:1 no-var\n  5:1 no-var\n  9:1 no-var\n3 problems')).toBe(
      'a.js\n  5:1 no-var',
    );
    expect(newFindings(earlier, 'a.js\n  3:1 no-var\n1 problem')).toBe('');
  });
});

describe('--scope', () => {
  const files = { 'src/a.txt': 'a\n', 'lib/b.txt': 'b\n', 'c.txt': 'c\n', '.gitignore': '*.log\n' };
  const options = { checks: [], scope: ['src'] };

  test('refuses the file tools outside it, through a link too', async () => {
    const p = project(files);
    p.sh('ln -s ../c.txt src/link');
    const run = await play(p, [edit('c.txt', 'c', 'x'), edit('src/link', 'c', 'x'), write('src/new/n', '')], options);
    expect([run.statuses, p.text('c.txt')]).toEqual([['denied', 'denied', 'ok'], 'c\n']);
    expect(run.requests[0].system).toContain('Only these paths may change: src.');
  });

  test('reverts what a command changes outside it, file by file, and keeps a copy', async () => {
    const p = project(files, { git: true });
    p.write({ 'c.txt': 'uncommitted\n' });
    const command = 'echo x | tee -a src/a.txt c.txt build.log; rm -r lib; mkdir -p new/deep; echo y > new/deep/d';
    const run = await play(p, [bash(command)], options);
    expect(p.sh('git status --short; ls')).toBe(' M c.txt\n M src/a.txt\nbuild.log\nc.txt\nlib\nsrc\n');
    expect([p.text('c.txt'), run.result.changed_files]).toEqual(['uncommitted\n', ['src/a.txt']]);
    expect(run.outputs[0]).toContain('Reverted, as outside the scope: c.txt, lib/b.txt, new/deep/d.');
    expect(p.sh(`cat ${/c\.txt is kept at (\S+)/.exec(run.warnings)?.[1]}`)).toBe('uncommitted\nx\n');
  });

  test("holds for a background job, and leaves the user's own edits alone", async () => {
    const p = project(files);
    const usersEdit = () => {
      p.write({ 'lib/b.txt': 'mine\n' });
      return bash('sleep 0.1; echo x > c.txt', { background: true });
    };
    await play(p, [bash('true'), usersEdit, call('job', { id: 1, action: 'wait' })], options);
    expect([p.text('c.txt'), p.text('lib/b.txt')]).toEqual(['c\n', 'mine\n']);
  });

  test('is not escaped by an ignore rule, brings back a .env, and leaves a check its report', async () => {
    const p = project({ ...files, '.gitignore': '.env\n*.db\n', '.env': 'A=1\n', 'dev.db': '' }, { git: true });
    const replies = [bash('echo gen >> .gitignore; mkdir gen; touch gen/x'), bash('rm .env dev.db')];
    const run = await play(p, replies, { ...options, checks: ['echo 1 > report.json', 'test -e report.json'] });
    expect([p.text('gen/x'), p.text('.env'), run.result.outcome], run.warnings).toEqual([
      undefined,
      'A=1\n',
      'verified',
    ]);
    expect(run.warnings).toMatch(/Deleted outside the scope.*dev\.db/);
  });

  test('takes globs and exceptions, and refuses a path outside the workspace', async () => {
    const p = project();
    await play(p, [bash('mkdir -p a/b; touch a/b/x.ts a/b/y.js a/b/gen.ts')], { scope: ['./a/**/*.ts', '!**/gen.ts'] });
    expect(p.sh('find . -type f')).toBe('./a/b/x.ts\n');
    expect((await play(p, [], { scope: ['a/**', 'scr/*.ts'] })).warnings).toMatch(
      /^Nothing.*"scr\/\*\.ts"[^\n]*\nThe price/,
    );
    await expect(play(p, [], { scope: ['../other'] })).rejects.toThrow(/outside the workspace/);
  });
});
