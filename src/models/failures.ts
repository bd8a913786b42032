// Sorts a server's complaint by what can be done about it. Status codes alone mislead: spent quota is a 429 like any
// rate limit, Gemini's bad key is a 400, and llama-server answers 500 to requests that can never work.
import { clip } from '../core/format.ts';
import { type Json, type JsonObject, parseJson } from '../core/json.ts';
import type { Failure, FailureKind } from '../core/model.ts';
import { objectIn, objectsIn, stringIn } from './fields.ts';

/** Who is being talked to, for messages. */
export interface Source {
  id: string;
  /** Without credentials or query. */
  address?: string;
  keyVariable?: string;
  /** Never to be shown, though a server may echo them. */
  secrets: readonly string[];
}

export interface Complaint {
  /** Absent for an error inside a stream. */
  status?: number;
  headers?: Record<string, string | string[] | undefined>;
  body: Json;
}

const MAX_QUOTE = 600;
/** For keys that Pawl was never told, such as an AI SDK model's. */
const LOOKS_LIKE_A_KEY = /\b(sk-|AIza)[\w-]{16,}/g;

const SPENT_QUOTA =
  /insufficient_quota|credit_balance_exhausted|_spend_limit_(exceeded|reached)|organization_usage_limit_exceeded|billing_error|"quotaId":"[^"]*PerDay|credit balance is too low|prepayment credits are depleted|monthly spending cap|your specified (workspace )?API usage limits|"Key limit exceeded/;
/** OpenAI's 429 for a request that is larger than a whole minute's allowance: no wait is long enough. */
const OVER_ALLOWANCE = /input or output tokens must be reduced/;
const OVERFLOW =
  /prompt (is )?too long|context_length_exceeded|exceeds? the (available )?context|input token count.{0,40}exceeds the maximum|maximum context length|exceed_context_size|(greater|longer) than the context length|exceed context limit|request_too_large/i;
const BAD_KEY = /API_KEY_INVALID|invalid_api_key|authentication_error|permission_error/;
const HOPELESS =
  /(image|audio) input is not supported|jinja|raise_exception|at row \d+, column \d+|chat template|roles must alternate|does not support (tools|thinking)|requires more system memory/i;
const GARBLED_CALL = /error parsing tool call|failed to parse (tool call|input at)|tool_use_failed/i;
const UNKNOWN_MODEL = /model_not_found|not a valid model|model not exist|model.{0,120}(not found|does not exist)/i;
const PASSING = /overloaded|rate_limit|server_error|api_error|timeout|unavailable|resource_exhausted|slow_down/i;

export const failure = (kind: FailureKind, message: string): Failure => ({ type: 'failure', kind, message });

/** A server's words, made fit to show: no secrets, no control characters, one line of bounded length. */
export function quote(words: string, { secrets }: Source): string {
  // A placeholder key such as "x" is no secret, and hiding it would shred the message.
  const hidden = secrets.filter(({ length }) => length > 3).reduce((rest, key) => rest.replaceAll(key, '[key]'), words);
  const line = hidden
    .replace(LOOKS_LIKE_A_KEY, '[key]')
    .replace(/[\s\p{Cc}]+/gu, ' ')
    .trim();
  return clip(line, MAX_QUOTE);
}

export function classify({ status: httpStatus, headers = {}, body }: Complaint, source: Source): Failure {
  const error = errorIn(body);
  const status = httpStatus ?? (typeof error.code === 'number' && error.code >= 400 ? error.code : undefined);
  const evidence = typeof body === 'string' ? body : JSON.stringify(body);
  const kind = kindOf(status, evidence, error, headers['x-should-retry']);

  const words = quote(wordsOf(error) || evidence, source).replace(/([^.!?…])$/, '$1.') || 'no reason was given.';
  const advice = adviceFor(kind, status, evidence, source);
  const message = `${source.id} answered ${status ?? 'with an error'}: ${words}${advice && ` ${advice}`}`;
  const retryAfterMs = kind === 'transient' ? delayOf(headers, error) : undefined;
  return retryAfterMs === undefined ? failure(kind, message) : { ...failure(kind, message), retryAfterMs };
}

function kindOf(status: number | undefined, evidence: string, error: JsonObject, shouldRetry: unknown): FailureKind {
  // These quote what the model wrote, which may hold any of the words below.
  if (GARBLED_CALL.test(evidence)) return 'broken_reply';
  if (status === 402 || SPENT_QUOTA.test(evidence)) return 'quota';
  if (status === 413 || OVER_ALLOWANCE.test(evidence) || (status !== 429 && OVERFLOW.test(evidence))) return 'overflow';
  if (shouldRetry === 'true') return 'transient';
  if (status === 401 || status === 403 || status === 407 || BAD_KEY.test(evidence)) return 'auth';
  if (shouldRetry === 'false') return 'rejected';
  if (HOPELESS.test(evidence)) return 'rejected';
  if (status !== undefined) return [408, 409, 429].includes(status) || status >= 500 ? 'transient' : 'rejected';

  const codes = `${stringIn(error.code)} ${stringIn(error.type)} ${stringIn(error.status)}`;
  if (PASSING.test(codes)) return 'transient';
  return /invalid|not_found|policy|image|mismatch/i.test(codes) ? 'rejected' : 'broken_reply';
}

function adviceFor(kind: FailureKind, status: number | undefined, evidence: string, source: Source): string {
  if (status === 407) return 'Check the user name and password in HTTPS_PROXY or HTTP_PROXY.';
  if (kind === 'auth') return `Check ${source.keyVariable ?? 'the API key'}, and that it may use this model.`;
  if (kind === 'quota') return 'The quota or credit is spent: add more or choose another model, then resume the run.';
  if (kind !== 'rejected' || (status !== 404 && status !== 405 && !UNKNOWN_MODEL.test(evidence))) return '';
  if (source.id.startsWith('ollama/'))
    return `Check the name, or run: ollama pull ${source.id.slice('ollama/'.length)}`;
  const address = source.address ? `, and the base URL (the request went to ${source.address})` : '';
  return `Check the model's name${address}.`;
}

/** The error itself, from any of the wrappings it comes in. */
function errorIn(body: Json): JsonObject {
  if (typeof body === 'string') return { message: /<title>([^<]+)/i.exec(body)?.[1] ?? body.replace(/<[^<>]*>/g, ' ') };
  const outer = objectIn(Array.isArray(body) ? body[0] : body);
  return typeof outer.error === 'string' ? { message: outer.error } : objectIn(outer.error ?? outer);
}

function wordsOf(error: JsonObject): string {
  // OpenRouter says "Provider returned error", and keeps what the provider said in `metadata.raw`.
  const raw = stringIn(objectIn(error.metadata).raw);
  const upstream = raw && stringIn(errorIn(parseJson(raw) ?? raw).message);
  return [stringIn(error.message) || stringIn(error.detail), upstream].filter(Boolean).join(': ');
}

function delayOf(headers: NonNullable<Complaint['headers']>, error: JsonObject): number | undefined {
  const after = stringIn(headers['retry-after']);
  const retryDelay = objectsIn(error.details).find((detail) => detail.retryDelay)?.retryDelay;
  const delay = [
    Number.parseFloat(stringIn(headers['retry-after-ms'])),
    /[a-z]{3}/i.test(after) ? Date.parse(after) - Date.now() : Number.parseFloat(after) * 1000,
    Number.parseFloat(stringIn(retryDelay)) * 1000,
  ].find(Number.isFinite);
  return delay === undefined ? undefined : Math.max(0, Math.ceil(delay));
}
