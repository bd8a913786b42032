import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { describe, expect, it, vi } from 'vitest';
import { CATALOGUE, type CatalogueEntry, weightsPath } from '../../../src/models/local/catalogue.ts';
import { chooseWeights } from '../../../src/models/local/choose-weights.ts';
import { RUNTIME_BYTES, RUNTIME_VERSION, runtimeFolder } from '../../../src/models/local/find-runtime.ts';
import { binaryPackages, ensureRuntime } from '../../../src/models/local/install-runtime.ts';
import { openLocalModel } from '../../../src/models/local/local-model.ts';
import { describeEmbedded } from '../../../src/models/local/status.ts';
import { answer, type Handler, serveFile, startServer, tempFolder } from './fake-hub.ts';

const [BEST, SECOND, LAST] = CATALOGUE;
const PLENTY = 64e9;

async function setUp(handle: Handler = serveFile(Buffer.from('GGUF'))) {
  const hub = await startServer(handle);
  const dataDir = join(tempFolder(), 'data');
  const said: string[] = [];
  const options = {
    dataDir,
    env: { HF_ENDPOINT: hub.url, HOME: tempFolder() },
    onProgress: ({ message }: { message: string }) => said.push(message),
  };
  return {
    hub,
    dataDir,
    said,
    options,
    choose: (name: string, memory = PLENTY) => chooseWeights(name, dataDir, options, memory),
  };
}

function putInPlace(dataDir: string, entry: CatalogueEntry): void {
  mkdirSync(dirname(weightsPath(dataDir, entry)), { recursive: true });
  writeFileSync(weightsPath(dataDir, entry), 'GGUF');
}

describe('the default model', () => {
  it('is the best of the catalogue, at the size the server states', async () => {
    const { choose, said } = await setUp();
    expect(await choose('default')).toMatchObject({ name: 'qwen3-4b', remote: { bytes: 4 } });
    expect(said).toEqual([]);
  });

  it('falls back for lack of memory or of access, and says why', async () => {
    const { choose, said } = await setUp((request, response) =>
      answer(request.url?.includes(SECOND.file) ? 403 : 200)(request, response),
    );
    expect((await choose('default', 6e9)).name).toBe(LAST.name);
    expect(said).toEqual([
      expect.stringMatching(/qwen3-4b: it needs 6.5 GiB of memory, and there is 5.6 GiB/),
      expect.stringMatching(/qwen3-1.7b: .* answered 403 Forbidden/),
    ]);
  });

  it('falls back for lack of disk space', async () => {
    const { choose, said } = await setUp((request, response) =>
      answer(200, { 'content-length': request.url?.includes(BEST.file) ? 1e15 : 4 })(request, response),
    );
    expect((await choose('default')).name).toBe(SECOND.name);
    expect(said).toEqual([expect.stringContaining('disk space')]);
  });

  it('is one that is already downloaded, with no request', async () => {
    const { hub, dataDir, choose } = await setUp();
    putInPlace(dataDir, LAST);
    expect(await choose('default')).toEqual({ name: LAST.name, path: weightsPath(dataDir, LAST) });
    putInPlace(dataDir, BEST);
    expect((await choose('default')).name).toBe(BEST.name);
    expect((await choose('default', 4e9)).name).toBe(LAST.name);
    expect(hub.requests).toEqual([]);
  });

  it('names every model and its reason when none can be had, and installs nothing', async () => {
    const { dataDir, options } = await setUp(answer(403));
    const error = await openLocalModel('default', options).catch((thrown) => thrown);
    expect(error.kind).toBe('environment');
    for (const { name } of CATALOGUE) expect(error.message).toContain(`${name}: `);
    expect(existsSync(dataDir)).toBe(false);
  });

  it('does not wait for ever on a silent hub', async () => {
    const { dataDir, options } = await setUp(() => {});
    const choice = chooseWeights('default', dataDir, { ...options, idleTimeoutMs: 50 }, PLENTY);
    await expect(choice).rejects.toThrow('did not answer in time');
  });
});

describe('a named model', () => {
  it('is taken whatever the memory, and has no fallback', async () => {
    const { hub, choose } = await setUp();
    expect((await choose('Qwen3-4B', 1e9)).name).toBe('qwen3-4b');
    hub.handle = answer(404);
    await expect(choose('qwen3-4b')).rejects.toThrow(/qwen3-4b: .* 404/);
  });

  it('may be a file, by an absolute, relative or home path', async () => {
    const { options, choose } = await setUp();
    const path = join(options.env.HOME, 'my model.GGUF');
    writeFileSync(path, 'GGUF and so on');
    for (const name of [path, relative(process.cwd(), path), '~/my model.GGUF']) {
      expect(await choose(name)).toEqual({ name: path, path });
    }
  });

  it.each([
    ['llama', /Unknown model local\/llama.*local\/qwen3-4b/],
    ['~/missing.gguf', /missing.gguf: there is no such file/],
    ['~/page.gguf', /page.gguf is not a GGUF model file/],
    ['~/folder.gguf', /folder.gguf is not a GGUF model file/],
  ])('%s is refused before anything is installed', async (name, message) => {
    const { hub, dataDir, options } = await setUp();
    writeFileSync(join(options.env.HOME, 'page.gguf'), '<html>');
    mkdirSync(join(options.env.HOME, 'folder.gguf'));
    const refusal = { kind: 'usage', message: expect.stringMatching(message) };
    await expect(openLocalModel(name, options)).rejects.toMatchObject(refusal);
    expect([existsSync(dataDir), hub.requests]).toEqual([false, []]);
  });

  it('is refused with a broken HF_ENDPOINT', async () => {
    const options = { dataDir: tempFolder(), env: { HF_ENDPOINT: 'mirror' } };
    await expect(openLocalModel('qwen3-4b', options)).rejects.toMatchObject({ kind: 'usage' });
  });
});

