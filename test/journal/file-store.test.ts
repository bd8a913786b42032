import { appendFileSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { bodyOf, textOfBody } from '../../src/core/body.ts';
import { fileStore } from '../../src/journal/file-store.ts';
import { createRequestLog } from '../../src/journal/request-log.ts';
import { bash, play } from '../support/play.ts';
import { project } from '../support/project.ts';
import { eventsOf, notice, storeConformance, storeEvents } from './store-conformance.ts';

storeConformance(async () => fileStore(project().pawlHome));

async function stored(events: any[]) {
  const { pawlHome } = project();
  const store = fileStore(pawlHome);
  const id = await storeEvents(store, events);
  const folder = join(pawlHome, 'runs', id);
  const readBack = (onDamage?: any) => eventsOf(store, id, onDamage);
  return { store, id, folder, log: join(folder, 'journal.jsonl'), readBack };
}

test('an image is stored once, though it is in both a result and a request', async () => {
  const data = `iVBORw0KGgo${'A'.repeat(100_000)}`;
  const request = createRequestLog().encode(bodyOf(JSON.stringify({ url: `data:image/png;base64,${data}` })));
  const { folder, log } = await stored([
    { type: 'call_finished', callId: 'a', content: [{ data }] },
    { type: 'request', ...request },
  ]);
  expect(readdirSync(join(folder, 'blobs'))).toHaveLength(1);
  expect(statSync(log).size).toBeLessThan(1000);
});

test('a run is private', async () => {
  const { folder, log } = await stored([]);
  expect([statSync(folder).mode & 0o777, statSync(log).mode & 0o777]).toEqual([0o700, 0o600]);
});

test('a damaged line is reported, and the rest still reads', async () => {
  const { log, readBack } = await stored([notice('a')]);
  appendFileSync(log, `\0\0\0\n${JSON.stringify(notice('b'))}\n{"type":"noti`);
  const damaged: number[] = [];
  expect(await readBack((line: number) => damaged.push(line))).toEqual([notice('a'), notice('b')]);
  expect(damaged).toEqual([3, 5]);
});

test('a record that follows damage on its line is saved, and one that lost a field is not taken for whole', async () => {
  const { log, readBack } = await stored([]);
  const [b, c] = [notice('b'), notice('c')].map((event) => JSON.stringify(event));
  appendFileSync(log, `\0\0\0${b}\n{"type":"notice","te${c}\n{"type":"reply","step":1}\n`);
  const damaged: number[] = [];
  expect(await readBack((line: number) => damaged.push(line))).toEqual([notice('b'), notice('c')]);
  expect(damaged).toEqual([2, 3, 4]);
});

test('a torn log is appended to on a fresh line, and its bytes stay', async () => {
  const { store, id, log, readBack } = await stored([notice('a')]);
  appendFileSync(log, '{"type":"noti');
  const original = readFileSync(log, 'utf8');
  const journal = await store.reopen(id);
  await journal.append(notice('b') as any);
  await journal.close();
  expect(readFileSync(log, 'utf8').startsWith(original)).toBe(true);
  expect(await readBack()).toEqual([notice('a'), notice('b')]);
});

test('a run has one writer, and a claim whose process id now belongs to another does not count', async () => {
  const { store, id, folder } = await stored([]);
  const first = await store.reopen(id);
  await expect(store.reopen(id)).rejects.toThrow(`in use by process ${process.pid}`);
  await expect(store.remove(id)).rejects.toThrow('in use');
  const claim = readdirSync(folder).find((name) => name.startsWith('lock-')) ?? '';
  await first.close();
  if (process.platform === 'linux') writeFileSync(join(folder, claim.replace(/^(lock-\d+)-\d+/, '$1-1')), '');
  await (await store.reopen(id)).close();
  expect(readdirSync(folder).sort()).toEqual(['journal.jsonl', 'outputs']);
});

test('a newer format is refused by name', async () => {
  const { log, readBack } = await stored([]);
  writeFileSync(log, '{"type":"header","format":2,"pawlVersion":"9.0.0"}\n');
  await expect(readBack()).rejects.toThrow(/Pawl 9.0.0 in format 2. Upgrade/);
});

test('any series of requests can be rebuilt byte for byte', () => {
  const texts = ['é', 'è', '😀', '😁', 'x'.repeat(300), '"/9j/AAAA"', ']'];
  // Some pieces are the same objects from one body to the next, and some only the same bytes.
  const piece = fc.oneof(
    fc.constantFrom(...texts.flatMap(bodyOf)),
    fc.string({ unit: fc.constantFrom(...texts) }).map((text) => Buffer.from(text)),
  );
  const change = fc.record({ dropped: fc.nat(3), added: fc.array(piece, { maxLength: 4 }), isLost: fc.boolean() });
  fc.assert(
    fc.property(fc.array(change), (changes) => {
      const [writing, reading] = [createRequestLog(), createRequestLog()];
      let body: Uint8Array[] = [];
      for (const { dropped, added, isLost } of changes) {
        body = [...body.slice(0, Math.max(0, body.length - dropped)), ...added];
        const record = writing.encode(body);
        // As on a full disk.
        if (isLost) continue;
        writing.apply(record);
        reading.apply(JSON.parse(JSON.stringify(record)));
        expect(reading.body()?.toString()).toBe(textOfBody(body));
      }
    }),
  );
});

test('a call is in the journal before it has any effect', async () => {
  const { outputs } = await play(project(), [bash('tail -n 1 "$PAWL_HOME"/runs/*/journal.jsonl')], { sandbox: 'off' });
  expect(JSON.parse(outputs[0]).type).toBe('call_started');
});

test('the journal grows in step with the run, not with its square', async () => {
  const sizeAfter = async (steps: number) => {
    const p = project();
    const { result } = await play(p, Array(steps).fill(bash('seq 500')));
    return readFileSync(join(p.pawlHome, 'runs', result.run_id, 'journal.jsonl')).length;
  };
  expect(await sizeAfter(40)).toBeLessThan(2 * (await sizeAfter(20)));
});
