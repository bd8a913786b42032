import { existsSync, readdirSync, readFileSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test, vi } from 'vitest';
import { PAWL, pawl, serve, start, startPawl } from '../support/command.ts';
import { eventsOf, logOf } from '../support/crash.ts';
import { bash, edit, play, write } from '../support/play.ts';
import { project } from '../support/project.ts';
import { HAS_SANDBOX } from '../support/walls.ts';

const LINES = 'one\ntwo\nthree\nfour\nfive\nsix\n';
const undo = (p: any, ...args: string[]) => pawl(p, ['undo', '--last', ...args]);

test.each(['git reset --hard', 'git restore .', 'git checkout -- a', 'git show HEAD:a > a'])(
  '%s: the user and the model hear what was discarded, and undo brings it back',
  async (command) => {
    const p = project({ a: 'committed' }, { git: true });
    p.write({ a: 'uncommitted' });
    const { id, outputs, warnings } = await play(p, [bash(command)]);
    expect(p.text('a')).toBe('committed');
    for (const told of [outputs[0], warnings]) expect(told).toContain('discarded uncommitted work in a');
    expect(warnings).toContain(`pawl undo ${id} --to 0`);
    await undo(p);
    expect(p.text('a')).toBe('uncommitted');
  },
);

test.each([true, false])(
  'undo reverts shell changes, previews, goes to a step, and is undone (git: %s)',
  async (git) => {
    const p = project({ a: 'old', gone: 'precious' }, { git });
    p.write({ 'output.dat': 'untracked' });
    await play(p, [edit('a', 'old', 'mid'), bash('sed -i s/mid/new/ a; rm gone; mkdir d; echo x > d/made')]);
    const files = () => ['a', 'gone', 'd/made', 'output.dat'].map(p.text);
    const final = files();

    expect((await undo(p, '--dry-run')).stdout).toMatch(/delete +d\/made.*Nothing was done/s);
    expect(files()).toEqual(final);
    await undo(p, '--to', '1');
    expect([...files(), existsSync(p.at('d'))]).toEqual(['mid', 'precious', undefined, 'untracked', false]);
    expect((await undo(p)).stdout).toContain('--redo');
    expect(p.text('a')).toBe('old');
    expect((await undo(p)).stdout).toContain('Nothing to undo');
    await undo(p, '--redo');
    await undo(p, '--redo');
    expect(files()).toEqual(final);
  },
);

test('what others changed between steps and afterwards is kept, and is in neither diff nor changed_files', async () => {
  const p = project({ shared: LINES, theirs: 'old' });
  const meddle = () => {
    p.write({ theirs: 'between steps', shared: p.text('shared')?.replace('six', 'SIX') ?? '' });
    return bash('echo x > made');
  };
  const { result } = await play(p, [bash('sed -i s/one/ONE/ shared'), meddle]);
  p.write({ later: 'afterwards' });
  expect(result.changed_files).toEqual(['made', 'shared']);
  const { stdout } = await pawl(p, ['diff', '--last']);
  expect(stdout.match(/^[+-]\w+/gm)).toEqual(['+x', '-one', '+ONE']);
  expect((await undo(p)).code).toBe(0);
  expect(['shared', 'theirs', 'later', 'made'].map(p.text)).toEqual([
    LINES.replace('six', 'SIX'),
    'between steps',
    'afterwards',
    undefined,
  ]);
});

test("of two runs in one tree, only the one's changes revert, and an overlap is a conflict", async () => {
  const p = project({ first: '0', second: '0', both: LINES });
  const { id } = await play(p, [bash('printf 1 > first; sed -i s/one/1/ both')]);
  await play(p, [bash('printf 2 > second; sed -i s/1/2/ both')]);
  const { code, lines } = await pawl(p, ['undo', id, '--json']);
  expect([code, lines[0].conflicts]).toMatchObject([1, [{ path: 'both' }]]);
  expect(['first', 'second', 'both'].map(p.text)).toEqual(['0', '2', LINES.replace('one', '2')]);
  expect((await pawl(p, ['undo', id])).stdout).toMatch(/No file was changed\. Settle the conflict above by hand\.\n$/);
});

