// From the paths that the user named to tasks, whatever their format.
import { readdirSync } from 'node:fs';
import { basename, join, relative } from 'node:path';
import { messageOf, usageError } from '../../../core/errors.ts';
import { resolved, statOf } from '../../../environments/host-files.ts';
import { isTaskFolder, readTaskFolder } from './folder.ts';
import { readProblem } from './human-eval.ts';
import { isExercise, readExercise } from './polyglot.ts';
import { readRecords } from './records.ts';
import { type Clones, readInstance } from './swe-bench.ts';
import { type Found, isTask, orSkipped, type Skipped, type Task } from './task.ts';

const MOST_DEPTH = 5;

export async function readSource(path: string, clones: Clones): Promise<Found[]> {
  const stats = statOf(path);
  if (!stats) throw usageError(`There is no ${path}. Name a folder of tasks, or a file of HumanEval or SWE-bench.`);
  const found = await Promise.all(
    stats.isDirectory() ? searchFolder(path, path, 0, new Set()) : readDataSet(path, clones),
  );
  if (found.length) return found;
  throw usageError(
    `There is no task in ${path}. A task is a folder with task.json and prompt.md. See: pawl eval --help`,
  );
}

/** `seen` keeps a link, such as one to the latest set, from making the same tasks count twice. */
function searchFolder(top: string, folder: string, depth: number, seen: Set<string>): Promise<Found>[] {
  seen.add(resolved(folder));
  const id = idOf(top, folder);
  if (isExercise(folder)) return [orSkipped(id, () => readExercise(folder, id))];
  if (isTaskFolder(folder)) return [orSkipped(id, () => readTaskFolder(folder, id))];
  if (depth === MOST_DEPTH) return [];
  let names: string[];
  try {
    names = readdirSync(folder);
  } catch (error) {
    return [Promise.resolve({ task: id, why: `It cannot be read: ${messageOf(error)}` })];
  }
  const folders = names
    .filter((name) => !/^(\.|node_modules$|__MACOSX$)/.test(name))
    .sort()
    .map((name) => join(folder, name))
    .filter((path) => statOf(path)?.isDirectory());
  const isAmongTasks = folders.some((path) => isTaskFolder(path) || isExercise(path));
  return folders.flatMap((path) => {
    if (seen.has(resolved(path))) return [];
    const found = searchFolder(top, path, depth + 1, seen);
    const why = 'It is among tasks, but has no task.json.';
    return found.length || !isAmongTasks ? found : [Promise.resolve({ task: idOf(top, path), why })];
  });
}

/** The languages share their exercises' names, so the language is in the id whichever part of the checkout was named. */
function idOf(top: string, folder: string): string {
  const languages = /^(.*\/)[^/]+\/exercises\/practice\/[^/]+$/.exec(folder)?.[1];
  const from = languages && top.startsWith(languages) ? languages : top;
  return relative(from, folder).replace('/exercises/practice/', '/') || basename(folder);
}

function readDataSet(file: string, clones: Clones): Promise<Found>[] {
  return readRecords(file).map(({ place, record }) =>
    orSkipped(place, () => {
      if (!record) throw new Error('It is not a JSON object.');
      if ('instance_id' in record) return readInstance(record, file, clones);
      if ('task_id' in record) return readProblem(record, file);
      throw new Error('It has neither the "task_id" of HumanEval nor the "instance_id" of SWE-bench.');
    }),
  );
}

/** Results are told apart by their task's id, so each is used once. */
export function sortOut(found: Found[]): { tasks: Task[]; skipped: Skipped[] } {
  const [tasks, skipped] = [new Map<string, Task>(), [] as Skipped[]];
  for (const it of found) {
    if (!isTask(it)) skipped.push(it);
    else if (tasks.has(it.id)) skipped.push({ task: it.id, why: 'An earlier task has the same id. Rename one.' });
    else tasks.set(it.id, it);
  }
  return { tasks: [...tasks.values()], skipped };
}
