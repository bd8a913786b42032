// What users have stored must open whole in every later release. A fixture is never made again: what is new gets a new one.
import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { setUp } from '../../src/agent/setup.ts';
import { openHistory } from '../../src/apps/tui/input/history.ts';
import { loadKeymap } from '../../src/apps/tui/input/keybindings.ts';
import { fileStore } from '../../src/journal/file-store.ts';
import { EVENT_TYPES } from '../../src/journal/reader.ts';
import { openReceiver, until } from '../apps/service/support.ts';
import { remoteServer } from '../extensions/mcp/remote-server.ts';
import { pawl, serve, startPawl } from '../support/command.ts';
import { eventsOf } from '../support/crash.ts';
import { bash, DONE, write } from '../support/play.ts';
import { talk } from '../support/talk.ts';
import { repliesByTask } from '../support/team.ts';
import { HAS_SANDBOX, UNATTENDED_FLAGS } from '../support/walls.ts';
import { entriesUnder, FIXTURES, thaw, unpack } from './archive.ts';

/** No model is named to Pawl: it must find this one by the stored default, and the stored key. */
async function open(script: Record<string, any[]> = {}, addresses = {}) {
  const { server } = await serve(repliesByTask(script));
  const stored = thaw('0.1-machine', { model: server.url, ...addresses });
  // Every new run would try the server's old address.
  if (!('mcp' in addresses)) rmSync(join(stored.root, 'home/pawl/mcp.json'));
  async function lines(workspace: string, ...args: string[]) {
    const ended = await pawl(stored.at(workspace), [...args, '--json']);
    expect(ended.code, ended.stdout + ended.stderr).toBe(0);
    return ended.lines;
  }
  async function resume(workspace: string, ...args: string[]) {
    const events = await lines(workspace, 'resume', '--last', ...args, ...(HAS_SANDBOX ? [] : UNATTENDED_FLAGS));
    if (HAS_SANDBOX) expect(events.filter(({ type }) => type === 'warning')).toEqual([]);
    return events.at(-1);
  }
  return { ...stored, server, lines, resume, home: stored.at('talk').pawlHome };
}

test('the fixtures hold every type of event that a journal can', () => {
  const files = readdirSync(FIXTURES).flatMap((name) => entriesUnder(unpack(name.replace('.tar.gz', ''))));
  const lines = files.flatMap((path) =>
    path.endsWith('/journal.jsonl') ? readFileSync(path, 'utf8').split('\n') : [],
  );
  const held = new Set(lines.map((line) => line && JSON.parse(line).type));
  const missing = EVENT_TYPES.filter((type) => !held.has(type));
  expect(missing, 'Add a fixture, as docs/storage.md describes.').toEqual([]);
});

test('every run is listed and shown as it was then, and no line is lost', async () => {
  const { facts, lines, at, home } = await open();
  expect(await lines('job', 'runs', '--all')).toMatchObject(facts.runs);
  for (const [id, shown] of Object.entries<object[]>(facts.shown)) {
    const written = eventsOf(at('job'), id).slice(1);
    const read: unknown[] = [];
    for await (const { type } of fileStore(home).read(id)) read.push(type);
    expect(read).toEqual(written.map(({ type }) => type));
    expect(await lines('job', 'show', id)).toMatchObject(shown);
  }
});

test('a run with an image, a long output, a fallback and a review gives its requests and its diff, goes on, and is undone', async () => {
  const { facts, lines, resume, at, server } = await open();
  const { run_id: id } = facts.runs.find(({ workspace }: any) => workspace === at('job').dir);
  expect((await pawl(at('job'), ['show', id, '--request', '2'])).stdout).toContain('data:image/png;base64,iVBOR');
  expect((await pawl(at('job'), ['diff', id])).stdout).toContain('-a - b\n+a + b\n');
  expect(await resume('copy', 'Once more.')).toMatchObject({ outcome: 'verified' });
  expect(server.requests[0].headers.authorization).toBe(`Bearer ${facts.key}`);
  expect(server.requests[0].toolResults).toHaveLength(7);
  await lines('job', 'undo', id);
  expect(['add.txt', 'test/more.test.js'].map(at('job').text)).toEqual(['a - b\n', undefined]);
});

