// Finds the program that owns a run's control flow: a strategy, a user's module, or a function that a program brought.
import { relative } from 'node:path';
import { usageError } from '../../core/errors.ts';
import { isWithin } from '../../core/rules.ts';
import { sha256 } from '../../journal/blobs.ts';
import { mayBeBehind } from '../../loop/trail.ts';
import type { Workflow } from '../../workflows/flow.ts';
import { enter, newLedger } from '../../workflows/ledger.ts';
import { importWorkflow, withImports } from '../../workflows/load-module.ts';
import type { Program } from '../../workflows/run-workflow.ts';
import type { Snapshots } from '../../workspace/snapshots.ts';
import type { Opening } from '../opening/opening.ts';
import { changedFiles } from '../parts/changed-files.ts';
import type { Setup } from '../setup.ts';

export type LoadedProgram = Program & { warnings: string[] };

const STRATEGIES = {
  plan: async () => (await import('../../workflows/strategies/plan.ts')).plan,
  reflexion: async () => (await import('../../workflows/strategies/reflexion.ts')).reflexion,
  ralph: async () => (await import('../../workflows/strategies/ralph.ts')).ralph,
  orchestrate: async () => (await import('../../workflows/strategies/orchestrate.ts')).orchestrate,
};
const GIVEN = 'a function';

/** Rejects for bad usage, before anything is recorded. */
export async function loadProgram(
  setup: Setup,
  opening: Opening,
  snapshots: Snapshots,
): Promise<LoadedProgram | undefined> {
  const { workflow: path, strategy = 'react' } = setup.settings;
  const ledger = newLedger();
  const { header, trail } = opening;
  if (trail.start) for await (const event of setup.store.read(header.id)) enter(ledger, event, header.id);
  const last = ledger.execution;
  if (last?.name === GIVEN && !last.isOver && !setup.workflow) {
    throw usageError('A program gave this run its workflow. Resume it from that program, with the same "workflow".');
  }
  if (!setup.workflow && !path) {
    if (strategy === 'react') return undefined;
    return { name: strategy, workflow: await STRATEGIES[strategy](), isStrategy: true, warnings: [] };
  }
  // A second answer to a question that is settled must not do all the work again.
  if (last?.isOver && opening.message !== undefined && !setup.attendance) {
    throw usageError('The workflow of this run has finished, so it takes no message. Start it again with: pawl run');
  }
  if (setup.workflow || !path)
    return { name: GIVEN, workflow: setup.workflow as Workflow, isStrategy: false, warnings: [] };

  const files = withImports(path);
  const hash = sha256([...files.values()].join());
  const hasChanged = last?.name === path && last.sha256 !== hash;
  if (hasChanged && !setup.trustsAll) {
    // A workflow runs outside the sandbox. What was changed just before a crash is in no checkpoint yet.
    const own = [...files.keys()]
      .filter((file) => isWithin(setup.workspace, file))
      .map((it) => relative(setup.workspace, it));
    const byRun = mayBeBehind(trail) ? own : await changedFiles(setup, snapshots, opening.history.state);
    const suspect = own.find((file) => byRun.includes(file));
    if (suspect) {
      const risk = `The workflow has changed, and this run may itself have changed ${suspect}, which runs with your rights.`;
      throw usageError(`${risk} Look at it, and resume with --trust. Finished steps are kept.`);
    }
  }
  const warning = `The workflow ${path} has changed since this run began. Finished steps keep their results, and do not run again.`;
  const program: Program = { name: path, workflow: await importWorkflow(path), sha256: hash, isStrategy: false };
  return { ...program, warnings: hasChanged && !last.isOver ? [warning] : [] };
}
