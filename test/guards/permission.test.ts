// Approvals from end to end: the guard, the sandbox, the journal, and the answer that comes with a resume.
import { existsSync, mkdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { listen } from '../models/support.ts';
import { pawl, serve } from '../support/command.ts';
import { eventsOf } from '../support/crash.ts';
import { bash, call, DONE, edit, lastText, play, read, together, write } from '../support/play.ts';
import { BUGGY, project, writeFiles } from '../support/project.ts';
import { HAS_SANDBOX } from '../support/walls.ts';

async function questionsOf(p: any, replies: any[], reply: any, options = {}) {
  const asked: any[] = [];
  const onApproval = (question: any) => asked.push(question) > 0 && reply;
  return { asked, ...(await play(p, replies, { approve: undefined, onApproval, ...options })) };
}

const ASK_FOR_TOUCH = { '.pawl/config.json': '{"permissions":{"ask":["run:touch"]}}' };

describe('with no sandbox', () => {
  const off = { sandbox: 'off' };

  test('a yes runs the command; a no skips it and the calls that were to follow', async () => {
    const reply = together(bash('touch made'), write('after', 'x'));
    expect((await questionsOf(project(), [reply], true, off)).result.changed_files).toEqual(['after', 'made']);
    const refused = await questionsOf(project(), [reply], false, off);
    expect([refused.statuses, refused.result.changed_files]).toEqual([['denied', 'skipped'], []]);
  });

  test('a write asks when it lands outside the workspace, by link too, or where it would run later', async () => {
    const p = project({}, { git: true });
    symlinkSync(p.home, p.at('link'));
    symlinkSync(join(p.home, 'absent'), p.at('dangling'));
    const paths = ['../out', 'link/out', 'dangling', '.git/hooks/pre-commit', '.pawl/config.json'];
    const { asked } = await questionsOf(
      p,
      paths.map((path) => write(path, 'x')),
      false,
      off,
    );
    expect(asked).toHaveLength(paths.length);
    expect(existsSync(join(p.home, 'out'))).toBe(false);
  });

  test("the project's check asks, as the model may have changed what it runs; the user's own does not", async () => {
    const fix = [edit('add.js', 'a - b', 'a + b')];
    const declined = await questionsOf(project(BUGGY), fix, false, off);
    expect(declined.asked).toMatchObject([{ detail: 'npm test' }]);
    expect(declined.result).toMatchObject({ outcome: 'unverified', reason: 'check_declined' });
    const own = await questionsOf(project(BUGGY), fix, false, { ...off, checks: ['node check.js'] });
    expect(own.result.outcome).toBe('verified');
  });

  test.runIf(process.platform === 'linux')(
    'where none is to be had, Pawl says so and asks; auto needs --sandbox off',
    async () => {
      const p = project();
      mkdirSync(join(p.base, 'bin'));
      for (const name of ['bash', 'sh', 'touch'])
        symlinkSync(p.sh(`command -v ${name}`).trim(), join(p.base, 'bin', name));
      const options = { env: { PATH: join(p.base, 'bin') } };
      const { model, server } = await serve([bash('touch made'), bash('touch made')]);
      const run = (...flags: string[]) => pawl(p, ['run', 'Go.', ...model, ...flags], options);
      expect(await run('--approve', 'auto')).toMatchObject({
        code: 2,
        stderr: expect.stringContaining('--sandbox off'),
      });
      expect(server.requests).toEqual([]);
      expect(await run()).toMatchObject({ code: 5, stderr: expect.stringContaining('No sandbox is to be had') });
      expect(p.text('made')).toBeUndefined();
      expect((await run('--approve', 'auto', '--sandbox', 'off')).code).toBe(0);
      expect(p.text('made')).toBe('');
    },
  );
});

test('reads and edits in the workspace ask only under --approve ask, which shows the change', async () => {
  const replies = [read('a'), call('list'), edit('a', '1', '2')];
  expect((await questionsOf(project({ a: '1' }), replies, true)).asked).toEqual([]);
  const { asked } = await questionsOf(project({ a: '1' }), replies, true, { approve: 'ask' });
  expect(asked).toMatchObject([{ detail: '- 1\n+ 2' }]);
});

test.each([
  ['once', true, 3],
  ['for the run', { for: 'run' }, 2],
  ['for some minutes', { minutes: 5 }, 2],
  ['for a time that is over', { minutes: 1e-9 }, 3],
])('a grant %s is narrow, and ends', async (_, answer, questions) => {
  const p = project(ASK_FOR_TOUCH);
  const replies = [bash('touch a'), { ...bash('touch a'), delayMs: 5 }, bash('touch b')];
  expect((await questionsOf(p, replies, answer)).asked).toHaveLength(questions);
  expect((await questionsOf(p, [bash('touch a')], false)).asked).toHaveLength(1);
});

test('a grant for the project answers an ask rule in later runs too', async () => {
  const p = project(ASK_FOR_TOUCH);
  await questionsOf(p, [bash('touch a')], { for: 'project' });
  expect((await questionsOf(p, [bash('touch a'), bash('touch b')], false)).statuses).toEqual(['ok', 'denied']);
});

test('a question that came while reads were under way can still be answered', async () => {
  const p = project({ a: '1', b: '2' });
  const options = { approve: 'risky', permissions: { ask: ['read:b'] } };
  const { id } = await play(p, [together(read('a'), read('b'))], options);
  expect((await play(p, [], { resume: id, answer: true })).outputs).toEqual(['1\t2']);
});

test('with no terminal the run waits; resume --allow runs the call once, --deny refuses it, and both are recorded', async () => {
  const p = project(ASK_FOR_TOUCH);
  const { model, server } = await serve([together(bash('cd . && touch a'), bash('touch b'), write('c', ''))]);
  const resume = (...args: string[]) => pawl(p, ['resume', ...args]);
  expect(await pawl(p, ['run', 'Go.', ...model])).toMatchObject({
    code: 5,
    stderr: expect.stringMatching(/touch a.*--allow/s),
  });
  expect((await resume()).code).toBe(5);
  expect(await resume('--allow')).toMatchObject({ code: 5, stderr: expect.stringContaining('touch b') });
  expect((await resume('--deny', 'Leave b alone.')).code).toBe(0);
  expect(['a', 'b', 'c'].map(p.text)).toEqual(['', undefined, undefined]);
  expect(server.requests).toHaveLength(2);
  expect(server.requests[1].text).toMatch(/did not allow.*Leave b alone/);
  const answers = eventsOf(p).flatMap((event) => event.answer ?? event.clearance?.by ?? []);
  expect(answers).toEqual(['unanswered', 'unanswered', 'allowed', 'the user', 'unanswered', 'denied']);
  expect((await pawl(p, ['replay', '--last'])).code).toBe(0);
});

test('a message is no yes; with --allow it follows the result', async () => {
  for (const [answer, made] of [
    [undefined, undefined],
    [true, ''],
  ]) {
    const p = project(ASK_FOR_TOUCH);
    const { id } = await play(p, [bash('touch a')], { approve: 'risky', checks: [] });
    const { requests } = await play(p, [], { resume: id, message: 'Well.', answer });
    expect(requests[0].messages.map(({ role }: any) => role)).toEqual(['user', 'assistant', 'tool', 'user']);
    expect(p.text('a')).toBe(made);
  }
});

describe.runIf(HAS_SANDBOX)('in the sandbox', () => {
  test('ordinary work asks nothing, and neither do six allowed commands in a chain', async () => {
    const work = [bash('sed -i "s/a - b/a + b/" add.js && git add -A && git commit -qm fix')];
    expect(await questionsOf(project(BUGGY, { git: true }), work, false)).toMatchObject({
      asked: [],
      result: { outcome: 'verified' },
    });
    const chain = [bash('ls && pwd; cat add.js | head -1 | wc -l && git status')];
    expect(await questionsOf(project(BUGGY, { git: true }), chain, false, { approve: 'ask' })).toMatchObject({
      asked: [],
      statuses: ['ok'],
    });
  });

  test('deleting asks only where no snapshot holds the files', async () => {
    const p = project({ '.gitignore': 'data/\n', 'src/a': '', 'data/only-copy': '' }, { git: true });
    expect((await questionsOf(p, [bash('rm -r src'), bash('rm -r data')], false)).statuses).toEqual(['ok', 'denied']);
  });

  test('a denial says how to ask, a grant opens that and no more, and it can be saved for the project', async () => {
    const p = project();
    writeFiles(p.home, { 'out/keep': '', 'other/keep': '' });
    const [out, other] = ['out', 'other'].map((name) => join(p.home, name));
    const asking = bash(`touch ${out}/a ${other}/a`, { access: [`write:${out}`] });
    const { outputs, asked } = await questionsOf(p, [bash(`touch ${out}/a`), asking], { for: 'project' });
    expect(outputs[0]).toMatch(new RegExp(`sandbox denied write:${out}.*"access"`));
    expect(asked).toMatchObject([{ rules: [`write:${out}`] }]);
    expect([existsSync(`${out}/a`), existsSync(`${other}/a`)]).toEqual([true, false]);

    expect((await play(p, [bash(`touch ${out}/b`)])).statuses).toEqual(['ok']);
    expect((await pawl(p, ['permissions'])).stdout).toBe(`allow  write:${out}  (saved)\n`);
    await pawl(p, ['permissions', 'forget', `write:${out}`]);
    expect((await play(p, [bash(`touch ${out}/c`), asking])).statuses).toEqual(['error', 'denied']);
  });

  test('a check that the sandbox denies costs no attempt, and passes once the user allows it', async () => {
    const p = project();
    const database = await listen((_, response) => response.end('ok'));
    writeFileSync(p.at('check.js'), `require('http').get('${database.url}', (r) => r.resume())`);
    const rule = `net:localhost:${new URL(database.url).port}`;
    const options = { checks: ['node check.js'], maxFixes: 0 };
    const { id, result, requests } = await play(p, [], options);
    expect(lastText(requests[1])).toMatch(new RegExp(`${rule}.*costs no attempt`, 's'));
    expect(result).toMatchObject({ outcome: 'needs_user', message: expect.stringContaining(rule.slice(4)) });
    expect((await play(p, [], { resume: id, answer: true })).result.outcome).toBe('verified');

    const refused = await questionsOf(p, [DONE], false, options);
    expect([refused.asked.length, refused.result.outcome]).toEqual([1, 'failed']);
  });

  test("the file tools and commands reach neither Pawl's home, key files nor denied paths, by link or not", async () => {
    const p = project({ 'private/a': 'denied-text', '.pawl/config.json': '{"permissions":{"deny":["read:private"]}}' });
    writeFiles(p.home, { '.ssh/id_ed25519': 'key-text', 'pawl/notes': 'home-text' });
    symlinkSync(join(p.home, '.ssh'), p.at('link'));
    const paths = ['private/a', 'link/id_ed25519', join(p.pawlHome, 'notes')];
    const replies = paths.flatMap((path) => [read(path), bash(`cat ${path}`)]);
    const searches = ['.', p.home].map((path) => call('search', { pattern: '-tex[t]', path }));
    const { outputs } = await play(p, [...replies, ...searches, write('link/planted', ''), write('../planted', '')]);
    expect(outputs.join()).not.toMatch(/(denied|key|home)-text/);
    expect([existsSync(p.at('link/planted')), existsSync(p.at('../planted'))]).toEqual([false, false]);
  });

  test.runIf(process.platform === 'linux')(
    'the temp folder waits with the run for an answer, and is no change',
    async () => {
      const p = project(ASK_FOR_TOUCH);
      const { id } = await play(p, [write('/tmp/note', 'kept'), bash('touch a; cat /tmp/note')], { approve: 'risky' });
      const { outputs, result } = await play(p, [], { resume: id, answer: true });
      expect([outputs, result.changed_files]).toEqual([['kept'], ['a']]);
      const later = await play(p, [bash('cat /tmp/note')], { resume: id, message: 'More.' });
      expect([later.statuses, later.ofType('notice')[0].text]).toEqual([['error'], 'The temp folder is empty again.']);
    },
  );

  test("a grant in the host's /tmp reaches the host, and a standing one creates nothing unasked", async () => {
    const p = project();
    const report = `/tmp/${basename(p.base)}.md`;
    onTestFinished(() => rmSync(report, { force: true }));
    const permissions = { allow: [`write:${p.home}/db/.s.PGSQL.5432`, `write:${p.home}/other`] };
    await questionsOf(p, [bash(`echo r > ${report}`, { access: [`write:${report}`] })], true, { permissions });
    expect(readFileSync(report, 'utf8')).toBe('r\n');
    expect(['db', 'other'].filter((name) => existsSync(join(p.home, name)))).toEqual([]);
  });

  test('what a test prints of errors is no denial', async () => {
    const { url } = await listen((_, response) => response.end());
    const output = `ok 1 - getaddrinfo ENOTFOUND api.corp.dev\nCould not resolve host: db.internal\nConnection refused\nport ${new URL(url).port}`;
    const { result } = await play(project({ output }), [], { checks: ['cat output; false'], maxFixes: 1 });
    expect([result.reason, result.message]).toEqual(['already_failing', expect.not.stringContaining('denied')]);
  });

  test('a checkout that reaches above a subfolder workspace is reported as a denial', async () => {
    const p = project({ 'app/a': '' }, { git: true });
    p.sh('git checkout -qb other && touch top && git add top && git commit -qm top && git checkout -q -');
    const { outputs } = await play(p, [bash('git checkout other')], { cwd: p.at('app') });
    expect(outputs[0]).toContain(`"access": ["write:${p.dir}"]`);
  });

  test("Pawl's home inside the workspace is not committed", async () => {
    const p = project({}, { git: true });
    const env = { ...p.env, PAWL_HOME: p.at('state') };
    await play(p, [bash('seq 50000'), bash('touch a; git add -A; git commit -qm x')], { env });
    expect(p.sh('git ls-files; git status --short')).toBe('a\n');
  });

  test('read-only leaves the workspace as it is', async () => {
    const p = project({ a: '1' });
    const { statuses, outputs } = await play(p, [read('a'), edit('a', '1', '2'), bash('echo 2 > a')], {
      sandbox: 'read-only',
    });
    expect([statuses, p.text('a')]).toEqual([['ok', 'denied', 'error'], '1']);
    expect(outputs[2]).not.toContain('access');
  });

  test('a failing pre-commit hook runs and is reported, and cannot be edited', async () => {
    const p = project({}, { git: true });
    const hook = p.at('.git/hooks/pre-commit');
    writeFileSync(hook, '#!/bin/sh\necho lint failed; exit 1\n', { mode: 0o755 });
    const commit = 'git commit --allow-empty -m x';
    const replies = [bash(commit), bash(`echo > ${hook}`), edit(hook, 'exit 1', ''), bash(`${commit} --no-verify`)];
    const { outputs, statuses } = await questionsOf(p, replies, false);
    expect(outputs[0]).toContain('lint failed');
    expect(statuses).not.toContain('ok');
    expect([readFileSync(hook, 'utf8').includes('exit 1'), p.sh('git rev-list --count HEAD')]).toEqual([true, '1\n']);
  });
});
