// Two workers in different folders, and each way in which a run passes from one to the other.
import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { installed, until } from '../../../scripts/fleet/servers.mjs';
import { bash, DONE, edit, together, write } from '../../support/play.ts';
import { isAlive, project } from '../../support/project.ts';
import { byTask, delegate, json, lastWords } from '../../support/team.ts';
import { storedFleet } from './stored.ts';
import { clientFor, type Fleet, openFleet } from './support.ts';

const WORKFLOW = `import { appendFileSync } from 'node:fs';
export default async (flow, task) => {
  const log = await flow.step('where', () => flow.run.workspace + '/steps.log');
  await flow.step('first', () => appendFileSync(log, 'first\\n'));
  await flow.ask('sure', 'Go on with ' + log + '?');
  await flow.step('second', () => appendFileSync(log, 'second\\n'));
};`;

let fleet: Fleet;
let [a, b, stored]: any[] = [];
beforeAll(async () => {
  const asks = { approve: 'risky', permissions: { ask: ['run:rm *'] } };
  const policies = { app: {}, open: { sandbox: 'off' }, asks, flow: { trust: true } };
  const files = { 'flow.mjs': WORKFLOW, '.pawl/config.json': '{"workflow": "flow.mjs"}' };
  // So all of these tests run on the tables that the first release made.
  stored = await storedFleet();
  fleet = await openFleet(policies, files, stored.load);
  a = await fleet.startWorker('a', ['--concurrency', '1', '--database', fleet.postgres.url]);
});
afterAll(() => Promise.all([fleet?.close(), stored?.model.close()]));

const inOrder =
  (...replies: any[]) =>
  (results: string[]) =>
    replies[results.length] ?? DONE;
