// Asks a model for the summary of some steps. Whatever goes wrong, the caller has a digest to fall back on.

import { type Entry, tokensIn } from '../context/entries.ts';
import { summaryRequest } from '../context/note.ts';
import { roomFor } from '../context/room.ts';
import { textOfBody } from '../core/body.ts';
import { messageOf } from '../core/errors.ts';
import type { Failure, Model, Reply } from '../core/model.ts';
import { statedWindow } from '../models/stated-window.ts';
import { windowsOf } from './models.ts';
import type { LoopParts } from './parts.ts';
import { isOutage, retryDelay } from './retry.ts';
import type { Run } from './run.ts';
import { priceOf } from './spend.ts';

const MAX_TRIES = 3;
/** Nothing is known of how another model counts, and its summary needs room too. */
const UNKNOWN_SCALE = 1.25;
/** A smaller request would hold too little of the steps to be worth sending. */
const LEAST_REQUEST_TOKENS = 500;

/** The size that a model's refusals have brought its requests down to. A model is opened anew at each resume. */
const learntLimits = new WeakMap<Model, number>();

/** `active` is the model that the conversation is with, and the size that its requests are kept under. */
export async function summarise(
  run: Run,
  parts: LoopParts,
  active: { model: Model; limit: number },
  steps: readonly Entry[],
  mostTokens: number,
  focus?: string,
): Promise<string | undefined> {
  const giveUp = (cause: string) =>
    run
      .warnOnce(`No summary could be had, so a list of the latest steps stands in for it. ${cause}`)
      .then(() => undefined);
  // A local model is opened only now, which may fail.
  const model = await parts.otherModel('summary').then((other) => other ?? active.model, messageOf);
  if (typeof model === 'string') return run.interruption() ? undefined : giveUp(model);

  run.show({ type: 'progress', progress: { message: `Summarising earlier steps with ${model.id}` } });
  const failures: Failure[] = [];
  const scale = model === active.model ? 1 : UNKNOWN_SCALE;
  const limitIn = (window?: number) => roomFor({ fixed: 0, said: 0 }, windowsOf(model, parts), { scale, window }).limit;
  while (true) {
    const requestTokens = Math.min(active.limit, limitIn(), learntLimits.get(model) ?? Infinity);
    const request = model.prepare(summaryRequest(steps, mostTokens, requestTokens, parts.redactor.text, focus));
    const body = textOfBody(request.body);
    const number = run.state.requests + 1;
    await run.record({ type: 'side_request', number, purpose: 'summary', model: model.id, body });
    const result = await request
      .send({ signal: run.signal, onDelta() {} })
      .catch((error: unknown) => run.interruption() ?? Promise.reject(error));
    if ('outcome' in result) return undefined;

    const spend = await priceOf(run, model, request.body, result);
    const text = result.type === 'reply' ? parts.redactor.text(result.message.text).trim().toWellFormed() : '';
    const failure = result.type === 'reply' ? flawOf(result, text, mostTokens, model) : result.message;
    await run.record({ type: 'side_reply', number, ...(failure ? { failure } : { text }), spend });
    if (!failure) return text;
    if (result.type === 'failure' && result.kind === 'overflow') {
      const [refused, stated] = [Math.min(requestTokens, tokensIn(body)), limitIn(statedWindow(failure))];
      learntLimits.set(model, Math.max(LEAST_REQUEST_TOKENS, stated < refused ? stated : refused / 2));
    }
    // A try that was paid for is the last: the budget is next looked at after the compaction.
    if (result.type === 'reply' || spend || failures.push(result) >= MAX_TRIES) return giveUp(failure);

    if (result.kind === 'overflow') {
      await run.warnOnce(`The request for a summary was too long for ${model.id}. Asking again with less.`);
      continue;
    }
    const delay = retryDelay(result, { failures, waitedMs: 0, hasAnswered: false });
    if (delay === undefined || isOutage(failures, delay)) return giveUp(failure);
    await run.sleep(delay);
    if (run.interruption()) return undefined;
  }
}

function flawOf({ stop, message }: Reply, text: string, mostTokens: number, { id }: Model): string | undefined {
  if (stop === 'refused') return `${id} refused to write it.`;
  if (stop !== 'finished') return `The summary from ${id} was cut off.`;
  if (message.calls.length > 0) return `${id} answered with a tool call.`;
  if (!text) return `The summary from ${id} was empty.`;
  return tokensIn(text) > mostTokens ? `The summary from ${id} was too long.` : undefined;
}
