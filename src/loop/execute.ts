// Runs one call that has been cleared, and shapes what came of it.
import { shapeText } from '../context/capture.ts';
import { codeOf, isDiskFull, messageOf, PawlError } from '../core/errors.ts';
import type { Observation } from '../core/events.ts';
import { formatDuration } from '../core/format.ts';
import type { Clearance } from '../core/guard.ts';
import type { Json } from '../core/json.ts';
import { type Content, type ToolCall, text, textOf } from '../core/messages.ts';
import { Halt } from '../core/outcome.ts';
import { isInner } from '../core/program.ts';
import { type Waited, waitFor } from '../core/timing.ts';
import type { CallTools, ToolContext, ToolResult } from '../core/tool.ts';
import { sha256 } from '../journal/blobs.ts';
import { maxCharsOf } from './models.ts';
import { type LoopParts, toolNamed, withAccess } from './parts.ts';
import type { Run } from './run.ts';
import type { Accepted } from './validate-call.ts';

/** How long an interrupted tool gets to stop and hand over what it has. */
const WIND_DOWN_MS = 3000;
const DEFAULT_RETRIES = 1;
/** Each further retry waits this much longer. */
const RETRY_PAUSE_MS = 200;
/** The machine is in trouble. Other codes, such as a missing file's, are answers. */
const FAULT_CODES = ['EIO', 'EMFILE', 'ENFILE', 'ENOMEM', 'EAGAIN', 'ESTALE', 'EPIPE', 'ETIMEDOUT'];

export type Timed = Observation & Pick<ToolResult, 'value'> & { ms: number };

export const observed = (status: Observation['status'], message: string): Timed => ({
  status,
  content: [text(message)],
  ms: 0,
});

const isFault = (error: unknown) =>
  (error instanceof PawlError && error.kind === 'environment') ||
  isDiskFull(error) ||
  FAULT_CODES.includes(codeOf(error) ?? '');

/** Never rejects: whatever a tool does wrong becomes something that the model can read. */
export async function execute(
  run: Run,
  parts: LoopParts,
  call: ToolCall,
  accepted: Accepted,
  clearance: Clearance,
  callTools?: CallTools,
): Promise<Timed | Halt> {
  // A call with effects may have had them before it broke, so it is never made twice.
  const { retries = DEFAULT_RETRIES } = toolNamed(parts, call.name) ?? {};
  const allowed = accepted.effect.type === 'read' ? retries : 0;
  let result = await executeOnce(run, parts, call, accepted, clearance, callTools);
  for (let retry = 1; 'isFault' in result && result.isFault && retry <= allowed; retry++) {
    await run.sleep(retry * RETRY_PAUSE_MS);
    if (run.signal.aborted) break;
    const again = await executeOnce(run, parts, call, accepted, clearance, callTools);
    result = again instanceof Halt ? again : { ...again, ms: result.ms + retry * RETRY_PAUSE_MS + again.ms };
  }
  return result;
}

async function executeOnce(
  run: Run,
  parts: LoopParts,
  call: ToolCall,
  accepted: Accepted,
  clearance: Clearance,
  callTools?: CallTools,
): Promise<Timed | Halt> {
  const { redactor } = parts;
  // A local model that cannot be opened is for the next request to report.
  const maxChars = await maxCharsOf(run, parts).catch(() => parts.maxChars);
  const { files } = run.journal;
  const startedAt = performance.now();
  const controller = new AbortController();

  const attempt = async () =>
    accepted.run({
      environment: withAccess(parts.environment, clearance.access),
      signal: controller.signal,
      callId: call.id,
      scope: parts.scope,
      access: clearance.access,
      files,
      maxChars,
      redactor,
      callTools,
      announceWrite: (...write) => announceWrite(run, parts, call, ...write),
      onOutput: (output, isSample) => run.show({ type: 'output', callId: call.id, text: output, isSample }),
    });
  let hasBroken = false;
  const work = attempt().catch((error): ToolResult | Halt => {
    if (error instanceof Halt) return error;
    hasBroken = isFault(error) && !run.signal.aborted;
    return { content: [text(messageOf(error))], isError: true };
  });
  let waited = await inTime(run, work, accepted.timeoutMs);
  if (waited.type !== 'done') controller.abort();
  if (waited.type === 'timed_out') {
    const message = `${call.name} timed out after ${formatDuration(accepted.timeoutMs)}. Its effects are unknown.`;
    return { ...observed('timed_out', message), isFault: true, ms: accepted.timeoutMs };
  }
  const isInterrupted = waited.type === 'aborted' || undefined;
  // A program's calls each have their own deadline, and none may outlive it.
  if (isInterrupted) waited = await waitFor(work, callTools ? Infinity : WIND_DOWN_MS);
  if (waited.type !== 'done') return { ...observed('error', 'Interrupted. Its effects are unknown.'), isInterrupted };
  if (waited.value instanceof Halt) return waited.value;

  const { content, isError, wrote, saw, job, jobState, says, notes, variables } = waited.value;
  const shape = (part: Content) =>
    part.type === 'text'
      ? text(shapeText(redactor.text(part.text), files, maxChars).toWellFormed() || '[No output.]')
      : part;
  const ms = Math.round(performance.now() - startedAt);
  const isPrivate =
    wrote && withAccess(parts.environment, clearance.access).confinement?.accessTo(wrote.path) === 'private';
  return {
    status: isError ? 'error' : 'ok',
    content: content.map(shape),
    wrote: isPrivate ? undefined : wrote,
    saw,
    job,
    jobState,
    says,
    value: isInner(run.state.program, call.id) ? returnedBy(waited.value, redactor) : undefined,
    notes: notes?.length ? notes.map(redactor.text) : undefined,
    variables: variables?.map(redactor.text),
    isFault: hasBroken || undefined,
    isInterrupted,
    ms,
  };
}

/** A program gets all of a result, however long. */
function returnedBy({ value, content, isError }: ToolResult, redactor: LoopParts['redactor']): Json | undefined {
  if (value === undefined) return isError ? undefined : redactor.text(textOf(content));
  return JSON.parse(JSON.stringify(value), (_, part) => (typeof part === 'string' ? redactor.text(part) : part));
}

/** A write waits for the journal, and the time for which its store was out of reach is not the tool's. */
async function inTime<T>(run: Run, work: Promise<T>, ms: number): Promise<Waited<T>> {
  const stalledBefore = run.journal.stalledMs?.() ?? 0;
  const waited = await waitFor(work, ms, run.signal);
  const lostMs = (run.journal.stalledMs?.() ?? 0) - stalledBefore;
  return waited.type === 'timed_out' && lostMs > 0 ? inTime(run, work, lostMs) : waited;
}

async function announceWrite(
  run: Run,
  parts: LoopParts,
  call: ToolCall,
  ...[path, old, bytes]: Parameters<ToolContext['announceWrite']>
): Promise<void> {
  const backup = old && !parts.files.covers(path) ? await run.journal.files.keep(old) : undefined;
  const hashes = { before: old ? sha256(old) : null, after: sha256(bytes) };
  await run.record({ type: 'write_started', callId: call.id, path, ...hashes, backup });
  await run.journal.flush();
  run.show({ type: 'writing', callId: call.id, path, before: old, after: bytes });
}
