// Gets one reply from the model: past the guards, through any outage, and into the journal.
import type { Failure, Reply } from '../core/model.ts';
import type { Ending } from '../core/outcome.ts';
import { NO_USAGE, type Usage } from '../core/usage.ts';
import { activeModel, handOver, price } from './models.ts';
import type { LoopParts } from './parts.ts';
import { givingUp, isOutage, retryDelay } from './retry.ts';
import type { Run } from './run.ts';
import { callsInText } from './text-calls.ts';

const CHARS_PER_TOKEN = 4;

export async function askModel(run: Run, parts: LoopParts): Promise<Reply | Ending> {
  const step = run.state.steps + 1;
  const failures: Failure[] = [];
  let waitedMs = 0;

  while (true) {
    const stopped = run.interruption() ?? (await consultGuards(run, parts.guards));
    if (stopped) return stopped;

    const model = await activeModel(run, parts);
    const request = model.prepare(run.conversation.request());
    await run.recordRequest(request.body);
    const sentAt = performance.now();
    const result = await request
      .send({ signal: run.signal, onDelta: (delta) => run.show({ type: 'delta', delta }) })
      .catch((error: unknown) => run.interruption() ?? Promise.reject(error));
    if ('outcome' in result) return result;
    if (result.type === 'reply')
      return accept(run, { ...parts, model }, result, request.body, performance.now() - sentAt);

    failures.push(result);
    const { kind, message, usage, concession } = result;
    const spend = usage && (await price(run, model, usage));
    // A model without vision, or a damaged image, should cost one observation and not the run.
    const blamesImages = kind === 'rejected' && run.conversation.hasNewImages();
    const retryInMs = blamesImages
      ? 0
      : retryDelay(result, { failures, waitedMs, hasAnswered: run.hasHeardFromModel() });
    await run.record({ type: 'request_failed', step, kind, message, retryInMs, spend, concession });
    if (isOutage(failures, retryInMs) && (await handOver(run, parts, 'fallback', message))) {
      failures.length = 0;
      continue;
    }
    if (retryInMs === undefined) return givingUp(result, failures.length);
    if (blamesImages) await run.record({ type: 'images_withdrawn', reason: message });
    await run.sleep(retryInMs);
    waitedMs += retryInMs;
  }
}

async function consultGuards(run: Run, guards: LoopParts['guards']): Promise<Ending | undefined> {
  for (const guard of guards) {
    const verdict = await guard.beforeRequest?.(run.state);
    if (verdict?.type === 'stop') return verdict.ending;
    if (verdict?.type !== 'nudge') continue;
    await run.record({ type: 'notice', text: verdict.text, about: verdict.about ?? 'news' });
    if (verdict.warning) await run.record({ type: 'warning', message: verdict.warning });
  }
  return undefined;
}

async function accept(
  run: Run,
  { model, tools }: LoopParts,
  received: Reply,
  body: string,
  ms: number,
): Promise<Reply> {
  const step = run.state.steps + 1;
  const reply = await withTextCalls(run, received, tools, step);
  const spend = await price(run, model, received.usage ?? estimateUsage(body, received));
  const estimated = received.usage ? undefined : true;
  await run.record({
    type: 'reply',
    step,
    message: reply.message,
    stop: reply.stop,
    ms: Math.round(ms),
    ...spend,
    estimated,
  });
  return reply;
}

/** Turns calls written as text into real ones. A reply that must go back verbatim is left for the loop to correct. */
async function withTextCalls(run: Run, reply: Reply, tools: LoopParts['tools'], step: number): Promise<Reply> {
  const { message, stop } = reply;
  const found = stop === 'finished' && message.calls.length === 0 ? callsInText(message.text, tools) : undefined;
  if (!found) return reply;
  await run.warnOnce(
    "The model wrote a tool call as text. Check that the server has tool calling turned on, and that its context is not so small that it drops the tools' definitions.",
  );
  if (message.native || found.calls.length === 0) return reply;
  const calls = found.calls.map((call, index) => ({ id: `text_${step}_${index}`, ...call }));
  return { ...reply, message: { ...message, text: found.thought, calls } };
}

/** Without this, a server that reports no usage would switch off the token budget. */
function estimateUsage(body: string, { message }: Reply): Usage {
  const written = message.text + message.reasoning + message.calls.map((call) => call.arguments).join('');
  const tokens = (text: string) => Math.ceil(text.length / CHARS_PER_TOKEN);
  return { ...NO_USAGE, input: tokens(body), output: tokens(written) };
}
