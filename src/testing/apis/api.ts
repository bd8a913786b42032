// The server's side of the protocols shares no code with the clients in models/, so that each can catch the other out.
import { createHash } from 'node:crypto';
import { isObject, type Json, type JsonObject, parseJson } from '../../core/json.ts';
import type { Answer } from '../script.ts';

export interface Asked {
  path: string;
  headers: Record<string, string | string[] | undefined>;
  body: JsonObject;
}

export interface Api {
  name: 'anthropic' | 'responses' | 'gemini' | 'chat' | 'ollama';
  path: RegExp;
  callIdPrefix: string;
  keyIn(asked: Asked): string;
  needsKey(asked: Asked): boolean;
  /** Throws a `Refusal` where the real API would refuse. */
  validate(asked: Asked): void;
  toolResults(body: JsonObject): { id: string; text: string }[];
  streams(asked: Asked): boolean;
  /** Events, framed for the wire. */
  stream(answer: Answer, asked: Asked): string[];
  whole(answer: Answer, asked: Asked): object;
  error(status: number, message: string): object;
  overflow(tokens: number, limit: number, asked: Asked): object;
}

export class Refusal extends Error {
  readonly status: number;
  readonly body?: object;

  constructor(message: string, status: number, body?: object) {
    super(message);
    this.status = status;
    this.body = body;
  }
}

export function check(condition: unknown, message: string, status = 400): asserts condition {
  if (!condition) throw new Refusal(message, status);
}

export const object = (value: Json | undefined): JsonObject => (isObject(value) ? value : {});
export const list = (value: Json | undefined): JsonObject[] => (Array.isArray(value) ? value.map(object) : []);
export const string = (value: unknown): string => (typeof value === 'string' ? value : '');

/** Content that is a string, or a list of parts. */
export function flatText(content: Json | undefined): string {
  if (typeof content === 'string') return content;
  return list(content)
    .flatMap((part) => (typeof part.text === 'string' ? [part.text] : []))
    .join('\n');
}

export const bearerKey = ({ headers }: Asked) => string(headers.authorization).replace(/^Bearer ?/, '');

export const digest = (...values: unknown[]) =>
  createHash('sha256').update(JSON.stringify(values)).digest('hex').slice(0, 16);

/** Text in two pieces, as a stream would bring it. */
export function halves(text: string): string[] {
  const characters = [...text];
  const middle = Math.ceil(characters.length / 2);
  return [characters.slice(0, middle).join(''), characters.slice(middle).join('')].filter(Boolean);
}

export const namedEvent = <Event extends { type: string }>(event: Event) =>
  `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`;

export function checkName(name: Json | undefined, where: string): void {
  check(/^[a-zA-Z0-9_-]{1,64}$/.test(string(name)), `${where}: a name must match ^[a-zA-Z0-9_-]{1,64}$.`);
}

export function checkArgumentText(text: Json | undefined, where: string): void {
  check(isObject(parseJson(string(text))), `${where}: arguments must be the JSON text of an object.`);
}

export function checkAbsent(body: JsonObject, keys: string[]): void {
  for (const key of keys) check(body[key] === undefined, `${key} is not supported with this model.`);
}

/** Follows calls and their results through a history. */
export function pairing() {
  const seen = new Set<string>();
  const waiting = new Set<string>();
  return {
    call(id: string, where: string): void {
      check(id, `${where}: a call needs an id.`);
      check(!seen.has(id), `${where}: the call id ${id} is used twice.`);
      seen.add(id);
      waiting.add(id);
    },
    result(id: string, where: string): void {
      check(waiting.delete(id), `${where}: the result for ${id} answers no open call.`);
    },
    allAnswered(where: string): void {
      check(waiting.size === 0, `${where}: no result follows the call ${[...waiting].join(', ')}.`);
    },
  };
}

export function cannotSay(what: string, api: string): never {
  throw new Error(`The script asks for a ${what} reply, which ${api} cannot express.`);
}

export function openAiError(status: number, message: string, code: string | null = null) {
  const type = status === 429 ? 'rate_limit_error' : status >= 500 ? 'server_error' : 'invalid_request_error';
  return { error: { message, type, param: null, code } };
}

/** GPT-6 reasons unless told not to, and only Terra, Luna and the first Sol can be told. */
export function gpt6Reasons(model: string, effort: Json | undefined): boolean {
  if (!model.startsWith('gpt-6')) return false;
  check(effort !== 'none' || !/astra|6\.\d+-sol/.test(model), `${model} does not support the effort "none".`);
  return effort !== 'none';
}
