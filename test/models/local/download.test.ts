import { randomBytes } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, it, vi } from 'vitest';
import type { Progress } from '../../../src/core/model.ts';
import { download, partPath } from '../../../src/models/local/download.ts';
import { lookUp } from '../../../src/models/local/hub.ts';
import type { ModelOptions } from '../../../src/models/options.ts';
import { answer, type Handler, serveFile, sha256, startServer, tempFolder } from './fake-hub.ts';

const ENTRY = { repository: 'maker/model', file: 'model.gguf', bytes: 123 };
const CONTENTS = randomBytes(300_000);

async function setUp(handle: Handler, env = {}) {
  const hub = await startServer(handle);
  const path = join(tempFolder(), 'model.gguf');
  const progress: Progress[] = [];
  const options: ModelOptions = { env: { HF_ENDPOINT: hub.url, ...env }, onProgress: (step) => progress.push(step) };
  const find = () => lookUp(ENTRY, options);
  return {
    hub,
    path,
    progress,
    options,
    find,
    fetch: async (more: ModelOptions = {}) => download(await find(), path, { ...options, ...more }),
    leavePart: async (contents: Buffer) => writeFileSync(partPath(await find(), path), contents),
    files: () => readdirSync(dirname(path)),
    ranges: () => hub.requests.filter(({ method }) => method === 'GET').map(({ headers }) => headers.range),
    holds: (contents: Buffer) => readFileSync(path).equals(contents),
  };
}

describe('a download', () => {
  it('fetches by name, reports from nothing to everything, and leaves only the file', async () => {
    const { hub, fetch, holds, files, progress } = await setUp(serveFile(CONTENTS));
    await fetch();
    expect(hub.requests[0]?.url).toBe('/maker/model/resolve/main/model.gguf');
    expect(holds(CONTENTS)).toBe(true);
    expect(files()).toEqual(['model.gguf']);
    const bar = progress.filter(({ totalBytes }) => totalBytes === CONTENTS.length).map(({ doneBytes }) => doneBytes);
    expect([bar[0], bar.at(-1)]).toEqual([0, CONTENTS.length]);
  });

  it('carries on after a cancel', async () => {
    const { hub, path, find, fetch, holds, ranges } = await setUp(
      serveFile(CONTENTS, { after: { bytes: 1000, act: 'stall' } }),
    );
    const part = partPath(await find(), path);
    const cancel = new AbortController();
    const cancelled = fetch({ signal: cancel.signal });
    await vi.waitFor(() => expect(statSync(part).size).toBe(1000), 20_000);
    cancel.abort(new Error('Ctrl+C'));
    await expect(cancelled).rejects.toThrow('Ctrl+C');
    expect(existsSync(path)).toBe(false);

    hub.handle = serveFile(CONTENTS);
    await fetch();
    expect(ranges()).toEqual([undefined, 'bytes=1000-']);
    expect(holds(CONTENTS)).toBe(true);
  });

  it('outlasts a connection that keeps dropping', async () => {
    const { fetch, holds, ranges } = await setUp(serveFile(CONTENTS, { after: { bytes: 60_000, act: 'drop' } }));
    await fetch();
    expect(ranges().length).toBeGreaterThanOrEqual(5);
    expect(holds(CONTENTS)).toBe(true);
  });

  it('starts again when the server ignores the range', async () => {
    const { fetch, holds, leavePart, ranges } = await setUp(serveFile(CONTENTS, { ignoresRange: true }));
    await leavePart(CONTENTS.subarray(0, 500));
    await fetch();
    expect(ranges()).toEqual(['bytes=500-']);
    expect(holds(CONTENTS)).toBe(true);
  });

  it('discards the start of a file that has changed since', async () => {
    const { hub, fetch, holds, leavePart, files } = await setUp(serveFile(CONTENTS));
    await leavePart(CONTENTS.subarray(0, 500));
    const changed = randomBytes(CONTENTS.length);
    hub.handle = serveFile(changed);
    await fetch();
    expect(holds(changed)).toBe(true);
    expect(files()).toEqual(['model.gguf']);
  });

  it('does not resume when the server gives no way to tell versions apart', async () => {
    const { fetch, holds, leavePart } = await setUp(serveFile(CONTENTS, { etag: null }));
    await leavePart(randomBytes(500));
    await fetch();
    expect(holds(CONTENTS)).toBe(true);
  });

  it('only checks a part that is already whole', async () => {
    const { fetch, holds, leavePart, ranges } = await setUp(serveFile(CONTENTS));
    await leavePart(CONTENTS);
    await fetch();
    expect(ranges()).toEqual([]);
    expect(holds(CONTENTS)).toBe(true);
  });

  it('happens once when two ask at the same time', async () => {
    const { fetch, holds, ranges } = await setUp(serveFile(CONTENTS));
    await Promise.all([fetch(), fetch()]);
    expect(ranges()).toHaveLength(1);
    expect(holds(CONTENTS)).toBe(true);
  });

  it('is not held up by the lock of a killed process', async () => {
    const { path, fetch, files } = await setUp(serveFile(CONTENTS));
    writeFileSync(`${path}.lock-${2 ** 30}-killed`, '');
    await fetch();
    expect(files()).toEqual(['model.gguf']);
  });
});

