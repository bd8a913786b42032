import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { guideToModel } from '../../../src/apps/common/first-run/guide.ts';
import { startScriptedServer } from '../../../src/testing/index.ts';
import { pawl } from '../../support/command.ts';
import { listingServer } from '../../support/listing-server.ts';
import { DONE } from '../../support/play.ts';
import { type Project, project } from '../../support/project.ts';
import { UNATTENDED_FLAGS } from '../../support/walls.ts';
import { type Answer, converse, ENTER, ESC } from './support.ts';

const KEY = 'Zq81-typed-7Hk2Lm9xQ';

function guided(where: Project, chat: object = {}) {
  const conversation = converse(where, { chat });
  const guide = (...answers: Answer[]) =>
    conversation.answering(answers, () => guideToModel(conversation.chat, conversation.ui));
  return { ...conversation, guide };
}

async function vendor() {
  const server = await startScriptedServer(() => DONE, { apiKey: KEY });
  onTestFinished(() => server.close());
  return { server, chat: { model: 'anthropic/claude-opus-5-5', baseUrl: `${server.url}/v1` } };
}

const keyFile = (where: Project) => join(where.pawlHome, 'credentials', 'keys.json');
const filesWith = (text: string, folder: string) =>
  execFileSync('sh', ['-c', 'grep -rlF -- "$0" "$1" || true', text, folder], { encoding: 'utf8' }).trim();

test('an address that is pasted after the suggested one takes its place', async () => {
  const { url, lists } = await listingServer(['small']);
  // The suggestion is the test's own too, so that a fault here contacts nobody else.
  const suggested = await listingServer(['other']);
  const where = project();
  const { guide } = guided(where, { env: { ...where.env, OLLAMA_HOST: suggested.url } });
  expect((await guide('Ollama', ({ initial }: any) => `${initial}${url}`, 'small')).result).toBe(true);
  expect([lists, suggested.lists]).toEqual([['/api/tags'], []]);
});

test('a server is contacted only once its address is confirmed, and then serves pawl run too', async () => {
  const where = project();
  const { url, lists, server } = await listingServer(['small', 'large']);
  const { guide, chat } = guided(where);
  const address = ({ initial }: any) => {
    expect([initial, lists]).toEqual(['http://localhost:8080/v1', []]);
    return url.replace('http://', '');
  };
  expect((await guide('Another server', address, 'large')).result).toBe(true);
  expect(lists).toEqual(['/v1/models']);
  expect(server.requests.map(({ body }) => body.model)).toEqual(['large']);
  expect(chat.status().model).toContain('openai-compatible/large');
  expect(existsSync(join(where.pawlHome, 'config.json'))).toBe(false);

  expect((await pawl(where, ['run', 'Hello', ...UNATTENDED_FLAGS])).stdout).toContain(DONE.text);
  expect((await pawl(where, ['doctor'])).stdout).toMatch(/model source +your default, kept in .*state\.json/);
});

test('Ollama is offered where OLLAMA_HOST says, and a model that takes no tools is not accepted', async () => {
  const where = project();
  const refusal = { status: 400, body: { error: 'old does not support tools' } };
  const { url, lists } = await listingServer(['old:1b', 'new:4b'], [refusal]);
  const { guide, chat } = guided(where, { env: { ...where.env, OLLAMA_HOST: url } });
  const confirm = ({ initial }: any) => (initial === url ? ENTER : ESC);
  const { printed } = await guide('Ollama', confirm, 'old', ENTER, 'new');
  expect(printed).toContain('does not support tools');
  expect(lists).toEqual(['/api/tags']);
  expect(chat.status().model).toContain('ollama/new:4b');
});

