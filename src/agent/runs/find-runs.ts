// Finding and summing up stored runs.
import { usageError } from '../../core/errors.ts';
import { costOf, NEW_RUN, nextState, repliesOf } from '../../core/run-state.ts';
import type { RunHeader, Store } from '../../core/store.ts';
import { projectRoot } from '../../workspace/project-root.ts';

export interface Listed {
  runId: string;
  startedAt: string;
  workspace: string;
  task: string;
  model: string;
  /** An outcome, `running` or `unfinished`. */
  outcome: string;
  steps: number;
  costUsd: number | null;
  /** The run that it was forked or rewound from, whose task it has. */
  origin?: string;
}

export const belongsTo = (here: string, { project, workspace }: Partial<RunHeader>) =>
  typeof workspace !== 'string' || project === here || projectRoot(workspace) === here;

/** Newest first, without workers and reviews, and of one project if that is given. A header that cannot be read is passed over. */
export async function* headersOf(
  store: Store,
  project: string | undefined,
  onUnreadable: (error: Error) => void,
): AsyncIterable<RunHeader> {
  for (const id of await store.ids()) {
    const header = await store.header(id).catch(onUnreadable);
    if (header && !header.parent && (project === undefined || belongsTo(project, header))) yield header;
  }
}

/** By any unique start or end of its id. */
export async function runNamed(store: Store, wanted: string): Promise<RunHeader> {
  const [id, ...rivals] = (await store.ids()).filter((known) => known.startsWith(wanted) || known.endsWith(wanted));
  if (!id) throw usageError(`There is no run "${wanted}". See: pawl runs --all`);
  if (rivals.length) throw usageError(`"${wanted}" fits ${rivals.length + 1} runs. Give more of the id.`);
  return store.header(id);
}

export async function summarize(store: Store, { id, startedAt, workspace }: RunHeader): Promise<Listed> {
  let state = NEW_RUN;
  let [task, model] = ['', ''];
  const unended = (await store.isLive(id)) ? 'running' : 'unfinished';
  let outcome = unended;
  let origin: string | undefined;
  for await (const event of store.read(id)) {
    state = nextState(state, event);
    if (event.type === 'run_started') ({ task, model } = event);
    if (event.type === 'run_resumed') [model, outcome] = [event.model, unended];
    if (event.type === 'run_forked' || event.type === 'run_branched') origin = event.from;
    if (event.type === 'run_finished') outcome = event.ending.outcome;
  }
  return {
    runId: id,
    startedAt,
    workspace,
    task,
    model,
    outcome,
    steps: repliesOf(state),
    costUsd: costOf(state),
    origin,
  };
}
