// What a process loads and holds on to can only be seen from outside it, so these run the model layer as a child.
import { execFile, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync } from 'node:fs';
import { type AddressInfo, connect } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createServer } from 'node:tls';
import { promisify } from 'node:util';
import { build } from 'esbuild';
import { beforeAll, expect, onTestFinished, test } from 'vitest';
import { CLAUDE, COMPATIBLE, listen, serve } from './support.ts';

const CHILD = `
  import { createModel } from './src/models/create-model.ts';
  export * from './src/models/ai-sdk.ts';
  export * from './src/testing/index.ts';

  const [id, baseUrl] = process.argv.slice(2);
  createModel(id, { baseUrl, apiKey: 'made-up' }).then(async (model) => {
    const prepared = model.prepare({ system: '', tools: [], messages: [] });
    const hadPrices = Boolean(globalThis.hasPrices);
    const send = () => prepared.send({ signal: new AbortController().signal, onDelta() {} });
    await send();
    const outcome = await send();
    await model.cost({ input: 1, output: 1, cacheRead: 0, cacheWrite: 0, reasoning: 0 });
    const hasTls = process.moduleLoadList.includes('NativeModule tls');
    console.log(JSON.stringify({ outcome, hadPrices, hasPrices: Boolean(globalThis.hasPrices), hasTls }));
  });`;

const folder = mkdtempSync(join(tmpdir(), 'footprint-'));
let bundled: string[];

beforeAll(async () => {
  const { metafile } = await build({
    stdin: { contents: CHILD, resolveDir: join(import.meta.dirname, '../..') },
    outfile: join(folder, 'child.cjs'),
    bundle: true,
    platform: 'node',
    metafile: true,
    supported: { 'dynamic-import': false },
    external: ['./local/*'],
    alias: {
      '@pydantic/genai-prices': 'data:text/javascript,globalThis.hasPrices=true;export const calcPrice=()=>null',
    },
  });
  bundled = Object.keys(metafile.inputs);
});

/** The child never calls `close`, so that it ends at all shows that nothing holds it. */
async function run(id: string, url: string, env = {}) {
  const args = [join(folder, 'child.cjs'), id, `${url}/v1`];
  return JSON.parse((await promisify(execFile)(process.execPath, args, { env, timeout: 30_000 })).stdout);
}

test("no vendor's SDK and no schema library is needed at run time", () => {
  expect(
    bundled.filter((path) => /node_modules\/(@anthropic-ai|openai|@google|ollama|@ai-sdk|zod)\//.test(path)),
  ).toEqual([]);
});

test('TLS and the price table load only when they are used', async () => {
  const { url } = await serve(() => ({ text: 'Hi.' }));
  expect(await run(COMPATIBLE, url)).toMatchObject({ outcome: { type: 'reply' }, hasPrices: false, hasTls: false });
  expect(await run(CLAUDE, url)).toMatchObject({ outcome: { type: 'reply' }, hadPrices: false, hasPrices: true });
});

test('https works through one kept tunnel, and only with a trusted certificate', async ({ skip }) => {
  // The name is reserved, and only ever handed to the test's own proxy.
  const host = 'model.invalid';
  const [key, cert] = [join(folder, 'key.pem'), join(folder, 'cert.pem')];
  const flags = `req -x509 -newkey rsa:2048 -nodes -subj /CN=${host} -addext subjectAltName=DNS:${host}`.split(' ');
  if (spawnSync('openssl', [...flags, '-keyout', key, '-out', cert]).status !== 0) skip('This needs openssl.');

  const { url } = await serve(() => ({ text: 'Hi.' }));
  const relay = (from: NodeJS.ReadWriteStream, port: number) => {
    const to = connect(port, '127.0.0.1').on('error', () => from.end());
    from
      .on('error', () => to.destroy())
      .pipe(to)
      .pipe(from);
  };
  const secure = createServer({ key: readFileSync(key), cert: readFileSync(cert) }, (socket) =>
    relay(socket, Number(new URL(url).port)),
  );
  await once(secure.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void secure.close());
  const proxy = await listen();
  let tunnels = 0;
  proxy.server.on('connect', (_, socket) => {
    tunnels++;
    socket.write('HTTP/1.1 200 OK\r\n\r\n');
    relay(socket, (secure.address() as AddressInfo).port);
  });

  const trusting = await run(CLAUDE, `https://${host}`, { HTTPS_PROXY: proxy.url, NODE_EXTRA_CA_CERTS: cert });
  expect([trusting.outcome.message.text, tunnels]).toEqual(['Hi.', 1]);
  const { outcome } = await run(CLAUDE, `https://${host}`, { HTTPS_PROXY: proxy.url });
  expect(outcome).toMatchObject({ kind: 'rejected', message: expect.stringContaining('NODE_EXTRA_CA_CERTS') });
});
