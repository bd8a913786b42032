import { checkFork, forkRun } from '../../../agent/runs/fork-run.ts';
import { loadRun, requireTopRun } from '../../../agent/runs/stored-run.ts';
import { foldersFor } from '../../../agent/setup.ts';
import { checkTask } from '../../../agent/task.ts';
import { openStore } from '../../common/open-store.ts';
import { FLAGS } from '../command-flags.ts';
import { pathIn, stepIn } from '../flag-values.ts';
import { parseFlags } from '../flags.ts';
import { optionsOf } from '../run-options.ts';
import { findRunAndWords, snapshotsFor } from '../stored-runs.ts';
import { stderr } from '../terminal.ts';
import { resume } from './resume.ts';

export async function command(args: string[]): Promise<number> {
  const flags = parseFlags('fork', args, FLAGS.fork);
  const store = openStore();
  const [named, message] = await findRunAndWords(store, flags);
  const { id } = await requireTopRun(store, named);
  const parent = await loadRun(store, id);
  const step = stepIn(flags, 'at') ?? parent.state.steps;
  if (message !== undefined) checkTask(message);
  await checkFork(optionsOf(flags), parent, step, message);

  const snapshots = snapshotsFor(parent);
  const into = pathIn(flags, 'into');
  const forking = forkRun({ store, folders: foldersFor(process.env), parent, snapshots, step, into });
  const { header, notes } = await forking.finally(() => snapshots.close());
  stderr.line(`Forked step ${step} of ${id} as ${header.id}, in ${header.workspace}`, 'bold');
  for (const note of notes) stderr.line(note);
  const exitCode = await resume(store, header.id, flags, { message });
  const where = `The fork's files are in ${header.workspace}\nWhat it changed, as a patch: pawl diff ${header.id}`;
  if (!flags.has('json')) stderr.line(where);
  return exitCode;
}
