// Finding runs, for the commands that look back at them.

import { snapshotsOf } from '../../agent/places.ts';
import { belongsTo, headersOf, runNamed } from '../../agent/runs/find-runs.ts';
import type { StoredRun } from '../../agent/runs/stored-run.ts';
import { foldersFor, workspaceAt } from '../../agent/setup.ts';
import { usageError } from '../../core/errors.ts';
import type { RunHeader, Store } from '../../core/store.ts';
import { NewerFormatError } from '../../journal/reader.ts';
import { projectRoot } from '../../workspace/project-root.ts';
import type { Flags } from './flags.ts';
import { warn } from './terminal.ts';

export const projectIn = (flags: Flags) => projectRoot(workspaceAt(flags.value('C') ?? '.'));

/** This project's, or with --all every one's. */
export const runsIn = (store: Store, flags: Flags, onUnreadable = (error: Error) => warn(error.message)) =>
  headersOf(store, flags.has('all') ? undefined : projectIn(flags), onUnreadable);

/** For a command that also takes words: they follow the id, or stand alone. */
export async function findRunAndWords(store: Store, flags: Flags): Promise<[RunHeader, string | undefined]> {
  // A single word may be a mistyped id, which must not be sent to the last run as a message.
  const idCount = flags.has('last') || /\s/.test(flags.positionals[0] ?? '') ? 0 : 1;
  const words = flags.positionals.slice(idCount);
  const header = await findRun(store, { ...flags, positionals: flags.positionals.slice(0, idCount) });
  return [header, words.length ? words.join(' ') : undefined];
}

export const snapshotsFor = ({ root, state }: StoredRun) =>
  snapshotsOf({ workspace: root, folders: foldersFor(process.env), env: process.env }, state);

export const warnOfDamage = (line: number) => warn(`line ${line} of the journal is damaged, and left out.`);

/** With no id, this project's last run. */
export async function findRun(store: Store, flags: Flags): Promise<RunHeader> {
  const [wanted, ...more] = flags.positionals;
  if (more.length || wanted === '' || (flags.has('last') && wanted))
    throw usageError('Give one run id, or --last. See: pawl runs');
  if (!wanted) {
    // To pass over a run of a newer format could mean undoing the wrong one.
    const onUnreadable = (error: Error) => {
      if (error instanceof NewerFormatError && belongsTo(projectIn(flags), error.header)) throw error;
      warn(error.message);
    };
    for await (const header of runsIn(store, flags, onUnreadable)) return header;
    throw usageError('This project has no runs yet. To list those of every project, use: pawl runs --all');
  }
  return runNamed(store, wanted);
}
