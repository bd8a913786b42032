// What a run and its workers did that no snapshot shows, so that undo can say what it leaves in place.
import { existsSync } from 'node:fs';
import type { EventOf, Recorded, Terms } from '../../core/events.ts';
import { clip, oneLine } from '../../core/format.ts';
import { isWithin } from '../../core/rules.ts';
import type { RunHeader, Store } from '../../core/store.ts';
import { notesFolder } from '../../workflows/notes.ts';

type Write = EventOf<'write_started'>;
/** From `at` on, a worker's doings belong to this step of the run at the top. */
type Shift = { at: string; step: number };

const OF_WORKFLOW = "Whatever the workflow's own code did outside the workspace, since it has no sandbox.";

/** One sentence for each, from the steps after `afterStep`. */
export async function outingsOf(store: Store, { id, workspace }: RunHeader, afterStep: number): Promise<string[]> {
  const outings = new Set<string>();
  const workers = new Map<string, { name: string; isApart: boolean; shifts: Shift[] }>();
  const notes = notesFolder(store, id);
  function listenerIn(root: string) {
    let [terms, write]: [Terms?, Write?] = [];
    const approvals = new Map<string, string>();
    return (event: Recorded, step: number) => {
      if (event.type === 'run_started' || event.type === 'run_resumed') terms = event;
      if (event.type === 'write_started') write = event;
      const isNote = event.type === 'call_finished' && event.wrote && isWithin(notes, event.wrote.path);
      const outing = terms?.walls && step > afterStep && !isNote && describe(event, `Step ${step}`, terms, root, write);
      if (!outing) return;
      if (event.type === 'approval' && event.callId) approvals.set(event.callId, outing);
      // A write says more than the approval that it had.
      if (event.type === 'call_finished') outings.delete(approvals.get(event.callId) ?? '');
      outings.add(outing);
    };
  }

  let [step, isStrategy] = [0, false];
  const hear = listenerIn(workspace);
  for await (const event of store.read(id)) {
    if (event.type === 'run_forked') for (const found of [outings, workers]) found.clear();
    if (event.type === 'reply' || event.type === 'flow_started') step = event.step;
    if (event.type === 'workflow_started') isStrategy = event.isStrategy === true;
    if (event.type === 'flow_started' && event.op === 'step' && !isStrategy && step > afterStep)
      outings.add(OF_WORKFLOW);
    if (event.type === 'worker_started') {
      const shift = { at: event.at, step: event.step ?? workers.get(event.parent)?.shifts.at(-1)?.step ?? step };
      const shifts = [...(workers.get(event.runId)?.shifts ?? []), shift];
      workers.set(event.runId, { name: event.name, isApart: event.place === 'worktree', shifts });
    }
    hear(event, step);
  }

  for (const [runId, { name, isApart, shifts }] of workers) {
    if (shifts.every((shift) => shift.step <= afterStep)) continue;
    const header = await store.header(runId).catch(() => undefined);
    if (!header) continue;
    const hearWorker = listenerIn(header.workspace);
    for await (const event of store.read(runId))
      hearWorker(event, shifts.findLast(({ at }) => at <= event.at)?.step ?? 0);
    if (isApart && existsSync(header.workspace)) {
      outings.add(`The worker ${name} keeps its worktree, ${header.workspace}. If it goes on, its changes are merged.`);
    }
  }
  return [...outings];
}

function describe(
  event: Recorded,
  step: string,
  { walls, approve }: Terms,
  root: string,
  write?: Write,
): string | undefined {
  if (event.type === 'call_finished' && event.wrote && !isWithin(root, event.wrote.path)) {
    const earlier = write?.backup ? ` What it held before is in ${write.backup}.` : '';
    return `${step} wrote ${event.wrote.path}, outside the workspace.${earlier}`;
  }
  // In this mode, nothing else is asked about.
  if (event.type === 'approval' && event.question.accepts) return undefined;
  if (event.type === 'approval' && event.answer === 'allowed' && approve === 'risky' && walls.mode !== 'off') {
    const { action, detail } = event.question;
    return `${step} was allowed what undo cannot take back. ${action}: ${clip(oneLine(detail), 200)}`;
  }
  if (event.type !== 'call_started' || event.effect === 'read' || event.effect === 'jobs') return undefined;
  if (event.effect === 'other')
    return `Whatever the tool ${event.revised?.name ?? event.name} did beyond the workspace's files.`;
  if (event.effect !== 'command') return undefined;
  if (walls.mode === 'off') return 'Whatever commands did outside the workspace, since they had no sandbox.';
  const reach = event.clearance.access.filter((rule) => !rule.startsWith('read:'));
  if (reach.length) return `Whatever commands did with ${reach.join(', ')}.`;
  return walls.network === 'off' ? undefined : 'Whatever commands did over the network.';
}