test("the user's index, refs and stash stay as they are, and the diff applies", async () => {
  const p = project({ a: '1\n', b: '1\n' }, { git: true });
  p.sh('echo 2 > a; git stash -q; echo 3 > b; git add b');
  const gitState = () => p.sh('find .git -type f | sort | xargs cksum');
  const before = gitState();
  await play(p, [bash('echo 4 > a; echo 5 > c')]);
  const { stdout: patch } = await pawl(p, ['diff', '--last']);
  await undo(p);
  expect(gitState()).toBe(before);
  p.write({ '../patch': patch });
  p.sh('git apply ../patch');
  expect(['a', 'c'].map(p.text)).toEqual(['4\n', '5\n']);
});

test('undo names what it cannot cover', async () => {
  const p = project({ '.gitignore': 'out/\n' }, { git: true });
  const replies = [bash('mkdir out; touch out/x; git commit -q --allow-empty -m x'), write('../outside', 'x')];
  await play(p, replies, { sandbox: 'off', approve: 'risky', onApproval: () => true });
  expect((await undo(p)).stdout.split('Not covered:')[1]).toSatisfy((text: string) =>
    ['out', 'HEAD', 'no sandbox', join(p.base, 'outside')].every((word) => text.includes(word)),
  );
});

test.runIf(HAS_SANDBOX)('undo names an approved write outside the workspace once', async () => {
  const p = project({}, { git: true });
  const outside = join(project().base, 'outside');
  const run = await play(p, [write(outside, 'x')], { sandbox: 'workspace', approve: 'risky', onApproval: () => true });
  expect(run.ofType('approval')).toHaveLength(1);
  const notCovered = (await undo(p)).stdout.split('Not covered:')[1];
  expect(notCovered.trim().split('\n')[0]).toBe(`Step 1 wrote ${outside}, outside the workspace.`);
  expect(notCovered).not.toContain('was allowed');
});

test('a file that a tool wrote in an ignored folder is put back, and a background job counts as the agent', async () => {
  const p = project({ '.gitignore': 'out/\n', 'out/a': 'old' }, { git: true });
  const job = bash('sleep 0.2; echo x > late', { background: true });
  await play(p, [
    edit('out/a', 'old', 'new'),
    job,
    { ...bash('until test -e late; do sleep 0.05; done'), delayMs: 500 },
  ]);
  await undo(p);
  expect(['out/a', 'late'].map(p.text)).toEqual(['old', undefined]);
});

test('undo names what changed while only a job ran, which may be the work of the user', async () => {
  const p = project();
  const whileThinking = () => p.write({ mine: 'notes' }) ?? bash('touch made');
  await play(p, [bash('sleep 600', { background: true }), whileThinking]);
  expect((await undo(p)).stdout).toContain('taken for its work: mine. If a change was yours');
  await undo(p, '--redo');
  expect(p.text('mine')).toBe('notes');
});

test("undo says which of its files stay staged in git's index", async () => {
  const p = project({ a: 'a', b: 'b', c: 'c' }, { git: true });
  p.sh('echo mine > c; git add c');
  await play(p, [bash('git mv a z; echo new > b')]);
  expect((await undo(p)).stdout).toContain('keeps what is staged of a, z. ');
});

test('the patch of a run that changed binary files applies, both ways', async () => {
  const p = project({ text: 'old\n', changed: '\0old', gone: '\0gone' }, { git: true });
  await play(p, [bash("echo new > text; printf '\\0new' > changed; printf '\\0made' > made; rm gone")]);
  writeFileSync(join(p.base, 'patch'), (await pawl(p, ['diff'])).stdout);
  expect(p.sh('git apply --reverse ../patch; git status --short')).toBe('');
  p.sh('git apply ../patch');
  expect(['text', 'changed', 'made', 'gone'].map(p.text)).toEqual(['new\n', '\0new', '\0made', undefined]);
});

