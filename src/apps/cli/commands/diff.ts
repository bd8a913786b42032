import { runDiff } from '../../../agent/runs/run-diff.ts';
import { foldersFor } from '../../../agent/setup.ts';
import { openStore } from '../../common/open-store.ts';
import { FLAGS } from '../command-flags.ts';
import { parseFlags } from '../flags.ts';
import { printPatch } from '../patch.ts';
import { findRun } from '../stored-runs.ts';
import { printJson, stderr, stdout, warn } from '../terminal.ts';

export async function command(args: string[]): Promise<number> {
  const flags = parseFlags('diff', args, FLAGS.diff);
  const store = openStore();
  const { id } = await findRun(store, flags);
  const { files, warnings } = await runDiff(store, id, { folders: foldersFor(process.env), env: process.env });
  warn(...warnings);

  for (const { path, status, added, removed, patch } of files) {
    if (flags.has('json')) printJson({ type: 'file_diff', path, status, added, removed, patch });
    else if (flags.has('stat')) stdout.line(`${status.padEnd(9)}${`+${added} -${removed}`.padEnd(13)} ${path}`);
    else printPatch(patch);
  }
  if (files.length === 0) stderr.line('This run leaves no file changed.');
  return 0;
}
