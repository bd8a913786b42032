import { runDiff } from '../../../agent/runs/run-diff.ts';
import { foldersFor } from '../../../agent/setup.ts';
import { exportPatch } from '../../common/export/patch.ts';
import { openStore } from '../../common/open-store.ts';
import { FLAGS } from '../command-flags.ts';
import { parseFlags } from '../flags.ts';
import { printPatch } from '../patch.ts';
import { findRun } from '../stored-runs.ts';
import { printJson, stderr, stdout, warn } from '../terminal.ts';

const NO_CHANGE = 'This run leaves no file changed.';

export async function command(args: string[]): Promise<number> {
  const flags = parseFlags('diff', args, FLAGS.diff);
  const store = openStore();
  const { id } = await findRun(store, flags);
  const machine = { folders: foldersFor(process.env), env: process.env };
  if (!flags.has('json') && !flags.has('stat') && !stdout.isTerminal()) {
    const patch = await exportPatch(store, id, machine, warn);
    if (patch) printPatch(patch);
    else stderr.line(NO_CHANGE);
    return 0;
  }

  const { files, warnings } = await runDiff(store, id, machine);
  warn(...warnings);
  for (const { path, status, added, removed, patch } of files) {
    if (flags.has('json')) printJson({ type: 'file_diff', path, status, added, removed, patch });
    else if (flags.has('stat')) stdout.line(`${status.padEnd(9)}${`+${added} -${removed}`.padEnd(13)} ${path}`);
    else printPatch(patch);
  }
  if (files.length === 0) stderr.line(NO_CHANGE);
  return 0;
}
