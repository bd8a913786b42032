import type { Environment } from '../core/environment.ts';
import type { Clearance } from '../core/guard.ts';
import type { Check, CheckResult } from '../core/outcome.ts';
import { waitFor } from '../core/timing.ts';
import { maxCharsOf } from '../loop/models.ts';
import { explainWithheld, type LoopParts, withAccess } from '../loop/parts.ts';
import type { Run } from '../loop/run.ts';
import { startShell } from '../tools/shell/shell-command.ts';
import { type CheckRun, createReportReader } from './tests/report.ts';

interface CheckSetting {
  environment: Environment;
  clearance: Clearance;
  timeoutMs: number;
  /** Of its output. By default, as much as the model may be shown. */
  maxChars?: number;
}

/** Runs one check to its end. A check that is interrupted counts as not run. */
export async function runCheck(
  run: Run,
  parts: LoopParts,
  { command, source }: Check,
  { environment: place, clearance, timeoutMs, maxChars: most }: CheckSetting,
): Promise<CheckResult> {
  const startedAt = performance.now();
  const [{ redactor }, maxChars] = [parts, most ?? (await maxCharsOf(run, parts))];
  const environment = withAccess(place, clearance.access);
  const reader = createReportReader(environment.root);
  // Test runners that would otherwise go into watch mode run once when CI is set.
  // The trap keeps bash there to report the ending: Node takes death by a signal that it cannot name for success.
  const script = `export CI="\${CI:-1}"; trap : EXIT; ${command}`;
  const onOutput = (text: string) => run.show({ type: 'check_output', text });
  const context = { environment, maxChars, redactor, files: run.journal.files, onOutput };
  const shell = await startShell(script, context, reader.push);
  const waited = await waitFor(shell.exited, timeoutMs, run.signal);
  await shell.stop();
  const ms = Math.round(performance.now() - startedAt);

  const exitCode = waited.type === 'done' ? waited.value : null;
  const status = { done: exitCode === 0 ? 'passed' : 'failed', timed_out: 'timed_out', aborted: 'not_run' } as const;
  // A trial may be a copy whose path ends in the workspace's. That would make the same failure look like another.
  const copyAt = environment.root.slice(0, -parts.environment.root.length);
  const printed = redactor.text(shell.takeOutput()).replaceAll(copyAt, '');
  const hint = exitCode ? await explainWithheld(run, parts, printed) : undefined;
  const output = hint ? `${printed}\n${hint}` : printed;
  const denials = exitCode === 0 || waited.type === 'aborted' ? [] : ((await shell.denials?.(output)) ?? []);
  const result = { command, source, status: status[waited.type], exitCode, ms, output, report: reader.finish() };
  return denials.length ? { ...result, denials } : result;
}

export const asRun = ({ command, exitCode, output, report }: CheckResult): CheckRun => ({
  command,
  exitCode,
  output,
  report: report ?? { failed: [], passed: [], isComplete: false },
});
