import { once } from 'node:events';
import { type AddressInfo, createServer } from 'node:net';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { expect, onTestFinished, test } from 'vitest';
import { inTurn, openService, until } from '../../apps/service/support.ts';
import { startCollector } from '../../support/collector.ts';
import { PAWL, pawl, serve, start } from '../../support/command.ts';
import { bash, DONE, play, read } from '../../support/play.ts';
import { project, REPOSITORY } from '../../support/project.ts';

/** A test that waited for this would time out. */
const PATIENT = { OTEL_EXPORTER_OTLP_TIMEOUT: '3600000' };

test('the command sends protobuf before it exits, and keeps the headers from its commands', async () => {
  const [collector, { run }] = await Promise.all([startCollector(), serve([bash('env')])]);
  const env = {
    OTEL_EXPORTER_OTLP_ENDPOINT: `${collector.url}/base/`,
    OTEL_EXPORTER_OTLP_HEADERS: 'x-team=t0p%20s3cret-value',
    OTEL_EXPORTER_OTLP_COMPRESSION: 'gzip',
    OTEL_SERVICE_NAME: 'nightly',
    TRACEPARENT: `00-${'ab'.repeat(16)}-${'cd'.repeat(8)}-01`,
  };
  const { code, stdout, stderr } = await pawl(project(), [...run, '--json'], { env });
  expect([code, stderr]).toEqual([0, expect.not.stringMatching(/traces/i)]);
  expect(stdout).toContain('OTEL_SERVICE_NAME');
  expect(stdout).not.toContain('s3cret');
  const sent = () => Buffer.concat(collector.posts.map(({ body }) => gunzipSync(body))).toString('latin1');
  await expect.poll(sent).toContain('invoke_agent pawl');
  for (const part of ['chat scripted', 'execute_tool bash', 'nightly', '\xab'.repeat(16), '\xcd'.repeat(8)])
    expect(sent()).toContain(part);
  expect(collector.posts[0]).toMatchObject({
    url: '/base/v1/traces',
    headers: { 'content-type': 'application/x-protobuf', 'x-team': 't0p s3cret-value' },
  });
});

/** It takes a connection, and does this with it. */
async function brokenCollector(scheme: string, onConnection: (socket: any) => void) {
  const server = createServer((socket) => onConnection(socket.on('error', () => {}).unref()));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  return `${scheme}://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

test.each([
  ['never answers', async () => (await startCollector(() => undefined)).url, undefined],
  ['never shakes hands', () => brokenCollector('https', () => {}), 'it did not answer in time'],
  ['hangs up', () => brokenCollector('http', (socket) => socket.destroy()), 'Traces did not reach'],
])('the command does not wait for a collector that %s', async (_, open, warning) => {
  const [url, { run }] = await Promise.all([open(), serve([read('none')])]);
  const env = { OTEL_EXPORTER_OTLP_ENDPOINT: url, OTEL_BSP_SCHEDULE_DELAY: '1', ...PATIENT };
  const { code, lines, stderr } = await pawl(project(), [...run, '--json'], { env });
  expect([code, lines.at(-1).outcome]).toEqual([0, 'unverified']);
  if (warning) expect(stderr).toContain(warning);
});

test('a batch that a busy collector refuses is sent again', async () => {
  const collector = await startCollector((count) => (count === 1 ? 503 : 200));
  const where = project();
  const env = { ...where.env, ...collector.env, OTEL_BSP_SCHEDULE_DELAY: '1' };
  const onceResent = () =>
    expect
      .poll(() => collector.spans.length, { timeout: 30_000 })
      .toBe(2)
      .then(() => DONE);
  const { warnings } = await play({ ...where, env }, [read('none'), onceResent], { checks: [] });
  expect(await collector.tree()).toHaveLength(4);
  expect(warnings).toContain(`${collector.url}: it answered 503`);
});

test('the built library sends spans, and neither it nor the command loads the SDK unasked', async () => {
  const [collector, { run }] = await Promise.all([startCollector(), serve([])]);
  const library = (name: string) => JSON.stringify(join(REPOSITORY, 'dist/lib', name));
  const where = project({
    // Loading the SDK's bundle makes this symbol.
    'watch.cjs': `const make = Symbol.for;
      Symbol.for = (key) => (key.startsWith('opentelemetry') && console.error('LOADED'), make(key));`,
    'program.mjs': `import { createAgent } from ${library('index.js')};
      import { scriptedModel } from ${library('testing/index.js')};
      await createAgent({ model: scriptedModel([{ text: 'Done.' }]), sandbox: 'off' }).run('Go.');`,
  });
  const node = (args: string[], env = {}) =>
    start(where, [process.execPath, '-r', './watch.cjs', ...args], { env }).finished;
  const [asked, disabled, unset] = await Promise.all([
    node(['program.mjs'], collector.env),
    node(['program.mjs'], { ...collector.env, OTEL_SDK_DISABLED: 'true' }),
    node([PAWL, ...run]),
  ]);
  expect([asked, disabled, unset].map(({ code, stderr }) => [code, stderr.includes('LOADED')])).toEqual([
    [0, true],
    [0, false],
    [0, false],
  ]);
  expect(await collector.tree()).toEqual(['invoke_agent pawl', expect.stringContaining('  chat ')]);
});

test("a service sends each run's spans, and tells its operator of a refusal", async () => {
  const collector = await startCollector((count) => (count === 1 ? 401 : 200));
  const service = await openService({ files: {}, env: { ...collector.env, OTEL_BSP_SCHEDULE_DELAY: '1' } });
  const onceTold = () => until(() => service.server().seen.stderr.includes('it answered 401')).then(() => DONE);
  const id = await (await service.client('ci')).start(inTurn(read('none'), onceTold));
  const tree = await collector.tree();
  expect([tree[0], tree.at(-1)]).toEqual(['invoke_agent pawl', '  chat scripted']);
  expect(collector.named('invoke_agent pawl')[0].attributes).toMatchObject({
    'gen_ai.conversation.id': id,
    'pawl.steps': 2,
  });
});
