import { statSync } from 'node:fs';
import { expect, test } from 'vitest';
import { findDiscarded } from '../../src/workspace/changes/discarded.ts';
import { changedSince } from '../../src/workspace/files/changed-since.ts';
import { type Workspace, workspace } from './support.ts';

async function discardedBy(w: Workspace, command: string) {
  const { before, after } = await w.agent(`(${command}) 2>&1`);
  return findDiscarded(w.snapshots, before, after, new Set(['own']));
}

test.each([
  ['git reset --hard', ['edited', 'staged']],
  ['git restore .', ['edited']],
  ['git checkout -- .', ['edited']],
  ['git checkout HEAD~ -- edited', ['edited']],
  ['git show HEAD:edited > edited', ['edited']],
  ['git show HEAD~:edited > edited', ['edited']],
  ['git clean -fdx', ['new/untracked']],
  ['rm -r clean edited staged new own .env', ['edited', 'new/untracked']],
  ['git stash; git stash drop', ['edited', 'staged']],
  ['echo more | tee -a edited clean new/untracked', []],
  ['echo more >> edited; git add edited', []],
  ['echo more >> edited; git commit -am x', []],
  ['mv edited moved; chmod +x staged', []],
  ['git stash', []],
  ['git stash -u', []],
  ['git add -A; git commit -m x; git checkout HEAD~2', []],
])('%s discards %j', async (command, expected) => {
  const w = workspace({ '.gitignore': '.env', clean: 'c', edited: 'e0', staged: 's' }, { git: true });
  w.sh('echo e1 > edited; git commit -qam second; echo s2 > staged; git add staged');
  w.write({ edited: 'e2', 'new/untracked': 'u', own: 'o', '.env': 'k' });
  expect(await discardedBy(w, command)).toEqual(expected);
});

test('switching branch on a clean tree discards nothing, whatever the line endings', async () => {
  const w = workspace({ '.gitattributes': '* text eol=crlf', a: '1\r\n' });
  w.sh('exec 2>&1; git init; git add -A; git commit -m a; git switch -c side');
  w.write({ a: '2\r\n', b: '3\r\n' });
  w.sh('git add -A 2>&1; git commit -m b');
  expect(await discardedBy(w, 'git switch -')).toEqual([]);
});

test('asks the repository that a file belongs to, from a subfolder too', async () => {
  const w = workspace({ 'app/a': '1', 'app/b': '2' }, { git: true });
  w.sh('git init -q app/lib; cd app/lib; echo 3 > c; git add c; git commit -qm c; echo 4 > d; echo 5 > ../a');
  const app = w.open({ root: w.at('app') });
  const before = await app.take();
  w.sh('rm app/[ab] app/lib/[cd]');
  expect(await findDiscarded(app, before, await app.take(), new Set())).toEqual(['a', 'lib/d']);
});

test('without git there is no uncommitted work', async () => {
  expect(await discardedBy(workspace({ a: '1' }), 'rm a')).toEqual([]);
});

test('changedSince goes by ctime, and takes a deletion as earlier', () => {
  const w = workspace({ a: '' });
  w.sh('touch -d 2001-01-01 a');
  const { ctimeMs } = statSync(w.at('a'));
  expect([ctimeMs - 1, ctimeMs].map((time) => changedSince(w.dir, ['a', 'gone'], time))).toEqual([['a'], []]);
});