describe('a download that goes wrong', () => {
  it('discards a file with the wrong checksum', async () => {
    const { fetch, files } = await setUp(serveFile(CONTENTS, { etag: 'a'.repeat(64) }));
    await expect(fetch()).rejects.toThrow('wrong checksum');
    expect(files()).toEqual([]);
  });

  it('discards a file that is longer than stated', async () => {
    const { path, options, find, files } = await setUp(serveFile(CONTENTS));
    await expect(download({ ...(await find()), bytes: 100 }, path, options)).rejects.toThrow('wrong size');
    expect(files()).toEqual([]);
  });

  it('gives up on a silent server', async () => {
    const { hub, path, options, find } = await setUp(serveFile(CONTENTS));
    const remote = await find();
    hub.handle = () => {};
    await expect(download(remote, path, { ...options, idleTimeoutMs: 50 })).rejects.toThrow(
      /nothing arrived.*Try again/,
    );
  });

  it('gives up on a server that never gets further', async () => {
    const { fetch } = await setUp(serveFile(CONTENTS, { ignoresRange: true, after: { bytes: 1000, act: 'stall' } }));
    await expect(fetch({ idleTimeoutMs: 200 })).rejects.toThrow('nothing arrived');
  });

  it('refuses before fetching what cannot fit', async () => {
    const { fetch, ranges } = await setUp(answer(200, { 'content-length': 1e15 }));
    await expect(fetch()).rejects.toThrow(/of disk space .* is free/);
    expect(ranges()).toEqual([]);
  });

  it.runIf(existsSync('/dev/full'))('says so when the disk fills up', async () => {
    const { path, find, fetch } = await setUp(serveFile(CONTENTS));
    symlinkSync('/dev/full', partPath(await find(), path));
    await expect(fetch()).rejects.toThrow(/The disk that holds .* is full/);
  });

  it('says so when the folder cannot be made', async () => {
    const { path, options, find } = await setUp(serveFile(CONTENTS));
    writeFileSync(path, '');
    await expect(download(await find(), join(path, 'models', 'x.gguf'), options)).rejects.toThrow('Cannot write to');
  });
});

describe('the hub', () => {
  it('states size and checksum on its redirect, and alone gets the token', async () => {
    const storage = await startServer(serveFile(CONTENTS, { etag: 'b'.repeat(64) }));
    const linked = { 'x-linked-size': CONTENTS.length, 'x-linked-etag': `"${sha256(CONTENTS)}"` };
    const { hub, find, fetch, holds } = await setUp(
      (request, response) =>
        request.url === '/renamed'
          ? answer(302, { location: `${storage.url}/blob`, ...linked })(request, response)
          : answer(307, { location: '/renamed' })(request, response),
      { HF_TOKEN: 'hf_made_up' },
    );
    expect(await find()).toMatchObject({ bytes: CONTENTS.length, sha256: sha256(CONTENTS) });
    await fetch();
    expect(holds(CONTENTS)).toBe(true);
    expect(new Set(hub.requests.map(({ headers }) => headers.authorization))).toEqual(new Set(['Bearer hf_made_up']));
    expect(storage.requests.map(({ headers }) => headers.authorization)).toEqual([undefined]);
  });

  it("does not take a storage server's tag for a checksum", async () => {
    const storage = await startServer(serveFile(CONTENTS, { etag: 'b'.repeat(64) }));
    const { find } = await setUp(answer(302, { location: storage.url }));
    expect(await find()).toMatchObject({ bytes: CONTENTS.length, sha256: undefined });
  });

  it('is reached through a proxy', async () => {
    const proxy = await startServer(serveFile(CONTENTS));
    const { fetch, holds } = await setUp(answer(500), { HF_ENDPOINT: 'http://hub.invalid/hf/', HTTP_PROXY: proxy.url });
    await fetch();
    expect(proxy.requests.at(-1)?.url).toBe('http://hub.invalid/hf/maker/model/resolve/main/model.gguf');
    expect(holds(CONTENTS)).toBe(true);
  });

  it('may not redirect for ever', async () => {
    const { find } = await setUp(answer(302, { location: '/again' }));
    await expect(find()).rejects.toThrow('redirected more than');
  });
});
