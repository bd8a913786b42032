import { existsSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { bash, call, edit, play, read, together, write } from '../support/play.ts';
import { BUGGY, project } from '../support/project.ts';

async function questionsOf(p: any, replies: any[], answer: boolean, options = {}) {
  const asked: any[] = [];
  const onApproval = (question: any) => asked.push(question) > 0 && answer;
  return { asked, ...(await play(p, replies, { approve: undefined, onApproval, ...options })) };
}

test('by default a command asks, and with nobody there the run needs the user', async () => {
  const p = project();
  const { result } = await play(p, [bash('touch made')], { approve: undefined });
  expect(result).toMatchObject({
    outcome: 'needs_user',
    message: expect.stringMatching(/touch made.*--approve auto/s),
  });
  expect(p.text('made')).toBeUndefined();
});

test('a yes runs the command; a no skips it and the calls that were to follow', async () => {
  const [yes, no] = [project(), project()];
  const reply = together(bash('touch made'), write('after', 'x'));
  expect((await questionsOf(yes, [reply], true)).result.changed_files).toEqual(['after', 'made']);
  const refused = await questionsOf(no, [reply], false);
  expect(refused.statuses).toEqual(['denied', 'skipped']);
  expect(refused.result.changed_files).toEqual([]);
});

test('reads and edits in the workspace ask only under --approve ask, which shows the change', async () => {
  const replies = [read('a'), call('list'), edit('a', '1', '2')];
  expect((await questionsOf(project({ a: '1' }), replies, true)).asked).toEqual([]);
  expect((await questionsOf(project({ a: '1' }), replies, true, { approve: 'ask' })).asked).toMatchObject([
    { detail: '- 1\n+ 2' },
  ]);
});

test('a write asks when it lands outside the workspace, by link too, or where it would run later', async () => {
  const p = project({}, { git: true });
  symlinkSync(p.home, p.at('link'));
  symlinkSync(join(p.home, 'absent'), p.at('dangling'));
  const paths = ['../out', 'link/out', 'dangling', '.git/hooks/pre-commit', '.pawl/config.json'];
  const { statuses } = await questionsOf(
    p,
    paths.map((path) => write(path, 'x')),
    false,
  );
  expect(statuses).toEqual(paths.map(() => 'denied'));
  expect(existsSync(join(p.home, 'out'))).toBe(false);
});

test("the project's check asks, as the model may have changed what it runs; the user's own does not", async () => {
  const fix = [edit('add.js', 'a - b', 'a + b')];
  const declined = await questionsOf(project(BUGGY), fix, false);
  expect(declined.asked).toMatchObject([{ detail: 'npm test' }]);
  expect(declined.result).toMatchObject({
    outcome: 'unverified',
    reason: 'check_declined',
    checks: [{ status: 'not_run' }],
  });
  expect((await questionsOf(project(BUGGY), fix, false, { checks: ['node check.js'] })).result.outcome).toBe(
    'verified',
  );
});
