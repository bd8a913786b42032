// A worker that writes beside others: it has a copy of the workspace, and what it does there is merged.
import { join, relative } from 'node:path';
import type { Variables } from '../../core/folders.ts';
import { listed } from '../../core/format.ts';
import { isSuccess } from '../../core/outcome.ts';
import { isWithin } from '../../core/rules.ts';
import type { MergeEvent, Report } from '../../core/tree.ts';
import type { Run } from '../../loop/run.ts';
import type { Desk } from '../../workflows/desk.ts';
import { type Branch, openBranch } from '../../workspace/branch/branch.ts';
import { shareSnapshots, worktreeOf } from '../places.ts';
import type { Parent } from './assignment.ts';
import type { Shift } from './shift.ts';

const MOST_RESOLUTIONS = 2;

interface Around {
  parent: Parent;
  /** The parent's. */
  run: Run;
  desk: Desk;
  record(event: MergeEvent): Promise<void>;
  runId: string;
  /** That of the workflow's operation. */
  step?: number;
  /** What an earlier process set out to merge for this job. */
  merged?: string[];
}

/** The worktree is made after the record of the start, and goes after that of the end, so a crash strands none. */
export async function inWorktree(shift: Shift, around: Around): Promise<Report> {
  const { parent, run, desk, record, runId, step = run.state.steps } = around;
  const { setup, assembly } = parent;
  const work = await shift.begin();
  const branch = await openBranch(assembly.snapshots, worktreeOf(setup.folders, runId), await desk.base());
  const { workspace, readable } = branch;
  shareSnapshots(setup.folders, setup.workspace, workspace);
  const variables = (env: Variables) => branch.variables(setup.duty?.copy?.variables(env) ?? env);
  const whereabouts = `You work in a copy of the workspace, ${workspace}, and your changes there are merged afterwards.`;
  let report = await work(workspace, [[whereabouts, ...branch.notes].join(' ')], { readable, variables });

  // The workspace is held while a conflict is resolved, so that the next merge does not bring another.
  const merged = isSuccess(report.ending) && (await desk.hold(merge, { step }));
  const isSpent = merged || !(run.signal.aborted || shift.written().length > 0 || (await branch.hasChanges()));
  const finished = await shift.finish({
    ...report,
    ...(merged && { changedFiles: merged }),
    leftIn: isSpent ? undefined : workspace,
  });
  if (isSpent) await run.journal.flush().then(branch.remove);
  return finished;

  async function merge(): Promise<string[] | undefined> {
    for (let resolutions = 0; isSuccess(report.ending) && !run.signal.aborted; resolutions++) {
      const result = await mergeOnRecord();
      if ('merged' in result) {
        return [...new Set([...result.merged, ...(around.merged ?? [])])].filter((path) => !path.endsWith('/')).sort();
      }
      if (resolutions < MOST_RESOLUTIONS)
        report = await shift.tellMore(workspace, await conflictNotice(branch, result));
      else report = { ...report, ending: unresolved(result.conflicts) };
    }
    return undefined;
  }

  /** With a checkpoint on each side and the paths between, undo tells a merge from the user's edits, even after a crash. */
  async function mergeOnRecord() {
    const written = shift.written().filter((path) => isWithin(workspace, path));
    let planned: string[] | undefined;
    async function beforeWriting(paths: string[]): Promise<void> {
      if (written.length) await shift.wrote(written.map((path) => join(setup.workspace, relative(workspace, path))));
      await desk.look();
      planned = paths;
      await record({ type: 'merge_started', runId, step, paths });
      await run.journal.flush();
    }
    return branch.merge({ written, beforeWriting }).finally(() => planned && desk.look('agent', planned));
  }
}

async function conflictNotice(branch: Branch, { conflicts }: { conflicts: string[] }): Promise<string> {
  const causes = new Map((await branch.catchUp()).map(({ path, why }) => [path, why]));
  return [
    'Your changes conflict with work that was merged meanwhile. That work is now in your copy too. The conflicts:',
    ...[...new Set([...causes.keys(), ...conflicts])].map(
      (path) => `- ${path}: ${causes.get(path) ?? 'it holds conflict markers'}`,
    ),
    'Read those files, keep what both sides meant, remove the markers, and report again.',
  ].join('\n');
}

const unresolved = (paths: string[]): Report['ending'] => ({
  outcome: 'failed',
  reason: 'merge_conflict',
  message: `Its changes conflict with others' in ${listed(paths)}, and it did not resolve that.`,
});
