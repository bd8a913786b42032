// What every input format is read into.
import { checkTask } from '../../../agent/task.ts';
import { messageOf } from '../../../core/errors.ts';
import type { Files } from './files.ts';

export interface Task {
  id: string;
  prompt: string;
  /** The visible checks: the agent is told of them, and its run's outcome comes from them. */
  checks: string[];
  /** All that the agent gets. */
  start(): Promise<Files>;
  /** Absent where another program grades, as for SWE-bench. */
  grading?: Grading;
  /** The commit that it was made from. Such tasks hold each other's solutions, and nothing has yet shown that they can be solved. */
  commit?: string;
  /** How long one check may take. */
  timeout: string;
  /** Differs whenever the files do. */
  filesId: string;
  /** Where its hidden tests and its solution are on this machine. */
  secrets: string[];
}

export interface Grading {
  /** Laid over the agent's files once its run is over. */
  hidden(): Promise<Files>;
  /** Exit code 0 means solved. */
  check: string;
  /** Laid over the starting files, to show that the task can be solved. */
  solution?(): Promise<Files>;
}

export interface Skipped {
  task: string;
  why: string;
}

export type Found = Task | Skipped;

export const CHECK_TIMEOUT = '5m';

export const isTask = (found: Found): found is Task => 'prompt' in found;

/** A malformed task costs only itself. */
export async function orSkipped(name: string, read: () => Task | Promise<Task>): Promise<Found> {
  try {
    const task = await read();
    checkTask(task.prompt);
    return task;
  } catch (error) {
    return { task: name, why: messageOf(error) };
  }
}

/** An id as one plain name, for a file or a folder. */
export const plainName = (id: string) =>
  id
    .replace(/[^\w.-]+/g, '-')
    .replace(/^[.-]+/, '')
    .slice(0, 100) || 'task';
