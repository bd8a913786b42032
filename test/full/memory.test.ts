// Recall by meaning, through the built command, with a real embedding model.
import { expect, onTestFinished, test } from 'vitest';
import { note } from '../extensions/memory/support.ts';
import { pawl, serve } from '../support/command.ts';
import { DONE, together } from '../support/play.ts';
import { project } from '../support/project.ts';
import { dataDirWithRuntime, embeddingModel, startLlamaServer } from './components.ts';

const WANTED = 'Passwords are hashed with argon2id.';
const OTHERS = ['Icons are an SVG sprite.', 'Lithium batteries cannot go by air freight.', '数据库迁移。'.repeat(300)];

async function throughServer() {
  const server = await startLlamaServer(embeddingModel(), ['--embeddings', '--ctx-size', '512']);
  onTestFinished(server.stop);
  return `openai-compatible/minilm@${server.url}`;
}

test.each([
  ['embedded', async () => `local/${embeddingModel()}`],
  ['through llama-server', throughServer],
])('a note is found by a message that shares no word with it, %s', async (_, open) => {
  const where = project();
  dataDirWithRuntime(where.pawlHome);
  const model = await open();
  const flag = ['--embedding-model', model];
  const { server, run } = await serve([together(...[WANTED, ...OTHERS].map((text) => note(text))), DONE]);
  await pawl(where, run);
  const question = 'Which algorithm encrypts stored login credentials?';
  const found = await pawl(where, ['memory', 'search', question, '--json'], { env: { PAWL_EMBEDDING_MODEL: model } });
  expect([found.stderr, found.lines[0].text]).toEqual(['', WANTED]);

  const calls = await serve([{ calls: [{ name: 'recall', arguments: { query: question } }] }]);
  expect((await pawl(where, [...calls.run, ...flag])).code).toBe(0);
  expect(calls.server.requests[1].text).toContain(WANTED);
  await pawl(where, run.with(1, question));
  expect(server.requests.at(-1)?.text).not.toContain(WANTED);
});
