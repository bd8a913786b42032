import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text as readText } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../core/errors.ts';
import { isObject, type JsonObject, parseJson } from '../core/json.ts';
import { anthropic } from './apis/anthropic.ts';
import { type Api, type Asked, check, digest, Refusal } from './apis/api.ts';
import { chat } from './apis/chat.ts';
import { gemini } from './apis/gemini.ts';
import { ollama } from './apis/ollama.ts';
import { responses } from './apis/responses.ts';
import { play, type Script, type ScriptedReply, toAnswer, tokensIn } from './script.ts';

export interface ScriptedServerReply extends ScriptedReply {
  /** Answer with this status instead of a reply. */
  status?: number;
  headers?: Record<string, string>;
  /** With `status`. Default: an error in the API's own shape. */
  body?: object | string;
  /** Send these bytes as the response, in place of the reply. */
  raw?: string | Uint8Array;
  /** Drop the connection part-way: after half the reply's events, or after `raw` or `body`. */
  cut?: boolean;
  /** As `cut`, but go silent and keep the connection open. With `status`, an error body that never ends. */
  stall?: boolean;
}

export interface RecordedRequest {
  protocol: 'anthropic' | 'responses' | 'gemini' | 'chat' | 'ollama';
  path: string;
  headers: Record<string, string | string[] | undefined>;
  /** The body as it arrived. */
  text: string;
  readonly body: JsonObject;
  /** Every tool result in the history, oldest first. */
  readonly toolResults: { id: string; text: string }[];
  /** Why the server refused it, without asking the script. */
  rejected?: string;
}

export interface ScriptedServerOptions {
  /** Refuse longer requests as each API does. A token is four characters of the body. */
  contextLimit?: number;
  /** Accept only this key. Default: any, where the real API wants one. */
  apiKey?: string;
}

export interface ScriptedServer {
  /** Without the version: add `/v1`, `/v1beta` for Gemini or `/api` for Ollama. */
  url: string;
  requests: RecordedRequest[];
  close(): Promise<void>;
}

const APIS = [anthropic, responses, gemini, chat, ollama];

/** A server on 127.0.0.1 that speaks five protocols, refuses what the real APIs refuse, and otherwise follows the script. */
export async function startScriptedServer(
  script: Script<RecordedRequest, ScriptedServerReply>,
  options: ScriptedServerOptions = {},
): Promise<ScriptedServer> {
  const requests: RecordedRequest[] = [];
  const next = play<RecordedRequest, ScriptedServerReply>(script, (message) => ({
    status: 400,
    body: { error: { type: 'invalid_request_error', message } },
  }));

  async function serve(incoming: IncomingMessage, response: ServerResponse): Promise<void> {
    const path = incoming.url ?? '';
    const text = await readText(incoming);
    const api = APIS.find((candidate) => incoming.method === 'POST' && candidate.path.test(path));
    if (!api)
      return deliver(response, { status: 404 }, [JSON.stringify(chat.error(404, `Nothing is served at ${path}.`))]);

    const request = record(api, path, incoming.headers, text);
    requests.push(request);
    const asked: Asked = { path, headers: request.headers, body: request.body };
    try {
      admit(api, asked, text, options);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      request.rejected = error.message;
      const body = error.body ?? api.error(error.status, error.message);
      return deliver(response, { status: error.status }, [JSON.stringify(body)]);
    }
    const reply = await next(request);
    if (reply.delayMs) await sleep(reply.delayMs, undefined, { ref: false });
    const { type, pieces } = render(api, asked, text, reply);
    deliver(response, reply, pieces, type);
  }

  const server = createServer({ noDelay: true }, (incoming, response) => {
    serve(incoming, response).catch((error) => {
      if (response.headersSent) response.destroy();
      else deliver(response, { status: 400 }, [JSON.stringify(chat.error(400, messageOf(error)))]);
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');

  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    requests,
    close: () =>
      new Promise((resolve) => {
        server.close(() => resolve());
        server.closeAllConnections();
      }),
  };
}

/** Only the text is kept: a long run's parsed histories would take far more memory. */
function record(api: Api, path: string, headers: RecordedRequest['headers'], text: string): RecordedRequest {
  return {
    protocol: api.name,
    path,
    headers,
    text,
    get body() {
      const body = parseJson(text);
      return isObject(body) ? body : {};
    },
    get toolResults() {
      return api.toolResults(this.body);
    },
  };
}

function admit(api: Api, asked: Asked, text: string, { apiKey, contextLimit = Infinity }: ScriptedServerOptions): void {
  const key = api.keyIn(asked);
  check(key || !(apiKey || api.needsKey(asked)), 'No API key was sent.', 401);
  check(!apiKey || key === apiKey, `The API key ${key} is not valid.`, 401);
  check(Object.keys(asked.body).length > 0, 'The body is not a JSON object.');
  check(!hasLoneSurrogate(text), 'The body is not valid JSON: it holds half of a surrogate pair.');
  api.validate(asked);
  const tokens = tokensIn(text);
  if (tokens > contextLimit)
    throw new Refusal('The request is too long.', 400, api.overflow(tokens, contextLimit, asked));
}

function hasLoneSurrogate(json: string): boolean {
  if (!/\\ud/i.test(json)) return false;
  let found = false;
  JSON.parse(json, (key, value) => {
    found ||= !key.isWellFormed() || (typeof value === 'string' && !value.isWellFormed());
    return value;
  });
  return found;
}

function render(api: Api, asked: Asked, text: string, reply: ScriptedServerReply) {
  const streamType = api.name === 'ollama' ? 'application/x-ndjson' : 'text/event-stream';
  if (reply.raw !== undefined) return { type: streamType, pieces: [reply.raw] };
  if (reply.status) {
    const body = reply.body ?? api.error(reply.status, `Scripted status ${reply.status}.`);
    return { pieces: [typeof body === 'string' ? body : JSON.stringify(body)] };
  }
  // A real server cannot sign half a character, which no client could send back.
  const sayable = { ...reply, reasoning: reply.reasoning?.toWellFormed() };
  // Ids follow from the request, so a second server that takes over a conversation does not repeat the first one's.
  const answer = toAnswer(sayable, text, (index) => `${api.callIdPrefix}${digest(text)}${index}`);
  if (!api.streams(asked)) return { pieces: [JSON.stringify(api.whole(answer, asked))] };
  const events = api.stream(answer, asked);
  const count = reply.cut || reply.stall ? Math.floor(events.length / 2) : events.length;
  return { type: streamType, pieces: events.slice(0, count) };
}

function deliver(
  response: ServerResponse,
  { status = 200, headers, cut, stall }: ScriptedServerReply,
  pieces: (string | Uint8Array)[],
  type = 'application/json',
): void {
  response.writeHead(status, { 'content-type': type, ...headers }).flushHeaders();
  for (const piece of pieces) response.write(piece);
  // Ending the socket, unlike destroying it, lets what was written arrive first.
  if (cut) response.socket?.end();
  else if (!stall) response.end();
}
