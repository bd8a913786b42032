import { spawn } from 'node:child_process';
import { createHash, randomBytes } from 'node:crypto';
import { once } from 'node:events';
import * as fs from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { deflateRawSync } from 'node:zlib';
import { buildSync } from 'esbuild';
import fc from 'fast-check';
import { afterEach, describe, expect, test, vi } from 'vitest';
import type { Snapshots } from '../../src/workspace/snapshots.ts';
import { pruneSnapshots } from '../../src/workspace/store/prune.ts';
import { createWorktree } from '../../src/workspace/worktree/worktree.ts';
import { REPOSITORY, writeFiles } from '../support/project.ts';
import { treeOf, type Workspace, workspace } from './support.ts';

vi.mock('node:fs', { spy: true });
afterEach(() => vi.resetAllMocks());

/** The text of each file in a snapshot. */
async function contentOf(snapshots: Snapshots, id: string) {
  const { trees, objects } = await snapshots.store();
  const files = [...trees.compare(undefined, id)].filter(({ path }) => !path.endsWith('/'));
  return Object.fromEntries(files.map(({ path, after }) => [path, objects.get(after?.id ?? '')?.toString()]));
}

function damage(w: Workspace, text: string) {
  const packs = fs.readdirSync(join(w.folder, 'packs')).map((name) => join(w.folder, 'packs', name));
  const pack = packs.find((path) => fs.readFileSync(path).includes(text)) ?? '';
  fs.writeFileSync(pack, fs.readFileSync(pack, 'latin1').replace(text, text.toUpperCase()), 'latin1');
}

test('reads format 1, written here from its description alone', async () => {
  const w = workspace();
  const records: Buffer[] = [];
  function put(text: string, isDeflated = false) {
    const [id, body] = [
      createHash('sha256').update(text).digest(),
      isDeflated ? deflateRawSync(text) : Buffer.from(text),
    ];
    records.push(id, Buffer.of(Number(isDeflated), 0, 0, body.length >> 8, body.length & 255), body);
    return id.toString('hex');
  }
  const inner = put(`[["gone",{"kind":"absent"}],["l",{"kind":"link","mode":511,"id":"${put('../a')}"}]]`);
  const a = `["a",{"kind":"file","mode":493,"id":"${put('text', true)}","isIgnored":true}]`;
  const id = put(
    `[${a},["big",{"kind":"unheld"}],["d",{"kind":"folder","mode":493,"id":"${inner}","isPartial":true}]]`,
  );
  writeFiles(w.folder, { 'format-1': '', 'packs/any.pack': Buffer.concat([...records, Buffer.from('torn')]) });
  const fork = await createWorktree(w.snapshots, { id }, join(w.base, 'fork'));
  expect(treeOf(fork.workspace)).toEqual({ a: '755 text', 'd/': '755', 'd/l': '-> ../a' });
});

test('refuses a newer format by name', async () => {
  const w = workspace();
  writeFiles(w.folder, { 'format-2': '' });
  await expect(w.snapshots.take()).rejects.toThrow(/format 2.*Update Pawl/);
  await expect(pruneSnapshots(w.folder, [])).rejects.toThrow('format 2');
});

test('a damaged object costs its own file, and is never restored', async () => {
  const w = workspace({ a: 'precious', b: 'sound' });
  await w.agent('echo x | tee a b');
  damage(w, 'precious');
  const { did, conflicts } = await w.undo();
  expect(did).toEqual(['restore b']);
  expect(conflicts).toMatchObject([{ path: 'a', why: expect.stringContaining('damaged') }]);
  expect(w.text('a')).toBe('x\n');
});

test('a damaged listing costs its own folder', async () => {
  const w = workspace({ b: 'sound', 'd/precious': '1' });
  await w.agent('echo x | tee b d/precious');
  damage(w, 'precious');
  expect(await w.undo()).toMatchObject({ did: ['restore b'], uncovered: [expect.stringMatching(/damaged.*: d\.$/)] });
});

