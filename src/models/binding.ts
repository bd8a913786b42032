import type { ModelRequest } from '../core/model.ts';
import { type Turn, toTurns } from './history.ts';
import type { Native } from './native.ts';

/**
 * Claude signs its thinking together with all that precedes it, and refuses a request in which any of that has changed.
 * So each reply is stored with a fingerprint of its request, and its native form goes back only while that still holds.
 * After a compaction or a change of tools the old thinking is left out, and the conversation goes on.
 */
export function toBoundTurns(request: ModelRequest, isOwn: (native: Native) => boolean) {
  // Fetched here, so that a run on any other model starts without it.
  const { createHash } = process.getBuiltinModule('node:crypto');
  const hash = createHash('sha256').update(JSON.stringify([request.system, request.tools]));
  let hashed = 0;

  function fingerprint(turns: readonly Turn[]): string {
    for (const turn of turns.slice(hashed)) hash.update(JSON.stringify(turn));
    hashed = turns.length;
    return hash.copy().digest('base64url').slice(0, 22);
  }

  const turns = toTurns(request, (native, earlier) => isOwn(native) && native.boundTo === fingerprint(earlier));
  return { turns, boundTo: fingerprint(turns) };
}
