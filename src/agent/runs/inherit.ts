// What a fork or a rewind takes over from the run that it came from: its first events, and a workflow's files.
import type { Recorded, RunEvent } from '../../core/events.ts';
import { text } from '../../core/messages.ts';
import { NEW_RUN, nextState, type RunState } from '../../core/run-state.ts';
import type { Journal, RunHeader, Store } from '../../core/store.ts';
import { workerOf } from '../../loop/recover.ts';
import { copyNotes, type Notes, notesFolder } from '../../workflows/notes.ts';
import { mover } from '../../workspace/worktree/relocate.ts';
import { storeRun } from './stored-run.ts';

interface Descent {
  store: Store;
  from: RunHeader;
  to: RunHeader;
}

/** Stores a new run that begins with `events` of an earlier one. `marker` says where those end. */
export function storeDescendant(
  descent: Descent,
  events: AsyncIterable<Recorded>,
  marker: (kept: RunState) => RunEvent,
) {
  return storeRun(descent.store, descent.to, async (journal) => {
    const moved = moverFor(descent);
    let kept = NEW_RUN;
    for await (const event of events) {
      kept = nextState(kept, event);
      await journal.append(moved(event));
    }
    await journal.append(marker(kept));
    await inherit(descent, journal, kept);
  });
}

/** A workflow acts on the paths in its results and keys, so they must name the new run's files. */
function moverFor({ store, from, to }: Descent): (event: Recorded) => Recorded {
  const places = new Map([
    [notesFolder(store, from.id), notesFolder(store, to.id)],
    [from.workspace, to.workspace],
  ]);
  const moved = mover([...places.keys()], (path) => places.get(path) ?? path);
  const inText = (_: string, part: unknown) => (typeof part === 'string' ? moved.text(part) : part);
  const inAll = (event: Recorded) => JSON.parse(JSON.stringify(event), inText);
  return (event) => {
    // The module is still read from its first place. Under another name, it would start from the top.
    if (event.type === 'workflow_started') return { ...inAll(event), name: event.name };
    return /^(work)?flow_/.test(event.type) ? inAll(event) : event;
  };
}

/** `state` is that of the events that were copied. */
async function inherit({ store, from, to }: Descent, journal: Journal, state: RunState): Promise<void> {
  // To run such a call again would repeat what its worker has done.
  for (const call of state.waiting) {
    const worker = workerOf(state, call);
    if (!worker) continue;
    const left = `The worker ${worker.name} stayed with the run that this one came from, and its report is not here.`;
    const content = [text(`${left} Some of its work may be in the files. Look before you delegate it again.`)];
    await journal.append({ type: 'call_finished', callId: call.id, name: call.name, ms: 0, status: 'error', content });
  }
  await copyNotes(
    notesFolder(store, from.id),
    notesFolder(store, to.id),
    await notesAfter(store, from.id, state.steps),
  );
}

/** As the next operation found them. Undefined where there was none. */
async function notesAfter(store: Store, id: string, step: number): Promise<Notes | undefined> {
  let notes: Notes = {};
  for await (const event of store.read(id)) {
    if (event.type !== 'flow_started') continue;
    notes = { ...notes, ...event.notes };
    if (event.step > step) return notes;
  }
  return undefined;
}
