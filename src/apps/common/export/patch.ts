import { openRedaction } from '../../../agent/parts/redaction.ts';
import { type Machine, runDiff } from '../../../agent/runs/run-diff.ts';
import type { Store } from '../../../core/store.ts';
import type { Warn } from './run-tree.ts';

/** What `pawl diff` prints. */
export async function exportPatch(store: Store, runId: string, machine: Machine, warn?: Warn): Promise<string> {
  const { patch, warnings } = await runDiff(store, runId, machine);
  for (const warning of warnings) warn?.(warning);
  // Redacted, it would no longer apply.
  const { workspace } = await store.header(runId);
  if (openRedaction({ ...machine, workspace, settings: {} }).text(patch) !== patch)
    warn?.('This patch holds a secret, such as a value from a .env file. Take that out before you share it.');
  return patch;
}
