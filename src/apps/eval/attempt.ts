// One task under one variant, once: the agent's run, and then the hidden check. It goes on from where the log stops.
import { existsSync } from 'node:fs';
import { messageOf } from '../../core/errors.ts';
import { couldNotStart } from '../../core/outcome.ts';
import type { Budget } from './budget.ts';
import type { Finished, Log } from './log.ts';
import type { Variant } from './matrix.ts';
import type { Runner } from './runners/runner.ts';
import { layOver } from './tasks/files.ts';
import type { Task } from './tasks/task.ts';
import { problemOf } from './validate.ts';
import { brokenRun, type Graded, type Ran, verdictOf } from './verdict.ts';
import { type Bench, newWorkspace, removeWorkspace, runIn } from './workspace.ts';

/** A pipeline or a wrapper hides the exit code that would say so. */
const LACKS_PROGRAM = /: (command )?not found$|No module named pytest$/m;

export interface Attempt {
  /** The same in every start, for as long as the task and the variant are. */
  key: string;
  task: Task;
  variant: Variant;
  /** From 1. */
  repeat: number;
}

export interface Means {
  bench: Bench;
  log: Log;
  budget: Budget;
  runner: Runner;
}

/** Gives nothing where it was cut short. */
export async function makeAttempt(attempt: Attempt, means: Means): Promise<Finished | undefined> {
  const [{ key, task, variant }, { bench, log, budget, runner }] = [attempt, means];
  const open = () => log.standingOf(key).open;
  const left = open();
  const earlier = left && existsSync(left.workspace) ? left : undefined;
  if (!earlier?.ran && budget.isSpent()) return undefined;
  const workspace = earlier?.workspace ?? newWorkspace(bench, task);

  async function run(): Promise<{ ran: Ran; patch?: string } | undefined> {
    let startedAt = performance.now();
    const onStarted = (runId: string) => {
      startedAt = performance.now();
      log.append({ type: 'started', key, workspace, runId });
    };
    const onSpent = (usd: number) => log.append({ type: 'spent', key, usd });
    const ended = await runner({ task, variant, bench, budget, workspace, earlier, onStarted, onSpent }).catch(
      (error) => (bench.signal.aborted ? undefined : { ran: brokenRun('cannot_prepare', messageOf(error)) }),
    );
    log.append({ type: 'spent', key, ms: Math.round(performance.now() - startedAt) });
    if (ended) log.append({ type: 'ran', key, ...ended });
    return ended;
  }

  async function grade(ran: Ran): Promise<{ ran: Ran; hidden?: Graded } | undefined> {
    if (!task.grading || ran.isBroken) return { ran };
    try {
      layOver(workspace, await task.grading.hidden());
      const checked = await runIn(bench, workspace, task.grading.check, task.timeout);
      // The program that is missing may be the one that the agent was to write.
      const mayLackProgram = couldNotStart(checked) || (task.grading.solution && LACKS_PROGRAM.test(checked.output));
      const cannotRun = Boolean(mayLackProgram) && (await problemOf(bench, task)) !== null;
      return { ran, hidden: { ...checked, cannotRun } };
    } catch (error) {
      if (bench.signal.aborted) return undefined;
      return { ran: { ...ran, outcome: 'error', reason: 'cannot_grade', message: messageOf(error) } };
    }
  }

  const ended = earlier?.ran ? { ran: earlier.ran, patch: earlier.patch } : await run();
  const graded = ended && (await grade(ended.ran));
  if (!graded) return undefined;
  const finished = { ...verdictOf(graded.ran, graded.hidden), ...ended, ms: open()?.ms ?? 0 };
  log.append({ type: 'finished', key, finished });
  removeWorkspace(workspace);
  return finished;
}
