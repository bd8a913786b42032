import { usageError } from '../core/errors.ts';
import type { RunResult } from './event-schema.ts';
import type { AgentOptions } from './options.ts';
import { runTask } from './run-task.ts';
import { setUp } from './setup.ts';

export interface Agent {
  /**
   * Takes one task to its outcome, in a conversation of its own. Aborting the signal ends it as `cancelled`.
   * It rejects only for bad usage, such as a missing key; every other fault is an outcome.
   */
  run(task: string, options?: { signal?: AbortSignal }): Promise<RunResult>;
}

/** Throws at once for bad options or broken settings. */
export function createAgent(options: AgentOptions = {}): Agent {
  if ('requireCheck' in options)
    throw usageError('"requireCheck" only sets an exit code. Look at the outcome instead.');
  const setup = setUp(options);
  return { run: (task, { signal } = {}) => runTask(setup, task, signal) };
}
