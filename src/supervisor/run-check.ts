import { formatDuration } from '../core/format.ts';
import type { Check, CheckResult } from '../core/outcome.ts';
import { waitFor } from '../core/timing.ts';
import type { LoopParts } from '../loop/parts.ts';
import type { Run } from '../loop/run.ts';
import { startShell } from '../tools/shell/shell-command.ts';

/** Runs one check to its end and records the result. A check that is interrupted counts as not run. */
export async function runCheck(run: Run, parts: LoopParts, check: Check, timeoutMs: number): Promise<CheckResult> {
  await run.record({ type: 'check_started', command: check.command });
  await run.journal.flush();
  const startedAt = performance.now();
  const { environment, maxChars } = parts;
  // Test runners that would otherwise go into watch mode run once when CI is set.
  // The trap keeps bash there to report the ending: Node takes death by a signal that it cannot name for success.
  const script = `export CI="\${CI:-1}"; trap : EXIT; ${check.command}`;
  const shell = await startShell(script, { environment, maxChars, files: run.journal.files, onOutput() {} });
  const waited = await waitFor(shell.exited, timeoutMs, run.signal);
  await shell.stop();

  const exitCode = waited.type === 'done' ? waited.value : null;
  const status = { done: exitCode === 0 ? 'passed' : 'failed', timed_out: 'timed_out', aborted: 'not_run' } as const;
  const ms = Math.round(performance.now() - startedAt);
  const result = { ...check, status: status[waited.type], exitCode, ms, output: shell.takeOutput() };
  await run.record({ type: 'check_finished', result });
  return result;
}

export function describeFailure({ command, status, exitCode, ms }: CheckResult): string {
  return `\`${command}\` ${status === 'timed_out' ? `timed out after ${formatDuration(ms)}` : `exited with code ${exitCode}`}`;
}
