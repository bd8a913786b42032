import { createHash } from 'node:crypto';
import { createReadStream, existsSync, statSync } from 'node:fs';
import { open, readdir, rename, rm } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf, PawlError } from '../../core/errors.ts';
import type { Variables } from '../../core/folders.ts';
import type { ModelOptions } from '../options.ts';
import { diskError, lackOfRoom } from './disk.ts';
import { askHub, type RemoteFile, refusal } from './hub.ts';
import { withLock } from './lock.ts';

const STALL_TIMEOUT_MS = 60_000;
const MAX_FRUITLESS_TRIES = 3;
const RETRY_DELAY_MS = 250;
const PROGRESS_INTERVAL_MS = 100;

/** Fetches `remote` to `path`, carrying on from an earlier attempt. `path` appears only once the file is checked. */
export async function download(remote: RemoteFile, path: string, options: ModelOptions): Promise<void> {
  const onWait = () => options.onProgress?.({ message: `Waiting for another Pawl, which is downloading ${path}` });
  try {
    await withLock(path, { signal: options.signal, onWait }, async () => {
      if (existsSync(path)) return;
      const part = partPath(remote, path);
      await discardUselessParts(remote, path);
      const lack = await lackOfRoom(dirname(path), bytesToFetch(remote, path));
      if (lack) throw new PawlError('environment', `Cannot download ${basename(path)}: ${lack}.`);
      await fetchWithRetries(remote, part, options);
      await verify(remote, part, options);
      await rename(part, path);
    });
  } catch (error) {
    options.signal?.throwIfAborted();
    throw diskError(error, dirname(path)) ?? error;
  }
}

export const bytesToFetch = (remote: RemoteFile, path: string) => remote.bytes - sizeOf(partPath(remote, path));

/** Named for the version of the file, so that the start of one version is never joined to the end of another. */
export function partPath(remote: RemoteFile, path: string): string {
  return `${path}.${createHash('sha256').update(`${remote.etag} ${remote.bytes}`).digest('hex').slice(0, 12)}.part`;
}

const sizeOf = (path: string) => (existsSync(path) ? statSync(path).size : 0);
const nameOf = (remote: RemoteFile) => basename(remote.url.pathname);

async function discardUselessParts(remote: RemoteFile, path: string): Promise<void> {
  // With no tag there is no telling whether the file has changed.
  const resumable = remote.etag !== undefined && bytesToFetch(remote, path) >= 0;
  for (const name of await readdir(dirname(path))) {
    const part = join(dirname(path), name);
    if (resumable && part === partPath(remote, path)) continue;
    if (name.startsWith(`${basename(path)}.`) && name.endsWith('.part')) await rm(part, { force: true });
  }
}

/** A poor connection may drop any number of times, as long as the tries get further. */
async function fetchWithRetries(remote: RemoteFile, part: string, options: ModelOptions): Promise<void> {
  let furthest = sizeOf(part);
  let fruitless = 0;
  while (sizeOf(part) < remote.bytes) {
    try {
      await fetchRest(remote, part, options);
    } catch (error) {
      if (options.signal?.aborted || error instanceof PawlError || diskError(error, dirname(part))) throw error;
      fruitless = sizeOf(part) > furthest ? 0 : fruitless + 1;
      furthest = Math.max(furthest, sizeOf(part));
      if (fruitless === MAX_FRUITLESS_TRIES) {
        const cause = `Could not download ${nameOf(remote)}: ${messageOf(error)}.`;
        throw new PawlError('environment', `${cause} Try again: it carries on where it stopped.`, { cause: error });
      }
      await sleep(RETRY_DELAY_MS * 2 ** fruitless, undefined, { signal: options.signal });
    }
  }
}

async function fetchRest(remote: RemoteFile, part: string, options: ModelOptions): Promise<void> {
  const { env = process.env, idleTimeoutMs = STALL_TIMEOUT_MS } = options;
  const stall = new AbortController();
  const stallTimer = setTimeout(() => stall.abort(), idleTimeoutMs);
  const signal = AbortSignal.any(options.signal ? [options.signal, stall.signal] : [stall.signal]);
  try {
    const { body, start } = await requestFrom(sizeOf(part), remote, { env, signal });
    const report = progressReporter(remote, options);
    let doneBytes = start;
    report(doneBytes);
    const file = await open(part, start === 0 ? 'w' : 'a').catch((error: unknown) => {
      body.destroy();
      throw error;
    });
    try {
      for await (const chunk of body as AsyncIterable<Buffer>) {
        await file.appendFile(chunk);
        stallTimer.refresh();
        doneBytes += chunk.length;
        // Longer than stated: `verify` refuses it, and an endless reply must not fill the disk first.
        if (doneBytes > remote.bytes) return;
        report(doneBytes);
      }
    } finally {
      await file.close();
    }
    if (doneBytes < remote.bytes) throw new Error('the server sent less than it stated');
  } catch (error) {
    throw stall.signal.aborted ? new Error(`nothing arrived for ${idleTimeoutMs / 1000} s`) : error;
  } finally {
    clearTimeout(stallTimer);
  }
}

/** Asks for the file from `offset` on. A server may ignore that and start at 0. */
async function requestFrom(offset: number, remote: RemoteFile, via: { env: Variables; signal: AbortSignal }) {
  const headers = offset > 0 ? { range: `bytes=${offset}-` } : undefined;
  const { response, from } = await askHub(remote.url, { method: 'GET', headers, ...via });
  if (response.statusCode === 200) return { body: response, start: 0 };
  if (response.statusCode === 206 && response.headers['content-range']?.startsWith(`bytes ${offset}-`)) {
    return { body: response, start: offset };
  }
  response.destroy();
  throw refusal(from, response);
}

function progressReporter(remote: RemoteFile, { onProgress }: ModelOptions): (doneBytes: number) => void {
  let last = 0;
  return (doneBytes) => {
    if (doneBytes < remote.bytes && Date.now() - last < PROGRESS_INTERVAL_MS) return;
    last = Date.now();
    onProgress?.({ message: `Downloading ${nameOf(remote)}`, doneBytes, totalBytes: remote.bytes });
  };
}

async function verify(remote: RemoteFile, part: string, { signal, onProgress }: ModelOptions): Promise<void> {
  let wrong = sizeOf(part) === remote.bytes ? undefined : 'size';
  if (wrong === undefined && remote.sha256 !== undefined) {
    onProgress?.({ message: `Checking ${nameOf(remote)}` });
    const hash = createHash('sha256');
    for await (const chunk of createReadStream(part, { signal, highWaterMark: 2 ** 20 })) hash.update(chunk);
    if (hash.digest('hex') !== remote.sha256) wrong = 'checksum';
  }
  if (wrong === undefined) return;
  await rm(part, { force: true });
  throw new PawlError(
    'environment',
    `${nameOf(remote)} arrived with the wrong ${wrong}, and was discarded. It may have changed meanwhile: try again.`,
  );
}