test('a wrong address is explained and asked for again, and a server with no list takes a name', async () => {
  const closed = await startScriptedServer([]);
  await closed.close();
  const server = await startScriptedServer([DONE]);
  onTestFinished(() => server.close());
  const addresses = ['ftp://x', server.url.replace('//', '//me:hunter22@'), closed.url, server.url];
  const { result, printed } = await guided(project()).guide('Another server', ...addresses, 'mine');
  expect(printed).toMatch(/not an http[\s\S]*Leave the credential out[\s\S]*Nothing answers at[\s\S]*lists no models/);
  expect(printed).not.toContain('hunter22');
  expect([result, server.requests[0]?.body.model]).toEqual([true, 'mine']);
});

test('a key is tried, retried, stored for its owner alone, and never shown', async () => {
  const where = project();
  const { server, chat: options } = await vendor();
  const { guide, say, seen, events, chat } = guided(where, options);
  const keys = ['two words', 'Wrong-key-123', ENTER, ` export ANTHROPIC_API_KEY="${KEY}"\n`];
  const { printed } = await guide('key', 'Anthropic', ...keys, 'Store it', 'default');
  expect(printed).toMatch(/no key has[\s\S]*401.*Check the key/);
  expect(seen.questions.filter(({ isSecret }) => isSecret)).toHaveLength(3);
  expect(server.requests.at(-1)?.body.max_tokens).toBe(64);
  expect((await say('Hello'))?.answer).toBe(DONE.text);
  await chat.shell(`env > env.txt; cat ${keyFile(where)}`);
  expect(events.find(({ type }) => type === 'shell_finished').output).toContain('[redacted:ANTHROPIC_API_KEY]');
  expect(where.text('env.txt')).toContain('PAWL_HOME');
  expect(JSON.stringify([seen, events])).not.toMatch(new RegExp(`${KEY}|Wrong-key`));
  expect(statSync(keyFile(where)).mode & 0o777).toBe(0o600);

  expect((await pawl(where, ['run', 'Hello', ...UNATTENDED_FLAGS])).stdout).toContain(DONE.text);
  expect(filesWith(KEY, where.base)).toBe(keyFile(where));
  expect((await pawl(where, ['doctor'])).stdout).toContain(`Stored in ${keyFile(where)}`);
  rmSync(keyFile(where));
  expect((await pawl(where, ['run', 'Hello'])).stderr).toContain('No model is set');
});

test('a key that is not to be stored works for now, and is on no disk', async () => {
  const where = project();
  const { url } = await listingServer(['only'], [], KEY);
  const { guide, say } = guided(where);
  const { printed } = await guide('Another server', url, 'Wrong-key-123', KEY, 'only', 'Do not store');
  expect(printed).toMatch(/wants a key[\s\S]*refused the key/);
  expect((await say('Hello'))?.answer).toBe(DONE.text);
  expect(filesWith(KEY, where.base)).toBe('');
  expect(converse(where).chat.status().model).toBeUndefined();
});

test('backing out at any point leaves things as they were', async () => {
  const { url } = await listingServer(['only'], [], KEY);
  const path = ['Another server', url, KEY, 'only'];
  for (let depth = 0; depth <= path.length; depth++) {
    const where = project();
    const { guide, chat } = guided(where);
    const escapes = Array([1, 2, 2, 3, 2][depth]).fill(ESC);
    expect((await guide(...path.slice(0, depth), ...escapes)).result).toBe(false);
    expect([chat.status().model, existsSync(where.pawlHome)]).toEqual([undefined, false]);
    expect(chat.setup().env.OPENAI_COMPATIBLE_API_KEY).toBeUndefined();
  }
});

test('the embedded model names its download, and fetches nothing yet', async () => {
  const where = project();
  const { guide, chat } = guided(where);
  const { printed } = await guide('embedded', 'Go back', 'embedded', 'Download');
  expect(printed).toMatch(/First use downloads .* about [\d.]+ [GM]iB/);
  expect(chat.status().model).toBe('local/default');
  expect(JSON.parse(readFileSync(join(where.pawlHome, 'state.json'), 'utf8')).model).toBe('local/default');
  expect(existsSync(join(where.pawlHome, 'models'))).toBe(false);
});
