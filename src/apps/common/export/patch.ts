import { openRedaction } from '../../../agent/parts/redaction.ts';
import { type Machine, runDiff } from '../../../agent/runs/run-diff.ts';
import type { RunState } from '../../../core/run-state.ts';
import type { Store } from '../../../core/store.ts';
import { agentDiff } from '../../../workspace/changes/agent-diff.ts';
import { binaryPatch } from '../../../workspace/changes/binary-patch.ts';
import type { Snapshots } from '../../../workspace/snapshots.ts';
import type { Warn } from './run-tree.ts';

/** With binary files too: `git apply` refuses a whole patch for one that is only named. It closes the snapshots. */
export async function wholePatch(snapshots: Snapshots, { checkpoints }: RunState): Promise<string> {
  const files = await agentDiff(snapshots, checkpoints, binaryPatch).finally(() => snapshots.close());
  return files.map(({ patch }) => patch).join('');
}

/** What `pawl diff` prints into a pipe or a file. */
export async function exportPatch(store: Store, runId: string, machine: Machine, warn?: Warn): Promise<string> {
  const { patch, warnings } = await runDiff(store, runId, machine, binaryPatch);
  for (const warning of warnings) warn?.(warning);
  // Redacted, it would no longer apply.
  const { workspace } = await store.header(runId);
  if (openRedaction({ ...machine, workspace, settings: {} }).text(patch) !== patch)
    warn?.('This patch holds a secret, such as a value from a .env file. Take that out before you share it.');
  return patch;
}
