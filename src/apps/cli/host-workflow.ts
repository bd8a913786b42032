// A user's workflow shares the command's process. Its slips must not end that with a false exit code, or keep it alive.
import { messageOf } from '../../core/errors.ts';
import { EXIT_CODES, Halt } from '../../core/outcome.ts';
import { stderr, stdout } from './terminal.ts';

const LINGER_MS = 500;

export async function hostWorkflow<Result>(
  workspace: string,
  signal: AbortSignal,
  work: (signal: AbortSignal) => Promise<Result>,
): Promise<Result> {
  // Its code must find the run's files by their relative paths, wherever a resume or a fork was started.
  process.chdir(workspace);
  const stray = new AbortController();
  process.removeAllListeners('uncaughtException').on('uncaughtException', (error) => {
    // `flow.stop` has done its work before it throws.
    if (error instanceof Halt) return;
    const message = `Nothing caught this error, as when a promise is not awaited: ${messageOf(error)}\nFinished steps are kept.`;
    stray.abort(new Halt({ outcome: 'error', reason: 'workflow_threw', message }));
  });
  function onEarlyExit(): void {
    if (signal.aborted) return;
    stderr.line('pawl: The workflow called process.exit, so no check has run. Return, or call flow.stop.', 'red');
    process.exitCode = EXIT_CODES.error;
  }
  process.on('exit', onEarlyExit);
  try {
    return await work(AbortSignal.any([signal, stray.signal]));
  } finally {
    process.off('exit', onEarlyExit);
    // The result is printed before this timer fires, and the exit code is set before the next.
    const exitSoon = () => setTimeout(() => process.exit(), LINGER_MS).unref();
    setTimeout(() => stdout.drained().then(exitSoon)).unref();
  }
}