test('a conversation goes on from its summary, with the trust and the check that were settled', async () => {
  const { facts, at, root } = await open();
  const where = at('talk');
  const { run_id: id } = facts.runs.find(({ workspace }: any) => workspace === where.dir);
  const { chat, say, sent, decisions } = await talk(where, [DONE, write('new.txt', 'new\n')], {
    model: 'openai-compatible/large',
  });
  await chat.load(id);
  await say('And now?');
  expect(sent(0)).toMatch(/Talk about the sum.*Thank you.*And now\?/s);
  expect(sent(0)).toContain('The sum was mended.');
  expect(sent(0)).not.toContain('898\\n899');

  chat.reset();
  expect(await say('Add a file.')).toMatchObject({ outcome: 'verified', checks: [{ command: 'npm test' }] });
  expect(decisions).toEqual([]);
  expect(existsSync(join(root, 'hooked'))).toBe(true);
});

test('notes, episodes, the history of prompts, keys and every setting are read', async () => {
  const { facts, lines, at } = await open();
  expect(facts.memory.map(({ type, scope }: any) => `${scope} ${type}`).sort()).toEqual(
    expect.arrayContaining(['project episode', 'project note', 'user note']),
  );
  expect(await lines('talk', 'memory', 'list', '--all')).toMatchObject(facts.memory);
  const history = openHistory(setUp({ cwd: at('talk').dir, env: at('talk').env }));
  expect(history.entries()).toEqual(expect.arrayContaining(['Talk about the sum.', '/compact', 'Thank you.']));

  const { dir, env, text } = at('every-setting');
  const { permissions, toolModules, mcpServers, hooks, ...plain } = JSON.parse(text('config.json') ?? '');
  const { settings } = setUp({ cwd: at('plan').dir, env: { ...env, PAWL_HOME: dir } });
  expect(settings).toMatchObject({ ...plain, permissions: { ask: permissions.ask } });
  const keymap = loadKeymap(dir);
  expect([keymap.problem, keymap.keyFor('send')]).toEqual([undefined, 'alt+enter']);
});

test('a waiting workflow and a waiting plan take their answers, and do nothing twice', async () => {
  const { resume, at, server } = await open({ 'Do only this part': [write('planned.txt', 'planned\n')] });
  expect(await resume('flow', 'yes')).toMatchObject({ outcome: 'verified', answer: 'Sum, noted' });
  expect([at('flow').text('steps.txt'), server.requests]).toEqual(['first\nyes\n', []]);
  expect(await resume('plan', 'yes')).toMatchObject({ changed_files: ['planned.txt'] });
  expect(server.requests).toHaveLength(2);
});

// A question that was asked in a sandbox is another question without one.
test.skipIf(!HAS_SANDBOX)('a waiting approval is answered, grants hold, and a paused worker is merged', async () => {
  const { resume, lines, at } = await open({
    'Ask three times': [DONE, DONE, DONE, bash('sh project.sh'), bash('sh run.sh')],
  });
  await resume('asking', '--allow');
  expect(at('asking').text('log')).toBe('project\nrun\nonce\nproject\nrun\n');
  expect(await lines('asking', 'permissions')).toContainEqual(expect.objectContaining({ saved: true }));

  expect(await resume('team', '--allow')).toMatchObject({ changed_files: ['old.txt', 'one.txt', 'two.txt'] });
  expect(['old.txt', 'one.txt', 'two.txt'].map(at('team').text)).toEqual([undefined, 'one\n', 'two\n']);
});

test('an MCP server is known, and its login is renewed', async () => {
  const { base, url, state } = await remoteServer({ wantsLogin: true });
  const { facts, lines } = await open({}, { mcp: url, mcpIssuer: base });
  Object.assign(state, { access: 'expired', refresh: facts.refreshToken });
  expect(await lines('tracker', 'mcp', 'list')).toMatchObject([{ name: 'tracker', state: 'ready' }]);
  expect(state.refreshes).toBe(1);
});

