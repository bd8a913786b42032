import { codeOf, messageOf } from '../../core/errors.ts';
import { parseJson } from '../../core/json.ts';
import type { Failure } from '../../core/model.ts';
import { classify, failure, quote, type Source } from '../failures.ts';
import { objectIn, stringIn } from '../fields.ts';
import { connectionFailure } from '../http/faults.ts';

/** Providers throw the SDK's `APICallError` for what the server said, and wrap what the network did. */
export function failureOfThrown(error: unknown, source: Source): Failure {
  const fields = objectIn(error);
  const status = typeof fields.statusCode === 'number' ? fields.statusCode : undefined;
  const words = quote(messageOf(error), source);
  if (status !== undefined && status >= 400) {
    const text = stringIn(fields.responseBody) || stringIn(fields.message);
    const headers = Object.entries(objectIn(fields.responseHeaders)).map(([name, value]) => [name, stringIn(value)]);
    return classify({ status, headers: Object.fromEntries(headers), body: parseJson(text) ?? text }, source);
  }
  if (!(error instanceof Error))
    return classify({ body: { error: typeof error === 'string' ? error : fields } }, source);

  const systemError = causesOf(error).findLast((cause) =>
    /^(E[A-Z_]+|UND_ERR_\w+|\w*CERT\w*)$/.test(codeOf(cause) ?? ''),
  );
  if (systemError) return connectionFailure(systemError, status === undefined ? 'sending' : 'reading', source);
  if (/^AI_Load(APIKey|Setting)Error$/.test(error.name)) return failure('auth', words);
  if (/^AI_(Unsupported|InvalidPrompt|InvalidArgument|NoSuchModel)/.test(error.name)) return failure('rejected', words);
  const details = { message: error.message, type: stringIn(fields.type), code: stringIn(fields.code) };
  return classify({ body: { error: details } }, source);
}

function causesOf(error: unknown, depth = 5): unknown[] {
  return error instanceof Error && depth > 0 ? [error, ...causesOf(error.cause, depth - 1)] : [];
}