test('a full disk is named, and once there is room nothing is missing', async () => {
  const w = workspace({ a: '1' });
  await w.snapshots.take();
  w.write({ a: '2', b: '3' });
  vi.mocked(fs.writeFileSync).mockImplementationOnce((fd, bytes) => {
    fs.writeSync(fd as number, (bytes as Buffer).subarray(0, 50));
    throw Object.assign(new Error('no space left on device'), { code: 'ENOSPC', syscall: 'write' });
  });
  await expect(w.snapshots.take()).rejects.toMatchObject({
    kind: 'environment',
    message: expect.stringMatching(/is full.*Free/),
  });
  expect(await contentOf(w.open(), (await w.snapshots.take()).id)).toEqual({ a: '2', b: '3' });
});

test('every snapshot that was reported survives SIGKILLs of runs that share the store and prune it', async () => {
  const w = workspace();
  const script = join(w.base, 'run.cjs');
  const contents = `import { appendFileSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
    import { openSnapshots } from './src/workspace/snapshots.ts';
    import { pruneSnapshots } from './src/workspace/store/prune.ts';
    const [root, folder, log] = process.argv.slice(2);
    function* reported() { for (const line of readFileSync(log, 'utf8').split('\\n')) yield line.slice(0, 64); }
    mkdirSync(root);
    (async () => {
      for (let n = 0; ; n++) {
        const snapshots = openSnapshots({ root, folder, skip: [], env: {} });
        writeFileSync(root + '/f', 'junk ' + n);
        await snapshots.take();
        writeFileSync(root + '/f', String(n));
        appendFileSync(log, (await snapshots.take()).id + n + '\\n');
        await snapshots.close();
        if (!n) console.log('started');
        await pruneSnapshots(folder, reported());
      }
    })();`;
  buildSync({ stdin: { contents, resolveDir: REPOSITORY }, bundle: true, platform: 'node', outfile: script });
  const log = join(w.base, 'log');
  async function runAndKill(name: string, afterMs: number) {
    const child = spawn(process.execPath, [script, w.at(name), w.folder, log], {
      env: w.env,
      stdio: ['ignore', 'pipe', 'inherit'],
    });
    const exit = once(child, 'exit');
    await Promise.race([once(child.stdout, 'data'), exit]);
    await sleep(afterMs);
    child.kill('SIGKILL');
    expect((await exit)[1]).toBe('SIGKILL');
  }
  for (const [round, waits] of fc.sample(fc.tuple(fc.nat(120), fc.nat(120)), 5).entries()) {
    await Promise.all(waits.map((ms, run) => runAndKill(`${round}-${run}`, ms)));
  }
  const lines = fs.readFileSync(log, 'utf8').trim().split('\n');
  expect(
    await pruneSnapshots(
      w.folder,
      lines.map((line) => line.slice(0, 64)),
    ),
  ).toBe(true);
  for (const line of lines) expect(await contentOf(w.snapshots, line.slice(0, 64))).toEqual({ f: line.slice(64) });
});

describe('pruning', () => {
  test('frees what no kept snapshot needs, and a later run stores again what it must', async () => {
    const w = workspace({ kept: '1' });
    const { before, after } = await w.agent(() => sleep(40, w.write({ big: randomBytes(100_000).toString('hex') })));
    await w.snapshots.close();
    expect(await pruneSnapshots(w.folder, [before.id, 'unknown'])).toBe(true);
    expect(Number(w.sh(`cat ${w.folder}/packs/* | wc -c`))).toBeLessThan(1000);
    const later = w.open();
    expect(await contentOf(later, before.id)).toEqual({ kept: '1' });
    await expect(later.diff(before.id, after.id)).rejects.toThrow('pruned');
    expect(await contentOf(later, (await later.take()).id)).toEqual({ big: w.text('big'), kept: '1' });
  });

  test('does nothing while a run has the store open', async () => {
    const w = workspace({ a: '1' });
    const { id } = await w.snapshots.take();
    expect(await pruneSnapshots(w.folder, [])).toBe(false);
    expect(await contentOf(w.open(), id)).toEqual({ a: '1' });
  });

  test('a run that starts meanwhile waits, and loses nothing', async () => {
    const w = workspace({ a: '1' });
    await w.snapshots.take();
    await w.snapshots.close();
    const [, { id }] = await Promise.all([pruneSnapshots(w.folder, []), w.open().take()]);
    expect(await contentOf(w.open(), id)).toEqual({ a: '1' });
  });
});
