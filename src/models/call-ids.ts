import type { Message, ToolCall } from '../core/messages.ts';

/** Returns `wanted` if it is free, or else an id made up from how many are taken, and marks it as taken. */
export function claimId(taken: Set<string>, wanted: string): string {
  let id = wanted;
  // Kimi needs its own form, as in `functions.read:0`.
  const stem = /^(functions\..+:)\d+$/.exec(wanted)?.[1];
  for (let n = taken.size + 1; !id || taken.has(id); n++) {
    // Nine letters and digits: the only form that Mistral's templates take.
    id = stem ? `${stem}${n}` : `call${String(n).padStart(5, '0')}`;
  }
  taken.add(id);
  return id;
}

/** Some servers send no ids, and some the same one for every call. */
export function withUniqueIds(
  calls: readonly (Omit<ToolCall, 'id'> & { id?: string })[],
  history: readonly Message[],
): ToolCall[] {
  if (calls.length === 0) return [];
  const taken = new Set<string>();
  for (const message of history) {
    if (message.role === 'assistant') for (const call of message.calls) taken.add(call.id);
  }
  return calls.map(({ id = '', ...call }) => ({ id: claimId(taken, id), ...call }));
}