/** Puts a shell script on PATH as `npm`. It logs each run's environment and manifest before it does `body`. */
function fakeNpm(body: string) {
  const bin = tempFolder();
  const log = join(bin, 'log');
  writeFileSync(join(bin, 'npm'), `#!/bin/sh\n{ echo "RUN $*"; env; cat package.json; } >> '${log}'\n${body}\n`, {
    mode: 0o755,
  });
  return { env: { PATH: `${bin}:${process.env.PATH}` }, log: () => readFileSync(log, 'utf8') };
}

const INSTALLS = `mkdir -p node_modules/node-llama-cpp
echo '{"version": "${RUNTIME_VERSION}"}' > node_modules/node-llama-cpp/package.json`;

describe.skipIf(process.platform === 'win32')('installing the runtime', () => {
  const leftIn = (dataDir: string) => readdirSync(dirname(runtimeFolder(dataDir)));

  it('runs npm once for two callers, with no scripts and no keys', async () => {
    const npm = fakeNpm(`sleep 0.3\n${INSTALLS}`);
    const env = { ...npm.env, OPENAI_API_KEY: 'secret', HF_TOKEN: 'secret', npm_config_cache: '/cache' };
    const dataDir = tempFolder();
    const folders = await Promise.all([ensureRuntime(dataDir, { env }), ensureRuntime(dataDir, { env })]);
    expect(folders).toEqual(Array(2).fill(join(runtimeFolder(dataDir), 'node_modules', 'node-llama-cpp')));
    expect(npm.log().match(/RUN .*/g)).toEqual([expect.stringMatching(/--omit=optional --ignore-scripts/)]);
    expect(npm.log()).toContain('npm_config_cache=/cache');
    expect(npm.log()).not.toMatch(/secret|-cuda"/);
    expect(leftIn(dataDir)).toHaveLength(1);
  });

  it('leaves nothing behind when cancelled', async () => {
    const npm = fakeNpm(`${INSTALLS}\nexec sleep 600`);
    const dataDir = tempFolder();
    const cancel = new AbortController();
    const installing = ensureRuntime(dataDir, { env: npm.env, signal: cancel.signal });
    await vi.waitFor(() => expect(npm.log()).toContain('dependencies'), 20_000);
    cancel.abort(new Error('Ctrl+C'));
    await expect(installing).rejects.toThrow('Ctrl+C');
    expect(leftIn(dataDir)).toEqual([]);
  });

  it('clears away what a killed install left', async () => {
    const dataDir = tempFolder();
    mkdirSync(`${runtimeFolder(dataDir)}.installing-abc/node_modules`, { recursive: true });
    await ensureRuntime(dataDir, fakeNpm(INSTALLS));
    expect(leftIn(dataDir)).toHaveLength(1);
  });

  it('passes on what npm said, or that there is no npm', async () => {
    const dataDir = tempFolder();
    await expect(ensureRuntime(dataDir, fakeNpm('echo "npm error E404" >&2; exit 1'))).rejects.toThrow(
      'npm error E404',
    );
    await expect(ensureRuntime(dataDir, { env: { PATH: tempFolder() } })).rejects.toThrow('npm is not on PATH');
    expect(leftIn(dataDir)).toEqual([]);
  });

  it('states the size of the model first, and does not download it for a runtime that will not start', async () => {
    const { hub, options, said } = await setUp();
    const opening = openLocalModel('qwen3-4b', { ...options, env: { ...options.env, ...fakeNpm(INSTALLS).env } });
    await expect(opening).rejects.toThrow('does not start on this machine');
    expect(said).toEqual([expect.stringContaining('a download of 4 bytes'), expect.stringContaining('about 81.1 MiB')]);
    expect(hub.requests.map(({ method }) => method)).toEqual(['HEAD']);
  });

  it('shows in the status', async () => {
    const dataDir = tempFolder();
    const before = await describeEmbedded(dataDir);
    const bytes = CATALOGUE.find(({ name }) => name === before.model)?.bytes ?? Number.NaN;
    expect(before.downloadBytes).toBe(bytes + RUNTIME_BYTES);
    await ensureRuntime(dataDir, fakeNpm(INSTALLS));
    putInPlace(dataDir, LAST);
    const after = { model: LAST.name, downloadBytes: 0 };
    expect(await describeEmbedded(dataDir)).toEqual(after);
  });
});

describe('the runtime', () => {
  it('takes only the binaries that a machine can use', () => {
    expect(binaryPackages('linux', 'x64', false)).toEqual(['@node-llama-cpp/linux-x64']);
    expect(binaryPackages('win32', 'x64', true)).toEqual(['@node-llama-cpp/win-x64', '@node-llama-cpp/win-x64-vulkan']);
    expect(binaryPackages('darwin', 'arm64', true)).toEqual(['@node-llama-cpp/mac-arm64-metal']);
    expect(() => binaryPackages('freebsd', 'x64', false)).toThrow('does not run on freebsd x64');
  });

  it('has the version that package.json names as the peer', () => {
    const manifest = JSON.parse(readFileSync(new URL('../../../package.json', import.meta.url), 'utf8'));
    expect(manifest.peerDependencies['node-llama-cpp']).toBe(RUNTIME_VERSION);
  });
});
