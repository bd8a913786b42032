import * as fs from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterEach, describe, expect, test, vi } from 'vitest';
import { workspace } from './support.ts';

vi.mock('node:fs', { spy: true });
afterEach(() => vi.resetAllMocks());

const FILES = { 'a/deep/x': '1', 'b/y': '2', top: '3' };
const pathsGivenTo = (spied: typeof fs.openSync | typeof fs.lstatSync, folder: string) =>
  vi
    .mocked(spied)
    .mock.calls.flatMap(([path]) =>
      String(path).startsWith(`${folder}/`) ? [String(path).slice(folder.length + 1)] : [],
    );

test.each([
  ['mv a c', 'echo 9 > c/deep/x', ['c/deep/x']],
  ['mv a t; mv b a; mv t b', 'echo 9 | tee a/y b/deep/x', ['a/y', 'b/deep/x']],
  ['rm -r a; mkdir -p a/deep', 'echo 9 > a/deep/z', ['a/deep/z']],
  ['mv a ../away; mkdir a', 'echo 9 | tee ../away/deep/x a/z', ['a/z']],
  ['mv ../work ../old; cp -a ../old ../work', 'echo 9 > b/y', ['b/y']],
  ['cd ..; cp -a work copy; rm -r work; cp -a copy work', 'echo 9 > b/y', ['b/y']],
  ['true', 'ln top b/twin; echo 9 >> b/twin', ['b/twin', 'top']],
  ['ln top ../twin; touch top', 'echo 9 >> ../twin', ['top']],
])('after `%s`, sees `%s`', async (first, second, expected) => {
  const w = workspace(FILES);
  await w.agent(first);
  expect(await w.changedBy(second)).toEqual(expected);
  expect((await w.snapshots.take()).id).toBe((await w.open().take()).id);
});

test('sees writes of one size, however quickly they follow a snapshot', async () => {
  const w = workspace(FILES);
  const ids = new Set<string>();
  for (let n = 100; n < 140; n++) {
    fs.writeFileSync(w.at('top'), `${n}`);
    ids.add((await w.snapshots.take({ thorough: n % 2 === 0 })).id);
  }
  expect(ids.size).toBe(40);
});

test('a later run reads no file whose stamp is the same, and does without a damaged stat cache', async () => {
  const w = workspace(FILES);
  // Until the files are too old to be written again unnoticed.
  await sleep(40);
  await w.snapshots.take();
  await w.snapshots.close();
  w.sh('cp -p top ../t; printf 4 > top; touch -r ../t top');
  vi.clearAllMocks();
  const { id } = await w.open().take();
  expect(pathsGivenTo(fs.openSync, w.dir)).toEqual(['top']);
  const cache = fs.readFileSync(`${w.folder}/stat-cache`, 'utf8');
  for (const damaged of [cache.slice(0, -9), cache.replaceAll('[[', '[7,null,['), cache.replaceAll('\t', ''), '\n']) {
    fs.writeFileSync(`${w.folder}/stat-cache`, damaged);
    expect((await w.open().take()).id).toBe(id);
  }
});

test('warming up stores nothing of a workspace that is new, and does not hold up closing', async () => {
  const w = workspace(FILES);
  const { signal } = new AbortController();
  w.snapshots.warmUp(signal);
  expect(await w.snapshots.isHeld('/nowhere')).toBe(true);
  expect(fs.existsSync(w.folder)).toBe(false);

  await w.snapshots.take();
  await w.snapshots.close();
  const later = w.open();
  vi.clearAllMocks();
  later.warmUp(signal);
  await later.close();
  expect(pathsGivenTo(fs.lstatSync, w.dir)).toEqual([]);
});

describe.runIf(process.platform === 'linux')('with inotify', () => {
  test('looks only at what changed', async () => {
    const w = workspace(FILES);
    await w.snapshots.take();
    vi.clearAllMocks();
    expect(await w.changedBy('echo 9 > b/y')).toEqual(['b/y']);
    expect(pathsGivenTo(fs.lstatSync, w.dir).filter((path) => path !== '.git')).toEqual(['b', 'b/y']);
  });

  test('after warming up, a first snapshot looks only at what has changed since', async () => {
    const w = workspace(FILES);
    const earlier = await w.snapshots.take();
    await w.snapshots.close();
    const later = w.open();
    const looked = () => pathsGivenTo(fs.lstatSync, w.dir).filter((path) => path !== '.git');
    async function warmUp() {
      vi.clearAllMocks();
      later.warmUp(new AbortController().signal);
      // This waits its turn, and looks at nothing.
      await later.isHeld('/nowhere');
      return looked();
    }
    expect(await warmUp()).toContain('top');
    w.sh('echo 9 > b/y');
    vi.clearAllMocks();
    const { id } = await later.take();
    expect(looked()).toEqual(['b', 'b/y']);
    expect(await later.diff(earlier.id, id)).toMatchObject([{ path: 'b/y' }]);
    // Once for each turn, for what the watcher cannot hear.
    expect(await warmUp()).toEqual([]);
    later.beginAgain();
    expect(await warmUp()).toContain('top');
  });

  test("misses nothing when the kernel's queue overflows, even from another workspace's events", async () => {
    const [w, noisy] = [workspace(FILES), workspace({ a: '', b: '' })];
    await noisy.snapshots.take();
    const limit = Number(fs.readFileSync('/proc/sys/fs/inotify/max_queued_events', 'utf8'));
    const flood = `for ((n = 0; n < ${limit}; n++)); do echo >&3; echo >&4; done 3>${noisy.at('a')} 4>${noisy.at('b')}`;
    expect(await w.changedBy(`${flood}; echo 9 > b/y; mkdir c`)).toEqual(['b/y']);
    expect(await w.changedBy('touch c/new')).toEqual(['c/new']);
  });

  test('walks the tree when it runs out of watches', async () => {
    const w = workspace(FILES);
    await w.snapshots.take();
    vi.mocked(fs.watch).mockImplementation(() => {
      throw Object.assign(new Error('limit reached'), { code: 'ENOSPC' });
    });
    await w.agent('mkdir c');
    expect(await w.changedBy('touch c/new; echo 9 > top')).toEqual(['c/new', 'top']);
  });

  test('does not watch a network file system', async () => {
    const w = workspace(FILES);
    vi.mocked(fs.statfsSync).mockReturnValue({ type: 0x6969 } as any);
    expect(await w.changedBy('echo 9 > b/y')).toEqual(['b/y']);
    expect(fs.watch).not.toHaveBeenCalled();
  });
});
