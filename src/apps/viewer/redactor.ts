// Snapshots hold secrets, unlike the journal, so what the viewer takes from them is redacted first.
import { basename } from 'node:path';
import { openRedaction, type Redaction } from '../../agent/parts/redaction.ts';
import type { UserFolders } from '../../core/folders.ts';
import { isEnvFile } from '../../extensions/secrets.ts';
import { dotenvSecrets } from '../../extensions/secrets-dotenv.ts';
import type { Snapshots } from '../../workspace/snapshots.ts';
import { isFile } from '../../workspace/store/trees.ts';
import type { Changes, RunRecord } from './data.ts';
import { changesIn } from './queries/outline.ts';

/** By a run's steps, which stay the same array while it grows. */
const known = new WeakMap<object, { redaction: Redaction; read: Set<Changes> }>();

const holdsSecrets = (path: string) => isEnvFile(basename(path));

/** It knows today's secrets, and those of every `.env` file in the run's snapshots, which may be gone by now. */
export async function redactorFor(
  { facts: { workspace }, steps }: RunRecord,
  folders: UserFolders,
  snapshotsAt: (workspace: string) => Snapshots,
): Promise<(text: string) => string> {
  const { redaction, read } = known.get(steps) ?? {
    redaction: openRedaction({ env: process.env, settings: {}, workspace, folders }),
    read: new Set<Changes>(),
  };
  known.set(steps, { redaction, read });

  const all = changesIn(steps);
  for (const [index, changes] of all.entries()) {
    if (read.has(changes)) continue;
    const { objects, trees } = await snapshotsAt(changes.workspace).store();
    const isFirst = changes.workspace !== all[index - 1]?.workspace;
    const pairs: [string | undefined, string][] = isFirst ? [[undefined, changes.from]] : [];
    for (const [from, to] of [...pairs, [changes.from, changes.to] as const]) {
      for (const { path, after } of trees.compare(from, to, { onDamage() {} })) {
        const bytes = holdsSecrets(path) && isFile(after) ? objects.get(after.id) : undefined;
        if (bytes) redaction.learn(dotenvSecrets(bytes));
      }
    }
    read.add(changes);
  }
  return redaction.text;
}
