// Gets one reply from the model: past the guards, into its window, through any outage, and into the journal.

import { hasTooManyImages } from '../context/images.ts';
import type { Body } from '../core/body.ts';
import type { Failure, Model, Reply } from '../core/model.ts';
import type { Ending } from '../core/outcome.ts';
import { claimId } from '../models/call-ids.ts';
import { recordOf } from '../models/text/record.ts';
import { changeModel, newAttempts, seatOf, shouldChange, whoFailed } from './fallback.ts';
import { activeModel, roomOf } from './models.ts';
import type { LoopParts } from './parts.ts';
import { givingUp, retryDelay } from './retry.ts';
import type { Run } from './run.ts';
import { priceOf, priceOfReply } from './spend.ts';
import { actsInText, callsInText } from './text-calls.ts';

const CALLS_MAY_BE_OFF =
  "The model wrote a tool call as text. Check that the server has tool calling turned on, and that its context is not so small that it drops the tools' definitions. For a model without tool calling, use --actions text.";

export async function askModel(run: Run, parts: LoopParts): Promise<Reply | Ending> {
  const step = run.state.steps + 1;
  const attempts = newAttempts();
  let hasMadeRoom = false;

  while (true) {
    await parts.hearUser?.(run);
    const stopped = run.interruption() ?? (await consultGuards(run, parts.guards));
    if (stopped) return stopped;

    const model = await activeModel(run, parts);
    const mine = attempts[seatOf(run)];
    const { failures, waitedMs } = mine;
    const overflow = failures.at(-1)?.kind === 'overflow' ? failures.at(-1) : undefined;
    if (!hasMadeRoom && needsRoom(run, parts, model, overflow)) {
      const ending = await (await import('./make-room.ts')).makeRoom(run, parts, model, overflow);
      // Past the guards again, since a summary may have used up the budget.
      hasMadeRoom = !ending;
      if (!ending) continue;
      // A fallback whose window is too small has failed like any other.
      mine.dueAt = Infinity;
      const isUnfit = seatOf(run) === 'fallback' && !run.interruption();
      if (!isUnfit || !(await shouldChange(run, parts, attempts, undefined))) return ending;
      await changeModel(run, parts, attempts, 'Its window is too small for this conversation.');
      continue;
    }
    hasMadeRoom = false;

    const request = model.prepare(run.conversation.request());
    await run.recordRequest(request.body);
    const sentAt = performance.now();
    const result = await request
      .send({ signal: run.signal, onDelta: (delta) => run.show({ type: 'delta', delta }) })
      .catch((error: unknown) => run.interruption() ?? Promise.reject(error));
    if ('outcome' in result) return result;
    if (result.type === 'reply') return accept(run, parts, model, result, request.body, performance.now() - sentAt);

    failures.push(result);
    const { kind, message, concession } = result;
    const spend = await priceOf(run, model, request.body, result);
    // A model without vision, or a damaged image, should cost one observation and not the run.
    const blamesImages = kind === 'rejected' && run.conversation.hasNewImages();
    const { hasAnswered = false } = run.conversation.meter.learnt();
    const retryInMs = blamesImages ? 0 : retryDelay(result, { failures, waitedMs, hasAnswered });
    mine.dueAt = performance.now() + (retryInMs ?? Infinity);
    const changes = await shouldChange(run, parts, attempts, retryInMs);
    // Neither a compaction nor another model is a retry to announce.
    const announced = changes || kind === 'overflow' ? undefined : retryInMs;
    await run.record({ type: 'request_failed', step, kind, message, retryInMs: announced, spend, concession });
    if (changes) {
      await changeModel(run, parts, attempts, message);
      continue;
    }
    if (retryInMs === undefined)
      return run.interruption() ?? givingUp(result, failures.length, whoFailed(run, model.id, attempts));
    if (blamesImages) await run.record({ type: 'images_withdrawn', reason: message });
    if (kind !== 'overflow') await run.sleep(retryInMs);
    mine.waitedMs += retryInMs;
  }
}

function needsRoom(run: Run, parts: LoopParts, model: Model, overflow: Failure | undefined): boolean {
  // A replay has no window: its compactions come from the record.
  if (parts.givenWindow === Infinity) return false;
  const { limit, isTooSmall } = roomOf(run, parts, model);
  const { conversation } = run;
  return (
    overflow !== undefined ||
    isTooSmall ||
    conversation.size().total > limit ||
    hasTooManyImages(conversation.entries())
  );
}

async function consultGuards(run: Run, guards: LoopParts['guards']): Promise<Ending | undefined> {
  for (const guard of guards) {
    const verdict = await guard.beforeRequest?.(run.state);
    if (verdict?.type === 'stop') return verdict.ending;
    if (verdict?.type !== 'nudge') continue;
    const { text, about = 'news', staleFiles, warning } = verdict;
    await run.record({ type: 'notice', text, about, staleFiles });
    if (warning) await run.record({ type: 'warning', message: warning });
  }
  return undefined;
}

async function accept(
  run: Run,
  parts: LoopParts,
  model: Model,
  received: Reply,
  body: Body,
  ms: number,
): Promise<Reply> {
  const step = run.state.steps + 1;
  const { meter, callIds } = run.conversation;
  const reply = await withTextCalls(run, received, parts.tools, step);
  // The model's client knows only the ids that no compaction has removed.
  const calls = reply.message.calls.map((call) => ({ ...call, id: claimId(callIds, call.id) }));
  const message = { ...reply.message, calls };
  const limit = Math.round(roomOf(run, parts, model).limit * meter.learnt().scale);
  const use = { context: { tokens: meter.tokensOf(reply.usage), limit }, cacheMiss: meter.cacheMiss(reply.usage) };
  // What was cut from a reply in text has been paid for too.
  const text = recordOf(received.message)?.written;
  const billed = text === undefined ? received : { ...received, message: { ...received.message, text, calls: [] } };
  const spend = await priceOfReply(run, model, body, billed);
  await run.record({ type: 'reply', step, message, stop: reply.stop, ms: Math.round(ms), ...spend, ...use });
  return { ...reply, message };
}

/** Turns calls written as text into real ones. A reply that must go back verbatim is left for the loop to correct. */
async function withTextCalls(run: Run, reply: Reply, tools: LoopParts['tools'], step: number): Promise<Reply> {
  const { message, stop } = reply;
  const found = stop === 'finished' && message.calls.length === 0 ? callsInText(message.text, tools) : undefined;
  if (!found) return reply;
  if (!actsInText(run)) await run.warnOnce(CALLS_MAY_BE_OFF);
  if (message.native || found.calls.length === 0) return reply;
  const calls = found.calls.map((call, index) => ({ id: `text_${step}_${index}`, ...call }));
  return { ...reply, message: { ...message, text: found.thought, calls } };
}
