// A conversation keeps its snapshots open from turn to turn, or each message would wait for a walk of the workspace.
import type { RunState } from '../../core/run-state.ts';
import type { RunHeader } from '../../core/store.ts';
import type { Snapshots } from '../../workspace/snapshots.ts';
import { snapshotsOf } from '../places.ts';
import type { Setup } from '../setup.ts';

/** Undefined outside a conversation. Inside one, it is the conversation that closes them. */
export async function keptSnapshots(setup: Setup, { id }: RunHeader, state: RunState): Promise<Snapshots | undefined> {
  const snapshots = await setup.attendance?.keep('snapshots', id, async () => snapshotsOf(setup, state));
  snapshots?.beginAgain();
  // Another process may have gone on with the run meanwhile.
  for (const path of state.written) snapshots?.include(path);
  return snapshots;
}
