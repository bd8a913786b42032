import { mkdirSync } from 'node:fs';
import { sleep } from '../../../core/timing.ts';
import { claimRun, UNSEEN_GRACE_MS } from '../../../journal/lock.ts';

const POLL_MS = 100;

/** Makes this process the only one in a role, until it lets go or dies. */
export async function claimRole(folder: string, signal?: AbortSignal) {
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  // After a reboot or in a new container, only a heartbeat that stays away tells that the last holder is gone.
  for (const until = Date.now() + UNSEEN_GRACE_MS; ; await sleep(POLL_MS, signal)) {
    const isLastTry = Date.now() > until || signal?.aborted;
    const claim = claimRun(folder);
    if ('release' in claim || !claim.isUnseen || isLastTry) return claim;
  }
}
