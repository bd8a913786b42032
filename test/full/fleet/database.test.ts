// The store and the registry, on a real PostgreSQL.
import { chmodSync, mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { startPostgres } from '../../../scripts/fleet/servers.mjs';
import { openFleetDatabase } from '../../../src/apps/fleet/database.ts';
import { postgresRegistry } from '../../../src/apps/fleet/registry.ts';
import { dropDayIfUnused, postgresArchive } from '../../../src/journal/postgres/archive.ts';
import { postgresStore } from '../../../src/journal/postgres/store.ts';
import { createHistory } from '../../../src/loop/history.ts';
import { openRun } from '../../../src/loop/run.ts';
import { follow, newTrail } from '../../../src/loop/trail.ts';
import { agentDiff } from '../../../src/workspace/changes/agent-diff.ts';
import { openSnapshots } from '../../../src/workspace/snapshots.ts';
import { restoreSnapshot } from '../../../src/workspace/undo/restore.ts';
import { registryConformance } from '../../apps/service/registry-conformance.ts';
import { eventsOf, headerOf, notice, storeConformance, storeEvents } from '../../journal/store-conformance.ts';
import { project } from '../../support/project.ts';

// Not under the tests' own folder, which only its owner can enter.
const folder = mkdtempSync('/tmp/pawl-database-');
let postgres: any;
beforeAll(async () => {
  chmodSync(folder, 0o711);
  postgres = await startPostgres(join(folder, 'postgres'));
});
afterAll(async () => {
  await postgres?.stop();
  rmSync(folder, { recursive: true, force: true });
});

const newFolder = () => mkdtempSync(join(tmpdir(), 'files-'));

async function connectTo(databaseUrl = postgres.url) {
  const database = await openFleetDatabase({ databaseUrl, log() {} });
  onTestFinished(database.close);
  return database;
}

async function emptied() {
  const database = await connectTo();
  const session = database.session();
  await session.query('delete from pawl_runs; delete from pawl_objects; delete from pawl_rows');
  const storeAt = (epoch?: number, more = {}) =>
    postgresStore(database.session(), { folder: newFolder(), epoch, ...more });
  return { session, storeAt };
}

/** A way to the database that can lose the answer to a statement, after that has been carried out. */
async function lossyDatabase() {
  const line = { losesAfter: '', lost: 0 };
  const proxy = createServer((near) => {
    const far = connect(postgres.port, '127.0.0.1');
    let isDoomed = false;
    near.on('data', (bytes) => {
      if (line.losesAfter && bytes.includes(line.losesAfter)) [isDoomed, line.losesAfter] = [true, ''];
      far.write(bytes);
    });
    far.on('data', (bytes) => (isDoomed ? near.destroy() && line.lost++ : near.write(bytes)));
    near.on('error', () => {}).on('close', () => far.end());
    far.on('error', () => {}).on('close', () => near.destroy());
  });
  await new Promise<void>((resolve) => proxy.listen(0, '127.0.0.1', resolve));
  onTestFinished(() => void proxy.close());
  const database = await connectTo(postgres.url.replace(`:${postgres.port}/`, `:${(proxy.address() as any).port}/`));
  return { line, session: database.session() };
}

describe('the store', () => storeConformance(async () => (await emptied()).storeAt()));
describe('the registry', () =>
  registryConformance(async () => [
    postgresRegistry((await emptied()).session),
    postgresRegistry((await connectTo()).session()),
  ]));

test("a later epoch takes a live run and its workers' runs, and the earlier can neither write nor take them back", async () => {
  const { storeAt } = await emptied();
  const heard: string[] = [];
  const [early, late] = [storeAt(1, { onFenced: ({ message }) => heard.push(message) }), storeAt(2)];
  const header = headerOf();
  const child = headerOf({ parent: header.id });
  const [old, oldChild] = [await early.create(header), await early.create(child)];
  await old.append(notice('a'));

  const taken = await late.reopen(header.id);
  writeFileSync(join(early.outputFolder(header.id), '1.txt'), 'stale');
  for (const journal of [old, oldChild]) await expect(journal.append(notice('stale'))).rejects.toThrow('taken over');
  expect(heard).toHaveLength(2);
  await Promise.all([old.close(), oldChild.close()]);
  await taken.append(notice('b'));
  await taken.close();
  for (const act of [early.reopen, early.remove]) await expect(act(header.id)).rejects.toThrow('taken over');
  await expect(early.reopen(child.id)).rejects.toThrow('taken over');
  await expect(early.create(headerOf({ parent: child.id }))).rejects.toThrow('taken over');
  expect(await eventsOf(late, header.id)).toEqual([notice('a'), notice('b')]);
  await (await late.reopen(header.id)).close();
  expect(() => readFileSync(join(late.outputFolder(header.id), '1.txt'))).toThrow('ENOENT');
});

test('a writer that slept between an append and its side effect asks again whether the run is its own', async () => {
  const [{ storeAt }, header] = [await emptied(), headerOf()];
  const old = await storeAt(1).create(header);
  await old.append(notice('call started'));
  await (await storeAt(2).reopen(header.id)).close();
  await sleep(1050);
  await expect(old.flush()).rejects.toThrow('taken over');
  await old.close();
});

test("a run's outputs and notes come along to another folder, but not a link or what was deleted", async () => {
  const [{ storeAt }, header] = [await emptied(), headerOf()];
  const [here, there] = [storeAt(), storeAt()];
  const journal = await here.create(header);
  const note = (store: any, name: string) => join(store.folderOf(header.id), 'notes', name);
  mkdirSync(note(here, 'deep'), { recursive: true });
  for (const name of ['deep/plan.md', 'gone.md']) writeFileSync(note(here, name), 'first');
  symlinkSync(note(here, 'deep/plan.md'), note(here, 'link'));
  await journal.append(notice('a'));
  writeFileSync(note(here, 'deep/plan.md'), 'second');
  rmSync(note(here, 'gone.md'));
  await journal.append(notice('b'));
  await journal.close();

  await (await there.reopen(header.id)).close();
  expect(readFileSync(note(there, 'deep/plan.md'), 'utf8')).toBe('second');
  for (const name of ['gone.md', 'link']) expect(() => readFileSync(note(there, name))).toThrow('ENOENT');
});

test('damage is reported by its line, and a newer format or newer tables are refused by name', async () => {
  const { session, storeAt } = await emptied();
  const store = storeAt();
  const id = await storeEvents(store, ['a', 'x'.repeat(70_000), 'c', 'd'].map(notice));
  await session.query(`update pawl_files set bytes = '"y"'; update pawl_events set line = '{' where position = 3`);
  const damaged: number[] = [];
  expect([await eventsOf(store, id, (line) => damaged.push(line)), damaged]).toEqual([
    [notice('a'), notice('d')],
    [3, 4],
  ]);

  await session.query(`update pawl_runs set header = '{"format":2,"pawlVersion":"9.0.0"}'`);
  await expect(store.reopen(id)).rejects.toThrow(/Pawl 9.0.0 in format 2. Upgrade/);
  await session.query('update pawl_versions set version = version + 1');
  await expect(connectTo()).rejects.toThrow('Upgrade Pawl');
  await session.query('update pawl_versions set version = version - 1');
});

test('a wrong password is refused at once, and not repeated', async () => {
  const refused = await connectTo(postgres.url.replace(postgres.password, 'wrong-s3cret')).catch((error) => error);
  expect(refused.message).toContain('password authentication failed');
  expect(refused.message).not.toContain('s3cret');
});

test('an append or a commit whose answer is lost happens once', async () => {
  await emptied();
  const { line, session } = await lossyDatabase();
  const [store, registry, header] = [
    postgresStore(session, { folder: newFolder() }),
    postgresRegistry(session),
    headerOf(),
  ];
  line.losesAfter = 'insert into pawl_runs';
  const journal = await store.create(header);
  line.losesAfter = 'insert into pawl_events';
  for (const text of ['a', 'b']) await journal.append(notice(text));
  await journal.close();
  line.losesAfter = 'commit\0';
  await registry.transaction(async (rows) => rows.put('spend', 'a', ((await rows.get('spend', 'a')) ?? 0) + 1));
  expect([line.lost, await registry.get('spend', 'a')]).toEqual([3, 1]);
  expect(await eventsOf(store, header.id)).toMatchObject([notice('a'), notice('b')]);
});

test("an append waits out a crash of the database, and the run's time does not count that, now or when it is resumed", async () => {
  const [{ storeAt }, header] = [await emptied(), headerOf()];
  const store = storeAt();
  const journal = await store.create(header);
  const outOfTime = { outcome: 'over_budget', reason: 'max_time', message: '' } as const;
  await postgres.stop('SIGQUIT');
  const limits = { spentMs: 0, maxTimeMs: 1500, outOfTime };
  const run = openRun({ id: header.id, journal, history: createHistory(), ...limits, listen() {} });
  const recording = run.record(notice('during'));
  await sleep(2000);
  await postgres.start();
  await recording;
  await run.record(notice('after'));
  expect(run.interruption()).toBeUndefined();
  await run.sleep(60_000);
  expect(run.interruption()).toBe(outOfTime);
  await journal.close();

  const trail = { ...newTrail(), lastEventMs: Date.now() };
  for await (const event of store.read(header.id)) follow(trail, event);
  expect(trail.spentMs).toBeLessThan(1500);
  expect(await eventsOf(store, header.id)).toMatchObject([notice('during'), notice('after')]);
});

test('a snapshot is restored in another clone, diffed with no workspace, and dropped with the last run of its day', async () => {
  const [{ session, storeAt }, header] = [await emptied(), headerOf()];
  const archive = postgresArchive(session, header.id);
  const files = {
    '.gitignore': 'deps/\n',
    'same/deep/a': 'same',
    'was-file': '1',
    'was-folder/b': '2',
    'gone/c': '3',
    edited: 'old\n',
  };
  const [here, there] = [project(files, { git: true }), project(files, { git: true })];
  function snapshotsIn(root: string, earlier: string[], from = archive) {
    const snapshots = openSnapshots({
      root,
      folder: newFolder(),
      skip: [],
      env: here.env,
      shared: { archive: from, earlier },
    });
    onTestFinished(snapshots.close);
    return snapshots;
  }
  const taker = snapshotsIn(here.dir, []);
  const first = await taker.take();
  here.sh(`rm -r was-file was-folder gone; mkdir -p was-file empty deps; echo 4 | tee was-file/d was-folder deps/e
    echo new > edited; chmod +x edited; ln -s /nowhere link; printf '\\0\\377' > binary`);
  const last = await taker.take({ thorough: true });
  const ids = [first.id, last.id];

  expect(await restoreSnapshot(snapshotsIn(there.dir, ids), last.id)).toEqual(['deps']);
  const listing = `find . -name .git -prune -o -name deps -prune -o -printf '%p %y %m %l\\n' -type f -exec cksum {} + | sort`;
  expect(there.sh(listing)).toBe(here.sh(listing));

  const history = [
    { ...first, by: 'outside', step: 0 },
    { ...last, by: 'agent', step: 1 },
  ] as const;
  const reader = snapshotsIn('/nowhere', ids, { ...archive, forDiffs: { needs: (name) => name === '.gitignore' } });
  expect(await agentDiff(reader, history)).toEqual(await agentDiff(taker, history));
  const { objects, trees } = await reader.store();
  const isFetched = (path: string) => objects.has((trees.find(last.id, path) as any).id);
  expect(['same/deep/a', '.gitignore'].map(isFetched)).toEqual([false, true]);

  const store = storeAt();
  await storeEvents(store, [], header);
  await storeEvents(store, [], headerOf({ parent: header.id }));
  const leftAfterDrop = async () => {
    await dropDayIfUnused(session, header.id.slice(0, 8));
    return (await session.query('select from pawl_objects')).length;
  };
  expect(await leftAfterDrop()).toBeGreaterThan(10);
  await store.remove(header.id);
  expect([await store.ids(), await leftAfterDrop()]).toEqual([[], 0]);
});
