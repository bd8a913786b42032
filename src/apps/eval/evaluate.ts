// The whole evaluation: which attempts there are, which are still to be made, and the report on them.
import { openModel } from '../../agent/parts/open-model.ts';
import { setUp } from '../../agent/setup.ts';
import { usageError } from '../../core/errors.ts';
import { openSlots } from '../../core/timing.ts';
import { NO_USAGE } from '../../core/usage.ts';
import { VERSION } from '../../core/version.ts';
import { sha256 } from '../../journal/blobs.ts';
import { type Attempt, makeAttempt } from './attempt.ts';
import { openBudget } from './budget.ts';
import { type Cell, identified, type Variant } from './matrix.ts';
import type { Prepared, Request } from './prepare.ts';
import { type Report, type Result, reportOn, resultOf } from './report/report.ts';
import { writeReport } from './report/write.ts';
import type { Runner } from './runners/runner.ts';
import type { Task } from './tasks/task.ts';
import { problemOf } from './validate.ts';
import { isWorthRetrying } from './verdict.ts';

/** The report on disk follows a long evaluation at this pace. */
const REPORT_EVERY_MS = 10_000;

export interface Plan {
  tasks: Task[];
  variants: Variant[];
  repeats: number;
  maxCostUsd: number;
  runner: Runner;
  onProgress(progress: Progress): void;
}

export interface Progress {
  total: number;
  done: number;
  solved: number;
  running: number;
  spentUsd: number;
  /** The attempt that has just ended. */
  result?: Result;
}

const idOf = ({ id, prompt, checks, grading, timeout, filesId }: Task, { setup }: Request) =>
  sha256(JSON.stringify([id, prompt, checks, grading?.check, timeout, filesId, setup]));

/** Rejects for a missing key or a bad setting, which every run would meet. */
export async function localVariants(cells: Cell[], { guarded }: Prepared, request: Request): Promise<Variant[]> {
  const variants: Variant[] = [];
  for (const cell of cells) {
    const setup = setUp({ ...cell.settings, cwd: '/' });
    const id = String(setup.model);
    if (!id.startsWith('local/')) {
      const model = await openModel(setup, request.signal);
      const hasPrice = (await model.cost({ ...NO_USAGE, input: 1 })) !== null;
      if (!hasPrice) request.onWarning(`The price of ${id} is unknown, so --max-cost cannot stop it.`);
      await model.close?.();
    }
    const variant = identified(cell, { ...setup.settings, model: id });
    variants.push({ ...variant, settings: { ...variant.settings, ...guarded, model: id } });
  }
  return variants;
}

/** Gives the tasks that are sound. A commit cannot change, so its pass is remembered. */
export async function validated(
  tasks: Task[],
  { bench, log }: Prepared,
  request: Request,
  onChecked: (task: Task, problem: string | null) => void,
): Promise<Task[]> {
  const inSlot = openSlots(request.jobs);
  const sound = new Set<Task>();
  async function check(task: Task): Promise<void> {
    if (request.signal.aborted) return;
    const key = idOf(task, request);
    const isKnown = request.commits !== undefined && log.standingOf(key).isValidated;
    const problem = isKnown ? null : await problemOf(bench, task);
    if (!problem) sound.add(task);
    if (!problem && !isKnown) log.append({ type: 'validated', key });
    onChecked(task, problem);
  }
  await untilAborted(
    tasks.map((task) => inSlot(() => check(task))),
    request.signal,
  );
  return tasks.filter((task) => sound.has(task));
}

export async function evaluate(plan: Plan, prepared: Prepared, request: Request): Promise<Report> {
  const { tasks, variants, repeats, runner } = plan;
  const { bench, log, places } = prepared;
  if (!tasks.length) throw usageError('No task is left to run.');
  const earlier = log.versions().filter((version) => version !== VERSION);
  if (earlier.length)
    request.onWarning(
      `This has results of Pawl ${earlier.join(', ')}. To measure ${VERSION} alone, give another --output.`,
    );
  // The variants take turns, so that an evaluation that is cut short has tried them on the same tasks.
  const attempts: Attempt[] = Array.from({ length: repeats }, (_, at) => at + 1).flatMap((repeat) =>
    tasks.flatMap((task) => {
      const taskId = idOf(task, request);
      const keyOf = (variant: Variant) => sha256(`${log.versions()[0]} ${taskId} ${variant.id} ${repeat}`).slice(0, 24);
      return variants.map((variant) => ({ key: keyOf(variant), task, variant, repeat }));
    }),
  );
  const finishedOf = ({ key }: Attempt) => log.standingOf(key).finished;
  const due = attempts.filter((attempt) => {
    const finished = finishedOf(attempt);
    return !finished || isWorthRetrying(finished);
  });
  const spentBefore = attempts.reduce((sum, { key }) => sum + log.standingOf(key).usd, 0);
  const budget = openBudget(plan.maxCostUsd, spentBefore);

  let writtenAt = performance.now();
  function save(): Report {
    const facts = { ...plan, ...prepared, versions: log.versions(), sample: request.sample, spentUsd: budget.spent() };
    const made = attempts.flatMap((attempt) => {
      const finished = finishedOf(attempt);
      return finished ? [{ attempt, finished }] : [];
    });
    const report = writeReport(places.output, reportOn(facts, made), made);
    writtenAt = performance.now();
    return report;
  }

  const solved = attempts.filter((attempt) => finishedOf(attempt)?.solved).length;
  const progress = { total: attempts.length, done: attempts.length - due.length, solved, running: 0 };
  const tell = (result?: Result) => plan.onProgress({ ...progress, spentUsd: budget.spent(), result });
  async function make(attempt: Attempt): Promise<void> {
    if (request.signal.aborted) return;
    progress.running++;
    tell();
    const finished = await makeAttempt(attempt, { bench, log, budget, runner });
    progress.running--;
    if (finished) progress.done++;
    if (finished?.solved) progress.solved++;
    tell(finished && resultOf({ attempt, finished }));
    if (performance.now() - writtenAt > REPORT_EVERY_MS) save();
  }

  tell();
  const inSlot = openSlots(request.jobs);
  await untilAborted(
    due.map((attempt) => inSlot(() => make(attempt))),
    request.signal,
  );
  return save();
}

/** Waits for all, so that none outlives the log. Only a fault of the evaluation's own, such as a full disk, rejects. */
async function untilAborted(work: Promise<void>[], signal: AbortSignal): Promise<void> {
  const fault = (await Promise.allSettled(work)).find((settled) => settled.status === 'rejected');
  if (fault && !signal.aborted) throw fault.reason;
}
