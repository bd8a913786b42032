import { expect, test } from 'vitest';
import { bash, call, edit, play, read, write } from '../support/play.ts';
import { project } from '../support/project.ts';

const SECRET = 'made-up-9f8e7d6c5b4a3210';
const ENV = `PORT=3000\nAPI_TOKEN=${SECRET}\n`;

test('programs read .env, but its secrets reach neither the model, the events nor the journal', async () => {
  const p = project({ '.env': ENV, 'CLAUDE.md': 'See @.env' });
  const replies = [
    bash('. ./.env; echo $API_TOKEN | wc -c'),
    bash('cat .env; seq 100000; cat .env'),
    read('.env'),
    read('.env', { column: 15 }),
    call('search', { pattern: 'TOKEN' }),
    edit('.env', 'PORT=3000', 'PORT=4000'),
  ];
  const { outputs, requests, events } = await play(p, replies, { checks: ['cat .env; false'], maxFixes: 1 });
  expect(outputs[0]).toBe(String(SECRET.length + 1));
  expect(outputs[2]).toBe('1\tPORT=3000\n2\tAPI_TOKEN=[redacted:API_TOKEN]');
  expect(JSON.stringify([requests, events])).not.toContain(SECRET.slice(8));
  expect(p.sh(`grep -rl ${SECRET} "$PAWL_HOME/runs" || true`)).toBe('');
  expect(p.text('.env')).toBe(ENV.replace('3000', '4000'));
});

test('a marker is never written into a file, even after a resume by which time the secret is gone', async () => {
  const p = project({ '.env': ENV });
  const marked = 'API_TOKEN=[redacted:API_TOKEN]';
  const escaped = call('write', `{"path":"copy","content":"${marked.replace('[', '\\u005b')}"}`);
  const tries = [write('.env', marked), edit('.env', 'PORT=3000', marked), bash(`echo '${marked}' > .env`), escaped];
  const { id, statuses } = await play(p, [read('.env'), ...tries, write('notes', 'It looks like [redacted:NAME].')]);
  expect([statuses, p.text('.env')]).toEqual([['ok', ...tries.map(() => 'denied'), 'ok'], ENV]);
  p.sh('rm .env');
  expect((await play(p, [tries[0]], { resume: id, message: 'Put it back.' })).statuses).toEqual(['denied']);
});

test("secrets in the environment are withheld unless passed by name, and a provider's key even then", async () => {
  const p = project();
  const env = {
    ...p.env,
    OPENAI_API_KEY: 'made-up-key-1',
    GITHUB_TOKEN: 'made-up-key-2',
    NPM_TOKEN: SECRET,
    PLAIN: 'plain',
  };
  const { outputs } = await play(p, [bash('env | tee seen')], { env, passEnv: ['NPM_TOKEN', 'OPENAI_API_KEY'] });
  expect(
    p
      .text('seen')
      ?.match(/^(OPENAI_API_KEY|\w+_TOKEN|PLAIN)=.*/gm)
      ?.sort(),
  ).toEqual([`NPM_TOKEN=${SECRET}`, 'PLAIN=plain']);
  expect(outputs[0]).toContain('NPM_TOKEN=[redacted:NPM_TOKEN]');
});

test('a failure that names a withheld variable is explained, to the model and to the user', async () => {
  const p = project();
  const env = { ...p.env, DATABASE_URL: `postgres://app:${SECRET}@localhost/test` };
  const needsIt = 'set -u; echo $DATABASE_URL';
  const { outputs, warnings, result } = await play(p, [bash(needsIt)], { env, checks: [needsIt], maxFixes: 0 });
  for (const told of [outputs[0], warnings, result.checks[0].output]) expect(told).toMatch(/DATABASE_URL.*passEnv/);
});

test("from a linked worktree, the main checkout's secrets are redacted too", async () => {
  const p = project({}, { git: true });
  p.write({ '.env': ENV });
  p.sh('git worktree add -q ../linked');
  const { outputs } = await play(p, [bash('cat ../work/.env')], { cwd: p.at('../linked') });
  expect(outputs[0]).toContain('[redacted:API_TOKEN]');
});
