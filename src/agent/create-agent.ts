import { usageError } from '../core/errors.ts';
import type { RunResult } from './events/event-schema.ts';
import type { AgentOptions, Resumption } from './options.ts';
import { runTask } from './run-task.ts';
import { setUp } from './setup.ts';

export interface Agent {
  /**
   * Takes one task to its outcome, in a conversation of its own. Aborting the signal ends it as `cancelled`.
   * It rejects only for bad usage, such as a missing key; every other fault is an outcome.
   */
  run(task: string, options?: { signal?: AbortSignal }): Promise<RunResult>;
  /** Takes up a stored run, after any ending or crash. It keeps its settings, except those that this agent was given. */
  resume(runId: string, options?: Resumption): Promise<RunResult>;
}

/** Throws at once for bad options or broken settings. */
export function createAgent(options: AgentOptions = {}): Agent {
  if ('requireCheck' in options)
    throw usageError('"requireCheck" only sets an exit code. Look at the outcome instead.');
  const { store, workspace } = setUp(options);
  return {
    // Set up afresh, so that each run has the rules that the one before may have saved.
    run: async (task, { signal } = {}) => runTask(setUp({ ...options, cwd: workspace }), task, signal),
    async resume(runId, resumption = {}) {
      const { holding } = await import('./runs/stored-run.ts');
      const { resumeRun } = await import('./resume-run.ts');
      const { setUpAgain } = await import('./set-up-again.ts');
      return holding(store, runId, (stored, journal) =>
        resumeRun(setUpAgain(options, stored), stored, journal, resumption),
      );
    },
  };
}