test('an undo that was cut off is recorded by the next command, and can be taken back', async () => {
  const p = project({ a: 'old' });
  await play(p, [bash('printf new > a; touch made')]);
  await undo(p);
  writeFileSync(logOf(p), readFileSync(logOf(p), 'utf8').replace(/[^\n]+\n$/, ''));
  expect(eventsOf(p).at(-1).type).toBe('undo_started');
  await undo(p, '--redo');
  expect(['a', 'made'].map(p.text)).toEqual(['new', '']);
});

test("with any one checkpoint lost, undo still keeps other people's changes", async () => {
  const p = project();
  await play(p, [bash('touch one'), () => p.write({ mine: '' }) ?? bash('touch two')]);
  const lines = readFileSync(logOf(p), 'utf8').split('\n');
  const checkpoints = [...lines.keys()].filter((index) => lines[index].startsWith('{"type":"checkpoint"'));
  const plans = [];
  for (const index of checkpoints) {
    writeFileSync(logOf(p), lines.with(index, '\0\0').join('\n'));
    plans.push((await undo(p, '--dry-run', '--json')).lines[0].actions.map(({ path }: any) => path).join());
  }
  expect(plans).toEqual(['one,two', 'one,two', 'one,two', 'one']);
});

test("after a crash, the user's later work stays theirs, even past a resume that the disk refused", async () => {
  const p = project({ both: 'start\n' });
  const first = startPawl(p, (await serve([bash('echo agent >> both; touch begun; sleep 60')])).run);
  await vi.waitFor(() => expect(p.text('begun')).toBe(''), { timeout: 30_000 });
  first.child.kill('SIGKILL');
  await first.finished;
  await sleep(400);
  p.write({ mine: '', both: 'mine\nagent\n' });
  const limit = `ulimit -f ${Math.floor(statSync(logOf(p)).size / 1024)}; exec "$@"`;
  expect((await start(p, ['bash', '-c', limit, 'bash', process.execPath, PAWL, 'resume']).finished).code).toBe(6);
  const [{ actions, not_covered }] = (await undo(p, '--json')).lines;
  expect(actions).toEqual([{ path: 'begun', action: 'delete' }]);
  expect(not_covered.join()).toMatch(/after a crash.*both/);
});

test('a resumed model is told of the undo', async () => {
  const p = project();
  const { run, server } = await serve([bash('touch made')]);
  await pawl(p, run);
  await undo(p);
  const { lines } = await pawl(p, ['resume', '--last', 'Try again.', '--json']);
  expect(server.requests.at(-1)?.text).toContain('used undo');
  expect(lines.at(-1).changed_files).toEqual([]);
});

test('runs that have been idle too long are pruned with their snapshots, but never the newest twenty', async () => {
  const p = project();
  const off = { sandbox: 'off' };
  const sizeOfSnapshots = () => Number.parseInt(p.sh('du -sk "$PAWL_HOME/workspaces"'), 10);
  const old = await play(p, [bash('head -c 2000000 /dev/urandom > big'), bash('rm big')], off);
  const active = await play(p, [bash('echo x > made')], off);
  for (let count = 0; count < 20; count++) await play(p, [], off);
  const age = (path: string) => utimesSync(path, new Date('2020-01-01'), new Date('2020-01-01'));
  for (const id of readdirSync(join(p.pawlHome, 'runs'))) if (id !== active.id) age(logOf(p, id));
  p.sh('find "$PAWL_HOME/workspaces" -exec touch -t 202001010000 {} +');
  expect(sizeOfSnapshots()).toBeGreaterThan(1500);

  await play(p, [], off);
  const left = readdirSync(join(p.pawlHome, 'runs'));
  expect([left.length, left.includes(old.id), left.includes(active.id)]).toEqual([21, false, true]);
  expect(sizeOfSnapshots()).toBeLessThan(500);
  expect((await pawl(p, ['diff', active.id])).stdout).toContain('+x');
  expect(readFileSync(logOf(p, active.id), 'utf8')).toContain('made');
});
