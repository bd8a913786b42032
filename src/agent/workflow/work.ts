// A workflow as a run's work, in place of the supervisor's single attempt. The run's checks still have the last word.
import { join } from 'node:path';
import { type Ending, Halt } from '../../core/outcome.ts';
import type { FlowEvent } from '../../core/tree.ts';
import { judgeResult } from '../../supervisor/supervise.ts';
import { notesFolder, watchNotes } from '../../workflows/notes.ts';
import { type Program, runWorkflow } from '../../workflows/run-workflow.ts';
import type { Crew } from '../workers/crew.ts';
import { openWorld } from './world.ts';

export async function workflowWork(program: Program, crew: Crew, before: Ending | undefined): Promise<Ending> {
  const { run, ledger, desk, parent } = crew;
  const { extensions, redaction, supervision } = parent.assembly;
  // This run makes no request of its own, so what its hooks would add to the first goes to its agents.
  const briefing: string[] = [];
  for (const { guard } of extensions) {
    const verdict = await guard?.beforeRequest?.(run.state);
    if (verdict?.type === 'stop') return verdict.ending;
    if (verdict?.type === 'nudge') briefing.push(verdict.text);
  }
  const world = await openWorld(crew, briefing.join('\n\n'));
  // So that what the user changes while a strategy runs stays theirs.
  if (program.isStrategy) world.watch = (work) => work();
  const newNotes = watchNotes(notesFolder(parent.setup.store, run.id), redaction.text);
  const record = (event: FlowEvent) =>
    crew.record(event.type === 'flow_started' ? { ...event, notes: newNotes() } : event);
  const stage = { run, ledger, world, record, redact: redaction.text, before, placeless: placelessFor(crew) };
  const ending = await runWorkflow(program, stage).catch((error) =>
    error instanceof Halt ? error.ending : Promise.reject(error),
  );
  await desk.leaveSteps();
  // Once a check has failed for an agent, putting the files back must not be a way out of it.
  const hasFailed = [...ledger.jobs.values()].some(({ report }) => report?.failures);
  return (
    ending ?? judgeResult(run, hasFailed ? { ...supervision, mayHaveChangedFiles: async () => true } : supervision)
  );
}

/** Takes from some JSON the names that differ in a fork, or on another machine: the run's id and its folders. */
function placelessFor({ run, ledger, parent: { setup } }: Crew) {
  const onAnyMachine = setup.host?.placeless ?? String;
  const places = [run.id, setup.workspace, join(setup.folders.data, 'runs'), ...ledger.earlierPlaces]
    .map((place) => onAnyMachine(JSON.stringify(place).slice(1, -1)))
    .sort((a, b) => b.length - a.length);
  return (json: string) => places.reduce((text, place) => text.replaceAll(place, '\0'), onAnyMachine(json));
}
