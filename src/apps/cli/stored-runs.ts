// Finding runs, for the commands that look back at them.
import { foldersFor, workspaceAt } from '../../agent/setup.ts';
import { usageError } from '../../core/errors.ts';
import type { RunHeader, Store } from '../../core/store.ts';
import { fileStore } from '../../journal/file-store.ts';
import { projectRoot } from '../../workspace/list-files.ts';
import type { Flags } from './flags.ts';
import { stderr } from './terminal.ts';

export const openStore = () => fileStore(foldersFor(process.env).data);

/** Newest first. A run whose header cannot be read is reported and passed over. */
export async function* headersOf(store: Store, flags: Flags): AsyncIterable<RunHeader> {
  const project = projectRoot(workspaceAt(flags.value('C') ?? '.'));
  for (const id of await store.ids()) {
    const header = await store.header(id).catch((error: Error) => stderr.line(`Warning: ${error.message}`, 'yellow'));
    if (header && (flags.has('all') || projectRoot(header.workspace) === project)) yield header;
  }
}

export async function findRun(store: Store, flags: Flags): Promise<RunHeader> {
  const [wanted, ...more] = flags.positionals;
  if (more.length || flags.has('last') === Boolean(wanted))
    throw usageError('Give one run id, or --last. See: pawl runs');
  if (!wanted) {
    for await (const header of headersOf(store, flags)) return header;
    throw usageError('This project has no runs yet. To list those of every project, use: pawl runs --all');
  }
  const [id, ...rivals] = (await store.ids()).filter((known) => known.startsWith(wanted) || known.endsWith(wanted));
  if (!id) throw usageError(`There is no run "${wanted}". See: pawl runs --all`);
  if (rivals.length) throw usageError(`"${wanted}" fits ${rivals.length + 1} runs. Give more of the id.`);
  return store.header(id);
}
