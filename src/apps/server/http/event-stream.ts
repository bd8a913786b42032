// A run's events, read from its journal at the client's own pace: the run never knows who listens.
import type { AgentEvent } from '../../../agent/events/event-schema.ts';
import { toPublic } from '../../../agent/events/public-events.ts';
import { NEW_RUN, nextState } from '../../../core/run-state.ts';
import { sleep } from '../../../core/timing.ts';
import { jsonText } from '../../common/export/json-text.ts';
import { isPause } from '../../common/service/progress.ts';
import type { Task } from '../../common/service/registry.ts';
import { Refusal } from '../refusal.ts';
import { headerOf, resultOf, statusOf } from '../run-views.ts';
import { type Call, route, taskOf } from './route.ts';
import { streamHeaders } from './schemas.ts';

const POLL_MS = 200;
/** Proxies close a connection that is silent for long. */
const COMMENT_EVERY_MS = 15_000;
const MOST_STREAMS = 500;

/** By the token's id. */
const open = new Map<string, number>();

export const streamEvents = route({
  name: 'streamEvents',
  method: 'get',
  path: '/v1/runs/{id}/events',
  summary: "Follow a run's events. The stream closes when the run ends, or comes to wait for a person.",
  scopes: ['read'],
  headers: streamHeaders,
  answers: {
    200: ['Server-sent events. The data of each is an `Event`.', 'text/event-stream'],
    204: ['The run has ended, and there is nothing after Last-Event-ID.'],
  },
  async handle(call) {
    const task = await taskOf(call);
    if ((open.get(call.token.id) ?? 0) >= MOST_STREAMS) {
      const message = `This token has ${MOST_STREAMS} streams open. Close one.`;
      throw new Refusal(429, 'too_many_streams', message, { 'retry-after': '5' });
    }
    const frames = framesOf(call, task, Number(call.headers['Last-Event-ID'] ?? 0));
    const first = await frames.next();
    // This is what stops an EventSource from connecting again.
    if (first.done) return new Response(null, { status: 204 });
    const headers = { 'content-type': 'text/event-stream', 'x-accel-buffering': 'no' };
    return new Response(streamOf(first.value, frames, call), { headers });
  },
});

/** An event's id is its place in the journal, so it holds across restarts. An empty string is a round with no news. */
async function* framesOf(call: Call, first: Task, after: number): AsyncGenerator<string, void> {
  const { backend, signal } = call.service;
  const news = backend.tail(first.id);
  let [state, position, workspace, hasResult] = [NEW_RUN, 0, '', false];
  const frame = (event: AgentEvent) => `id: ${position}\ndata: ${jsonText(event)}\n`;

  for (
    let task: Task | undefined = first;
    task && !signal.aborted;
    task = await backend.registry.get('tasks', first.id)
  ) {
    for await (const event of news()) {
      [state, position] = [nextState(state, event), position + 1];
      if (event.type === 'run_started') ({ workspace } = event.prompt);
      if (position <= after || isPause(event)) continue;
      const shown =
        event.type === 'run_finished'
          ? resultOf(task, event.ending, state, event.changedFiles)
          : toPublic(event, state, headerOf(task, workspace));
      if (shown) yield frame(shown);
      if (shown) hasResult = shown.type === 'result';
    }
    if (after > Math.max(position, 1))
      throw new Refusal(400, 'invalid_request', '"Last-Event-ID" names no event of this run. Leave it out to get all.');
    // It ended before it had a journal.
    if (task.ending && position === 0 && ++position > after) yield frame(resultOf(task, task.ending));
    // Whoever comes back while the run waits stays until it has gone on.
    if (statusOf(task) === 'ended' || (task.ending && hasResult)) return;
    yield '';
    await sleep(POLL_MS);
    if (!(await call.isTokenStillGood())) return;
  }
  // No 204 for a run that has not ended.
  yield '';
}

function streamOf(first: string, frames: AsyncGenerator<string, void>, { token, closed }: Call): ReadableStream {
  const count = (more: number) => open.set(token.id, (open.get(token.id) ?? 0) + more);
  let isOver = false;
  count(1);
  void closed.then(() => {
    isOver = true;
    count(-1);
    return frames.return().catch(() => {});
  });
  return new ReadableStream({
    start: (controller) => controller.enqueue(Buffer.from(first || ':\n\n')),
    async pull(controller) {
      for (const since = Date.now(); !isOver; ) {
        // Where the storage is away, the client connects again.
        const { done, value } = await frames.next().catch(() => ({ done: true, value: '' }));
        if (isOver) return;
        if (done) return controller.close();
        if (value || Date.now() - since > COMMENT_EVERY_MS) return controller.enqueue(Buffer.from(value || ':\n\n'));
      }
    },
  });
}
