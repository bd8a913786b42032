// When the fallback takes over from a model, and when it hands back. In one step that happens three times at most.
import { messageOf } from '../core/errors.ts';
import { formatDuration } from '../core/format.ts';
import type { Failure } from '../core/model.ts';
import { activeModel } from './models.ts';
import type { LoopParts } from './parts.ts';
import { isOutage } from './retry.ts';
import type { Run } from './run.ts';

export type Seat = 'own' | 'stronger' | 'fallback';

/** How one model has fared in this step. */
export interface Attempts {
  failures: Failure[];
  waitedMs: number;
  /** When it may be asked again, by `performance.now()`. Infinity once it has been given up. */
  dueAt: number;
}

const untried = (): Attempts => ({ failures: [], waitedMs: 0, dueAt: 0 });
export const newAttempts = (): Record<Seat, Attempts> => ({ own: untried(), stronger: untried(), fallback: untried() });

export const seatOf = ({ state }: Run): Seat => state.standIn ?? 'own';

/** The fallback, or the model that it stands in for. */
export const otherSeat = (run: Run): Seat =>
  seatOf(run) === 'fallback' ? run.conversation.meter.relieved() : 'fallback';

/** Whether the model that has just failed should make way. With no `retryInMs`, it is not worth asking again. */
export async function shouldChange(
  run: Run,
  parts: LoopParts,
  attempts: Record<Seat, Attempts>,
  retryInMs: number | undefined,
): Promise<boolean> {
  const [mine, theirs] = [attempts[seatOf(run)], attempts[otherSeat(run)]];
  const [isDown, isGivenUp] = [isOutage(mine.failures, retryInMs), retryInMs === undefined];
  if (theirs.dueAt === Infinity) return false;
  if (seatOf(run) === 'fallback') return isDown || isGivenUp;
  // Where both are down, this one is waited for, for as long as there is hope of it.
  return isDown && (isGivenUp || theirs.failures.length === 0) && (await hasFallback(run, parts));
}

/** A local model is opened only now, which may fail. */
async function hasFallback(run: Run, parts: LoopParts): Promise<boolean> {
  try {
    return (await parts.otherModel('fallback')) !== undefined;
  } catch (error) {
    if (!run.interruption()) await run.warnOnce(`The fallback model cannot take over. ${messageOf(error)}`);
    return false;
  }
}

/** Returns once the other model may be asked. */
export async function changeModel(run: Run, parts: LoopParts, attempts: Record<Seat, Attempts>, cause: string) {
  const role = otherSeat(run);
  const [from, to] = [await activeModel(run, parts), role === 'own' ? undefined : await parts.otherModel(role)];
  const waitMs = Math.max(0, attempts[role].dueAt - performance.now());
  const lines = [
    role === 'fallback' ? cause : `The fallback model, ${from.id}, failed: ${cause}`,
    waitMs > 0 && `Asking again in ${formatDuration(waitMs)}.`,
  ];
  const why = lines.filter(Boolean).join('\n');
  await run.record({ type: 'model_changed', role, model: (to ?? parts.model).id, why });
  await run.sleep(waitMs);
  attempts[role].waitedMs += waitMs;
}

/** What to add to the message of a run that ends because this model cannot answer. */
export function whoFailed(run: Run, id: string, attempts: Record<Seat, Attempts>): string | undefined {
  const seat = seatOf(run);
  if (seat === 'own') return undefined;
  if (seat === 'stronger')
    return `That was the stronger model, ${id}. A new message goes to the run's own model again.`;
  const cause = attempts[otherSeat(run)].failures.at(-1)?.message;
  return `That was the fallback model, ${id}. The one that it stood in for had failed too: ${cause}\nA resume tries the run's own model again.`;
}
