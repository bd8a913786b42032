// Has the built Pawl store one of everything, and freezes that. It is no part of the suite; docs/storage.md says when to run it.
import { execFile, execFileSync } from 'node:child_process';
import { cpSync, mkdirSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { beforeEach, expect, onTestFinished, test } from 'vitest';
import { installed } from '../../scripts/fleet/servers.mjs';
import { taskFiles } from '../apps/eval/support.ts';
import { openReceiver, until } from '../apps/service/support.ts';
import { remoteServer } from '../extensions/mcp/remote-server.ts';
import { clientFor, openFleet } from '../full/fleet/support.ts';
import { PAWL, pawl, startPawl } from '../support/command.ts';
import { listingServer } from '../support/listing-server.ts';
import { bash, call, DONE, edit, read, together, write } from '../support/play.ts';
import { type Files, writeFiles } from '../support/project.ts';
import { delegate, json, repliesByTask, serveTeam } from '../support/team.ts';
import { openTerminal } from '../support/tmux.ts';
import { entriesUnder, freeze, MADE_IN, placeIn } from './archive.ts';
import { EVERY_SETTING } from './every-setting.ts';

const NAME = process.env.PAWL_TEST_FIXTURE;
const KEY = 'made-up-key-0123456789';
const DOT = 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==';
const SUM = { 'add.txt': 'a - b\n', 'test/check.sh': "grep -q 'a + b' add.txt\n" };
const CHECK = ['--check', 'sh test/check.sh'];
const MEND = [read('add.txt'), edit('add.txt', '-', '+')];
const QUESTION = call('stop', { reason: 'There are two ways.', question: 'Which way?' });

const WORKFLOW = `import { appendFileSync } from 'node:fs';
export default async (flow) => {
  const log = (line) => appendFileSync(flow.run.workspace + '/steps.txt', line + '\\n');
  await flow.step('first', () => log('first'));
  const name = await flow.llm('name', 'Name it.');
  await flow.agent('mend', { task: 'Mend the sum.' });
  await flow.step('note', () => flow.file('notes.md').write('noted'));
  await flow.check('check');
  log(await flow.ask('sure', 'Go on?'));
  return name + ', ' + flow.file('notes.md').read();
};
`;

const once = (fault: object, then: object) => {
  const replies = [fault];
  return () => replies.pop() ?? then;
};

/** The command that was started last. */
let latest: ReturnType<typeof startPawl>;
const CTRL_C = () => latest.child.kill('SIGINT') && latest.finished.then(() => DONE);
/** One call whose effect shows if it is made again, and then the run is stopped. */
const HALF_WAY = [bash('echo once >> once.txt'), CTRL_C];

const writeProgress = ({ text }: any) =>
  write(/The progress file is (\S+\.md)/.exec(text)?.[1] ?? '', '# Done\n- Look\n\n# Next\n');

/** Each strategy is stopped within an agent's call, once it has come through the operations that lead there. */
const STOPPED_STRATEGIES = {
  'Is the task feasible': [json({ feasible: true })],
  'An attempt at this task failed': [{ text: 'Add, and do not multiply.' }],
  'Stop in reflexion[^]*do not multiply': HALF_WAY,
  'Stop in reflexion': [read('add.txt'), edit('add.txt', '-', '*')],
  'Stop in ralph[^]*- Look': HALF_WAY,
  'Stop in ralph': [writeProgress],
  'Stop in orchestrate': [delegate('Write one.'), ...HALF_WAY],
  'Stop in plan[^]*Make the plan': [
    json({
      subtasks: [
        { id: 'first', task: 'Write one.' },
        { id: 'second', task: 'Go half way.', after: ['first'], check: CHECK[1] },
      ],
    }),
  ],
  'Go half way': HALF_WAY,
};

const SCRIPT = {
  'The sum was mended': [],
  'Talk about the sum': [
    ({ body }: any) => (body.tools ? bash('seq 900') : { text: 'The sum was mended.' }),
    ...MEND,
    call('note', { text: 'The sum is in add.txt.' }),
  ],
  'Mend the sum': MEND,
  'Do the long job': [
    together(read('dot.png'), call('todo', { items: [{ text: 'Mend it', status: 'done' }] })),
    once(
      { status: 400 },
      together(bash('yes output | head -n 6000'), call('note', { text: 'Half way.', scope: 'run' })),
    ),
    DONE,
    together(...MEND, write('test/more.test.js', "require('node:test')('more', () => {});\n")),
    ({ body }: any) => (body.model === 'large' ? { status: 503, headers: { 'retry-after': '0' } } : DONE),
  ],
  'Write a program': [call('run_code', { code: "console.log(await tools.read({ path: 'add.txt' }))" })],
  'Ask three times': ['project', 'run', 'once'].map((name) => bash(`sh ${name}.sh`)),
  'Lead a team': [together(delegate('Write one.'), delegate('Write two.'))],
  'Write one': [write('one.txt', 'one\n')],
  'Write two': [write('two.txt', 'two\n'), bash('rm old.txt')],
  'Name it': [{ text: 'Sum' }],
  'Make the plan': [json({ subtasks: [{ id: 'mend', task: 'Add.', after: [], tools: [], check: '' }] })],
  'Ask the team': [bash('echo served > served.txt'), QUESTION],
  'Task good': [bash('printf good-answer > answer.txt')],
  'Task bad': [bash('printf wrong > answer.txt')],
};

const STOPPED_EVALUATION = {
  'Task halted': [bash('printf halted- >> answer.txt'), CTRL_C],
  'Task one': [bash('echo "exports.one = 1" > one.js')],
  'Complete the function': [bash('echo "def one(): return 1" > solution.py')],
  'Resolve this issue': [bash('echo mended > app.txt')],
};

beforeEach(() => {
  if (!NAME) throw new Error('Name the fixtures in PAWL_TEST_FIXTURE.');
  mkdirSync(MADE_IN);
  writeFiles(MADE_IN, { 'home/.gitconfig': '[user]\nname = Test\nemail = test@example.invalid\n' });
  onTestFinished(() => rmSync(MADE_IN, { recursive: true }));
});

function workspace(name: string, files: Files, { git = false } = {}) {
  const where = placeIn(MADE_IN, name);
  writeFiles(where.dir, files);
  const commit = 'git init -q --template= && git add -A && git commit -q -m Start';
  if (git) execFileSync('sh', ['-c', commit], { cwd: where.dir, env: where.env });
  return where;
}

async function ran(name: string, exitCode: number, ...args: string[]) {
  latest = startPawl(placeIn(MADE_IN, name), [...args, '--json']);
  const ended = await latest.finished;
  expect.soft(ended.code, ended.stderr + ended.stdout.slice(-1500)).toBe(exitCode);
  return ended.stdout ? ended.lines : [];
}

/** From the first run's guide on, so it leaves a typed key, a default model, trust, a chosen check and the history. */
async function converse(url: string) {
  const settings = {
    passEnv: ['DEPLOY_TOKEN'],
    hooks: { Stop: [{ hooks: [{ type: 'command', command: 'sh stop.sh' }] }] },
  };
  const files = { ...SUM, 'stop.sh': 'echo hooked > ../hooked\n', '.pawl/config.json': JSON.stringify(settings) };
  const terminal = openTerminal(
    workspace('talk', { ...files, 'package.json': '{"scripts":{"test":"sh test/check.sh"}}' }),
    [],
  );
  const after = async (shown: string | RegExp, ...keys: string[]) => {
    await terminal.shows(shown);
    terminal.keys(...keys);
  };
  await terminal.shows('Trust this project?');
  await terminal.answer('y');
  await after('Pawl needs a model', 'Down', 'Down', 'Enter');
  await after("The server's address", 'C-u', url);
  await terminal.hides('8080');
  await after(`> ${url}`, 'Enter');
  await after('Paste your key', KEY);
  await after('•'.repeat(KEY.length), 'Enter');
  await after('Which model?', 'Down', 'Enter');
  await after('The key works', 'Enter');
  await after('It is your default', 'Talk about the sum.', 'Enter');
  await terminal.shows('Check the work with');
  await terminal.answer('y');
  const lines = [
    ['verified', '/undo'],
    ['Undid', '/redo'],
    ['Brought back', '/compact'],
    ['summarised', '/fork same'],
    ['Forked as', 'Thank you.'],
    [/Thank you.*Done/s, '/exit'],
  ] as const;
  for (const [shown, line] of lines) {
    await terminal.shows(shown);
    await until(() => !entriesUnder(join(MADE_IN, 'home/pawl/runs')).some((path) => path.includes('/lock-')));
    await terminal.hides('to interrupt');
    terminal.say(line);
  }
  await terminal.shows('exit 0');
  rmSync(join(MADE_IN, 'hooked'));
}

async function runHeadless() {
  const asksForRm = { '.pawl/config.json': '{"permissions": {"ask": ["run:rm *"]}}', 'old.txt': 'old\n' };
  const few = ['--tools', 'read,edit,write,bash,delegate'];
  workspace('job', { ...SUM, 'dot.png': Buffer.from(DOT, 'base64') });
  const more = ['--review', '--after-edit', 'true', '--fallback-model', 'openai-compatible/small'];
  await ran('job', 0, 'run', 'Do the long job.', ...CHECK, ...more);
  await ran('job', 0, 'fork', '--last', '--at', '4', '--into', '../copy');

  workspace('program', SUM);
  await ran(
    'program',
    0,
    'run',
    'Write a program.',
    '--actions',
    'code',
    '--tools',
    'read',
    '--model',
    'openai-compatible/unpriced',
  );

  workspace('asking', Object.fromEntries(['project', 'run', 'once'].map((it) => [`${it}.sh`, `echo ${it} >> log`])));
  await ran('asking', 5, 'run', 'Ask three times.', '--approve', 'ask', ...few);
  for (const span of ['project', 'run']) await ran('asking', 5, 'resume', '--last', '--allow', '--for', span);

  workspace('team', asksForRm, { git: true });
  await ran('team', 5, 'run', 'Lead a team.', ...few);

  for (const name of ['flow-ended', 'flow']) {
    workspace(name, { ...SUM, 'flow.mjs': WORKFLOW });
    await ran(name, 5, 'run', 'Follow the flow.', '--workflow', 'flow.mjs', ...CHECK, ...few);
  }
  await ran('flow-ended', 0, 'resume', '--last', 'yes');

  workspace('plan', SUM);
  await ran('plan', 5, 'run', 'Plan the work.', '--strategy', 'plan', ...few);
}

/** A task of each format has its result, since Pawl's own words are part of what a result is kept for. One is under way, and one not begun. */
async function interruptEvaluation() {
  const clone = workspace('eval-stopped/clones/made__app', { 'app.txt': 'broken\n' }, { git: true });
  const base = execFileSync('git', ['rev-parse', 'HEAD'], { cwd: clone.dir, encoding: 'utf8' }).trim();
  const records = [
    {
      task_id: 'Made/0',
      entry_point: 'one',
      prompt: 'def one():\n    "one() == 1"\n',
      test: 'def check(f): assert f() == 1',
    },
    { instance_id: 'made__app-1', repo: 'made/app', base_commit: base, problem_statement: 'It is broken.' },
  ];
  const exercise = 'polyglot/javascript/exercises/practice/one';
  workspace('eval-stopped', {
    'records.json': JSON.stringify(records),
    [`${exercise}/.meta/config.json`]: '{"files": {"solution": ["one.js"], "test": ["one.spec.js"]}}',
    [`${exercise}/.docs/instructions.md`]: 'Task one: export it.',
    [`${exercise}/package.json`]: '{"scripts": {"test": "node one.spec.js"}}',
    [`${exercise}/one.spec.js`]: "require('assert').equal(require('./one').one, 1);",
    ...{ ...taskFiles('good'), ...taskFiles('halted'), ...taskFiles('later') },
  });
  const flags = ['--clones', 'clones', '--sandbox', 'off', '--tools', 'bash', '--concurrency', '1'];
  const sources = ['records.json', 'polyglot', 'tasks'];
  const args = ['eval', ...sources, ...flags];
  const { results, spent_usd } = (await ran('eval-stopped', 130, ...args)).at(-1);
  return { args, sources: sources.map((source) => `eval-stopped/${source}`), results, spent_usd };
}

async function serve(webhook: string) {
  const where = workspace('served', SUM, { git: true });
  const settings = {
    sandbox: 'off',
    approve: 'auto',
    offeredTools: ['bash', 'read', 'edit', 'stop'],
    maxOutputTokens: 999,
  };
  const config = { repositories: { app: { source: where.dir, ref: 'HEAD', trust: false, settings: { maxSteps: 9 } } } };
  const limits = { maxQueued: 10, requestsPerMinute: 10_000 };
  writeFiles(where.pawlHome, { 'serve.json': JSON.stringify({ ...config, settings, webhook, ...limits }) });
  const create = async (name: string) => {
    const wish = ['--budget', '20/month', '--expires', '3650d', '--repositories', 'app'];
    return (await pawl(where, ['serve', 'token', 'create', name, ...wish])).stdout.trim();
  };
  const [token, revoked] = [await create('ci'), await create('old')];
  await ran('served', 0, 'serve', 'token', 'revoke', 'old');

  const server = startPawl(where, ['serve', '--port', '0', '--json'], { env: { PAWL_WEBHOOK_SECRET: KEY } });
  const { url } = JSON.parse(await until(() => server.seen.stdout));
  const client = clientFor(url, token);
  const ids: string[] = [];
  for (const task of ['Mend the sum.', 'Ask the team.']) {
    const headers = {
      authorization: `Bearer ${token}`,
      'content-type': 'application/json',
      'idempotency-key': task[0],
    };
    const started = await fetch(`${url}/v1/runs`, { method: 'POST', headers, body: JSON.stringify({ task }) });
    ids.push((await started.json()).id);
    await client.rest(ids.at(-1));
  }
  const [runs, audit] = [(await client.ask('/v1/runs')).body, (await client.ask(`/v1/runs/${ids[0]}/audit`)).text];
  server.child.kill();
  await server.finished;
  return { token, revoked, ended: ids[0], waiting: ids[1], runs, audit };
}

async function logIn(url: string) {
  const where = workspace('tracker', { 'a.txt': '' });
  await ran('tracker', 0, 'mcp', 'add', '--transport', 'http', 'tracker', url);
  const login = startPawl(where, ['mcp', 'login', 'tracker']);
  await fetch(await until(() => /^http.*\n/m.exec(login.seen.stderr)?.[0]));
  expect((await login.finished).code).toBe(0);
}

/** Pages, npm's logs and the package caches are larger than all the rest. */
function dropDisposable() {
  const disposable = /\.html$|\/_logs$|\/workspaces\/\w+\/cache$/;
  for (const path of entriesUnder(MADE_IN)) if (disposable.test(path)) rmSync(path, { recursive: true });
}

test('one machine', async () => {
  const [model, mcp, webhook] = await Promise.all([
    listingServer(['small', 'large'], repliesByTask(SCRIPT), KEY),
    remoteServer({ wantsLogin: true }),
    openReceiver(() => 500),
  ]);
  const price = { input: 3, output: 15 };
  const prices = { 'openai-compatible/large': price, 'openai-compatible/small': price };
  writeFiles(MADE_IN, {
    'home/pawl/config.json': JSON.stringify({ keepRunsFor: '36500d', prices }),
    'every-setting/config.json': JSON.stringify(EVERY_SETTING),
    'every-setting/keybindings.json': '{"newLine": "enter", "send": ["alt+enter", "f2"], "suspend": []}',
  });

  await converse(model.url);
  await runHeadless();
  await ran('talk', 0, 'memory', 'add', 'Answer briefly.', '--user');
  const service = await serve(webhook.url);
  await logIn(mcp.url);
  workspace('eval', { ...taskFiles('good'), ...taskFiles('bad') });
  const evaluation = ['eval', 'tasks', '--sandbox', 'off', '--tools', 'bash', '--output', '../results'];
  const { files: _, ...report } = (await ran('eval', 0, ...evaluation)).at(-1);

  const shown: Record<string, unknown> = {};
  for (const id of readdirSync(join(MADE_IN, 'home/pawl/runs'))) shown[id] = await ran('job', 0, 'show', id);
  dropDisposable();
  freeze(`${NAME}-machine`, {
    addresses: { model: model.url, mcp: mcp.url, mcpIssuer: mcp.base, webhook: webhook.url },
    ...{ key: KEY, refreshToken: mcp.state.refresh, service, evaluation, report, shown },
    runs: await ran('job', 0, 'runs', '--all'),
    memory: await ran('talk', 0, 'memory', 'list', '--all'),
  });
});

test('work that was stopped', async () => {
  const { server } = await serveTeam({ ...STOPPED_STRATEGIES, ...STOPPED_EVALUATION, ...SCRIPT });
  const model = 'openai-compatible/large';
  const prices = { [model]: { input: 3, output: 15 } };
  const settings = { model, baseUrl: `${server.url}/v1`, keepRunsFor: '36500d', prices };
  writeFiles(MADE_IN, { 'home/pawl/config.json': JSON.stringify(settings) });

  for (const strategy of ['reflexion', 'ralph', 'orchestrate', 'plan']) {
    const name = `stopped-${strategy}`;
    workspace(name, SUM);
    await ran(name, 130, 'run', `Stop in ${strategy}.`, '--strategy', strategy, '--approve', 'auto', ...CHECK);
  }
  const interrupted = await interruptEvaluation();
  dropDisposable();
  freeze(`${NAME}-stopped`, { addresses: { model: server.url }, interrupted });
});

test('a fleet', async () => {
  const fleet = await openFleet({ app: { offeredTools: ['bash', 'stop'] } });
  try {
    await fleet.startWorker('worker');
    const token = await fleet.createToken('stored', ['--budget', '20/month', '--expires', '3650d']);
    const waiting = await fleet.submit(
      'app',
      (results) => [bash('echo served > served.txt'), QUESTION][results.length],
    );
    const result = await fleet.rest(waiting);
    const output = (program: string, ...args: string[]) => execFileSync(installed(program), args, { encoding: 'utf8' });
    const show = [
      'workflow',
      'show',
      '--address',
      fleet.temporal.address,
      '--workflow-id',
      waiting,
      '--output',
      'json',
    ];
    const history = await until(
      () => /ACTIVITY_TASK_COMPLETED.*TASK_COMPLETED/s.exec(output('temporal', ...show))?.input,
    );
    await promisify(execFile)(process.execPath, [PAWL, 'serve', 'token', 'revoke', 'ci'], {
      env: fleet.envOf('server'),
    });
    const tables = output('pg_dump', '--no-owner', fleet.postgres.url);
    const [, source, model] = /"source":"([^"]+)".*"baseUrl":"([^"]+)\/v1"/.exec(tables) ?? [];
    cpSync(source, join(MADE_IN, 'served'), { recursive: true, filter: (path) => !path.endsWith('.sample') });
    writeFiles(MADE_IN, {
      'tables.sql': tables.replaceAll(source, join(MADE_IN, 'served')),
      // A worker's identity, and its queue, hold the machine's name.
      'history.json': history.replace(/\d+@[^"-]+/g, '1@example'),
    });
    freeze(`${NAME}-fleet`, { addresses: { model }, token, waiting, result });
  } finally {
    await fleet.close();
  }
});
