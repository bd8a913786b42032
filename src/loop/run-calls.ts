// The tool pipeline: validate, guard, act, shape, record. Every call gets exactly one observation.
import { shapeText } from '../context/capture.ts';
import { messageOf } from '../core/errors.ts';
import type { Observation } from '../core/events.ts';
import { formatDuration } from '../core/format.ts';
import { type Content, type ToolCall, text } from '../core/messages.ts';
import type { Ending } from '../core/outcome.ts';
import { waitFor } from '../core/timing.ts';
import type { ToolResult } from '../core/tool.ts';
import type { LoopParts } from './parts.ts';
import type { Run } from './run.ts';
import { type Accepted, validateCall } from './validate-call.ts';

const MAX_PARALLEL_READS = 8;
/** How long an interrupted tool gets to stop and hand over what it has. */
const WIND_DOWN_MS = 3000;

type Timed = Observation & { ms: number };

const observed = (status: Observation['status'], message: string): Timed => ({
  status,
  content: [text(message)],
  ms: 0,
});

/** Neighbouring reads run together. Anything else runs alone, after all before it and before all after it. */
export async function runCalls(run: Run, parts: LoopParts, calls: readonly ToolCall[]): Promise<Ending | undefined> {
  const underWay: { call: ToolCall; result: Promise<Timed> }[] = [];
  async function recordResults(): Promise<void> {
    for (const { call, result } of underWay.splice(0)) await finish(run, call, await result);
  }

  for (const [index, call] of calls.entries()) {
    const checked = await validateCall(call, parts, run.signal);
    if ('problem' in checked) {
      const status = run.signal.aborted ? 'skipped' : 'invalid';
      underWay.push({ call, result: Promise.resolve(observed(status, checked.problem)) });
      continue;
    }
    const isRead = checked.effect.type === 'read';
    if (!isRead || underWay.length >= MAX_PARALLEL_READS) await recordResults();

    const permission = await permit(run, parts, call, checked);
    if (permission === 'denied') {
      await recordResults();
      await finish(
        run,
        call,
        observed('denied', 'The user did not allow this. Find another way, or say what you need.'),
      );
      await skipCalls(run, calls.slice(index + 1), 'Not run: an earlier call in this reply was not allowed.');
      return undefined;
    }
    if (permission !== 'allowed') {
      await recordResults();
      await skipCalls(run, calls.slice(index), 'Not run: the run ended first.');
      return permission;
    }

    await run.record({ type: 'call_started', callId: call.id, name: call.name });
    // After a crash, the journal must show every change that may have begun.
    if (!isRead) await run.journal.flush();
    underWay.push({ call, result: execute(run, parts, call, checked) });
    if (!isRead) await recordResults();
  }
  await recordResults();
  return undefined;
}

export async function skipCalls(run: Run, calls: readonly ToolCall[], why: string): Promise<void> {
  for (const call of calls) await finish(run, call, observed('skipped', why));
}

const finish = (run: Run, { id, name }: ToolCall, result: Timed) =>
  run.record({ type: 'call_finished', callId: id, name, ...result });

async function permit(run: Run, parts: LoopParts, call: ToolCall, { effect }: Accepted) {
  for (const guard of parts.guards) {
    const verdict = await guard.beforeCall?.(call, effect, run.state);
    const answer = verdict?.type === 'ask' ? (run.interruption() ?? (await run.ask(verdict.question))) : 'allowed';
    if (answer !== 'allowed') return answer;
  }
  if (effect.type !== 'read') await waitFor(parts.beforeChange(), Infinity, run.signal);
  return run.interruption() ?? 'allowed';
}

/** Never rejects: whatever a tool does wrong becomes something that the model can read. */
async function execute(run: Run, parts: LoopParts, call: ToolCall, accepted: Accepted): Promise<Timed> {
  const { environment, maxChars } = parts;
  const { files } = run.journal;
  const startedAt = performance.now();
  const controller = new AbortController();
  const onOutput = (output: string) => run.show({ type: 'output', callId: call.id, text: output });

  const attempt = async () => accepted.run({ environment, files, maxChars, onOutput, signal: controller.signal });
  const work = attempt().catch((error): ToolResult => ({ content: [text(messageOf(error))], isError: true }));
  let waited = await waitFor(work, accepted.timeoutMs, run.signal);
  if (waited.type !== 'done') controller.abort();
  if (waited.type === 'timed_out') {
    const message = `${call.name} timed out after ${formatDuration(accepted.timeoutMs)}. Its effects are unknown.`;
    return { ...observed('timed_out', message), ms: accepted.timeoutMs };
  }
  if (waited.type === 'aborted') waited = await waitFor(work, WIND_DOWN_MS);
  if (waited.type !== 'done') return observed('error', 'Interrupted. Its effects are unknown.');

  const { content, isError, wrote } = waited.value;
  const shape = (part: Content) =>
    part.type === 'text' ? text(shapeText(part.text, files, maxChars).toWellFormed() || '[No output.]') : part;
  return {
    status: isError ? 'error' : 'ok',
    content: content.map(shape),
    wrote,
    ms: Math.round(performance.now() - startedAt),
  };
}
