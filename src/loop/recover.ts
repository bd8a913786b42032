// Makes the conversation of a stored run whole again, without doing anything twice.
import type { Environment } from '../core/environment.ts';
import type { EventOf } from '../core/events.ts';
import { listed, shortPath } from '../core/format.ts';
import type { ToolCall } from '../core/messages.ts';
import type { RunState } from '../core/run-state.ts';
import { sha256 } from '../journal/blobs.ts';
import { approvalOf } from './approvals.ts';
import { observed, type Timed } from './execute.ts';
import { finishCall, skipCalls } from './finish-call.ts';
import type { Run } from './run.ts';
import { AFTER_DENIAL, DENIED } from './run-calls.ts';
import type { Trail } from './trail.ts';

export interface Recovery {
  trail: Trail;
  environment: Environment;
  /** What the interrupted call is seen to have changed. */
  changed: string[];
  /** What has changed since, and so may hide a change of the call's. */
  unsure: string[];
  /** What the user said of the call that waits for approval. */
  verdict: 'allow' | 'deny' | undefined;
  hasMessage: boolean;
}

/** Calls that still wait afterwards are safe to run: they never began, only read, or are seen to have written nothing. */
export async function settleCalls(run: Run, recovery: Recovery): Promise<void> {
  const { trail, verdict, hasMessage } = recovery;
  const [call] = run.state.waiting;
  if (!call) return;
  if (trail.hasGap) {
    for (const lost of run.state.waiting) await finishCall(run, lost, unknown('Its record was lost', recovery));
    return;
  }
  const result = await resultOf(call, recovery);
  if (result) await finishCall(run, call, result);

  // A worker's question is not about the call that started the worker, which goes on.
  const isForWorker = workerOf(run.state, call) !== undefined;
  if (isForWorker && hasMessage && !verdict) await leaveWorkers(run);
  if (trail.question && verdict === 'deny' && !isForWorker) {
    await run.record({ ...approvalOf(trail.question, false), callId: call.id });
    await finishCall(run, call, observed('denied', DENIED));
    await skipCalls(run, AFTER_DENIAL);
  } else if (trail.isReplyAbandoned || result?.isUnknown || (hasMessage && !verdict)) {
    await skipCalls(run, 'Not run: the run ended first.');
  }
}

export const workerOf = ({ workers }: RunState, call: ToolCall | undefined) =>
  call && Object.values(workers).find(({ callId, parent }) => callId === call.id && !workers[parent]);

async function leaveWorkers(run: Run): Promise<void> {
  for (const call of run.state.waiting) {
    const name = workerOf(run.state, call)?.name;
    const message = `The worker ${name} was interrupted, and its work so far is kept. Send it a message to go on.`;
    if (name) await finishCall(run, call, observed('error', message));
  }
}

async function resultOf(call: ToolCall, recovery: Recovery): Promise<Timed | undefined> {
  const { openCall, openWrite } = recovery.trail;
  if (openCall?.callId !== call.id) return undefined;
  if (openCall.effect === 'write') return openWrite && settleWrite(openWrite, recovery);
  return unknown('Pawl stopped while this was running', recovery);
}

async function settleWrite(write: EventOf<'write_started'>, recovery: Recovery): Promise<Timed | undefined> {
  const { environment } = recovery;
  const { path, before, after } = write;
  const hash = await environment.readFile(path).then(sha256, () => null);
  if (hash === before) return undefined;
  if (hash !== after) return unknown('Pawl stopped during this write, and the file has changed since', recovery);
  const message = `Pawl stopped just then, but ${shortPath(path, environment.root)} was written as you asked.`;
  return { ...observed('ok', message), wrote: { path } };
}

function unknown(cause: string, { changed, unsure }: Recovery): Timed {
  const files = changed.length ? `Files that changed: ${listed(changed)}.` : 'No file is seen to have changed.';
  const others = unsure.length ? ` Changed afterwards, and perhaps by it too: ${listed(unsure)}.` : '';
  const message = `${cause}, so its outcome is unknown. It was not run again. ${files}${others} Look before you repeat it.`;
  return { ...observed('error', message), isUnknown: true };
}
