import { isObject, type JsonObject, parseJson } from '../../core/json.ts';
import type { Answer } from '../script.ts';
import { type Api, type Asked, check, checkAbsent, digest, halves, list, object, string } from './api.ts';

const STATUSES: Record<number, string> = {
  401: 'UNAUTHENTICATED',
  403: 'PERMISSION_DENIED',
  404: 'NOT_FOUND',
  429: 'RESOURCE_EXHAUSTED',
  503: 'UNAVAILABLE',
};

function error(code: number, message: string) {
  return { error: { code, message, status: STATUSES[code] ?? (code >= 500 ? 'INTERNAL' : 'INVALID_ARGUMENT') } };
}

export const gemini: Api = {
  name: 'gemini',
  path: /^\/v1(beta)?\/models\/[^/]+:(streamGenerateContent\?(.*&)?alt=sse|generateContent)/,
  callIdPrefix: '',
  keyIn: ({ headers }) => string(headers['x-goog-api-key']),
  needsKey: () => true,
  validate({ path, body }) {
    if (path.includes('/gemini-4'))
      checkAbsent(object(object(body.generationConfig).thinkingConfig), ['thinkingBudget']);
    for (const declaration of list(body.tools).flatMap((tool) => list(tool.functionDeclarations))) {
      checkFunctionName(declaration, 'tools');
      const isJsonSchema = /"(\$schema|\$ref|additionalProperties)":/.test(
        JSON.stringify(declaration.parameters ?? {}),
      );
      check(!isJsonSchema, 'tools: parameters is an OpenAPI subset; JSON Schema goes in parametersJsonSchema.');
    }
    checkContents(list(body.contents));
    checkSignatures(list(body.contents));
  },
  toolResults: (body) =>
    list(body.contents)
      .flatMap((content) => partsOf(content, 'functionResponse'))
      .map(({ id, response }) => ({ id: string(id), text: string(object(response).output ?? object(response).error) })),
  streams: ({ path }) => path.includes(':streamGenerateContent'),
  stream(answer, asked) {
    const parts = partsFor(answer);
    const chunks = parts.map((part) => ({ candidates: [{ index: 0, content: { role: 'model', parts: [part] } }] }));
    const last = lastChunk(answer, asked, [{ text: '' }]);
    return [...chunks, last].map((chunk) => `data: ${JSON.stringify(chunk)}\r\n\r\n`);
  },
  whole: (answer, asked) => lastChunk(answer, asked, partsFor(answer)),
  error,
  overflow: (tokens, limit) =>
    error(400, `The input token count (${tokens}) exceeds the maximum number of tokens allowed (${limit}).`),
};

const partsOf = (content: JsonObject | undefined, kind: string) =>
  list(content?.parts).flatMap((part) => (part[kind] ? [object(part[kind])] : []));

function checkFunctionName({ name }: JsonObject, where: string): void {
  check(/^[a-zA-Z_][\w.:-]{0,127}$/.test(string(name)), `${where}: invalid function name.`);
}

function checkContents(contents: JsonObject[]): void {
  check(contents.length > 0, 'contents must not be empty.');
  check(contents.at(-1)?.role !== 'model', 'contents must not end with a model turn.');
  for (const [c, content] of contents.entries()) {
    const where = `contents[${c}]`;
    check(['user', 'model'].includes(string(content.role ?? 'user')), `${where}: the role must be user or model.`);
    check(
      list(content.parts).some((part) => part.text !== '' || part.thoughtSignature),
      `${where}: parts must not be empty.`,
    );
    for (const call of partsOf(content, 'functionCall')) {
      checkFunctionName(call, where);
      check(call.args === undefined || isObject(call.args), `${where}: args must be an object.`);
    }
    const calls = partsOf(contents[c - 1], 'functionCall');
    const answers = partsOf(content, 'functionResponse');
    check(
      answers.length === calls.length,
      `${where}: each function call needs exactly one response, in the next turn.`,
    );
    for (const [n, { id, name, response }] of answers.entries()) {
      check(name === calls[n]?.name && id === calls[n]?.id, `${where}: a response must have its call's name and id.`);
      check(isObject(response), `${where}: response must be an object.`);
      check(!('$ref' in response), `${where}: $ref is reserved in a response.`);
    }
  }
}

function checkSignatures(contents: JsonObject[]): void {
  const turnStart = contents.findLastIndex(
    (content) => content.role !== 'model' && partsOf(content, 'functionResponse').length === 0,
  );
  for (const [c, content] of contents.entries()) {
    const parts = list(content.parts);
    const firstCall = parts.find((part) => part.functionCall);
    check(
      c < turnStart || !firstCall || firstCall.thoughtSignature,
      `contents[${c}]: a call is missing its thought_signature.`,
    );
    for (const part of parts.filter(({ thoughtSignature }) => thoughtSignature)) {
      const accepted = [signatureFor(part), 'skip_thought_signature_validator'];
      check(accepted.includes(string(part.thoughtSignature)), `contents[${c}]: corrupted thought signature.`);
    }
  }
}

/** Tied to its part closely enough to tell if it has been moved to another, or its text merged. */
const signatureFor = (part: JsonObject) => digest(part.text ?? 'call');

/** Gemini parses arguments itself, so a broken call never reaches the client. */
const soundCalls = ({ calls }: Answer) => calls.filter((call) => isObject(parseJson(call.arguments)));

function partsFor(answer: Answer): JsonObject[] {
  const calls = soundCalls(answer).map(({ id, name, arguments: json }) => ({
    functionCall: { ...(id ? { id } : {}), name, args: object(parseJson(json)) },
  }));
  // The signature rides on the first call, or else on an empty part at the end.
  const [signed = { text: '' }, ...unsigned]: JsonObject[] = calls;
  return [
    ...halves(answer.reasoning).map((text) => ({ text, thought: true })),
    ...halves(answer.text).map((text) => ({ text })),
    { ...signed, thoughtSignature: signatureFor(signed) },
    ...unsigned,
  ];
}

function lastChunk(answer: Answer, { body }: Asked, parts: JsonObject[]) {
  const { stop, usage } = answer;
  const reasons = { cut_off: 'MAX_TOKENS', refused: 'SAFETY', paused: 'CONTINUATION' };
  const isMalformed = soundCalls(answer).length < answer.calls.length;
  const candidate = {
    index: 0,
    content: { role: 'model', parts },
    finishReason: stop ? reasons[stop] : isMalformed ? 'MALFORMED_FUNCTION_CALL' : 'STOP',
    continuationToken: stop === 'paused' ? digest(body) : undefined,
  };
  const usageMetadata = {
    promptTokenCount: usage.input,
    cachedContentTokenCount: usage.cacheRead,
    candidatesTokenCount: Math.max(0, usage.output - usage.reasoning),
    thoughtsTokenCount: usage.reasoning,
    totalTokenCount: usage.input + usage.output,
  };
  return { candidates: [candidate], usageMetadata };
}
