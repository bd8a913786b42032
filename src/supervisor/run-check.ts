import type { Clearance } from '../core/guard.ts';
import type { Check, CheckResult } from '../core/outcome.ts';
import { waitFor } from '../core/timing.ts';
import { explainWithheld, type LoopParts, withAccess } from '../loop/parts.ts';
import type { Run } from '../loop/run.ts';
import { startShell } from '../tools/shell/shell-command.ts';

/** Runs one check to its end and records the result. A check that is interrupted counts as not run. */
export async function runCheck(
  run: Run,
  parts: LoopParts,
  { command, source }: Check,
  clearance: Clearance,
  timeoutMs: number,
): Promise<CheckResult> {
  await run.record({ type: 'check_started', command, clearance });
  await run.journal.flush();
  const startedAt = performance.now();
  const { maxChars, redactor } = parts;
  const environment = withAccess(parts.environment, clearance.access);
  // Test runners that would otherwise go into watch mode run once when CI is set.
  // The trap keeps bash there to report the ending: Node takes death by a signal that it cannot name for success.
  const script = `export CI="\${CI:-1}"; trap : EXIT; ${command}`;
  const shell = await startShell(script, { environment, maxChars, redactor, files: run.journal.files, onOutput() {} });
  const waited = await waitFor(shell.exited, timeoutMs, run.signal);
  await shell.stop();
  const ms = Math.round(performance.now() - startedAt);
  await parts.files.after(run, { type: 'other' });

  const exitCode = waited.type === 'done' ? waited.value : null;
  const status = { done: exitCode === 0 ? 'passed' : 'failed', timed_out: 'timed_out', aborted: 'not_run' } as const;
  const printed = redactor.text(shell.takeOutput());
  const hint = exitCode ? await explainWithheld(run, parts, printed) : undefined;
  const output = hint ? `${printed}\n${hint}` : printed;
  const denials = exitCode === 0 || waited.type === 'aborted' ? [] : ((await shell.denials?.(output)) ?? []);
  const result = { command, source, status: status[waited.type], exitCode, ms, output, ...(denials[0] && { denials }) };
  await run.record({ type: 'check_finished', result });
  return result;
}