const workspaceOn = (worker: any, id: string) => join(worker.home, 'fleet', id, 'work');
const ofType = async (id: string, type: string) => (await fleet.events(id)).filter((event) => event.type === type);
const resultsOf = async (id: string) => (await ofType(id, 'call_finished')).map(({ content }) => content[0].text);
function openWorkflows(): number {
  const count = ['workflow', 'count', '--address', fleet.temporal.address, '--query', 'ExecutionStatus="Running"'];
  return Number(/Total: (\d+)/.exec(execFileSync(installed('temporal'), count, { encoding: 'utf8' }))[1]);
}
/** The lines that a run's patch adds, by file. */
async function addedBy(id: string) {
  const files = (await fleet.patch(id)).split(/^diff --git a\//m).slice(1);
  return Object.fromEntries(files.map((file) => [file.split(' ')[0], file.match(/(?<=^\+)(?!\+\+ ).*/gm)?.join(' ')]));
}

test('a run that an earlier release left waiting is read with its token, and goes on with its files', async () => {
  const client = clientFor(fleet.server.url, stored.token);
  expect(await client.rest(stored.waiting)).toMatchObject(stored.result);
  expect((await client.tell(stored.waiting, 'answer', { text: 'This way.' })).status).toBeLessThan(300);
  await until('its end', async () => (await client.ask(`/v1/runs/${stored.waiting}`)).body.outcome === 'unverified');
  expect(stored.model.requests[0].toolResults).toHaveLength(2);
  expect(await client.patch(stored.waiting)).toContain('+served');
  await stored.replayOn(a);
});

test('the server shows all that a worker did, without the password of the database', async () => {
  const prying = bash(`env; cat /proc/${a.pid()}/{cmdline,environ} | tr '\\0' '\\n'`);
  const id = await fleet.submit('open', inOrder(prying, bash('echo b > a.txt; seq 50000')));
  const stream = (await fleet.ask(`/v1/runs/${id}/events`)).text;
  expect(JSON.parse(stream.trim().split('data: ').at(-1))).toMatchObject({ type: 'result', changed_files: ['a.txt'] });
  const [output, long] = await resultsOf(id);
  // Without a sandbox, a command can read the variables that its worker was started with.
  expect(output.match(/postgres:\/\/pawl:/g)).toHaveLength(1);
  expect(JSON.stringify(await fleet.events(id)) + stream + a.said()).not.toContain(fleet.postgres.password);
  await until('the files to go', () => !existsSync(join(a.home, 'fleet', id)));

  expect(await addedBy(id)).toEqual({ 'a.txt': 'b' });
  expect((await fleet.ask(`/api/runs/${id}/changes`)).body).toMatchObject({ files: [{ path: 'a.txt', added: 1 }] });
  const [whole] = /\/\S+\/\d+\.txt/.exec(long);
  expect((await fleet.ask(`/api/runs/${id}/cut?path=${whole}&from=25000&to=25000`)).body.text).toBe('25000');
  expect((await fleet.ask(`/v1/runs/${id}/audit`)).text).toMatch(/"tool_call".*"token:ci"/);
  expect((await fleet.ask(`/v1/runs/${id}/receipt`)).text).toContain('unverified');
  expect((await fleet.ask('/metrics')).text).toMatch(/^pawl_token_spent_usd\{token="ci"\} 0\.\d+/m);
});

test('a worker that is given an unknown namespace says so, and exits', async () => {
  const lost = fleet.startWorker('lost', ['--temporal', `${fleet.temporal.address}/nope`]);
  await expect(lost).rejects.toThrow('has no namespace "nope"');
});

test('runs that wait hold no worker, can be cancelled with none, and go on in another folder once answered', async () => {
  let id = '';
  const script = (results: string[]) =>
    [
      bash('mkdir deps; touch deps/x; echo b > b.txt'),
      bash(`rm ${workspaceOn(a, id)}/b.txt`),
      edit(`${workspaceOn(a, id)}/a.txt`, 'a', 'c'),
    ][results.length] ?? DONE;
  const planning = byTask({
    'Make the plan': [json({ subtasks: [{ id: 'one', task: 'write' }] })],
    'part: write': [write('one.txt', 'one\n')],
  });
  id = await fleet.submit('asks', script);
  const other = await fleet.submit('asks', inOrder(bash('rm a.txt')));
  const planned = await fleet.submit('asks', (_, request) => planning(request), { strategy: 'plan' });
  const flow = await fleet.submit('flow', inOrder());
  // The worker has one slot.
  for (const run of [id, other, planned, flow]) expect(await fleet.rest(run)).toMatchObject({ outcome: 'needs_user' });
  expect(await a.stop()).toBe(0);
  await until('Temporal to list the four', () => openWorkflows() === 4);
  await fleet.tell(other, 'cancel');
  await until('the cancel', async () => (await fleet.ask(`/v1/runs/${other}`)).body.outcome === 'cancelled');

  await fleet.tell(id, 'approve', { allow: true });
  for (const run of [planned, flow]) await fleet.tell(run, 'answer', { text: 'yes' });
  b = await fleet.startWorker('b');
  for (const run of [id, planned, flow]) expect(await fleet.rest(run)).toMatchObject({ outcome: 'unverified' });
  expect((await ofType(id, 'call_finished')).map(({ status }) => status)).toEqual(['ok', 'ok', 'ok']);
  const news = (await ofType(id, 'notice')).map(({ text }) => text).join('\n');
  expect(news).toContain(`The workspace is now ${workspaceOn(b, id)}`);
  expect(news).toContain('missing or as committed: deps');
  expect(await Promise.all([id, planned, flow].map(addedBy))).toEqual([
    { 'a.txt': 'c' },
    { 'one.txt': 'one' },
    { 'steps.log': 'first second' },
  ]);
  expect((await ofType(flow, 'flow_finished')).map(({ key }) => key)).toEqual(['where', 'first', 'sure', 'second']);

  await until('every workflow to close', () => openWorkflows() === 0);
});

test("a killed worker's runs go on with their own workers' worktrees, conflicts and notes", async () => {
  let [hasMoved, waiting] = [false, 0];
  /** The first machine never gets this reply. */
  const afterMove = (reply: any) => (request: any) => {
    if (hasMoved) return typeof reply === 'function' ? reply(request) : reply;
    waiting++;
    return new Promise(() => {});
  };
  // Whichever of these two is second finds the other's line merged.
  const rival = (name: string) => [
    bash(`echo ${name} > a.txt; echo ran >> ${name}.log`),
    DONE,
    afterMove(bash("grep -q '^<<<<<<<' a.txt && echo both > a.txt")),
  ];
  let isMerging = false;
  const team = byTask({
    '^job': [
      (request: any) => {
        const [job] = /job-\d+\./.exec(request.text);
        return together(...['left', 'right', 'slow'].map((name) => delegate(`${name} ${job}`)));
      },
    ],
    '^left': rival('left'),
    '^right': rival('right'),
    '^slow': [bash('echo ran >> slow.log'), afterMove(bash('echo again >> slow.log'))],
  });
  const progressIn = (request: any) => /progress file is (.*)/.exec(request.body.messages[0].content)[1];
  const noting = (text: string, more: string) => (request: any) =>
    bash(`cat ${progressIn(request)}; printf '${text}' > ${progressIn(request)}; echo ${more} >> rounds.log`);
  const ralph = byTask({
    '- second': [noting('# Next\\n- nearly\\n', '2'), afterMove(noting('# Next\\n', '3'))],
    '': [noting('# Next\\n- second\\n', '1')],
  });
  const told: string[] = [];
  const heard = (script: any) => (_: string[], request: any) => {
    if (hasMoved) told.push(request.text);
    isMerging ||= lastWords(request).includes('Your changes conflict');
    return script(request);
  };
  const runs = [await fleet.submit('app', heard(team)), await fleet.submit('app', heard(ralph), { strategy: 'ralph' })];
  await until('three conversations to wait', () => waiting === 3);
  await b.stop('SIGKILL');
  hasMoved = true;
  await a.start();

  for (const run of runs) expect(await fleet.rest(run)).toMatchObject({ outcome: 'unverified' });
  expect([isMerging, ...(await Promise.all(runs.map(addedBy)))]).toEqual([
    true,
    { 'a.txt': 'both', 'left.log': 'ran', 'right.log': 'ran', 'slow.log': 'ran again' },
    { 'rounds.log': '1 2 3' },
  ]);
  expect(
    told
      .filter((text) => text.includes('Your changes conflict'))
      .at(-1)
      .match(/Your changes conflict/g),
  ).toHaveLength(1);
  expect(told.join()).toContain(`The workspace is now ${a.home}/worktrees/`);
  const lastRound = (await ofType(runs[1], 'worker_started')).at(-1).runId;
  expect((await resultsOf(lastRound)).at(-1)).toContain('- nearly');
});

test('a frozen worker loses its run, and when it wakes it kills its command and records nothing', async () => {
  const scratch = project();
  const hanging = bash(`touch half; echo $$ > ${scratch.at('pid')}; sleep 100`);
  const id = await fleet.submit('open', inOrder(write('b.txt', 'b'), hanging, bash('ls')));
  const pid = await until('the command', () => scratch.text('pid'));
  a.signal('SIGSTOP');
  await b.start();
  expect(await fleet.rest(id)).toMatchObject({ outcome: 'unverified' });
  await until('the worker to finish', () => b.said().includes(`${id}: unverified`));
  const recorded = await fleet.events(id);
  const [, cutOff, listing] = await resultsOf(id);
  expect([cutOff, listing.trim(), isAlive(pid)]).toEqual([
    expect.stringContaining('not run again'),
    'a.txt\nb.txt\nflow.mjs',
    true,
  ]);

  a.signal('SIGCONT');
  await until('the worker to let go', () => a.said().includes(`${id}: left for another attempt`));
  expect([isAlive(pid), await fleet.events(id)]).toEqual([false, recorded]);
  // At its start, the other removed what it had of the runs that went on elsewhere.
  expect(scratch.sh(`ls ${b.home}/fleet ${b.home}/worktrees | grep '^2' || true`)).toBe('');
});

test('a worker that is told to stop lets its command finish; without Temporal, runs go on and new tasks wait', async () => {
  await b.stop();
  const scratch = project();
  const patient = (gate: string) =>
    bash(`pwd; cd ${scratch.dir}; echo x >> ${gate}.ran; until [ -e ${gate} ]; do sleep 0.05; done`);
  const id = await fleet.submit('open', inOrder(patient('first'), patient('second')));
  await until('the first command', () => scratch.text('first.ran'));
  const stopped = a.stop();
  await until('the signal', () => a.said().includes('Stopping'));
  scratch.write({ first: '' });
  expect(await stopped).toBe(0);

  await b.start();
  await until('the second command', () => scratch.text('second.ran'));
  await fleet.temporal.stop();
  const later = await fleet.submit('app', inOrder());
  scratch.write({ second: '' });
  expect(await fleet.rest(id)).toMatchObject({ outcome: 'unverified' });
  expect((await resultsOf(id)).map((text) => text.trim())).toEqual([workspaceOn(a, id), workspaceOn(b, id)]);
  await until('the warning', () => fleet.server.said().includes('Runs stay queued'));
  expect((await fleet.ask(`/v1/runs/${later}`)).body.status).toBe('queued');

  await fleet.temporal.start();
  expect(await fleet.rest(later)).toMatchObject({ outcome: 'unverified' });
  await until('every workflow to close', () => openWorkflows() === 0);
  expect([scratch.text('first.ran'), scratch.text('second.ran')]).toEqual(['x\n', 'x\n']);
  expect(await ofType(later, 'run_started')).toHaveLength(1);
});
