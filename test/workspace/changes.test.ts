import { expect, test } from 'vitest';
import { bash, play, write } from '../support/play.ts';
import { project } from '../support/project.ts';

const FILES = { edited: 'a', removed: 'a', touched: 'a', 'run.sh': 'a', 'sp ace/é': 'a' };
const CHANGE = 'printf b > edited; rm removed; touch touched added; chmod +x run.sh; printf b > "sp ace/é"';
const CHANGED = ['added', 'edited', 'removed', 'run.sh', 'sp ace/é'];

test.each([true, false])('changes made through the shell are found (git: %s)', async (git) => {
  expect((await play(project(FILES, { git }), [bash(CHANGE)])).result.changed_files).toEqual(CHANGED);
});

test("a commit hides nothing, and the user's earlier changes are not the run's", async () => {
  const p = project(FILES, { git: true });
  p.write({ touched: 'by the user', untracked: 'by the user' });
  expect((await play(p, [bash(`${CHANGE}; git add -A; git commit -qm x`)])).result.changed_files).toEqual(CHANGED);
});

test('ignored files count only when a file tool wrote them', async () => {
  const p = project({ '.gitignore': '*.out\n' }, { git: true });
  expect((await play(p, [bash('touch a.out'), write('b.out', '')])).result.changed_files).toEqual(['b.out']);
});

test("changes in a nested repository are found, and Pawl's own files are not changes", async () => {
  const p = project({ top: '' }, { git: true });
  p.sh('git init -q inner && touch inner/a');
  const env = { ...p.env, PAWL_HOME: p.at('state') };
  expect((await play(p, [bash('echo x > inner/a')], { env })).result.changed_files).toEqual(['inner/a']);
});
