import { join } from 'node:path';
import type { Store } from '../../core/store.ts';
import { isPlanApproval } from '../../core/tree.ts';
import { notesFolder } from '../../workflows/notes.ts';
import { PLAN_FILE } from '../../workflows/strategies/plan.ts';

/** The file that a yes would carry out, where the run waits for its plan to be approved. */
export async function waitingPlanFile(store: Store, id: string): Promise<string | undefined> {
  let isWaiting = false;
  for await (const event of store.read(id, () => {})) {
    if (event.type === 'flow_waiting') isWaiting = isPlanApproval(event.key);
    if (event.type === 'user_message') isWaiting = false;
  }
  return isWaiting ? join(notesFolder(store, id), PLAN_FILE) : undefined;
}
