// Pawl's own format: task.json, prompt.md, files/, hidden/ and solution/. docs/eval.md describes it.
import { existsSync, writeFileSync } from 'node:fs';
import { join, relative, resolve } from 'node:path';
import * as z from 'zod/mini';
import { readConfigFile } from '../../../agent/settings/config-file.ts';
import { checkFields, FIELDS, type Field } from '../../../agent/settings/schema.ts';
import { resolved } from '../../../environments/host-files.ts';
import { outermost } from '../../../workspace/files/disk.ts';
import { type Files, idOfFiles, layOver, pick, readDocument, readFiles } from './files.ts';
import { CHECK_TIMEOUT, type Task } from './task.ts';

interface Written {
  check?: string | string[];
  hiddenCheck?: string;
  timeout?: string;
  hide?: string[];
  commit?: string;
}

const filled = (what: string) => z.string(what).check(z.trim(), z.minLength(1, what));
const command = () => filled('a command');
export const TASK_FIELDS: Record<keyof Written, Field> = {
  check: [() => z.union([command(), z.array(command())], 'a command, or a list of commands'), 'The visible check.'],
  hiddenCheck: [command, 'Decides whether the task is solved.'],
  timeout: FIELDS.checkTimeout,
  hide: [() => z.array(filled('a path'), 'a list of paths'), 'Other places that hold its tests or its solution.'],
  commit: [() => filled("a commit's id"), 'The commit that it was made from.'],
};

/** Beside a file's name in hidden/ or solution/, this says that the file is removed. */
const REMOVED = '.deleted';

/** Any one sign will do, so that a task which lacks the others is named. */
export const isTaskFolder = (folder: string) =>
  ['task.json', 'prompt.md', 'hidden'].some((name) => existsSync(join(folder, name)));

export function readTaskFolder(folder: string, id: string): Task {
  const at = (name: string) => join(folder, name);
  const written = readConfigFile<Written>(at('task.json'), (given) => checkFields(TASK_FIELDS, given));
  if (!written?.hiddenCheck) {
    const lack = written ? 'Its task.json has no "hiddenCheck"' : 'It has no task.json';
    throw new Error(`${lack}. Write one like {"check": "npm test", "hiddenCheck": "node --test hidden.test.js"}.`);
  }
  const prompt = readDocument(at('prompt.md'));
  if (!prompt) throw new Error(`Its prompt.md is ${prompt === undefined ? 'missing' : 'empty'}. Write the task there.`);
  const start = readFiles(at('files'));
  const [hidden, solution] = [readChanges(at('hidden')), readChanges(at('solution'))];
  return {
    id,
    prompt,
    checks: [written.check ?? []].flat(),
    start: async () => start,
    grading: {
      hidden: async () => hidden,
      check: written.hiddenCheck,
      solution: solution.size ? async () => solution : undefined,
    },
    commit: written.commit,
    timeout: written.timeout ?? CHECK_TIMEOUT,
    filesId: idOfFiles(start, hidden),
    // Each may be a link to another place.
    secrets: [
      folder,
      at('hidden'),
      at('solution'),
      ...(written.hide ?? []).map((path) => resolve(resolved(folder), path)),
    ],
  };
}

const readChanges = (folder: string): Files =>
  new Map(
    [...readFiles(folder)].map(([path, file]) =>
      path.endsWith(REMOVED) ? [path.slice(0, -REMOVED.length), undefined] : [path, file],
    ),
  );

/** Writes a task of any format as a folder that reads back as the same task. */
export async function writeTaskFolder(folder: string, task: Task & Required<Pick<Task, 'grading'>>): Promise<void> {
  const { prompt, checks, grading, timeout, secrets, commit } = task;
  const parts = { files: task.start, hidden: grading.hidden, solution: grading.solution };
  for (const [name, read] of Object.entries(parts)) {
    if (!read) continue;
    const files = await read();
    const marks = [...pick(files, (path) => !files.get(path)).keys()].map(
      (path) => [path + REMOVED, { kind: 'file', mode: 0o644, bytes: new Uint8Array() }] as const,
    );
    layOver(join(folder, name), new Map([...files, ...marks]));
  }
  // What it was made from still holds its tests and its solution.
  const hide = outermost(secrets.map(resolved)).map((path) => relative(resolved(folder), path));
  const written: Written = { check: checks, hiddenCheck: grading.check, timeout, hide, commit };
  writeFileSync(join(folder, 'prompt.md'), `${prompt}\n`);
  writeFileSync(join(folder, 'task.json'), `${JSON.stringify(written, null, 2)}\n`);
}
