import { chmodSync, lstatSync, readdirSync, readFileSync, statSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { bash, edit, lastText, play, read, write } from '../support/play.ts';
import { latin1, project } from '../support/project.ts';

test('a byte order mark is hidden, and exactly one survives an edit and an overwrite', async () => {
  const p = project({ 'a.txt': '\ufeffone\ntwo\n' });
  const afterEdit = () => {
    expect(p.text('a.txt')).toBe('\ufeff1\ntwo\n');
    return write('a.txt', '\ufeffnew\n');
  };
  const { outputs } = await play(p, [read('a.txt'), edit('a.txt', 'one', '1'), afterEdit]);
  expect(outputs[0]).toBe('1\tone\n2\ttwo');
  expect(p.text('a.txt')).toBe('\ufeffnew\n');
});

test('Windows-1252 bytes survive, and text that the encoding cannot hold is refused', async () => {
  const p = project({ 'a.txt': latin1('one\ncaf\xe9 \x99\n') });
  const { outputs } = await play(p, [read('a.txt'), edit('a.txt', 'one', '1 €'), edit('a.txt', '1', '一')]);
  expect(outputs[0]).toContain('café ™');
  expect(outputs[2]).toContain('cannot safely hold "一"');
  expect(p.bytes('a.txt')).toBe('1 \x80\ncaf\xe9 \x99\n');
});

test('one stray byte in a UTF-8 file is kept, and does not garble the rest', async () => {
  const p = project({ 'a.txt': Buffer.concat([Buffer.from('né ü\n'), Buffer.of(0xff)]) });
  await play(p, [edit('a.txt', 'né', '一')]);
  expect(readFileSync(p.at('a.txt'))).toEqual(Buffer.concat([Buffer.from('一 ü\n'), Buffer.of(0xff)]));
});

test('an overwrite keeps the encoding and the line ends', async () => {
  const p = project({ 'a.txt': Buffer.from('\ufeffa\r\nb\r\n', 'utf16le'), 'mixed.txt': 'a\r\nb\nc\r\n' });
  await play(p, [read('a.txt'), write('a.txt', 'x\ny\n'), read('mixed.txt'), write('mixed.txt', 'a\nb\nc\nd\n')]);
  expect(readFileSync(p.at('a.txt'), 'utf16le')).toBe('\ufeffx\r\ny\r\n');
  expect(p.text('mixed.txt')).toBe('a\r\nb\nc\r\nd\r\n');
});

test('the mode and a link to the file survive, and no draft is left', async () => {
  const p = project({ 'run.sh': 'echo a\n' });
  chmodSync(p.at('run.sh'), 0o755);
  symlinkSync('run.sh', p.at('link'));
  await play(p, [edit('link', 'a', 'b')]);
  expect(p.text('run.sh')).toBe('echo b\n');
  expect(statSync(p.at('run.sh')).mode & 0o777).toBe(0o755);
  expect(lstatSync(p.at('link')).isSymbolicLink()).toBe(true);
  expect(readdirSync(p.dir).sort()).toEqual(['link', 'run.sh']);
});

test('a file that was never read is not overwritten, even after an edit to it', async () => {
  const p = project({ 'a.txt': 'precious\n' });
  const { outputs } = await play(p, [write('a.txt', 'gone'), edit('a.txt', 'pre', 'Pre'), write('a.txt', 'gone')]);
  expect([outputs[0], outputs[2]]).toEqual(Array(2).fill(expect.stringContaining('you have not read it')));
  expect(p.text('a.txt')).toBe('Precious\n');
});

test('a file that is in the task, whole, may be overwritten', async () => {
  const pasted = 'def leap(year):\n    """Whether it has 366 days."""\n';
  const p = project({ 'a.py': pasted, 'b.py': `${pasted}    return True\n` });
  const task = `Finish this:\n\n${pasted}`;
  const { outputs } = await play(p, [write('a.py', 'pass\n'), write('b.py', 'pass\n')], { task });
  expect(outputs).toEqual([expect.stringContaining('Replaced'), expect.stringContaining('you have not read it')]);
});

test('what an overwrite replaces where no snapshot reaches is kept with the run', async () => {
  const p = project({ '../a.txt': 'precious\n' });
  const options = { sandbox: 'off', approve: 'risky', onApproval: () => true };
  const { result } = await play(p, [read('../a.txt'), write('../a.txt', 'new\n')], options);
  const blobs = join(p.pawlHome, 'runs', result.run_id, 'blobs');
  expect(readdirSync(blobs).map((name) => readFileSync(join(blobs, name), 'utf8'))).toEqual(['precious\n']);
});

test('a change by someone else is reported once, and blocks an overwrite until it is read', async () => {
  const p = project({ 'a.txt': 'old\n' });
  const meanwhile = () => {
    p.write({ 'a.txt': 'you\n' });
    return write('a.txt', 'stale\n');
  };
  const { outputs, requests, ofType } = await play(
    p,
    [read('a.txt'), meanwhile, read('a.txt'), write('a.txt', 'new\n')],
    { checks: [] },
  );
  expect(outputs[1]).toContain('has changed since you read it');
  expect(lastText(requests[2])).toContain('Changed or removed since you read it: a.txt');
  expect(outputs[2]).toBe('1\tyou');
  expect(ofType('notice')).toHaveLength(1);
  expect(p.text('a.txt')).toBe('new\n');
});

test("a command's change is reported, but not a touch or the model's own edit", async () => {
  const p = project({ a: '1', b: '1', c: '1' });
  const { ofType } = await play(
    p,
    [read('a'), read('b'), read('c'), edit('a', '1', '2'), bash('touch b; echo 2 > c')],
    { checks: [] },
  );
  expect(ofType('notice').map(({ text }) => text)).toEqual([expect.stringContaining('read it: c.')]);
});

test('write makes folders, and may replace what it wrote itself', async () => {
  const p = project();
  const { statuses } = await play(p, [write('x/y/new.txt', 'a\n'), write('x/y/new.txt', 'b\n')]);
  expect(statuses).toEqual(['ok', 'ok']);
  expect(p.text('x/y/new.txt')).toBe('b\n');
});

test('folders, binaries, missing and oversized files are refused by name', async () => {
  const p = project({ 'dir/x': '', bin: Buffer.of(1, 0, 0, 2, 3), big: 'x'.repeat(9 << 20) });
  const { outputs } = await play(p, [
    write('dir', 'x'),
    edit('bin', 'a', 'b'),
    edit('no', 'a', 'b'),
    edit('big', 'a', 'b'),
  ]);
  expect(outputs).toEqual(
    ['is a folder', 'binary', 'does not exist', 'limit is 8 MiB'].map((part) => expect.stringContaining(part)),
  );
});

test('a rewritten file keeps its lone CRs and its stray bytes', async () => {
  const p = project({ mac: 'a\rb\r', stray: latin1('\xc3\xa9\xc3\xa9 \x99\nb\n') });
  const { outputs } = await play(p, [
    read('mac'),
    read('stray'),
    write('mac', 'a\nc\n'),
    write('stray', 'éé \ufffd\nc\n'),
  ]);
  expect(outputs[0]).toBe('1\ta\n2\tb');
  expect([p.bytes('mac'), p.bytes('stray')]).toEqual(['a\rc\r', '\xc3\xa9\xc3\xa9 \x99\nc\n']);
});

test('a file in an 8-bit encoding that is not Western takes ASCII only', async () => {
  const cyrillic = '\xef\xf0\xe8\xe2\xe5\xf2 \xe9';
  const p = project({ a: latin1(`${cyrillic} one\n`) });
  const { statuses } = await play(p, [edit('a', 'one', 'é'), edit('a', 'one', 'two')]);
  expect([statuses, p.bytes('a')]).toEqual([['error', 'ok'], `${cyrillic} two\n`]);
});
