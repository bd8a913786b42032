import { existsSync, mkdirSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { attempt, usageError } from '../../../core/errors.ts';
import { count, formatCost } from '../../../core/format.ts';
import { EXIT_CODES } from '../../../core/outcome.ts';
import { abortOnSignals } from '../../common/signals.ts';
import { evaluate, localVariants, validated } from '../../eval/evaluate.ts';
import { type Prepared, prepare, type Request } from '../../eval/prepare.ts';
import { workAsChild } from '../../eval/runners/child.ts';
import { localRunner } from '../../eval/runners/local.ts';
import { openServer } from '../../eval/runners/server.ts';
import { writeTaskFolder } from '../../eval/tasks/folder.ts';
import { plainName, type Task } from '../../eval/tasks/task.ts';
import { isWorthRetrying } from '../../eval/verdict.ts';
import { viewerHtml } from '../../viewer/html.ts';
import { FLAGS } from '../command-flags.ts';
import { parseFlags } from '../flags.ts';
import { createDisplay, type Display } from './eval/display.ts';
import { readWishes, type Wishes } from './eval/wishes.ts';

/** Not for users: it is how an evaluation starts each of its runs. */
const AS_CHILD = '--as-child';

export async function command(args: string[]): Promise<number> {
  if (args[0] === AS_CHILD && process.send) return workAsChild();
  const flags = parseFlags('eval', args, FLAGS.eval);
  const wishes = readWishes(flags);
  const display = createDisplay(flags.has('json'));
  const request: Request = {
    ...wishes,
    script: process.argv[1] as string,
    signal: abortOnSignals(),
    onSkipped: display.skipped,
    onWarning: display.warning,
  };
  const prepared = await prepare(request);
  try {
    if (flags.has('validate')) return await validate(prepared, request, display);
    const tasks = wishes.commits ? await soundCommits(prepared, request, display) : prepared.tasks;
    if (request.signal.aborted) return EXIT_CODES.cancelled;
    if (wishes.saveTasks) return await save(tasks, wishes.saveTasks, display);
    return await run({ ...prepared, tasks }, request, wishes, display);
  } catch (error) {
    if (request.signal.aborted) return EXIT_CODES.cancelled;
    throw error;
  } finally {
    display.clear();
    prepared.close();
  }
}

async function run(prepared: Prepared, request: Request, wishes: Wishes, display: Display): Promise<number> {
  const { cells, server, repeats, maxCostUsd } = wishes;
  const { output } = prepared.places;
  const { runner, variants } = server
    ? await openServer(server, cells, prepared)
    : {
        runner: localRunner({ child: [request.script, 'eval', AS_CHILD], output, pageOf: viewerHtml }),
        variants: await localVariants(cells, prepared, request),
      };
  const plan = { tasks: prepared.tasks, variants, repeats, maxCostUsd, runner, onProgress: display.progress };
  display.note(`The results go to ${output}`);
  const report = await evaluate(plan, prepared, request);
  display.report(report);

  const { results, planned } = report;
  if (request.signal.aborted) {
    display.note('Interrupted. The same command goes on from here.');
    return EXIT_CODES.cancelled;
  }
  if (results.length < planned) {
    display.note(
      `The budget of ${formatCost(maxCostUsd)} is spent. To go on, repeat the command with a higher --max-cost.`,
    );
    return EXIT_CODES.over_budget;
  }
  const untried = results.filter(isWorthRetrying).length;
  if (untried)
    display.note(`${count(untried, 'attempt')} did not fail by the model. The same command tries those again.`);
  return untried === planned ? EXIT_CODES.error : 0;
}

async function validate(prepared: Prepared, request: Request, display: Display): Promise<number> {
  const { tasks, skipped } = prepared;
  const sound = await validated(tasks, prepared, request, display.validated);
  if (request.signal.aborted) return EXIT_CODES.cancelled;
  const total = tasks.length + skipped.length;
  display.answer(`${sound.length} of ${count(total, 'task')} fail at the start and pass with their solution.`);
  return sound.length === total ? 0 : EXIT_CODES.failed;
}

/** Many a commit's tests pass without it, or no longer run. */
function soundCommits(prepared: Prepared, request: Request, display: Display): Promise<Task[]> {
  display.note(`Trying the tests of ${count(prepared.tasks.length, 'commit')}, with and without the change.`);
  return validated(prepared.tasks, prepared, request, ({ id }, why) => {
    if (!why) return;
    prepared.skipped.push({ task: id, why });
    display.skipped({ task: id, why });
  });
}

async function save(tasks: Task[], folder: string, display: Display): Promise<number> {
  if (existsSync(folder) && attempt(() => readdirSync(folder).length) !== 0)
    throw usageError(`${folder} is no empty folder. Name a new one.`);
  if (!tasks.length) throw usageError('No task is left to save.');
  for (const { grading, ...task } of tasks) {
    if (!grading) throw usageError(`${task.id} has no hidden check here, which a task folder needs.`);
    const own = join(folder, ...task.id.split('/').map(plainName));
    mkdirSync(own, { recursive: true });
    await writeTaskFolder(own, { ...task, grading });
    display.saved(task.id, own);
  }
  return 0;
}