test("the service knows its tokens, runs and idempotency keys, sends what it owed, and takes a run's answer", async () => {
  const webhook = await openReceiver();
  const { facts, at, lines } = await open({}, { webhook: webhook.url });
  const { token, revoked, ended, waiting, runs, audit } = facts.service;
  expect(await lines('served', 'serve', 'token', 'list')).toMatchObject([
    { name: 'ci', state: 'active', budget: { usd: 20, per: 'month' }, repositories: ['app'] },
    { name: 'old', state: 'revoked' },
  ]);
  const server = startPawl(at('served'), ['serve', '--port', '0', '--json'], {
    env: { PAWL_WEBHOOK_SECRET: facts.key },
  });
  const { url } = JSON.parse(await until(() => server.seen.stdout));
  function ask(path: string, body?: object, more = {}) {
    const headers = { authorization: `Bearer ${token}`, 'content-type': 'application/json', ...more };
    return fetch(`${url}/v1/runs${path}`, { headers, ...(body && { method: 'POST', body: JSON.stringify(body) }) });
  }
  const linesIn = (text: string) => JSON.parse(`[${text.trim().split('\n')}]`);

  expect((await ask('', undefined, { authorization: `Bearer ${revoked}` })).status).toBe(401);
  expect(await (await ask('')).json()).toMatchObject(runs);
  expect(linesIn(await (await ask(`/${ended}/audit`)).text())).toMatchObject(linesIn(audit));
  expect(await (await ask(`/${ended}/patch`)).text()).toContain('+a + b');
  expect(await (await ask('', { task: 'Mend the sum.' }, { 'idempotency-key': 'M' })).json()).toMatchObject({
    id: ended,
  });
  await until(() => webhook.calls.some(({ text }) => text.includes(ended)));

  await ask(`/${waiting}/answer`, { text: 'This way.' });
  await until(async () => (await (await ask(`/${waiting}`)).json()).outcome === 'unverified');
  expect(await (await ask(`/${waiting}/patch`)).text()).toContain('+served');
  server.child.kill();
  await server.finished;
});

test('an evaluation keeps its results, in a later release too, and says whose they are', async () => {
  const { facts, lines, server, root, at } = await open();
  expect(facts.report.results.map(({ solved }: any) => solved).sort()).toEqual([false, true]);
  expect((await lines('eval', ...facts.evaluation)).at(-1)).toMatchObject(facts.report);
  expect(server.requests).toEqual([]);

  writeFileSync(join(root, 'results/log.jsonl'), '{"type":"header","format":1,"pawlVersion":"0.0.1"}\n', { flag: 'a' });
  const mixed = await pawl(at('eval'), [...facts.evaluation, '--json']);
  expect(mixed.lines.at(-1)).toMatchObject({ ...facts.report, pawl_version: '0.1.0, 0.0.1' });
  expect(mixed.stderr).toContain('0.0.1');
});

test('a file in a newer format is refused by name, and left as it is', async () => {
  const { base, url } = await remoteServer({ wantsLogin: true });
  const { root, at } = await open({}, { mcp: url, mcpIssuer: base });
  for (const [name, workspace, ...args] of [
    ['home/pawl/state.json', 'talk', 'run', 'Go.'],
    ['home/pawl/credentials/keys.json', 'talk', 'run', 'Go.'],
    ['home/pawl/service/registry.jsonl', 'served', 'serve', 'token', 'revoke', 'ci'],
    ['home/pawl/mcp-logins/', 'tracker', 'mcp', 'list'],
    ['/branch.json', 'team', 'resume', '--last', '--allow'],
    ['results/log.jsonl', 'eval', 'eval', 'tasks', '--sandbox', 'off', '--output', '../results'],
  ]) {
    const path = entriesUnder(root).find((entry) => entry.includes(name) && /\.jsonl?$/.test(entry)) ?? name;
    const stored = readFileSync(path, 'utf8');
    const newer = stored.replace(/"format": ?1/, '"format":2');
    writeFileSync(path, newer);
    const { stdout, stderr } = await pawl(at(workspace), args);
    expect(stdout + stderr, name).toMatch(/has format 2, and this Pawl reads format 1\. Upgrade Pawl/);
    expect(readFileSync(path, 'utf8'), name).toBe(newer);
    writeFileSync(path, stored);
  }
});
