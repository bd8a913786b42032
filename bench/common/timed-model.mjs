// A scripted model that notes when each request's last byte came and each reply's last byte left. The server in
// pawl/testing keeps and checks every history, and its own garbage would show in the times.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { importSource } from './source.mjs';

const { anthropic, chat, toAnswer } = await importSource(
  ...['apis/anthropic', 'apis/chat', 'script'].map((name) => `src/testing/${name}.ts`),
);

/** A request without tools asks for a title or a summary. It is no step, so it is answered but not noted. */
export async function startTimedModel(replyAt) {
  const exchanges = [];
  const prefix = Date.now().toString(36);

  async function answer({ url: path, headers }, bytes, response) {
    const arrivedAt = performance.now();
    const api = [anthropic, chat].find((candidate) => candidate.path.test(path));
    if (!api) return void response.writeHead(404).end();
    const text = bytes.toString();
    const asked = { path, headers, body: JSON.parse(text) };
    const exchange = { arrivedAt, bytes: bytes.length, result: api.toolResults(asked.body).at(-1)?.text };
    const reply = asked.body.tools?.length ? replyAt(exchanges.push(exchange) - 1) : { text: 'The work so far.' };
    if (reply.delayMs) await sleep(reply.delayMs);
    const said = toAnswer(reply, text, () => `${api.callIdPrefix}${prefix}_${exchanges.length}`);
    const isStream = api.streams(asked);
    response.writeHead(200, { 'content-type': isStream ? 'text/event-stream' : 'application/json' });
    response.end(isStream ? api.stream(said, asked).join('') : JSON.stringify(api.whole(said, asked)));
    exchange.answeredAt = performance.now();
  }

  const server = createServer({ noDelay: true, keepAliveTimeout: 0 }, (request, response) => {
    const chunks = [];
    request.on('data', (chunk) => chunks.push(chunk));
    request.on('end', () => answer(request, Buffer.concat(chunks), response));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${server.address().port}`,
    exchanges,
    close: () => server.close().closeAllConnections(),
  };
}
