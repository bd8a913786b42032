// A task measures something only if its hidden check fails at the start, and passes with its solution.
import { messageOf } from '../../core/errors.ts';
import { type Files, layOver } from './tasks/files.ts';
import type { Task } from './tasks/task.ts';
import { type Bench, type Checked, fillWorkspace, newWorkspace, removeWorkspace, runIn } from './workspace.ts';

/** What is wrong with the task, or null. */
export async function problemOf(bench: Bench, task: Task): Promise<string | null> {
  const { grading, timeout, commit } = task;
  if (!grading) return 'It has no hidden check here.';
  if (!grading.solution) return 'It has no solution to try.';

  async function inWorkspace(changes: Files, look: (workspace: string) => Promise<string | null>) {
    const workspace = newWorkspace(bench, task);
    try {
      await fillWorkspace(bench, workspace, await task.start());
      layOver(workspace, changes);
      return await look(workspace);
    } finally {
      removeWorkspace(workspace);
    }
  }

  try {
    const hidden = await grading.hidden();
    const atStart = await inWorkspace(hidden, async (workspace) => {
      const { exitCode } = await runIn(bench, workspace, grading.check, timeout);
      return exitCode === 0 ? 'Its hidden check passes before anything is changed.' : null;
    });
    if (atStart) return atStart;
    return await inWorkspace(await grading.solution(), async (workspace) => {
      // A commit may rightly break the tests that it replaces.
      for (const command of commit ? [] : task.checks) {
        const visible = await runIn(bench, workspace, command, timeout);
        if (visible.exitCode !== 0) return failure(bench, 'visible', visible);
      }
      layOver(workspace, hidden);
      const solved = await runIn(bench, workspace, grading.check, timeout);
      return solved.exitCode === 0 ? null : failure(bench, 'hidden', solved);
    });
  } catch (error) {
    bench.signal.throwIfAborted();
    return messageOf(error);
  }
}

function failure(bench: Bench, which: string, { exitCode, complaint }: Checked): string {
  const how = exitCode === null ? 'runs out of time' : 'fails';
  const advice = bench.setup || exitCode === null ? '' : ' (If it needs packages, install them with --setup.)';
  return `Its ${which} check ${how} with the solution: ${complaint || 'it printed nothing.'}${advice}`;
}
