// Who gets an answer from the viewer, and what is in it.
import { chmodSync, readdirSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { get } from 'node:http';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { expect, test, vi } from 'vitest';
import { foldersFor } from '../../../src/agent/setup.ts';
import { exportMarkdown } from '../../../src/apps/common/export/markdown.ts';
import { viewerApp } from '../../../src/apps/viewer/app.ts';
import { pawl, serve, startPawl } from '../../support/command.ts';
import { bash, call, DONE, play, read, write } from '../../support/play.ts';
import { type Project, project } from '../../support/project.ts';
import { talk } from '../../support/talk.ts';
import { delegate, playTeam } from '../../support/team.ts';
import { editJournal, storeOf } from '../export/support.ts';
import { view } from './support.ts';

const PRICE = { input: 1, output: 1 };

function apiOf(where: Project, mayRead = (_: Request, __: any) => true) {
  const app = viewerApp({ store: storeOf(where), folders: foldersFor(where.env), mayRead });
  return async (path: string): Promise<any> => (await app.request(`/api/runs${path}`)).json();
}

test('it needs the token, answers only as loopback and to its own page, and stops on Ctrl+C', async () => {
  const p = project();
  const { id } = await play(p, [], { task: 'A private task' });
  const { origin, token, url, child, finished } = await view(p, '--last');
  expect(url).toMatch(new RegExp(`^http://127.0.0.1:\\d+/#/runs/${id}\\?token=[\\w-]{32}$`));
  const ask = (path: string, headers = {}) =>
    new Promise<any>((resolve, reject) => {
      get(origin + path, { headers }, async (reply) => {
        resolve({ status: reply.statusCode, headers: reply.headers, body: await text(reply) });
      }).on('error', reject);
    });
  const good = { authorization: `Bearer ${token}` };

  const cases: [string, object, number][] = [
    ['/api/runs', {}, 401],
    [`/api/runs/${id}`, { authorization: `Bearer ${'x'.repeat(32)}` }, 401],
    [`/api/runs/${id}/steps/0?token=${token}`, { cookie: `token=${token}` }, 401],
    ['/api/runs', { ...good, host: 'other.example' }, 403],
    ['/api/runs', { ...good, host: 'localhost.other.example' }, 403],
    ['/', { host: 'other.example' }, 403],
    ['/api/runs', { ...good, origin: 'http://other.example' }, 403],
    ['/api/runs', { ...good, origin: 'http://127.0.0.1:1' }, 403],
    ['/api/runs', { ...good, origin: 'null' }, 403],
    ['/api/runs/..%2F..', good, 404],
    [`/api/runs/${id}/steps/9`, good, 404],
    [`/api/runs/${id}/requests/x`, good, 404],
    ['/', {}, 200],
  ];
  for (const [path, headers, status] of cases) {
    const reply = await ask(path, headers);
    expect([path, headers, reply.status]).toEqual([path, headers, status]);
    expect(reply.body).not.toMatch(new RegExp(`A private task|${token}`));
    expect(reply.headers).not.toHaveProperty('access-control-allow-origin');
  }
  // The second is a tunnel from another port.
  for (const headers of [{ origin }, { host: 'localhost:9', origin: 'http://localhost:9' }])
    expect((await ask('/api/runs', { ...good, ...headers })).body).toContain('A private task');
  expect((await ask('/')).headers['content-security-policy']).toMatch(/^default-src 'none'.*frame-ancestors 'none'$/);

  const refusals = await Promise.all(
    [['--port', new URL(origin).port], ['--port', '70000'], ['nothing']].map((args) => pawl(p, ['view', ...args])),
  );
  expect(refusals.map(({ code, stderr }) => `${code} ${stderr}`)).toEqual([
    expect.stringMatching(/^2 .*it is in use\. Give another --port/),
    expect.stringMatching(/^2 .*from 0 to 65535/),
    expect.stringMatching(/^2 .*nothing/),
  ]);
  child.kill('SIGINT');
  expect((await finished).code).toBe(0);
});

test('the browser is given the address', async () => {
  const p = project({ browser: '#!/bin/sh\necho "$1" > opened\n' });
  chmodSync(p.at('browser'), 0o755);
  const { seen } = startPawl(p, ['view'], { env: { BROWSER: p.at('browser') } });
  await vi.waitFor(
    () => expect([p.text('opened'), seen.stdout]).toEqual([expect.stringContaining('token='), p.text('opened')]),
    50_000,
  );
});

test('a run that may not be read is not there, and nor are its workers', async () => {
  const p = project();
  const open = await play(p, []);
  const { result } = await playTeam(p, { Lead: [delegate('Help')] });
  const [lead, worker] = [result.run_id, result.workers[0].run_id];
  const [all, some] = [apiOf(p), apiOf(p, (_, { id }) => id !== lead)];
  expect((await all('')).runs.map(({ id }: any) => id)).toEqual([lead, open.id]);
  expect((await some('')).runs.map(({ id }: any) => id)).toEqual([open.id]);
  for (const id of [lead, worker]) {
    const parts = [
      '',
      '/steps/1',
      '/figures',
      '/requests/1',
      '/search?text=e',
      '/changes',
      '/cut',
      `/divergence/${open.id}`,
    ];
    for (const path of [...parts.map((part) => `/${id}${part}`), `/${open.id}/divergence/${id}`]) {
      expect(await all(path), path).not.toHaveProperty('error');
      expect(await some(path), path).toEqual({ error: { message: `There is no readable run ${id}.` } });
    }
  }
});

test('each request is given as the server got it, and none is made up after damage', async () => {
  const p = project({ 'a.txt': 'Zoë 漢字 🙂\n' });
  const logs = [1, 2, 3, 4, 5, 6].map((n) => bash(`seq -f 'é ${n} %g' 400`));
  const { server, run } = await serve([read('a.txt'), { status: 529, headers: { 'retry-after': '0' } }, ...logs]);
  const { lines } = await pawl(p, [...run, '--json', '--context-window', '8000']);
  expect(lines.map(({ type }) => type)).toContain('compaction');
  const [id, api] = [lines.at(-1).run_id, apiOf(p)];
  for (const [n, { text }] of server.requests.entries())
    expect((await api(`/${id}/requests/${n + 1}`)).body).toBe(text);

  editJournal(p, id, (all) =>
    all.map((line) => (line.startsWith('{"type":"request"') ? line.replace('Zoë', 'Zoé') : line)),
  );
  expect((await apiOf(p)(`/${id}/requests/1`)).body).toBe(server.requests[0].text);
  expect(await apiOf(p)(`/${id}/requests/2`)).toEqual({ kept: 0 });
});

test('what a failed check printed counts as command output, after a compaction too', async () => {
  const p = project();
  const replies = [write('b', 'b'), DONE, ...Array.from({ length: 9 }, (_, n) => write(`c${n}`, 'word '.repeat(900)))];
  const checks = ['test -f c0 || { seq -f "FAIL %g" 300; false; }'];
  const { id, ofType } = await play(p, replies, { checks, modelOptions: { contextWindow: 16_000 } });
  expect(ofType('compaction').map(({ method }) => method)).toEqual(['hid_outputs']);
  const sizes = (await apiOf(p)(`/${id}/figures`)).map(({ sizes }: any) => sizes);
  expect(sizes[1].commands).toBe(0);
  expect(sizes[2].commands).toBeGreaterThan(500);
  expect(sizes[2].prompt).toBeLessThan(sizes[1].prompt + 300);
  expect(sizes.at(-1).commands).toBeGreaterThan(0);
});

test('after a rewind, a step costs what it did, and lines and strings are laid to the steps that stand', async () => {
  const p = project();
  const nested = call('todo', { items: [{ text: 'Say "zebra"', status: 'pending' }] });
  const replies = [write('a', 'one\n'), DONE, bash('echo gone >> a'), DONE, nested, bash('echo two >> a')];
  const t = await talk(p, replies, { checks: [], approve: 'auto', prices: { 'openai-compatible/scripted': PRICE } });
  const api = apiOf(p);
  const costsOf = async (id: string) => (await api(`/${id}/figures`)).map(({ costUsd }: any) => costUsd);
  await t.say('First.');
  await t.say('Second.');
  const first = t.chat.status().runId;
  const before = await costsOf(first);
  await t.chat.rewind((await t.chat.turns())[1]);
  await t.say('Third.');

  const { runId, costUsd } = t.chat.status();
  expect((await costsOf(runId)).slice(0, 2)).toEqual(before.slice(0, 2));
  expect((await api(`/${runId}`)).facts.costUsd).toBe(costUsd);
  expect((await api(`/${runId}/changes`)).files[0].lines.slice(1)).toMatchObject([
    { text: 'one', step: 1 },
    { text: 'two', step: 4 },
  ]);
  expect((await api(`/${runId}/search?text=gone+>>`)).total).toBe(0);
  expect((await api(`/${runId}/search?text="zebra"`)).hits[0]).toMatchObject({ step: 3, source: 'Call: todo' });
  expect(await exportMarkdown(storeOf(p), runId)).toContain(`**Copied** up to step 2 from run \`${first}\`.`);
});

test("what a workflow step's own code writes is laid to it, and not to the operations inside it", async () => {
  const p = project({
    'flow.mjs': `import { appendFileSync } from 'node:fs';
      export default (flow) => {
        const add = (line) => appendFileSync(flow.run.workspace + '/a', line + '\\n');
        return flow.step('outer', async () => {
          add('first');
          await flow.step('inner', () => add('inner'));
          add('between');
          await flow.agent('agent', 'Add a line.');
          add('last');
        });
      };`,
  });
  await playTeam(p, { '^Add': [bash('echo agent >> a')] }, { workflow: p.at('flow.mjs'), checks: [] });
  const api = apiOf(p);
  const [{ id }] = (await api('')).runs;
  const { lines } = (await api(`/${id}/changes`)).files[0];
  const authors = Object.fromEntries(lines.slice(1).map(({ text, step }: any) => [text, step]));
  expect(authors).toEqual({ first: 1, inner: 2, between: 1, agent: 3, last: 1 });
  expect((await api(`/${id}/steps/1`)).items.filter(({ type }: any) => type === 'changes')).toHaveLength(3);
  // Undo goes by time.
  await pawl(p, ['undo', '--to', '2']);
  expect(p.text('a')).toBe('first\ninner\n');
});

test("secrets stay out of diffs and cut output, and only the run's own outputs are read", async () => {
  const secret = 'hunter2-Zx81Qp0vLm77';
  const p = project({ '.env': `DB_PASSWORD=${secret}\n`, 'other.txt': 'private' });
  const { id } = await play(p, [bash('cp .env copy.txt; seq 5000; cat .env; seq 5000'), write('b.txt', 'b')]);
  rmSync(p.at('.env'));
  const [api, folder] = [apiOf(p), storeOf(p).outputFolder(id)];
  const path = join(folder, readdirSync(folder)[0]);
  const cut = (path: string) => api(`/${id}/cut?${new URLSearchParams({ path })}`);
  for (const shown of [await api(`/${id}/changes`), await api(`/${id}/steps/1`), await cut(path)]) {
    expect(JSON.stringify(shown)).toContain('DB_PASSWORD=');
    expect(JSON.stringify(shown)).not.toContain(secret);
  }

  writeFileSync(p.at('1.txt'), 'private');
  symlinkSync(p.at('other.txt'), join(folder, '99.txt'));
  for (const other of [p.at('1.txt'), join(folder, '99.txt'), `${folder}/../journal.jsonl`])
    expect(await cut(other)).toMatchObject({ text: '', problem: expect.any(String) });
});
